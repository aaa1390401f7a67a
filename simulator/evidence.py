"""The shipped measurements. Findings quote them, so this needs only the standard library."""

import json
import math
import os
from bisect import bisect
from collections.abc import Sequence
from functools import cache, partial
from typing import Any, Literal

from .errors import require

Task = Literal["regression", "classification"]

TABLE_PATH = os.path.join(os.path.dirname(__file__), "evidence.json")
ARTICLE_CANDIDATES = 30
# A gap below this does not show in a score printed to two places.
NEAR_ZERO = 0.005


@cache
def table() -> Any:
    with open(TABLE_PATH, encoding="utf-8") as file:
        return json.load(file)


def measured_candidates(task: Task) -> list[int]:
    return [int(size) for size in table()["selection_loss"][task]]


def selection_loss(
    validation_rows: int,
    *,
    candidates: int = ARTICLE_CANDIDATES,
    task: Task = "regression",
    statistic: Literal["mean", "p99"] = "mean",
) -> float:
    """How much worse than the best candidate the chosen one is: in RMSE, or in error rate.

    Past the largest measured count the curve keeps its last slope. Fewer or more candidates than
    were measured get the nearest measured curve.
    """
    require(validation_rows >= 1, f"validation needs at least 1 row, not {validation_rows}")
    sizes = measured_candidates(task)
    losses = [
        _on_log_scales(validation_rows, table()["counts"], curve[statistic])
        for curve in table()["selection_loss"][task].values()
    ]
    return _on_log_scales(min(max(candidates, sizes[0]), sizes[-1]), sizes, losses)


def loss_and_tail(validation_rows: int, candidates: int, task: Task) -> tuple[float, float]:
    """The mean selection loss and its 99th percentile."""
    at = partial(selection_loss, validation_rows, candidates=candidates, task=task)
    return at(statistic="mean"), at(statistic="p99")


def kfold_gain(rows: int) -> Any:
    """The measured comparison of k-fold with a fixed split that is nearest in size."""
    return min(table()["kfold"], key=lambda entry: abs(math.log(entry["rows"] / rows)))


def verdict(gap: float, standard_error: float, miss: float) -> Literal["near zero", "noise"] | None:
    """For a fault with no bias to speak of: whether it still makes single runs less certain."""
    if abs(gap) >= max(NEAR_ZERO, min(2 * standard_error, 4 * NEAR_ZERO)):
        return None
    return "near zero" if miss < 2 * NEAR_ZERO else "noise"


def leak_cost(kind: str) -> str:
    """One sentence on what this kind of fault did to the score in its experiment."""
    leak = table()["leaks"][kind]
    reported, true, gap, miss = (leak[key]["mean"] for key in ("reported", "true", "gap", "miss"))
    places = 3 if abs(gap) < 4 * NEAR_ZERO else 2
    measured = (
        f"In simulation ({leak['setup']}), reported {leak['metric']} was "
        f"{reported:.{places}f} against a true {true:.{places}f}"
    )
    endings = {
        None: ".",
        "near zero": ": the cost there is near zero.",
        "noise": f": near zero cost on average, but one run is typically off by {miss:.2f}.",
    }
    return measured + endings[verdict(gap, leak["gap"]["se"], miss)]


def _on_log_scales(x: float, xs: Sequence[float], ys: Sequence[float]) -> float:
    right = min(max(bisect(xs, x), 1), len(xs) - 1)
    left = right - 1
    position = math.log(x / xs[left]) / math.log(xs[right] / xs[left])
    return ys[left] * math.pow(ys[right] / ys[left], position)
