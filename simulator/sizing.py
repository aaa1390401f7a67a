"""How many rows to hold out. Findings use it, so this needs only the standard library."""

import math
from bisect import bisect_left
from functools import cache
from typing import Literal, NamedTuple

from .errors import require
from .evidence import ARTICLE_CANDIDATES, Task, selection_loss

Z_95 = 1.959964
DEFAULT_ACCURACY = 0.9
DEFAULT_MARGIN = 0.01
FOLDS = 5

# The least that one held-out part should have.
MINIMUM_ROWS = 100
MINIMUM_RARE_ROWS = 20
MINIMUM_GROUPS = 20
# Nested cross-validation needs one for the test fold and two for the inner folds.
FEWEST_SPLITTABLE = 3
# In time order the first fold trains on only the earliest rows, and they must not be too few.
FIRST_FOLD_ROWS = 10
FEWEST_TIME_ORDERED_ROWS = 3 * FIRST_FOLD_ROWS
FIRST_FOLD_GROUPS = 3
FEWEST_TIME_ORDERED_GROUPS = 40

# The test set takes the usual share, and more only to reach its minimum or a margin asked for.
USUAL_TEST_SHARE = 0.2
LARGEST_TEST_SHARE = 0.35
# In the article the valley lies near 25%, and is still flat at 40%.
LARGEST_VALIDATION_SHARE = {True: 0.4, False: 0.25}
# Rows within this share are cheap enough to spend on a loss that many times below the tolerance.
CHEAP_SHARE = 0.1
AMPLE_FACTOR = 5
CLASSIFICATION_TOLERANCE = 0.005


class Plan(NamedTuple):
    """`train`, `validation` and `test` add up to the rows. K-fold rotates through `train`."""

    method: Literal["holdout", "kfold"]
    train: int
    validation: int
    test: int
    """0 where no test set can be spared: the score then comes from `outer_folds`."""
    folds: int | None
    """The folds that choose among candidates."""
    margin: float
    """Half the 95% interval of the final score: in its unit, or as a share of an RMSE or MAE."""
    outer_folds: int | None
    validation_needed: int
    test_needed: int
    """What the wanted margin takes, whether or not the data has it."""


def wilson_interval(accuracy: float, rows: int) -> tuple[float, float]:
    """The 95% interval of an accuracy seen on this many rows."""
    _require_scored(accuracy, rows)
    weight = Z_95**2 / rows
    centre = (accuracy + weight / 2) / (1 + weight)
    reach = math.sqrt(weight * accuracy * (1 - accuracy) + weight**2 / 4) / (1 + weight)
    return max(0.0, centre - reach), min(1.0, centre + reach)


def score_margin(
    rows: int, task: Task, accuracy: float = DEFAULT_ACCURACY, spread: float | None = None
) -> float:
    """Half the 95% interval, by the normal approximation. For RMSE, normal errors are assumed.

    Any other score needs its `spread`: its standard error, times the root of the rows.
    """
    variance = accuracy * (1 - accuracy) if task == "classification" else 0.5
    return Z_95 * math.sqrt((spread**2 if spread else variance) / rows)


def optimism(candidates: int, rows: int, accuracy: float = DEFAULT_ACCURACY) -> float:
    """How far the best of equally good, independent candidates is expected to score too high.

    Candidates that resemble each other give less.
    """
    _require_scored(accuracy, rows)
    require(candidates >= 1, f"there must be at least 1 candidate, not {candidates}")
    standard_error = math.sqrt(accuracy * (1 - accuracy) / rows)
    return min(1 - accuracy, standard_error * _expected_normal_maximum(candidates))


def tolerance(task: Task) -> float:
    """An acceptable mean selection loss: what the article's 100 rows buy, or half a point."""
    return selection_loss(MINIMUM_ROWS) if task == "regression" else CLASSIFICATION_TOLERANCE


def holdout_rows(rows: int, minimum: int = MINIMUM_ROWS) -> int | None:
    """The count for one held-out part, or None if the data cannot spare it: use k-fold."""
    wanted = _rows_for_margin(DEFAULT_MARGIN, "classification", DEFAULT_ACCURACY)
    return _test_rows(rows, wanted, minimum, USUAL_TEST_SHARE) or None


