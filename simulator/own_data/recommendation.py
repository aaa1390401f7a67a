"""From the user's rows and candidates to the counts that they need."""

import math
from dataclasses import dataclass
from itertools import takewhile
from typing import Any

import numpy as np
from scipy.sparse import issparse

from .. import sizing
from ..errors import require
from ..evidence import Task
from ..problems import NOISE
from ..runner import Progress, Run
from . import candidates as candidate_sets
from .dataset import load
from .measurement import CountLoss, FoldComparison, measure
from .splits import draw_design

HALVINGS = 20
MAX_ROWS = 10_000
# The normal approximation would promise a perfect score no uncertainty at all.
ACCURACY_RANGE = (0.01, 0.99)


@dataclass(frozen=True)
class DataRecommendation:
    """Errors and losses are in RMSE for regression, and in error rate for classification."""

    plan: sizing.Plan
    task: Task
    rows: int
    """The rows that have a target."""
    unlabelled_rows: int
    sampled_rows: int
    text_columns: list[str]
    """The feature columns that were read as categories."""
    rare_share: float | None
    groups: int | None
    accuracy: float | None
    """What the test set was sized for."""
    errors: list[tuple[str, float]]
    """Each candidate's name and error when fitted on half the sample, best first."""
    counts: list[CountLoss]
    kfold: FoldComparison
    tolerance: float
    smallest_count: int | None
    """The smallest measured count from which the mean loss stays within the tolerance."""
    fits: int


def recommend_for_data(
    X: Any,
    y: Any,
    models: Any = None,
    *,
    param_grid: Any = None,
    task: Task | None = None,
    groups: Any = None,
    time: Any = None,
    tolerance: float | None = None,
    refit: bool = True,
    accuracy: float | None = None,
    margin: float | None = None,
    halvings: int = HALVINGS,
    max_rows: int = MAX_ROWS,
    seed: int = 0,
    n_jobs: int | None = None,
    progress: Progress | None = None,
) -> DataRecommendation:
    """Measures what each validation count loses on these rows, and plans a split from that.

    Args:
        X: An array, a data frame or a sparse matrix. Text columns and gaps are allowed.
        y: One target for each row. Rows without one are left out.
        models: Estimators in a list or by name, a `GridSearchCV` or a `RandomizedSearchCV`.
            One that is or holds a `Pipeline` gets `X` as it is; any other gets an array with text
            one-hot encoded and gaps filled. The default is a built-in set.
        param_grid: Settings to try on each of `models`, as for `GridSearchCV`.
        task: By default the estimators decide, or else the target does.
        groups: One label for each row. A group is never divided between parts.
        time: One number or date for each row. Models are scored only on later rows.
        tolerance: The acceptable mean selection loss. The default is half a point of accuracy,
            or the share of the RMSE that 100 rows lose on the article's problem.
        refit: Whether the winner will be refitted on training and validation rows together.
        accuracy: The accuracy to size the test set for. The default is the best candidate's.
        margin: The wanted half-width of the test score's 95% interval.
        halvings: How many times the rows are halved. Each costs one fit of every candidate.
        max_rows: Larger data is sampled: at random, by group, or the latest rows.
        seed: Fixes the result, and seeds estimators that have no `random_state`.
        n_jobs: For joblib. `joblib.parallel_config(backend="dask")` spreads fits over a cluster.
        progress: Called with a label, the steps done and the steps in all.

    Raises:
        InputError: With one line that names the cause.
    """
    require(halvings >= 2, f"a standard error needs at least 2 halvings, not {halvings}")
    require(tolerance is None or tolerance > 0, f"the tolerance must be above 0, not {tolerance}")
    require(models is not None or param_grid is None, "a param_grid needs a model to apply to")
    require(task in (None, "classification", "regression"), f"no task is called {task!r}")
    run = Run(seed=seed, workers=n_jobs, progress=progress)
    rng = np.random.default_rng(seed)

    candidates = [] if models is None else candidate_sets.from_user(models, param_grid, seed)
    implied = candidate_sets.task_of(candidates)
    require(task is None or implied in (None, task), f"the candidates are not for {task}")
    data, census = load(X, y, task or implied, groups, time, max_rows, rng)
    require(
        accuracy is None or data.task == "classification", "accuracy applies only to classification"
    )
    design = draw_design(data, halvings, rng)
    candidates = candidates or candidate_sets.built_in(
        data.task, design.fewest_training_rows, issparse(X), seed
    )

    def plan(validation: int | None, expected_accuracy: float | None) -> sizing.Plan:
        return sizing.plan_split(
            census.rows,
            candidates=len(candidates),
            task=data.task,
            refit=refit,
            accuracy=sizing.DEFAULT_ACCURACY if expected_accuracy is None else expected_accuracy,
            margin=margin,
            rare_share=census.rare_share,
            groups=census.groups,
            time_ordered=time is not None,
            validation=validation,
        )

    plan(None, accuracy)  # Rejects an impossible request before the fits, not after them.
    found = measure(data, candidates, design, rng, run)
    best_error = float(found.errors.min())
    if data.task == "classification":
        accuracy = accuracy or round(float(np.clip(1 - best_error, *ACCURACY_RANGE)), 2)
        tolerance = tolerance or sizing.tolerance(data.task)
    else:
        # Where a candidate fits exactly, what is left of its error is rounding.
        floor = max(best_error, 1e-6 * float(data.y.std()))
        tolerance = tolerance or sizing.tolerance(data.task) / NOISE * floor
    smallest = _smallest_count(found.counts, tolerance)
    needed = smallest or _extrapolated_count(found.counts[-1], tolerance)
    names = [candidate.name for candidate in candidates]
    columns = getattr(X, "columns", range(data.encoded.values.shape[1]))
    return DataRecommendation(
        plan=plan(min(needed, census.rows - 1), accuracy),
        task=data.task,
        rows=census.rows,
        unlabelled_rows=census.unlabelled_rows,
        sampled_rows=len(data.y),
        text_columns=[str(columns[index]) for index in data.encoded.text_columns],
        rare_share=census.rare_share,
        groups=census.groups,
        accuracy=accuracy,
        errors=sorted(zip(names, found.errors.tolist(), strict=True), key=lambda pair: pair[1]),
        counts=found.counts,
        kfold=found.kfold,
        tolerance=tolerance,
        smallest_count=smallest,
        fits=found.fits,
    )


def _smallest_count(counts: list[CountLoss], tolerance: float) -> int | None:
    within = list(takewhile(lambda row: row.selection_loss.mean <= tolerance, reversed(counts)))
    return within[-1].validation if within else None


def _extrapolated_count(largest: CountLoss, tolerance: float) -> int:
    """Supposes that the loss falls no faster than a standard error does."""
    excess = min(largest.selection_loss.mean / tolerance, 1e6)
    return math.ceil(largest.validation * excess**2)
