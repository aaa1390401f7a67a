"""Estimates selection loss without knowing the truth.

Each halving fits the candidates on half the rows. Their error on the other half, the pool, stands
in for the truth, and validation sets are resampled from the pool's per-row losses at no more fits.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ..estimates import Estimate, Floats, Loss, Tally
from ..runner import Run
from ..sizing import FOLDS
from . import splits
from .candidates import Candidate
from .dataset import Dataset
from .fitting import losses_by_split

COUNTS = (10, 25, 50, 100, 200, 400, 800, 1600, 3200, 6400, 12800)
DRAWS_PER_HALVING = 200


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


def measure(
    data: Dataset,
    candidates: Sequence[Candidate],
    design: splits.Design,
    rng: np.random.Generator,
    run: Run,
) -> Measurement:
    smallest_pool = min(len(pool) for _, pool in design.halves)
    counts = [count for count in COUNTS if count <= smallest_pool] or [smallest_pool]
    results = losses_by_split(data, candidates, design.splits, run)

    pool_errors, regrets, drawn = [], [], []
    for (_, pool), losses in zip(design.halves, results, strict=False):
        errors = losses.mean(axis=0) ** (0.5 if data.task == "regression" else 1)
        draws = splits.validation_draws(data, pool, counts[-1], DRAWS_PER_HALVING, rng)
        totals = [np.add.reduceat(losses[draw], [0, *counts[:-1]]).cumsum(axis=0) for draw in draws]
        pool_errors.append(errors)
        regrets.append(errors - errors.min())
        drawn.append(regrets[-1][np.argmin(totals, axis=-1)])
    fold_totals = np.reshape([each.sum(axis=0) for each in results], (-1, FOLDS, len(candidates)))

    return Measurement(
        errors=np.mean(pool_errors, axis=0),
        counts=[
            CountLoss(count, _loss(values))
            for count, values in zip(counts, np.moveaxis(np.array(drawn), -1, 0), strict=True)
        ],
        kfold=_compare(data, np.array(regrets[: len(fold_totals)]), fold_totals),
        fits=len(design.splits) * len(candidates),
    )


def _compare(data: Dataset, regrets: Floats, fold_totals: Floats) -> FoldComparison:
    """Every fold serves as a fixed split, except in time order, where only the last can."""
    fixed_totals = fold_totals if data.time is None else fold_totals[:, -1:]
    fixed = np.take_along_axis(regrets, fixed_totals.argmin(axis=-1), axis=1)
    kfold = np.take_along_axis(regrets, fold_totals.sum(axis=1).argmin(axis=-1)[:, None], axis=1)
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
