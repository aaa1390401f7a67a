"""Model selection on the known problems: by holdout, by k-fold, and by validation count."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import ridge
from .errors import require
from .estimates import Estimate, Floats, Loss
from .problems import NOISE, PROBLEMS, REGRESSION, draws
from .runner import Run, repeat

HOLDOUT_REPEATS = 2000
KFOLD_REPEATS = 3000
BLOCK = 500
# One repetition's rows are held at once, at about 130 bytes each.
MAX_ROWS = 5_000_000
MAX_FOLDS = 1000
FIXED_SHARE = 0.2
LARGE_LOSS = 0.01
CLOSE_GAPS = (0.001, 0.005)
CANDIDATES = ridge.ladders()

Measures = dict[Any, ArrayLike]


@dataclass(frozen=True)
class HoldoutResult:
    """Choosing among the article's candidates on one validation set. Errors are RMSE."""

    rows: int
    validation: int
    excess: Estimate
    """The chosen model's true error above the noise floor, shipped as trained."""
    excess_refit: Estimate
    """The same after refitting the chosen setting on all rows."""
    selection_loss: Loss
    """The chosen model's true error above that of the best candidate."""
    hit_rate: Estimate
    large_loss_rate: Estimate
    """How often the selection loss exceeds `LARGE_LOSS`."""
    close_candidates: dict[float, Estimate]
    """How many candidates lie within each gap of the best, itself included."""


@dataclass(frozen=True)
class KFoldResult:
    """K-fold against a fixed 80/20 split on the same draws, both refitted on all rows."""

    rows: int
    folds: int
    excess_holdout: Estimate
    excess_kfold: Estimate
    gain: Estimate
    """The paired difference of the two: positive where k-fold is better."""
    wins: Estimate
    ties: Estimate
    """Both chose the same candidate."""
    losses: Estimate
    gap_to_first: Estimate
    """Excess above that of the first number of folds in the same run, paired."""


def holdout(rows: int, validation_counts: Sequence[int], run: Run) -> list[HoldoutResult]:
    """One result for each count, all on the same draws."""
    _require_rows(rows)
    for count in validation_counts:
        require(count >= 1, f"validation needs at least 1 row, not {count}")
        require(count < rows, f"{count:,} validation rows leave none of {rows:,} for training")
    tallies = repeat(
        partial(holdout_trial, rows, validation_counts, run.batch),
        run,
        label=f"holdout, {rows:,} rows",
        default_repeats=HOLDOUT_REPEATS,
        block=BLOCK,
    )
    return [
        HoldoutResult(
            rows,
            count,
            excess=tallies[count, "excess"].estimate(),
            excess_refit=tallies[count, "excess_refit"].estimate(),
            selection_loss=tallies[count, "selection_loss"].loss(),
            hit_rate=tallies[count, "hit_rate"].estimate(),
            large_loss_rate=tallies[count, "large_loss_rate"].estimate(),
            close_candidates={gap: tallies[count, gap].estimate() for gap in CLOSE_GAPS},
        )
        for count in validation_counts
    ]


def holdout_trial(
    rows: int, counts: Sequence[int], batch: int, rng: np.random.Generator, repeats: int
) -> Measures:
    before = _running_sums(rng, repeats, rows, [rows - count for count in counts], batch)
    refitted = REGRESSION.true_error(ridge.fit(before[rows], CANDIDATES))
    measures: Measures = {}
    for count in counts:
        weights, errors = validate(before[rows], before[rows] - before[rows - count])
        picks = errors.argmin(axis=1)
        truth = REGRESSION.true_error(weights)
        regret = truth - truth.min(axis=1, keepdims=True)
        loss = _chosen(regret, picks)
        measures[count, "excess"] = _chosen(truth, picks) - NOISE
        measures[count, "excess_refit"] = _chosen(refitted, picks) - NOISE
        measures[count, "selection_loss"] = loss
        measures[count, "hit_rate"] = loss == 0
        measures[count, "large_loss_rate"] = loss > LARGE_LOSS
        for gap in CLOSE_GAPS:
            measures[count, gap] = (regret <= gap).sum(axis=1)
    return measures


def kfold(rows: int, fold_counts: Sequence[int], run: Run) -> list[KFoldResult]:
    """One result for each number of folds, all on the same draws."""
    _require_rows(rows)
    for folds in fold_counts:
        require(2 <= folds <= MAX_FOLDS, f"folds must be from 2 to {MAX_FOLDS:,}, not {folds:,}")
        require(folds <= rows, f"{rows:,} rows cannot fill {folds:,} folds")
    tallies = repeat(
        partial(kfold_trial, rows, fold_counts, run.batch),
        run,
        label=f"k-fold, {rows:,} rows",
        default_repeats=KFOLD_REPEATS,
        block=BLOCK,
    )
    names = ("excess_holdout", "excess_kfold", "gain", "wins", "ties", "losses", "gap_to_first")
    return [
        KFoldResult(rows, folds, **{name: tallies[folds, name].estimate() for name in names})
        for folds in fold_counts
    ]


