"""The scores that a plan can be made for. This needs only the standard library."""

from typing import Literal, NamedTuple

from .errors import require
from .evidence import Task


class Metric(NamedTuple):
    name: str
    task: Task
    label: str
    error_label: str
    """What candidates are ranked by: lower is better."""
    scoring: str
    """Its name in scikit-learn."""
    unit: Literal["points", "own", "share"]
    """How a margin is given: in hundredths, in the score's own unit, or as a share of the score."""


_ALL = (
    Metric("accuracy", "classification", "accuracy", "error rate", "accuracy", "points"),
    Metric(
        "balanced-accuracy",
        "classification",
        "balanced accuracy",
        "balanced error rate",
        "balanced_accuracy",
        "points",
    ),
    Metric("roc-auc", "classification", "ROC AUC", "1 - ROC AUC", "roc_auc_ovr", "points"),
    Metric("log-loss", "classification", "log loss", "log loss", "neg_log_loss", "own"),
    Metric("brier", "classification", "Brier score", "Brier score", "neg_brier_score", "own"),
    Metric("rmse", "regression", "RMSE", "RMSE", "neg_root_mean_squared_error", "share"),
    Metric("mae", "regression", "MAE", "MAE", "neg_mean_absolute_error", "share"),
)
METRICS = {metric.name: metric for metric in _ALL}
# The evidence table and the formulas for a margin cover these two.
USUAL = {"classification": METRICS["accuracy"], "regression": METRICS["rmse"]}


def metric_named(name: str, task: Task | None = None) -> Metric:
    """Takes scikit-learn's spelling too."""
    spellings = METRICS | {metric.scoring.replace("_", "-"): metric for metric in _ALL}
    key = str(name).lower().replace("_", "-")
    require(key in spellings, f"no metric is called {name!r}; there are {', '.join(METRICS)}")
    metric = spellings[key]
    require(task in (None, metric.task), f"{metric.label} applies only to {metric.task}")
    return metric
