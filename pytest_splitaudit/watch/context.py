"""The watcher for scripts and notebooks."""

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from pytest_splitaudit.project.config import Config, config_for
from pytest_splitaudit.report.terminal import framed
from pytest_splitaudit.report.words import by_level, counted
from pytest_splitaudit.rules.findings import Finding
from pytest_splitaudit.watch.options import with_options
from pytest_splitaudit.watch.overview import SplitSeen, table_of
from pytest_splitaudit.watch.verdict import Verdict, fault_line, judge, unmeasured_line
from pytest_splitaudit.watch.watcher import Ledger, Watcher


class Audit:
    """What a watch found. It is filled in when the block ends."""

    def __init__(self) -> None:
        self.findings: list[Finding] = []  # those that the configured level shows
        self.notes: list[Finding] = []  # those that it hides
        self.splits: list[SplitSeen] = []
        self.faults: list[str] = []  # of the watcher itself
        self.failed = False
        self.text = ""


@contextmanager
def watching(*, fail: bool = False, quiet: bool = False, **options: Any) -> Iterator[Audit]:
    """Watches the block, and prints a report to standard error unless `quiet`.

    With `fail`, findings at or above `fail-on` raise AssertionError. The other options are the
    marker's: `ignore`, `min_rows`, `group_columns` and `time_columns`.
    """
    config = with_options(config_for(os.getcwd()), options)
    audit, ledgers = Audit(), [Ledger()]
    watcher = Watcher(config.settings, lambda _: ledgers)
    watcher.start()
    try:
        yield audit
    finally:
        watcher.stop()
        verdict = judge(watcher, ledgers, config, in_test=False)
        report = verdict.report
        audit.findings, audit.notes, audit.splits = report.shown, report.hidden, verdict.splits
        audit.faults, audit.failed = list(watcher.faults), bool(report.failing)
        audit.text = "\n".join(_lines(verdict, audit, config))
        if not quiet:
            print(audit.text, file=sys.stderr)
    if fail and audit.failed:
        raise AssertionError(framed(report.failing, report.sources))


def _lines(verdict: Verdict, audit: Audit, config: Config) -> Iterator[str]:
    settings = config.settings
    if audit.findings:
        yield framed(audit.findings, verdict.report.sources) + "\n"
    if audit.splits:
        yield from table_of(audit.splits)
        declared = {*settings.group_columns, *settings.time_columns}
        if missing := sorted(declared - verdict.measured_columns):
            yield unmeasured_line(missing)
    yield from map(fault_line, audit.faults)
    seen = counted(len(audit.splits), "split") if audit.splits else "no split"
    hidden = f" ({by_level(audit.notes)} hidden)" if audit.notes else ""
    yield f"splitaudit saw {seen}: {by_level(audit.findings) or 'no findings'}{hidden}."