def plan_split(
    rows: int,
    *,
    candidates: int = ARTICLE_CANDIDATES,
    task: Task = "classification",
    refit: bool = True,
    accuracy: float = DEFAULT_ACCURACY,
    spread: float | None = None,
    margin: float | None = None,
    rare_share: float | None = None,
    groups: int | None = None,
    time_ordered: bool = False,
    validation: int | None = None,
) -> Plan:
    """Sets the test rows aside, then follows the article's four steps on the rest.

    `validation` is a count measured on the user's own data; it replaces the table's.
    """
    require(candidates >= 1, f"there must be at least 1 candidate, not {candidates}")
    require(0 < accuracy < 1, f"accuracy is a share between 0 and 1, such as 0.9, not {accuracy:g}")
    require(
        margin is None or 1e-6 <= margin < 1,
        f"margin is a share from 0.000001 to below 1, such as 0.01 for one point, not {margin}",
    )
    require(
        validation is None or validation >= 1, f"validation needs at least 1 row, not {validation}"
    )
    require(
        validation is None or validation < rows,
        f"{validation or 0:,} validation rows leave none of {rows:,} for training",
    )
    require(spread is None or 0 < spread < 1e6, f"spread must be above 0, not {spread}")
    least, units = _least_part_and_units(rows, task, rare_share, groups)
    if time_ordered:
        require(
            rows >= FEWEST_TIME_ORDERED_ROWS,
            f"folds in time order take at least {FEWEST_TIME_ORDERED_ROWS} rows, not {rows}",
        )
        units = min(units, max(FEWEST_SPLITTABLE, math.isqrt(rows // FIRST_FOLD_ROWS) - 1))
    if time_ordered and groups is not None:
        require(
            groups >= FEWEST_TIME_ORDERED_GROUPS,
            f"folds in time order take at least {FEWEST_TIME_ORDERED_GROUPS} groups, not {groups}",
        )
        units = min(units, max(FEWEST_SPLITTABLE, math.isqrt(groups // FIRST_FOLD_GROUPS) - 1))

    test_needed = _rows_for_margin(margin or DEFAULT_MARGIN, task, accuracy, spread)
    share = LARGEST_TEST_SHARE if margin else USUAL_TEST_SHARE
    test = _test_rows(rows, test_needed, least, share)
    rest = rows - test

    needed = ample = 0
    if candidates > 1:
        needed = max(least, validation or _rows_for_loss(tolerance(task), candidates, task))
        ample = validation or _rows_for_loss(tolerance(task) / AMPLE_FACTOR, candidates, task)
    holdout = test > 0 and needed <= rest * LARGEST_VALIDATION_SHARE[refit]
    held = max(needed, min(ample, int(rows * CHEAP_SHARE))) if holdout else 0

    outer_folds = None if test else min(FOLDS, units)
    inner_units = units - math.ceil(units / outer_folds) if outer_folds else units
    return Plan(
        method="holdout" if holdout else "kfold",
        train=rest - held,
        validation=held,
        test=test,
        folds=None if holdout else min(FOLDS, inner_units),
        margin=score_margin(test or rows, task, accuracy, spread),
        outer_folds=outer_folds,
        validation_needed=needed,
        test_needed=test_needed,
    )


def _least_part_and_units(
    rows: int, task: Task, rare_share: float | None, groups: int | None
) -> tuple[int, int]:
    """The smallest useful held-out part, and how many of the scarcest thing folds can share."""
    least, units = MINIMUM_ROWS, rows
    _require_splittable(rows, "rows")
    if rare_share is not None:
        require(task == "classification", "a rare class's share applies only to classification")
        require(
            0 < rare_share <= 0.5,
            f"the rare class's share must be above 0 and at most 0.5, not {rare_share:g}",
        )
        units = round(rows * rare_share)
        _require_splittable(units, "rows of the rare class")
        least = max(least, math.ceil(MINIMUM_RARE_ROWS / rare_share))
    elif task == "classification":
        units = rows // 2
        _require_splittable(units, "rows of each class")
    if groups is not None:
        require(groups <= rows, f"{rows:,} rows cannot hold {groups:,} groups")
        _require_splittable(groups, "groups")
        least, units = max(least, math.ceil(MINIMUM_GROUPS * rows / groups)), min(units, groups)
    return least, units


def _test_rows(rows: int, wanted: int, least: int, share: float) -> int:
    count = max(least, min(wanted, int(rows * share)))
    return count if count <= rows * LARGEST_TEST_SHARE else 0


def _rows_for_margin(
    margin: float, task: Task, accuracy: float, spread: float | None = None
) -> int:
    return math.ceil((score_margin(1, task, accuracy, spread) / margin) ** 2)


@cache
def _rows_for_loss(loss: float, candidates: int, task: Task) -> int:
    """In tens, as the measurements are no finer than that."""
    counts = range(10, 100_000, 10)

    def enough(count: int) -> bool:
        return selection_loss(count, candidates=candidates, task=task) <= loss

    return counts[bisect_left(counts, True, key=enough)]


@cache
def _expected_normal_maximum(draws: int) -> float:
    step = 0.02
    area = 0.0
    for index in range(450):
        below = 0.5 * math.erfc(-(index + 0.5) * step / math.sqrt(2))
        area += step * (1 - below**draws - (1 - below) ** draws)
    return max(0.0, area)


def _require_scored(accuracy: float, rows: int) -> None:
    require(0 <= accuracy <= 1, f"accuracy is a share between 0 and 1, not {accuracy:g}")
    require(rows >= 1, f"a score needs at least 1 row, not {rows}")


def _require_splittable(count: int, things: str) -> None:
    require(
        count >= FEWEST_SPLITTABLE,
        f"too few {things} to split: {count}, where the least is {FEWEST_SPLITTABLE}",
    )
