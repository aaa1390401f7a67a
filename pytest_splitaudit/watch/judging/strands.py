"""Gives real rows their strands: a source for each family, and the cut of each part around them."""

from typing import NamedTuple

import numpy as np

from pytest_splitaudit.rules.provenance import Cut, Source, Strand
from pytest_splitaudit.watch.records import UNKNOWN, Division, Family, Ids, Seen

TRAIN, HELD_OUT = "train", "held out"


class Part(NamedTuple):
    members: int
    size: int
    cut: Cut


class Strands:
    def __init__(self) -> None:
        self._sources: dict[Family, Source] = {}
        self._parts: dict[Family, dict[Division, list[Part]]] = {}
        self._cuts: dict[Division, list[tuple[Cut, Cut]]] = {}
        self._members: dict[int, tuple[Ids, int]] = {}

    def source(self, family: Family) -> Source:
        if family not in self._sources:
            self._sources[family] = Source()
        return self._sources[family]

    def members(self, rows: Seen) -> int:
        """One bit for each row whose identity is certain."""
        if id(rows.ids) not in self._members:
            self._members[id(rows.ids)] = rows.ids, _bits(rows)
        return self._members[id(rows.ids)][1]

    def overlap(self, one: Seen, other: Seen) -> int:
        return self.members(one) & self.members(other) if one.family is other.family else 0

    def add(self, division: Division) -> None:
        cuts = self._cuts[division] = []
        is_random = division.facts.get("scheme") == "random"
        for number, draw in enumerate(division.draws[:1] if division.inside else division.draws):
            train, held_out = (
                Cut("random" if is_random else "position", (division, number), part, division.place)
                for part in (TRAIN, HELD_OUT)
            )
            cuts.append((train, held_out))
            for side, cut in zip(draw, cuts[-1], strict=True):
                cut.folds = division if division.is_folds else None
                if not division.inside:
                    members = _bits(side.rows)
                    parts = self._parts.setdefault(side.table.family, {}).setdefault(division, [])
                    parts.append(Part(members, members.bit_count(), cut))

    def is_held_out(self, rows: Seen) -> bool:
        return any(cut.part == HELD_OUT for cut in self.of(rows, serving=HELD_OUT).cuts)

    def cuts_of(self, division: Division) -> list[tuple[Cut, Cut]]:
        """The training and the held-out cut of each draw."""
        return self._cuts.get(division, [])

    def of(
        self,
        rows: Seen,
        last: Cut | None = None,
        *,
        before: Division | None = None,
        serving: str = TRAIN,
    ) -> Strand:
        """`before` leaves out that split and all later ones.

        With two folds each part is on both sides, and `serving` says which is meant.
        """
        members = self.members(rows)
        cuts: list[Cut] = []
        for division, parts in self._parts.get(rows.family, {}).items() if members else ():
            if before is None or (division is not before and division.serial <= before.serial):
                around = _tightest(members, parts)
                cuts += [cut for cut in around if cut.part == serving] or around
        own = (last,) if last else ()
        return Strand(self.source(rows.family), (*cuts, *own), members=members)


def _tightest(members: int, parts: list[Part]) -> list[Cut]:
    """One fold's held-out rows lie inside the training part of every other, and are not those."""
    size = members.bit_count()
    around = [
        part
        for part in parts
        if part.size >= size and part.members & members == members
        # Any few rows lie in some fold's held-out part.
        if part.cut.folds is None or part.cut.part == TRAIN or 2 * size >= part.size
    ]
    least = min((part.size for part in around), default=0)
    return [part.cut for part in around if part.size == least]


def _bits(rows: Seen) -> int:
    present = np.zeros(rows.family.size + 1, bool)
    present[rows.ids] = True
    present[UNKNOWN] = False
    return int.from_bytes(np.packbits(present, bitorder="little").tobytes(), "little")
