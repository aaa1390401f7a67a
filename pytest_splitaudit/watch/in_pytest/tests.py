"""Watches each test, and fails it for its findings. Under xdist this runs in every worker."""

from __future__ import annotations

import json
import os
from collections.abc import Generator, Sequence
from typing import Any

import pytest

from pytest_splitaudit.errors import UsageError
from pytest_splitaudit.project.config import Config
from pytest_splitaudit.report.escaping import printable
from pytest_splitaudit.report.terminal import framed
from pytest_splitaudit.report.words import by_level, place_label
from pytest_splitaudit.rules.findings import Finding
from pytest_splitaudit.watch.in_pytest.marker import config_of, project_config
from pytest_splitaudit.watch.in_pytest.progress import Progress
from pytest_splitaudit.watch.in_pytest.scopes import Scopes
from pytest_splitaudit.watch.verdict import Verdict, judge
from pytest_splitaudit.watch.watcher import Ledger, Watcher

# Verdicts reach the summary as JSON, under this name on a test's report or in a worker's output.
CHANNEL = "splitaudit_watch"


class WatchedTests:
    def __init__(self, config: pytest.Config, *, is_accepting: bool) -> None:
        """While a baseline is being written, the old one is not read and findings fail nothing."""
        self._config, self._scopes, self._is_accepting = config, Scopes(), is_accepting
        self._progress = Progress()
        config.pluginmanager.register(self._progress, "splitaudit-progress")
        settings = project_config(config, str(config.rootpath)).settings
        self._watcher = Watcher(settings, self._scopes.in_sight)
        self._watcher.columns = None
        self._selected: set[str] = set()
        self._ledgers: list[Ledger] = []
        self._judged = 0  # how many of the test's own records the last verdict covered
        self._reported: list[Finding] = []
        self._message: str | None = None
        self._watcher.start()
        config.add_cleanup(self._watcher.stop)

    def pytest_collectstart(self, collector: pytest.Collector) -> None:
        if isinstance(collector, pytest.Module):
            self._scopes.test_modules.add(str(collector.path))

    def pytest_collection_finish(self, session: pytest.Session) -> None:
        """A fixture may run long before the test whose marker declares a column."""
        columns: set[str] = set()
        for item in session.items:
            self._selected.add(str(item.path))
            try:
                settings = config_of(item).settings
            except pytest.UsageError:
                continue  # the test's setup says so
            columns.update(settings.group_columns, settings.time_columns)
        self._watcher.columns = columns

    @pytest.hookimpl(wrapper=True)
    def pytest_runtest_protocol(self, item: pytest.Item) -> Generator[None, object, object]:
        try:
            with self._scopes.test(item):
                return (yield)
        finally:
            self._ledgers, self._reported = [], []

    def pytest_runtest_setup(self, item: pytest.Item) -> None:
        try:
            config_of(item)
        except pytest.UsageError as error:
            raise pytest.fail.Exception(str(error), pytrace=False) from None

    @pytest.hookimpl(wrapper=True)
    def pytest_fixture_setup(
        self, fixturedef: pytest.FixtureDef[Any]
    ) -> Generator[None, object, object]:
        with self._scopes.fixture(fixturedef):
            return (yield)

    def pytest_fixture_post_finalizer(self, fixturedef: pytest.FixtureDef[Any]) -> None:
        self._scopes.forget(fixturedef)

    @pytest.hookimpl(wrapper=True)
    def pytest_runtest_call(self, item: pytest.Item) -> Generator[None]:
        try:
            yield
        except (Exception, pytest.fail.Exception):
            self._ledgers, self._reported = self._scopes.of_test(), []
            if failure := self._judge(item):
                item.add_report_section("call", "splitaudit", failure)
            raise
        self._ledgers, self._reported = self._scopes.of_test(), []
        if failure := self._judge(item):
            pytest.fail(failure, pytrace=False)

    @pytest.hookimpl(wrapper=True)
    def pytest_runtest_teardown(self, item: pytest.Item) -> Generator[None]:
        yield
        has_more = self._ledgers and len(self._ledgers[0].records) > self._judged
        if has_more and (failure := self._judge(item)):
            pytest.fail(failure, pytrace=False)

    @pytest.hookimpl(wrapper=True)
    def pytest_runtest_makereport(self) -> Generator[None, pytest.TestReport, pytest.TestReport]:
        report = yield
        if self._message:
            setattr(report, CHANNEL, self._message)
            self._message = None
        return report

    def _judge(self, item: pytest.Item) -> str:
        """Gives the text of the failure, which is empty if there is none."""
        self._judged = len(self._ledgers[0].records)
        if not any(ledger.records for ledger in self._ledgers):
            return ""
        config = config_of(item)
        verdict = self._verdict(self._ledgers, config)
        self._message = json.dumps(_plain(verdict, config, str(item.path)))
        report, earlier = verdict.report, self._reported
        self._reported = [*report.shown, *report.failing]
        item.user_properties += [
            (
                "splitaudit",
                f"{place_label(each.place)} {each.level} {each.code} {printable(each.message)}",
            )
            for each in report.shown
            if each not in earlier
        ]
        failing = [each for each in report.failing if each not in earlier]
        if not failing or self._is_accepting:
            return ""
        codes = ", ".join(dict.fromkeys(finding.code for finding in failing))
        return f"{by_level(failing)}: {codes}\n\n{framed(failing, report.sources)}"

    def _verdict(self, ledgers: Sequence[Ledger], config: Config) -> Verdict:
        if self._is_accepting:
            config = config._replace(baseline=None)
        try:
            return judge(self._watcher, ledgers, config, in_test=True)
        except UsageError as error:  # a baseline that is missing or broken
            pytest.exit(f"splitaudit: {printable(str(error))}", pytest.ExitCode.USAGE_ERROR)

    def last_words(self) -> str:
        """What belongs to no one test: verdicts on imports, our own faults, tests not passed."""
        imports = []
        for path, ledgers in self._scopes.of_imports(self._selected):
            config = project_config(self._config, os.path.dirname(path))
            imports.append(_plain(self._verdict(ledgers, config), config, path))
        faults = list(self._watcher.faults)
        return json.dumps({"imports": imports, "faults": faults, "pending": self._progress.pending})

    def pytest_sessionfinish(self) -> None:
        if hasattr(self._config, "workeroutput"):
            self._config.workeroutput[CHANNEL] = self.last_words()


def _plain(verdict: Verdict, config: Config, file: str) -> dict[str, Any]:
    report, settings = verdict.report, config.settings
    return {
        "file": file,
        "acceptable": [*report.acceptable, *report.baselined],
        "shown": report.shown,
        "hidden": report.hidden,
        "failing": report.failing,
        "found": [(each.code, *each.place.row) for each in verdict.found],
        "splits": verdict.splits,
        "declared": [*settings.group_columns, *settings.time_columns] if verdict.splits else [],
        "measured": sorted(verdict.measured_columns),
    }
