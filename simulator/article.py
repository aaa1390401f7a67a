"""Reruns every experiment in the article, and sets our figures beside the published ones."""

from dataclasses import dataclass

from .estimates import Estimate
from .experiments import CLOSE_GAPS, HoldoutResult, KFoldResult, holdout, kfold
from .runner import Run

SWEEP_ROWS = (60, 200, 1000)
SHARES = (0.05, 0.10, 0.15, 0.20, 0.25, 0.30, 0.40, 0.50)
COUNT_ROWS = (200, 500, 1000, 2000)
COUNTS = (10, 25, 50, 100)
FOLD_COUNTS = (5, 10)

# The article's own figures, from its prose: (rows, validation rows or folds) -> value.
PUBLISHED_HOLDOUT = {
    "excess": {(200, 10): 0.0152, (200, 50): 0.0085, (200, 100): 0.0101},
    "excess_refit": {(200, 60): 0.0075, (200, 100): 0.0072},
    "hit_rate": {(200, 10): 0.101, (200, 100): 0.304},
    "p99": {(200, 10): 0.0673, (200, 100): 0.0176},
    f"within_{CLOSE_GAPS[0]}": {(200, 40): 5.1},
    f"within_{CLOSE_GAPS[1]}": {(200, 40): 13.8},
    "selection_loss": {
        (200, 25): 0.0053,
        (500, 25): 0.0052,
        (2000, 25): 0.0044,
        (1000, 100): 0.0011,
        (2000, 100): 0.0008,
    },
    "large_loss_rate": {(1000, 100): 0.002},
}
PUBLISHED_KFOLD = {
    "excess_holdout": {(60, 5): 0.0336, (200, 5): 0.0087, (1000, 5): 0.0016},
    "excess_kfold": {
        (60, 5): 0.0235,
        (200, 5): 0.0065,
        (1000, 5): 0.0011,
        (60, 10): 0.0242,
        (200, 10): 0.0065,
        (1000, 10): 0.0011,
    },
    "wins": {(60, 5): 0.571, (200, 5): 0.519, (1000, 5): 0.585},
}


@dataclass(frozen=True)
class Comparison:
    figure: str
    rows: int
    validation: int | None
    folds: int | None
    article: float
    ours: float
    se: float | None
    """None for a percentile."""


@dataclass(frozen=True)
class ArticleResult:
    shares: list[HoldoutResult]
    """The sweep of the validation share, at each size."""
    counts: list[HoldoutResult]
    """The same counts at each size."""
    kfold: list[KFoldResult]
    published: list[Comparison]


def rerun_article(run: Run) -> ArticleResult:
    sweep = [(rows, round(rows * share)) for rows in SWEEP_ROWS for share in SHARES]
    by_count = [(rows, count) for rows in COUNT_ROWS for count in COUNTS]
    cases = sorted({*sweep, *by_count})
    held = {
        (rows, result.validation): result
        for rows in sorted({*SWEEP_ROWS, *COUNT_ROWS})
        for result in holdout(rows, [count for size, count in cases if size == rows], run)
    }
    folded = {
        (rows, result.folds): result
        for rows in SWEEP_ROWS
        for result in kfold(rows, FOLD_COUNTS, run)
    }
    published = [
        _compare(figure, rows, value, _holdout_figure(held[rows, count], figure), validation=count)
        for figure, values in PUBLISHED_HOLDOUT.items()
        for (rows, count), value in values.items()
    ] + [
        _compare(figure, rows, value, getattr(folded[rows, folds], figure), folds=folds)
        for figure, values in PUBLISHED_KFOLD.items()
        for (rows, folds), value in values.items()
    ]
    return ArticleResult(
        [held[case] for case in sweep],
        [held[case] for case in by_count],
        list(folded.values()),
        published,
    )


def _holdout_figure(result: HoldoutResult, figure: str) -> Estimate | float:
    derived: dict[str, Estimate | float] = {
        "p99": result.selection_loss.p99,
        **{f"within_{gap}": close for gap, close in result.close_candidates.items()},
    }
    return derived[figure] if figure in derived else getattr(result, figure)


def _compare(
    figure: str,
    rows: int,
    article: float,
    ours: Estimate | float,
    validation: int | None = None,
    folds: int | None = None,
) -> Comparison:
    mean, se = (ours.mean, ours.se) if isinstance(ours, Estimate) else (ours, None)
    return Comparison(figure, rows, validation, folds, article, mean, se)
