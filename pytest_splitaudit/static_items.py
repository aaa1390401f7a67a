"""The static half of the plugin: one test item for each script and notebook."""

from __future__ import annotations

import os
from collections import defaultdict
from collections.abc import Generator, Iterator
from pathlib import Path
from typing import Any

import pytest

from pytest_splitaudit.checking import check
from pytest_splitaudit.project.discovery import Project, discover
from pytest_splitaudit.project.paths import relative
from pytest_splitaudit.report.escaping import printable
from pytest_splitaudit.report.terminal import framed
from pytest_splitaudit.report.words import by_level, closing_line, remarks
from pytest_splitaudit.rules.findings import Finding
from pytest_splitaudit.triage.pipeline import Report
from pytest_splitaudit.watch.in_pytest.marker import as_pytest_errors

_NAME = "splitaudit"
_WORKER_KEY = "splitaudit_static"


class StaticCheck:
    """Checks the project once. Under xdist the controller does, and hands workers the result."""

    def __init__(self, config: pytest.Config) -> None:
        self._report: Report | None = None
        self.projects: list[Project] = []
        self._is_accepting = bool(config.getoption("splitaudit_write_baseline"))
        self._named = {
            os.path.abspath(argument.rpartition("::")[0])
            for argument in config.args
            if argument.endswith(f"::{_NAME}")
        }
        # The failure text for each file, which is empty if it passes.
        self._failures: dict[str, str] = getattr(config, "workerinput", {}).get(_WORKER_KEY, {})

    @property
    def report(self) -> Report | None:
        return self._report

    @pytest.hookimpl(tryfirst=True)
    def pytest_sessionstart(self, session: pytest.Session) -> None:
        if hasattr(session.config, "workerinput"):
            return
        with as_pytest_errors():
            projects = discover([], default=str(session.config.rootpath)).projects
            if self._is_accepting:
                projects = [p._replace(config=p.config._replace(baseline=None)) for p in projects]
            self.projects, self._report = projects, (report := check(projects))
        failing: dict[str, list[Finding]] = defaultdict(list)
        for finding in () if self._is_accepting else report.failing:
            failing[finding.place.path].append(finding)
        self._failures = {path: "" for project in projects for path in project.targets}
        for path, findings in failing.items():
            codes = ", ".join(dict.fromkeys(finding.code for finding in findings))
            frames = framed(findings, report.sources)
            self._failures[path] = f"{by_level(findings)}: {codes}\n\n{frames}"

    @pytest.hookimpl(optionalhook=True)
    def pytest_configure_node(self, node: Any) -> None:
        node.workerinput[_WORKER_KEY] = self._failures

    @pytest.hookimpl(wrapper=True)
    def pytest_make_collect_report(
        self, collector: pytest.Collector
    ) -> Generator[None, pytest.CollectReport, pytest.CollectReport]:
        collected = yield
        if isinstance(collector, pytest.Session) and collected.passed and not self._named:
            collected.result += (self._node(Path(path), collector) for path in self._failures)
        return collected

    @pytest.hookimpl(wrapper=True)
    def pytest_collect_file(
        self, file_path: Path, parent: pytest.Collector
    ) -> Generator[None, list[pytest.Collector], list[pytest.Collector]]:
        """Given `train.py::splitaudit`, pytest would import the script, and so run it."""
        collectors = yield
        if str(file_path) in self._named and str(file_path) in self._failures:
            return [self._node(file_path, parent)]
        return collectors

    def _node(self, path: Path, parent: pytest.Collector) -> CheckedFile:
        nodeid = printable(relative(str(path), str(parent.config.rootpath)))
        file = CheckedFile.from_parent(parent, path=path, nodeid=nodeid)
        file.failure = self._failures[str(path)]
        return file

    def pytest_terminal_summary(self, terminalreporter: pytest.TerminalReporter) -> None:
        report = self._report
        if report is None or self._is_accepting:
            return
        terminalreporter.section("splitaudit: static check")
        failing = set(report.failing)
        if tolerated := [finding for finding in report.shown if finding not in failing]:
            terminalreporter.line(framed(tolerated, report.sources) + "\n")
        for line in (*remarks(report, command="splitaudit check "), closing_line(report)):
            terminalreporter.line(line)


class CheckedFile(pytest.File):
    failure = ""

    def collect(self) -> Iterator[pytest.Item]:
        item = CheckItem.from_parent(self, name=_NAME)
        item.failure = self.failure
        item.add_marker(_NAME)
        yield item


class CheckItem(pytest.Item):
    failure = ""

    def runtest(self) -> None:
        if self.failure:
            pytest.fail(self.failure, pytrace=False)

    def reportinfo(self) -> tuple[Path, int, str]:
        return self.path, 0, self.nodeid.replace("::", " ")
