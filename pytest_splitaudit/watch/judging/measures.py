"""What real data shows about one split: counts, classes, order, groups, time and repeats."""

from collections.abc import Callable, Iterator, Sequence
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from pytest_splitaudit.rules.events import Task
from pytest_splitaudit.rules.settings import Settings
from pytest_splitaudit.watch.data import labels
from pytest_splitaudit.watch.data.cells import Floats
from pytest_splitaudit.watch.data.declared import Declared, shared_groups, too_early
from pytest_splitaudit.watch.data.fingerprints import Mask, value_hashes
from pytest_splitaudit.watch.data.labels import Labels
from pytest_splitaudit.watch.data.repeats import copied_rows
from pytest_splitaudit.watch.records import UNKNOWN, Division, Draw, Family, Seen, Side


class Measures:
    def __init__(
        self,
        division: Division,
        repeats: Sequence[Division],
        labels_of: Callable[[Seen], Labels | None],
        task: Task | None,
    ) -> None:
        """`repeats` are all the passes of the same call over the same data, this one included."""
        self._division, self._repeats, self._labels_of = division, repeats, labels_of
        self._draws = division.draws
        known = labels_of(self._draws[0].train.table)
        is_classes = known is not None and known.look_like_classes()
        self.task = task or ("classification" if is_classes else None)

    @cached_property
    def _pooled(self) -> list[Side]:
        return distinct([side for each in self._repeats for side in _held_out_sides(each)])

    @property
    def held_out(self) -> int:
        """Distinct rows, over all folds and repeats."""
        return sum(len(side.positions) for side in self._pooled)

    def _targets(self, sides: Sequence[Side]) -> list[Floats] | None:
        found = [(self._labels_of(side.table), side.positions) for side in sides]
        targets = [known.values[positions] for known, positions in found if known]
        return targets if len(targets) == len(sides) else None

    @cached_property
    def class_counts(self) -> NDArray[np.int64] | None:
        """Of the first draw's two sides, and of the pooled held-out rows."""
        is_once = self._division.drawn == 1 and len(self._repeats) == len(self._draws) == 1
        sides = [*self._draws[0], *([] if is_once else self._pooled)]
        targets = self._targets(sides) if self.task == "classification" else None
        if targets is None or any(np.isnan(each).all() for each in targets):
            return None
        counts = labels.class_counts(*targets)
        pooled = counts[1] if is_once else counts[2:].sum(axis=0)
        return np.array([counts[0], counts[1], pooled]) if counts.shape[1] > 1 else None

    def is_lopsided(self) -> bool:
        """Whether the order of the rows follows the target, so that the sides differ in it."""
        by_hand = self._division.kind == "by-hand"
        draws = [pair for draw in self._draws if (pair := self._targets(draw))]
        if not draws or any(np.isnan(side).all() for pair in draws for side in pair):
            return False
        table = self._draws[0].train.table
        known = self._labels_of(table)
        assert known
        # A cut by hand may have held out the head or the tail.
        orders = (
            [np.concatenate(draws[0][::step]) for step in (1, -1)] if by_hand else [known.values]
        )
        if self.task != "classification":
            # A target that rises with a feature that rises too is a trend in time.
            trends = table.columns.monotone > (table.labels is None)
            return not trends and any(map(labels.is_monotone, orders))
        in_runs = any(map(labels.comes_in_runs, orders))
        ratio = labels.RATIO_IN_RUNS if in_runs else labels.RATIO_ALONE
        return (in_runs or not by_hand) and labels.lopsided([(a, b) for a, b in draws], ratio)

    def _declared(self, column: str) -> Iterator[tuple[Draw, Declared, Declared]]:
        for draw in self._draws:
            sides = [
                side.table.declared[column].take(side.positions)
                for side in draw
                if column in side.table.declared
            ]
            if len(sides) == len(draw):
                yield draw, sides[0], sides[1]

    def measured_columns(self, settings: Settings) -> set[str]:
        groups = {name for name in settings.group_columns if any(self._declared(name))}
        return groups | {name for name in settings.time_columns if any(self._times(name))}

    def shared_groups(self, columns: Sequence[str]) -> tuple[str, int] | None:
        for column in columns:
            shared = [shared_groups(train, held) for _, train, held in self._declared(column)]
            if count := len(np.unique(np.concatenate(shared))) if shared else 0:
                return column, count
        return None

    def _times(self, column: str) -> Iterator[tuple[Draw, Mask]]:
        for draw, train, held in self._declared(column):
            if train.times is not None and held.times is not None:
                yield draw, too_early(train.times, held.times)

    def time_overlap(self, columns: Sequence[str]) -> tuple[str, int] | None:
        for column in columns:
            if count := _count(list(self._times(column))):
                return column, count
        return None

    def repeated_rows(self) -> int:
        first = self._draws[0]
        hashes = first.train.table.fingerprint
        if first.train.table is first.held_out.table and (not hashes or not hashes.surplus):
            return 0
        return _count(
            [(draw, mask) for draw in self._draws if (mask := self._copies(draw)) is not None]
        )

    def _copies(self, draw: Draw) -> Mask | None:
        train, held = (side.table.fingerprint for side in draw)
        if train is None or held is None or train.width != held.width:
            return None
        if self._division.kind == "by-hand" and _share_identity(*(side.table for side in draw)):
            return None  # the very same rows, which is the graver fault
        targets = self._targets(draw)
        return copied_rows(
            train.take(draw.train.positions),
            held.take(draw.held_out.positions),
            (value_hashes(targets[0]), value_hashes(targets[1])) if targets else None,
        )


def _share_identity(one: Seen, other: Seen) -> bool:
    return one.family is other.family and bool(
        np.isin(one.ids[one.ids != UNKNOWN], other.ids).any()
    )


def _count(found: Sequence[tuple[Draw, Mask]]) -> int:
    sides = [Side(draw.held_out.table, draw.held_out.positions[mask]) for draw, mask in found]
    return sum(len(side.positions) for side in distinct(sides))


def _held_out_sides(division: Division) -> list[Side]:
    if division.held_anywhere is None:
        return [draw.held_out for draw in division.draws]
    return [Side(division.draws[0].held_out.table, np.flatnonzero(division.held_anywhere))]


def distinct(sides: Sequence[Side]) -> list[Side]:
    """Leaves out the rows that an earlier side had."""
    if len(sides) == 1:
        return list(sides)
    taken: dict[Any, Mask] = {}
    found = []
    for table, positions in sides:
        family: Family = table.family
        by_id = taken.setdefault(family, np.zeros(family.size + 1, bool))
        by_position = taken.setdefault(id(table.ids), np.zeros(len(table), bool))
        ids = table.ids[positions]
        found.append(Side(table, positions[~(by_id[ids] | by_position[positions])]))
        by_id[ids], by_position[positions], by_id[UNKNOWN] = True, True, False
    return found