def kfold_trial(
    rows: int, fold_counts: Sequence[int], batch: int, rng: np.random.Generator, repeats: int
) -> Measures:
    cut = rows - max(1, round(rows * FIXED_SHARE))
    fold_edges = {k: [rows * fold // k for fold in range(k + 1)] for k in fold_counts}
    edges = [cut, *(edge for each in fold_edges.values() for edge in each)]
    before = _running_sums(rng, repeats, rows, edges, batch)
    refitted = REGRESSION.true_error(ridge.fit(before[rows], CANDIDATES)) - NOISE

    def excess_after_choosing(parts: Sequence[int]) -> Floats:
        total = np.zeros_like(refitted)
        for start, stop in pairwise(parts):
            total += (stop - start) * validate(before[rows], before[stop] - before[start])[1]
        return _chosen(refitted, total.argmin(axis=1))

    fixed = excess_after_choosing((cut, rows))
    measures: Measures = {}
    by_folds = {folds: excess_after_choosing(parts) for folds, parts in fold_edges.items()}
    for folds, excess in by_folds.items():
        measures[folds, "excess_holdout"] = fixed
        measures[folds, "excess_kfold"] = excess
        measures[folds, "gain"] = fixed - excess
        measures[folds, "wins"] = excess < fixed
        measures[folds, "ties"] = excess == fixed
        measures[folds, "losses"] = excess > fixed
        measures[folds, "gap_to_first"] = excess - by_folds[fold_counts[0]]
    return measures


def loss_by_count(
    task: str, training: int, counts: Sequence[int], candidate_counts: Sequence[int], run: Run
) -> dict[int, list[Loss]]:
    """Selection loss at each rising validation count, for each number of candidates."""
    tallies = repeat(
        partial(_count_trial, task, training, counts, candidate_counts, run.batch),
        run,
        label=f"counts, {task}",
        default_repeats=HOLDOUT_REPEATS,
        block=50,
    )
    return {size: [tallies[size, count].loss() for count in counts] for size in candidate_counts}


def _count_trial(
    task: str,
    training: int,
    counts: Sequence[int],
    candidate_counts: Sequence[int],
    batch: int,
    rng: np.random.Generator,
    repeats: int,
) -> Measures:
    problem = PROBLEMS[task]
    candidates = ridge.ladders(max(candidate_counts))
    losses: dict[int, list[Floats]] = {size: [] for size in candidate_counts}
    for x, y in draws(problem, rng, repeats, training + counts[-1], batch):
        sums = ridge.segment_sums(x[:, :training], y[:, :training], (0, training))[0]
        weights = ridge.fit(sums, candidates)
        truth = problem.true_error(weights)
        errors = problem.errors_by_count(weights, x[:, training:], y[:, training:], counts)
        for size, found in losses.items():
            picks = errors[..., :size].argmin(axis=-1)
            found.append(_chosen(truth, picks) - truth[:, :size].min(axis=1))
    return {
        (size, count): values
        for size, found in losses.items()
        for count, values in zip(counts, np.hstack(found), strict=True)
    }


def validate(all_rows: Floats, held_out: Floats) -> tuple[Floats, Floats]:
    """The candidates fitted without the held-out rows, and their squared error on those rows."""
    weights = ridge.fit(all_rows - held_out, CANDIDATES)
    return weights, ridge.mean_squared_error(weights, held_out)


def _running_sums(
    rng: np.random.Generator, repeats: int, rows: int, edges: Sequence[int], batch: int
) -> dict[int, Floats]:
    """Draws the data, and keeps only the sums of the rows before each edge."""
    ordered = sorted({0, *edges, rows})
    batches = draws(REGRESSION, rng, repeats, rows, batch)
    segments = np.concatenate([ridge.segment_sums(x, y, ordered) for x, y in batches], axis=1)
    return dict(zip(ordered, [np.zeros_like(segments[0]), *segments.cumsum(axis=0)], strict=True))


def _chosen(values: Floats, picks: NDArray[np.intp]) -> Floats:
    return values[np.arange(len(values)), picks]


def _require_rows(rows: int) -> None:
    require(2 <= rows <= MAX_ROWS, f"rows must be from 2 to {MAX_ROWS:,}, not {rows:,}")
