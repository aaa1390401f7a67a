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
from ..metrics import USUAL, Metric, metric_named
from ..problems import NOISE
from ..runner import Progress, Run
from . import candidates as candidate_sets
from .dataset import Dataset, load
from .measurement import CountLoss, FoldComparison, measure
from .scoring import SCORERS, blind_error, method_for
from .splits import Design, draw_design

HALVINGS = 20
MAX_ROWS = 10_000
# The normal approximation would promise a perfect score no uncertainty at all.
ACCURACY_RANGE = (0.01, 0.99)
LEAST_SPREAD = 0.1  # that of an accuracy of 0.99


@dataclass(frozen=True)
class DataRecommendation:
    """Errors and losses are in the metric's unit. A score that is better high is taken from 1."""

    plan: sizing.Plan
    task: Task
    metric: str
    rows: int
    """The rows that have a target."""
    unlabelled_rows: int
    sampled_rows: int
    text_columns: list[str]
    """The feature columns that were read as categories."""
    rare_share: float | None
    groups: int | None
    accuracy: float | None
    """What the test set was sized for, if the metric is accuracy."""
    spread: float | None
    """Or else, except for RMSE: the score's standard error, times the root of the rows scored."""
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
    metric: str | None = None,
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
        task: By default the metric or the estimators decide, or else the target does.
        metric: "accuracy", "balanced-accuracy", "roc-auc", "log-loss", "brier", "rmse" or "mae",
            or scikit-learn's name for one. The default is accuracy or RMSE.
        groups: One label for each row. A group is never divided between parts.
        time: One number or date for each row. Models are scored only on later rows.
            With `groups` too, a group with rows on both sides of a cut is not trained on.
        tolerance: The acceptable mean selection loss. The default is half a point of accuracy
            or AUC, 1% of the log loss or Brier score of guessing the classes' shares, or the
            share of the RMSE or MAE that 100 rows lose on the article's problem.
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
    task = task if metric is None else metric_named(metric, task).task
    require(task is None or implied in (None, task), f"the candidates are not for {task}")
    data, census = load(X, y, task or implied, groups, time, max_rows, rng)
    score = USUAL[data.task] if metric is None else metric_named(metric)
    require(
        accuracy is None or score.name == "accuracy",
        "accuracy applies only to classification that is scored by it",
    )
    design = draw_design(data, halvings, rng)
    candidates = candidates or candidate_sets.built_in(
        data.task, design.fewest_training_rows, issparse(X), seed
    )

    _require_scorable(score, candidates, data, design)

    def plan(
        validation: int | None, expected_accuracy: float | None, spread: float | None
    ) -> sizing.Plan:
        return sizing.plan_split(
            census.rows,
            candidates=len(candidates),
            task=data.task,
            refit=refit,
            accuracy=sizing.DEFAULT_ACCURACY if expected_accuracy is None else expected_accuracy,
            spread=spread,
            margin=margin,
            rare_share=census.rare_share,
            groups=census.groups,
            time_ordered=time is not None,
            validation=validation,
        )

    plan(None, accuracy, None)  # Rejects an impossible request before the fits, not after them.
    found = measure(data, candidates, score.name, design, rng, run)
    best_error = float(found.errors.min())
    if score.name == "accuracy":
        accuracy = accuracy or round(float(np.clip(1 - best_error, *ACCURACY_RANGE)), 2)
    if data.task == "regression":
        # Where a candidate fits exactly, what is left of its error is rounding.
        best_error = max(best_error, 1e-6 * float(data.y.std()))
    spread = None
    if score not in USUAL.values():
        measured = found.spread / best_error if score.unit == "share" else found.spread
        spread = float(f"{max(measured, LEAST_SPREAD):.2g}")
    tolerance = tolerance or _default_tolerance(score, data, best_error)
    smallest = _smallest_count(found.counts, tolerance)
    needed = smallest or _extrapolated_count(found.counts[-1], tolerance)
    names = [candidate.name for candidate in candidates]
    columns = getattr(X, "columns", range(data.encoded.values.shape[1]))
    return DataRecommendation(
        plan=plan(min(needed, census.rows - 1), accuracy, spread),
        task=data.task,
        metric=score.name,
        rows=census.rows,
        unlabelled_rows=census.unlabelled_rows,
        sampled_rows=len(data.y),
        text_columns=[str(columns[index]) for index in data.encoded.text_columns],
        rare_share=census.rare_share,
        groups=census.groups,
        accuracy=accuracy,
        spread=spread,
        errors=sorted(zip(names, found.errors.tolist(), strict=True), key=lambda pair: pair[1]),
        counts=found.counts,
        kfold=found.kfold,
        tolerance=tolerance,
        smallest_count=smallest,
        fits=found.fits,
    )


def _require_scorable(
    metric: Metric, candidates: list[candidate_sets.Candidate], data: Dataset, design: Design
) -> None:
    for candidate in candidates:
        method = method_for(SCORERS[metric.name], candidate.estimator)
        require(
            hasattr(candidate.estimator, method),
            f"{metric.label} needs {method}, which {candidate.name} does not have",
        )
    if metric.name in ("roc-auc", "balanced-accuracy"):
        require(
            all(len(np.unique(data.y[pool])) > 1 for _, pool in design.halves),
            f"{metric.label} needs two classes, and the later rows or some half of the groups "
            "hold only one",
        )


def _default_tolerance(metric: Metric, data: Dataset, best_error: float) -> float:
    if metric.unit == "share":
        return sizing.tolerance(data.task) / NOISE * best_error
    if metric.unit == "own":
        # Half a point of accuracy is this share of the error of a coin.
        return sizing.tolerance(data.task) / 0.5 * blind_error(SCORERS[metric.name], data.truth)
    return sizing.tolerance(data.task)


def _smallest_count(counts: list[CountLoss], tolerance: float) -> int | None:
    within = list(takewhile(lambda row: row.selection_loss.mean <= tolerance, reversed(counts)))
    return within[-1].validation if within else None


def _extrapolated_count(largest: CountLoss, tolerance: float) -> int:
    """Supposes that the loss falls no faster than a standard error does."""
    excess = min(largest.selection_loss.mean / tolerance, 1e6)
    return math.ceil(largest.validation * excess**2)
