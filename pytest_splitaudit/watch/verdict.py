"""Judges some ledgers, under the same levels, ignores and baseline as the static check."""

from collections.abc import Sequence
from typing import NamedTuple

from pytest_splitaudit.project.config import Config
from pytest_splitaudit.rules.findings import Finding
from pytest_splitaudit.rules.provenance import forget_cuts
from pytest_splitaudit.triage.pipeline import Report
from pytest_splitaudit.watch.overview import SplitSeen
from pytest_splitaudit.watch.watcher import Ledger, Watcher


class Verdict(NamedTuple):
    report: Report
    found: list[Finding]  # before anything was ignored
    splits: list[SplitSeen]
    measured_columns: set[str]


def judge(watcher: Watcher, ledgers: Sequence[Ledger], config: Config, *, in_test: bool) -> Verdict:
    verdict = Verdict(Report(), [], [], set())
    if any(ledger.records for ledger in ledgers):
        try:
            from pytest_splitaudit.watch.judging.story import Story

            story = Story(ledgers, config.settings, in_test=in_test)
            verdict = Verdict(Report(), story.findings(), story.splits, story.measured_columns)
        except Exception as error:
            watcher.note_fault("judging", error)
        forget_cuts()
    verdict.report.splits = len(verdict.splits)
    if included := [each for each in verdict.found if not config.excludes(each.place.path)]:
        verdict.report.add(included, config, watched=True)
    return verdict


def unmeasured_line(columns: Sequence[str]) -> str:
    names = ", ".join(f"`{name}`" for name in columns)
    return (
        f"Not checked: no split showed the declared column{'s' * (len(columns) > 1)} {names}. "
        "Times must be numbers, dates or ISO 8601 text."
    )


def fault_line(fault: str) -> str:
    return f"Not checked, because of a fault in the watcher (please report it): {fault}"
