"""Turns the repairs of some findings into new file contents. Writes nothing."""

import os
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from typing import NamedTuple

from pytest_splitaudit.rules.findings import Finding, Repair
from pytest_splitaudit.source.documents import Unreadable, read_bytes
from pytest_splitaudit.source.magics import as_python
from pytest_splitaudit.source.sources import Sources, Text
from pytest_splitaudit.source.spelling import Edit, spelling_of

from . import calls
from .moving import move_behind, unused_names
from .syntax import CallSite, Code, Declined

_WITHIN_A_CALL = {
    "shuffle-folds": calls.shuffle_folds,
    "set-count": calls.set_count,
    "stratify": calls.stratify,
    "transform-only": calls.transform_only,
    "reorder": calls.reorder,
}
_CLASH = "another fix changes the same code"
_OUT_OF_ORDER = "the split's outputs have to be put in order first"
WAITING = (_CLASH, _OUT_OF_ORDER)  # reasons that the next pass may no longer have


class Change(NamedTuple):
    path: str
    before: bytes
    after: bytes
    findings: list[Finding]


class Plan(NamedTuple):
    changes: list[Change]
    declined: dict[Finding, str]


def plan_fixes(findings: Iterable[Finding], project_files: Sequence[str] = ()) -> Plan:
    by_file: dict[str, dict[Repair, list[Finding]]] = defaultdict(lambda: defaultdict(list))
    for finding in findings:
        if finding.repair:
            by_file[finding.place.path][finding.repair].append(finding)
    plan = Plan([], {})
    importers = _Importers(project_files)
    for path, repairs in by_file.items():
        try:
            _plan_file(path, repairs, importers, plan)
        except (Unreadable, UnicodeError) as error:
            plan.declined.update((each, str(error)) for group in repairs.values() for each in group)
    return plan


class _Importers:
    def __init__(self, files: Sequence[str]) -> None:
        self._files = files

    @cached_property
    def _texts(self) -> dict[str, str]:
        cells = {path: Sources().cells(path).values() for path in self._files}
        return {path: "\n".join(cell.text for cell in each) for path, each in cells.items()}

    def may_use(self, path: str, name: str) -> bool:
        """Whether another file imports or runs this one, and has the name in it."""
        folder, file = os.path.split(path)
        module = os.path.basename(folder) if file == "__init__.py" else os.path.splitext(file)[0]
        loads = re.compile(rf"^\s*(?:from|import|%run)\b.*\b{re.escape(module)}\b", re.MULTILINE)
        for other, text in self._texts.items():
            if other == path or module not in text:
                continue
            if loads.search(text) and re.search(rf"\b{name}\b", text):
                return True
        return False


def _plan_file(
    path: str, repairs: dict[Repair, list[Finding]], importers: _Importers, plan: Plan
) -> None:
    spelling = spelling_of(path, read_bytes(path))
    code = {
        number: Text(text if number is None else as_python(text))
        for number, text in spelling.cells.items()
    }
    edits: list[Edit] = []
    mended: list[Finding] = []
    names = unused_names(code)
    for repair, findings in repairs.items():
        try:
            if {repair.place.path, (repair.other or repair.place).path} != {path}:
                raise Declined("it spans two files")
            _require_no_rival(repair, repairs)
            new = _edits(repair, code, importers, names)
            if any(_clash(edit, other) for edit in new for other in edits):
                raise Declined(_CLASH)
        except (Declined, RecursionError) as error:
            plan.declined.update(dict.fromkeys(findings, str(error)))
        else:
            edits += new
            mended += findings
    if edits:
        plan.changes.append(Change(path, spelling.content, spelling.edited(edits), mended))


def _require_no_rival(repair: Repair, repairs: Iterable[Repair]) -> None:
    for other in repairs:
        if other != repair and other[:2] == repair[:2]:
            raise Declined("it runs more than once, and each run needs another fix")
        if other.action == "reorder" and other.place == repair.other:
            raise Declined(_OUT_OF_ORDER)


def _edits(repair: Repair, code: Code, importers: _Importers, names: Iterator[str]) -> list[Edit]:
    site = CallSite.at(code, repair.place)
    if repair.other is None:
        return list(_WITHIN_A_CALL[repair.action](site, repair.detail))
    split = CallSite.at(code, repair.other)
    path = repair.place.path
    return list(move_behind(site, split, code, names, lambda name: importers.may_use(path, name)))


def _clash(one: Edit, other: Edit) -> bool:
    return one.cell == other.cell and one.start < other.end and other.start < one.end
