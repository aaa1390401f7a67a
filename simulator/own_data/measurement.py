"""Estimates selection loss without knowing the truth.

Each halving fits the candidates on half the rows. Their error on the other half, the pool, stands
in for the truth, and validation sets are resampled from the pool's scored rows at no more fits.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ..estimates import Estimate, Floats, Loss, Tally
from ..runner import Run
from ..sizing import FOLDS
from . import splits
from .candidates import Candidate
from .columns import Array
from .dataset import Dataset
from .fitting import values_by_split
from .scoring import SCORERS

COUNTS = (10, 25, 50, 100, 200, 400, 800, 1600, 3200, 6400, 12800)
DRAWS_PER_HALVING = 200
RESAMPLES = 100


@dataclass(frozen=True)
class CountLoss:
    validation: int
    selection_loss: Loss


@dataclass(frozen=True)
class FoldComparison:
    """Choosing by k-fold against choosing on one of its folds, both refitted on `rows` rows."""

    rows: int
    folds: int
    loss_holdout: Estimate
    loss_kfold: Estimate
    gain: Estimate
    wins: Estimate
    ties: Estimate
    losses: Estimate


@dataclass(frozen=True)
class Measurement:
    errors: Floats
    """Each candidate's mean error on the pools."""
    counts: list[CountLoss]
    kfold: FoldComparison
    fits: int
    spread: float
    """The standard error of the best candidate's score, times the root of the rows scored."""


def measure(
    data: Dataset,
    candidates: Sequence[Candidate],
    metric: str,
    design: splits.Design,
    rng: np.random.Generator,
    run: Run,
) -> Measurement:
    smallest_pool = min(len(pool) for _, pool in design.halves)
    counts = [count for count in COUNTS if count <= smallest_pool] or [smallest_pool]
    results = values_by_split(data, candidates, metric, design.splits, run)
    truth, [resampler] = data.truth, rng.spawn(1)

    def errors_on(sets: Array, rows: Array, values: Sequence[Array]) -> Floats:
        """As (set, candidate)."""
        sets = np.ascontiguousarray(np.atleast_2d(sets))
        return np.column_stack([SCORERS[metric].errors(each, truth[rows], sets) for each in values])

    pool_errors, regrets, drawn, variances = [], [], [], []
    for (_, pool), values in zip(design.halves, results, strict=False):
        [errors] = errors_on(np.arange(len(pool)), pool, values)
        draws = splits.validation_draws(data, pool, counts[-1], DRAWS_PER_HALVING, rng)
        chosen = [errors_on(draws[:, :count], pool, values).argmin(axis=1) for count in counts]
        pool_errors.append(errors)
        regrets.append(errors - errors.min())
        drawn.append(regrets[-1][np.transpose(chosen)])
        resamples = resampler.integers(len(pool), size=(RESAMPLES, len(pool)))
        variances.append(
            errors_on(resamples, pool, [values[errors.argmin()]]).var(ddof=1) * len(pool)
        )
    fold_errors = [
        errors_on(np.arange(len(rows)), rows, values)
        for values, (_, rows) in zip(results, design.folds, strict=True)
    ]
    by_halving = np.reshape(fold_errors, (-1, FOLDS, len(candidates)))

    return Measurement(
        errors=np.mean(pool_errors, axis=0),
        counts=[
            CountLoss(count, _loss(losses))
            for count, losses in zip(counts, np.moveaxis(np.array(drawn), -1, 0), strict=True)
        ],
        kfold=_compare(data, np.array(regrets[: len(by_halving)]), by_halving),
        fits=len(design.splits) * len(candidates),
        spread=float(np.sqrt(np.mean(variances))),
    )


def _compare(data: Dataset, regrets: Floats, fold_errors: Floats) -> FoldComparison:
    """Every fold serves as a fixed split, except in time order, where only the last can."""
    fixed_errors = fold_errors if data.time is None else fold_errors[:, -1:]
    fixed = np.take_along_axis(regrets, fixed_errors.argmin(axis=-1), axis=1)
    kfold = np.take_along_axis(regrets, fold_errors.mean(axis=1).argmin(axis=-1)[:, None], axis=1)
    return FoldComparison(
        rows=len(data.y) // 2,
        folds=FOLDS,
        loss_holdout=_over_halvings(fixed),
        loss_kfold=_over_halvings(kfold),
        gain=_over_halvings(fixed - kfold),
        wins=_over_halvings(kfold < fixed),
        ties=_over_halvings(kfold == fixed),
        losses=_over_halvings(kfold > fixed),
    )


def _over_halvings(values: np.ndarray) -> Estimate:
    """Draws within a halving share their fits, so only halvings count as repetitions."""
    tally = Tally()
    tally.add(values.mean(axis=1))
    return tally.estimate()


def _loss(values: Floats) -> Loss:
    estimate = _over_halvings(values)
    return Loss(estimate.mean, estimate.se, float(np.quantile(values, 0.99)))
