"""Finds the events whose rows come from some other rows."""

from collections.abc import Hashable, Iterable
from typing import Generic, TypeVar

from pytest_splitaudit.rules.provenance import Strand
from pytest_splitaudit.rules.rows import Rows

T = TypeVar("T")


def within(rows: Rows, outer: Rows) -> bool:
    """Whether some of `rows` come from `outer`. Arrays that are split together share their cuts."""
    for part in outer.strands:
        for strand in rows.strands:
            same_source = strand.source is part.source
            if len(strand.cuts) < len(part.cuts) or not (same_source or part.cuts):
                continue
            cut_together = same_source or part.cuts[-1] in strand.cuts
            if cut_together and (strand.cuts == part.cuts or part.keys <= strand.keys):
                return True
    return False


class ByRows(Generic[T]):
    """Loops and helpers give thousands of events, too many to hold each against each split."""

    def __init__(self, entries: Iterable[tuple[T, Rows]]) -> None:
        self._entries = list(entries)
        self._found: dict[tuple[Strand, ...], list[T]] = {}
        self._passing: dict[Hashable, list[int]] = {}  # by each source and cut of their rows
        for position, (_, rows) in enumerate(self._entries):
            for strand in rows.strands:
                for step in (strand.source, *strand.keys):
                    self._passing.setdefault(step, []).append(position)

    def within(self, outer: Rows) -> list[T]:
        if outer.strands not in self._found:
            steps = (part.cuts[-1].key if part.cuts else part.source for part in outer.strands)
            near = sorted({position for step in steps for position in self._passing.get(step, ())})
            entries = (self._entries[position] for position in near)
            self._found[outer.strands] = [each for each, rows in entries if within(rows, outer)]
        return self._found[outer.strands]
