"""The closing summary and the JSON report. Under xdist this runs in the controller alone."""

from __future__ import annotations

import json
import os
from collections.abc import Iterator
from typing import Any

import pytest

from pytest_splitaudit.errors import UsageError
from pytest_splitaudit.report.escaping import printable
from pytest_splitaudit.report.json_format import json_document
from pytest_splitaudit.report.terminal import framed
from pytest_splitaudit.report.words import by_level, counted, gone_lines, path_label, place_label
from pytest_splitaudit.rules.findings import Finding
from pytest_splitaudit.source.sources import Sources
from pytest_splitaudit.triage.accepting import BaselineUpdate
from pytest_splitaudit.triage.baseline import Entry, base_folder, read_baseline
from pytest_splitaudit.triage.pipeline import Report
from pytest_splitaudit.watch.in_pytest.marker import as_pytest_errors, project_config
from pytest_splitaudit.watch.in_pytest.sightings import Sightings
from pytest_splitaudit.watch.in_pytest.tally import Fault, Tally, key_of
from pytest_splitaudit.watch.in_pytest.tests import CHANNEL
from pytest_splitaudit.watch.overview import table_of
from pytest_splitaudit.watch.verdict import fault_line, unmeasured_line


class Summary:
    def __init__(self, config: pytest.Config, static: Any, watch: Any) -> None:
        """`static` and `watch` are the plugins of the two halves, or None for one that is off."""
        self._config, self._static, self._watch = config, static, watch
        self._tally = Tally()
        self._last_words: list[str] = []
        self._own_faults: dict[str, None] = {}
        self._project = project_config(config, str(config.rootpath))
        self._sightings = Sightings(self._project)
        self._gone: list[Entry] = []
        self._update: BaselineUpdate | None = None
        self._outcome: list[str] = []  # of writing the baseline
        if name := config.getoption("splitaudit_write_baseline"):
            path = os.path.normpath(config.invocation_params.dir / name)
            with as_pytest_errors():
                self._update = BaselineUpdate(path, self._project.root)
        self._json_path = None
        if name := config.getoption("splitaudit_json"):
            self._json_path = config.invocation_params.dir / name
            self._write("")  # so that a bad path shows before the tests run

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        # Taken off, since pytest keeps every report to the end.
        if message := vars(report).pop(CHANNEL, None):
            verdict = json.loads(message)
            self._sightings.add(verdict)
            self._tally.add(verdict, report.nodeid)

    @pytest.hookimpl(optionalhook=True)
    def pytest_testnodedown(self, node: Any) -> None:
        if message := getattr(node, "workeroutput", {}).get(CHANNEL):
            self._last_words.append(message)

    def pytest_sessionfinish(self, session: pytest.Session) -> None:
        has_run = not self._config.getoption("collectonly")
        if self._watch and has_run:
            self._hear_last_words()
        fails_at_import = any(f.fails and not f.tests for f in self._tally.faults.values())
        if fails_at_import and not self._update and session.exitstatus == pytest.ExitCode.OK:
            session.exitstatus = pytest.ExitCode.TESTS_FAILED
        try:
            if has_run and self._update:
                self._accept(self._update)
            elif has_run and self._watch and (baseline := self._project.baseline):
                base = base_folder(baseline, self._project.root)
                self._gone = self._sightings.gone(read_baseline(baseline, base))
        except UsageError as error:
            self._outcome = [f"splitaudit: {printable(str(error))}"]
            session.exitstatus = pytest.ExitCode.USAGE_ERROR
        if self._json_path:
            self._write(json.dumps(self._document(), indent=1) + "\n")

    def _hear_last_words(self) -> None:
        answered = self._tally.found
        for words in map(json.loads, [*self._last_words, self._watch.last_words()]):
            self._own_faults.update(dict.fromkeys(words["faults"]))
            self._sightings.add_last_words(words)
            for verdict in words["imports"]:
                self._sightings.add(verdict, answered)
                self._tally.add(verdict, None)

    def _accept(self, update: BaselineUpdate) -> None:
        counts = []
        if self._static and self._static.report:
            update.accept_static(self._read, self._static.projects)
            counts.append(counted(len(self._read.acceptable), "static finding"))
        if self._watch:
            update.replace(self._sightings.looked_at, self._sightings.entries())
            counts.append(counted(len(self._sightings.faults), "watched finding"))
        update.write()
        accepted = f"Accepted {' and '.join(counts)} in {path_label(update.path)}."
        self._outcome = [accepted, *update.advice()]

    def _write(self, text: str) -> None:
        assert self._json_path
        try:
            self._json_path.parent.mkdir(parents=True, exist_ok=True)
            self._json_path.write_text(text, encoding="utf-8")
        except OSError as error:
            reason = f"cannot write {self._json_path}: {error.strerror}"
            raise pytest.UsageError(f"--splitaudit-json: {printable(reason)}") from error

    @property
    def _read(self) -> Report:
        return (self._static and self._static.report) or Report()

    def _twin(self, finding: Finding) -> Finding | None:
        """The static finding of the same fault. It may stand where the watcher could not see."""
        rivals = [each for each in self._read.shown if each.code == finding.code]
        exact = (each for each in rivals if each.place.row == finding.place.row)
        rows = {finding.place.row}
        near = (each for each in rivals if rows & {note.place.row for note in each.related})
        return next(exact, None) or next(near, None)

    def _shown(self) -> list[Fault]:
        faults = self._tally.faults.values()
        shown = (fault for fault in faults if fault.is_shown or fault.fails)
        return sorted(shown, key=lambda fault: (fault.finding.place.row, fault.finding.code))

    def _hidden(self) -> list[Finding]:
        return [fault.finding for fault in self._tally.faults.values() if not fault.is_shown]

    def _document(self) -> dict[str, Any]:
        read, merged = self._read, Report()
        vars(merged).update(vars(read))
        ran: dict[Finding, list[str]] = {}
        for fault in self._shown():
            ran.setdefault(self._twin(fault.finding) or fault.finding, []).extend(fault.tests)
        merged.shown = sorted({*read.shown, *ran}, key=lambda each: (each.place.row, each.code))
        merged.hidden = [*{key_of(each): each for each in (*read.hidden, *self._hidden())}.values()]
        merged.gone = [*read.gone, *self._gone]
        document = json_document(merged)
        for finding, record in zip(merged.shown, document["findings"], strict=True):
            halves = {"static": finding in read.shown, "runtime": finding in ran}
            record["seen_by"] = [half for half, has_seen in halves.items() if has_seen]
            record["tests"] = sorted(ran.get(finding, ()))
        splits = sorted(self._tally.splits.values(), key=lambda split: split.place.row)
        document["splits"] = [split.as_json() for split in splits]
        places = {split.place.row for split in splits}
        document["summary"]["splits"] = max(read.splits, len(places))
        document["unmeasured_columns"] = self._tally.unmeasured
        document["watcher_faults"] = list(self._own_faults)
        return document

    @pytest.hookimpl(trylast=True)
    def pytest_terminal_summary(self, terminalreporter: pytest.TerminalReporter) -> None:
        if self._watch and not self._config.getoption("collectonly"):
            terminalreporter.section("splitaudit: watched tests")
            for line in self._lines():
                terminalreporter.line(line)
        if self._outcome:
            terminalreporter.section("splitaudit: baseline")
            terminalreporter.line("\n".join(self._outcome))

    def _lines(self) -> Iterator[str]:
        tally, shown = self._tally, self._shown()
        if tally.splits:
            yield from table_of(tally.splits.values())
            yield ""
        for fault in shown:
            yield from self._fault_lines(fault)
        if tally.unmeasured:
            yield unmeasured_line(tally.unmeasured)
        yield from map(fault_line, self._own_faults)
        yield from gone_lines(self._gone, "--splitaudit-write-baseline", "--splitaudit-json")
        if hidden := self._hidden():
            yield f'{by_level(hidden)} hidden. To see all, set level = "note" in [tool.splitaudit].'
        if not tally.splits and not shown:
            yield "Saw no split in the running tests, so the watcher checked nothing."
            return
        result = by_level(fault.finding for fault in shown) or "no findings"
        aside = f" ({tally.silenced:,} ignored or in the baseline)" if tally.silenced else ""
        yield f"Watched {counted(len(tally.splits), 'split')}: {result}{aside}."

    def _fault_lines(self, fault: Fault) -> Iterator[str]:
        finding, twin = fault.finding, self._twin(fault.finding)
        if twin and twin not in self._read.failing and not self._update:
            return  # the static section has just shown it
        if fault.fails and fault.tests:  # the failure has the code frame
            heading = f"{place_label(finding.place)}  {finding.level} {finding.code} {finding.name}"
            yield f"{heading}: {printable(finding.message)}"
        else:
            yield framed([finding], Sources())
        where = f"in {printable(fault.tests[0])}" if fault.tests else "at import, in no test"
        more = f" and {fault.test_count - 1:,} more" if fault.test_count > 1 else ""
        yield f"  {where}{more}" + ("; the static check found it too" if twin else "")
