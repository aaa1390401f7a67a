"""Halvings, folds and validation sets that respect classes, groups and time."""

from dataclasses import dataclass

import numpy as np
from numpy.random import Generator

from ..errors import require
from ..sizing import FOLDS
from .columns import Array
from .dataset import Dataset

Split = tuple[Array, Array]

# Time allows only one halving, so the cut moves over this stretch instead.
TIME_CUTS = (0.4, 0.6)
# K-fold costs five more fits on each halving, so only this many get it.
HALVINGS_WITH_FOLDS = 8
# Of the training rows, once groups that reach into the pool are left out.
LEAST_KEPT_SHARE = 0.5


@dataclass(frozen=True)
class Design:
    halves: list[Split]
    folds: list[Split]
    """The folds within the training rows of the first few halvings, one halving after another."""

    @property
    def splits(self) -> list[Split]:
        return [*self.halves, *self.folds]

    @property
    def fewest_training_rows(self) -> int:
        return min(len(train) for train, _ in self.splits)


def draw_design(data: Dataset, halvings: int, rng: Generator) -> Design:
    halves = [_halve(data, rng) for _ in range(halvings)]
    with_folds = halves[:HALVINGS_WITH_FOLDS]
    return Design(halves, [fold for train, _ in with_folds for fold in _folds(data, train, rng)])


def _halve(data: Dataset, rng: Generator) -> Split:
    """Rows to fit on, and the pool that stands in for the truth."""
    rows = np.arange(len(data.y))
    if data.time is None:
        in_pool = _deal(data, rows, 2, rng) == rng.integers(2)
    else:
        times = np.unique(data.time)
        in_pool = data.time >= times[round(len(times) * rng.uniform(*TIME_CUTS))]
    return _apart(data, rows[~in_pool], rows[in_pool], LEAST_KEPT_SHARE)


def _apart(data: Dataset, train: Array, scored: Array, least_share: float = 0) -> Split:
    """A cut in time can run through a group, whose earlier rows are then left out."""
    if data.groups is None:
        return train, scored
    kept = train[~np.isin(data.groups[train], data.groups[scored])]
    require(
        len(kept) > least_share * len(train),
        f"the groups last so long that keeping them apart in time drops {len(train) - len(kept):,} "
        f"of {len(train):,} training rows: give only the time if the model will meet these groups "
        "again, or only the groups if it will meet new ones",
    )
    return kept, scored


def _folds(data: Dataset, rows: Array, rng: Generator) -> list[Split]:
    """In time order, each fold is scored by a model fitted on all that came before it."""
    if data.time is None:
        fold = _deal(data, rows, FOLDS, rng)
        return [(rows[fold != each], rows[fold == each]) for each in range(FOLDS)]
    rank = np.unique(data.time[rows], return_inverse=True)[1]
    period = rank * (FOLDS + 1) // (rank.max() + 1)
    return [_apart(data, rows[period < each], rows[period == each]) for each in range(1, FOLDS + 1)]


def validation_draws(data: Dataset, pool: Array, length: int, draws: int, rng: Generator) -> Array:
    """Positions in the pool, as (draw, row). The first n of a draw are a validation set of n."""
    if data.time is not None:
        return (rng.integers(len(pool), size=(draws, 1)) + np.arange(length)) % len(pool)
    if data.groups is None:
        return rng.integers(len(pool), size=(draws, length))
    by_group = np.argsort(data.groups[pool], kind="stable")
    _, starts, sizes = np.unique(data.groups[pool][by_group], return_index=True, return_counts=True)
    positions = np.empty((draws, length), dtype=np.intp)
    for draw in positions:
        chosen = rng.integers(len(sizes), size=length)
        ends = sizes[chosen].cumsum()
        owner = np.searchsorted(ends, np.arange(length), side="right")
        within = np.arange(length) - (ends - sizes[chosen])[owner]
        draw[:] = by_group[starts[chosen][owner] + within]
    return positions


def _deal(data: Dataset, rows: Array, parts: int, rng: Generator) -> Array:
    """Deals whole groups, or single rows class by class, round the parts like cards."""
    if data.groups is not None:
        codes = np.unique(data.groups[rows], return_inverse=True)[1]
        return np.take(rng.permutation(int(codes.max()) + 1), codes) % parts
    order = rng.permutation(len(rows))
    if data.task == "classification":
        order = order[np.argsort(data.y[rows][order], kind="stable")]
    return np.argsort(order) % parts
