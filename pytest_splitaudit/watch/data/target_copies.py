"""Finds a feature that gives the target away."""

from typing import Any

import numpy as np

from pytest_splitaudit.watch.data import cells
from pytest_splitaudit.watch.data.cells import Floats
from pytest_splitaudit.watch.data.labels import Labels, class_counts

FEWEST_ROWS = 20
SAMPLED_ROWS = 256
# A feature is almost perfect if it leaves this much of the error of a guess that knows nothing.
ERROR_LEFT = 0.01
FEWEST_ERRORS_TO_BEAT = 20
_MISSING = 1e300


def copy_of_target(features: Any, target: Labels, rescaled: Any) -> int | None:
    """The position of a column that equals the target, or is it in another scale.

    Made-up targets are often a straight line in one feature, so another scale counts only for the
    columns in the mask `rescaled`, which a fitted step produced.
    """
    values = target.values
    if cells.is_sparse(features) or cells.width_of(features) < 2 or len(values) < FEWEST_ROWS:
        return None
    odd_ones = np.flatnonzero(values != values[0])[: SAMPLED_ROWS // 2]
    if not len(odd_ones):
        return None
    sample = np.union1d(np.arange(min(len(values), SAMPLED_ROWS // 2)), odd_ones)
    block = np.concatenate(list(cells.blocks(cells.take(features, sample))))
    for position in np.flatnonzero(_same(block, values[sample], rescaled)):
        column = np.asarray(cells.numbers(cells.column_at(features, int(position))), np.float64)
        if _same(column[:, None], values, rescaled[position])[0]:
            return int(position)
    return None


def _same(block: Floats, target: Floats, rescaled: Any) -> Any:
    with np.errstate(all="ignore"):
        equal = (block.astype(np.float32) == target.astype(np.float32)[:, None]).all(axis=0)
        if not np.any(rescaled):
            return equal
        columns, centred = block - block.mean(axis=0), target - target.mean()
        products = np.einsum("i,ij->j", centred, columns)
        explained = products**2 / ((columns**2).sum(axis=0) * (centred**2).sum())
        return equal | (rescaled & (explained > 1 - 1e-10))


def predicts_almost_perfectly(
    train: tuple[Floats, Floats], held_out: tuple[Floats, Floats], *, classes: bool
) -> bool:
    """Each pair is (feature, target). Each held-out row takes the target of its nearest value."""
    (known, answers), (asked, truth) = (_with_target(*pair) for pair in (train, held_out))
    if len(answers) < FEWEST_ROWS or len(truth) < FEWEST_ROWS:
        return False
    values, inverse = np.unique(known, return_inverse=True)
    typical = (
        _commonest(inverse, answers)
        if classes
        else np.bincount(inverse, answers) / np.bincount(inverse)
    )
    guesses = typical[np.searchsorted(values[:-1] / 2 + values[1:] / 2, asked)]
    if classes:
        blind = len(truth) - int(class_counts(truth).max())
        return blind >= FEWEST_ERRORS_TO_BEAT and (guesses != truth).sum() <= ERROR_LEFT * blind
    spread = ((truth - truth.mean()) ** 2).sum()
    return bool(spread and ((guesses - truth) ** 2).sum() <= ERROR_LEFT * spread)


def _with_target(feature: Floats, target: Floats) -> tuple[Floats, Floats]:
    """Being missing is a value of its own: it often is what gives the target away."""
    known = np.isfinite(target)
    return np.nan_to_num(feature[known], nan=_MISSING), target[known]


def _commonest(groups: Any, answers: Floats) -> Floats:
    classes, codes = np.unique(answers, return_inverse=True)
    pairs, counts = np.unique(groups * len(classes) + codes, return_counts=True)
    winners = np.empty(groups.max() + 1)
    rising = pairs[np.argsort(counts, kind="stable")]
    winners[rising // len(classes)] = classes[rising % len(classes)]  # the last write stands
    return winners
