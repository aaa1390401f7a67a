"""Adds up the verdicts of all tests, with each fault and each split once."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from pytest_splitaudit.rules.findings import LEVELS, Finding
from pytest_splitaudit.watch.overview import SplitSeen

MOST_TESTS_NAMED = 20

Key = tuple[object, ...]  # the code, and the line that it is on


def key_of(finding: Finding) -> Key:
    return finding.code, *finding.place.row


@dataclass
class Fault:
    finding: Finding
    is_shown: bool
    fails: bool = False
    tests: list[str] = field(default_factory=list)  # the first few; none if it was at import
    test_count: int = 0


class Tally:
    def __init__(self) -> None:
        self.faults: dict[Key, Fault] = {}
        self.splits: dict[Key, SplitSeen] = {}
        self._found: set[Key] = set()
        self._declared: set[str] = set()
        self._measured: set[str] = set()

    def add(self, verdict: Mapping[str, Any], test: str | None) -> None:
        """Imports come last, and add only what no test has answered for."""
        failing = {key_of(Finding.from_plain(each)) for each in verdict["failing"]}
        for kind in ("shown", "hidden"):
            for finding in map(Finding.from_plain, verdict[kind]):
                key = key_of(finding)
                if test is None and key in self._found:
                    continue
                fault = self.faults.setdefault(key, Fault(finding, kind == "shown"))
                if LEVELS.index(finding.level) > LEVELS.index(fault.finding.level):
                    fault.finding, fault.is_shown = finding, kind == "shown"
                fault.fails |= key in failing
                if test is not None and test not in fault.tests:
                    fault.test_count += 1
                    fault.tests += [test][: MOST_TESTS_NAMED - len(fault.tests)]
        self._found.update(map(tuple, verdict["found"]))
        for split in map(SplitSeen.from_plain, verdict["splits"]):
            key = split.place, split.step, split.train, split.held_out
            # A fixture's split shows its classes only in the tests that train on it.
            if key not in self.splits or (split.task and not self.splits[key].task):
                self.splits[key] = split
        self._declared.update(verdict["declared"])
        self._measured.update(verdict["measured"])

    @property
    def found(self) -> frozenset[Key]:
        return frozenset(self._found)

    @property
    def silenced(self) -> int:
        """By a comment, a marker, the configuration or the baseline."""
        return len(self._found - self.faults.keys())

    @property
    def unmeasured(self) -> list[str]:
        return sorted(self._declared - self._measured)
