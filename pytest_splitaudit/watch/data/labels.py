"""The target of some rows: its classes, and whether a cut by position leaves the sides unlike."""

from collections.abc import Iterable
from math import log
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from pytest_splitaudit.watch.data import cells
from pytest_splitaudit.watch.data.cells import Floats, Positions

MOST_CLASSES = 20  # whole numbers with more values than this are taken for amounts
FALSE_ALARM_ODDS = 1000
# How many times commoner a class must be on one side: with the rows in runs, and without.
RATIO_IN_RUNS, RATIO_ALONE = 1.5, 10
FEWEST_SORTED_ROWS = 20


class Labels(NamedTuple):
    values: Floats  # NaN where unknown
    nominal: bool  # text, categories or truth values

    def take(self, positions: Positions) -> "Labels":
        return Labels(self.values[positions], self.nominal)

    def look_like_classes(self) -> bool:
        distinct = np.unique(self.values[:10_000])
        distinct = distinct[np.isfinite(distinct)]
        are_few = len(distinct) <= min(MOST_CLASSES, len(self.values) // 2)
        if self.nominal:
            return are_few or 2 * len(distinct) <= min(len(self.values), 10_000)
        return are_few and bool((distinct == distinct.round()).all())


def labels_of(target: Any) -> Labels | None:
    """None unless the target is one column, or classes in one-hot form."""
    data = cells.readable(target)
    if data is None or cells.is_sparse(data):
        return None
    if cells.width_of(data) > 1:
        is_numeric = isinstance(data, np.ndarray) and data.ndim == 2 and data.dtype.kind in "biuf"
        if (
            is_numeric
            and ((data == 1).sum(axis=1) == 1).all()
            and ((data == 0) | (data == 1)).all()
        ):
            return Labels(data.argmax(axis=1).astype(np.float64), True)
        return None
    column = cells.column_at(data, 0)
    first = cells.plain_values(column[:1] if isinstance(column, np.ndarray) else column.head(1))
    nominal = isinstance(first[0], str | bytes | bool | np.bool_) or column.dtype == "category"
    return Labels(np.array(cells.numbers(column), np.float64), bool(nominal))


def class_counts(*sides: Floats) -> NDArray[np.int64]:
    """A row of counts for each side, and a column for each class that any side has."""
    with np.errstate(invalid="ignore"):
        codes: list[NDArray[Any]] = [side.astype(np.uint8) for side in sides]
    # Most labels are small whole numbers already, and need no sorting.
    if not all((own == side).all() for own, side in zip(codes, sides, strict=True)):
        known = [side[np.isfinite(side)] for side in sides]
        classes = np.unique(np.concatenate(known))
        codes = [np.searchsorted(classes, side) for side in known]
    size = 1 + max(int(own.max(initial=0)) for own in codes)
    counts = np.array([np.bincount(own, minlength=size) for own in codes])
    return counts[:, counts.any(axis=0)]


def is_monotone(values: Floats) -> bool:
    values = values[np.isfinite(values)]
    before, after = values[:-1], values[1:]
    varies = len(values) >= FEWEST_SORTED_ROWS and values[0] != values[-1]
    return bool(varies and ((before <= after).all() or (before >= after).all()))


def comes_in_runs(values: Floats) -> bool:
    """Whether neighbouring rows nearly always share their class, beyond what its shares explain."""
    values = values[np.isfinite(values)]
    shares = class_counts(values)[0] / len(values)
    by_chance = (1 - (shares**2).sum()) * len(values)
    changes = np.count_nonzero(values[1:] != values[:-1])
    return bool(changes <= max(min(2 * len(shares), by_chance / 3), 0.05 * by_chance))


def lopsided(draws: Iterable[tuple[Floats, Floats]], ratio: float) -> bool:
    """Whether, in any draw, a class is `ratio` times commoner on one side, and not by chance."""
    tables = [class_counts(*sides) for sides in draws]
    for counts in tables:
        sizes = counts.sum(axis=1, keepdims=True)
        if not sizes.all():
            continue
        shares = counts / sizes
        uneven = shares.max(axis=0) >= ratio * shares.min(axis=0)
        # The log-likelihood ratio of each class against the rest, which bounds its p-value.
        surprise = sum(_surprise(part, sizes) for part in (counts, sizes - counts))
        if (uneven & (surprise > log(FALSE_ALARM_ODDS * len(tables) * counts.shape[1]))).any():
            return True
    return False


def _surprise(counts: NDArray[np.int64], sizes: NDArray[np.int64]) -> Any:
    expected = counts.sum(axis=0) * sizes / sizes.sum()
    present = counts > 0
    ratios = np.divide(counts, expected, out=np.ones(counts.shape), where=present)
    return (counts * np.log(ratios)).sum(axis=0)
