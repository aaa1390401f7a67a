"""Checks the user's rows, and takes the sample that the candidates are fitted on."""

from dataclasses import dataclass
from typing import Any, cast

import numpy as np
from scipy.sparse import csr_matrix, issparse
from sklearn.utils import _safe_indexing

from ..errors import InputError, require
from ..evidence import Task
from .columns import Array, Encoded, as_numbers, category_codes, encode, missing

FEWEST_ROWS = 30
# Half of the rows must still fill the folds.
FEWEST_GROUPS = 10
FEWEST_TIMES = 20
SAMPLED_UNITS = 40
FEWEST_CLASS_ROWS = 4
MOST_INTEGER_CLASSES = 20


@dataclass(frozen=True)
class Dataset:
    """The sampled rows, in time order if there is one. `groups` and `time` are integer codes."""

    X: Any
    encoded: Encoded
    y: Array
    task: Task
    groups: Array | None
    time: Array | None

    @property
    def classes(self) -> Array:
        return np.unique(self.y if self.task == "classification" else [])

    @property
    def truth(self) -> Array:
        """The target as metrics take it: amounts, or positions in `classes`."""
        return np.searchsorted(self.classes, self.y) if self.task == "classification" else self.y


@dataclass(frozen=True)
class Census:
    """Counts over all the rows, sampled or not."""

    rows: int
    unlabelled_rows: int
    rare_share: float | None
    groups: int | None


def load(
    X: Any,
    y: Any,
    task: Task | None,
    groups: Any,
    time: Any,
    max_rows: int,
    rng: np.random.Generator,
) -> tuple[Dataset, Census]:
    require(max_rows >= FEWEST_ROWS, f"max_rows must be at least {FEWEST_ROWS}, not {max_rows}")
    X = _indexable(X)
    total = X.shape[0]
    y = _one_per_row(y, total, "the target")
    labelled = np.flatnonzero(~missing(y))
    require(
        len(labelled) >= FEWEST_ROWS,
        f"only {len(labelled)} rows have a target, and measuring needs at least {FEWEST_ROWS}",
    )
    y, task = _target(y[labelled], task)
    rare_share = _rare_share(y) if task == "classification" else None

    if groups is not None:
        groups = category_codes(_complete(groups, total, labelled, "group"))
    if time is not None:
        time = _time_ranks(_complete(time, total, labelled, "time"))
        sample = _first_units(time.max() - time, max_rows, rng)[::-1]
        _require_distinct(time[sample], FEWEST_TIMES, "times")
    elif groups is not None:
        sample = _first_units(rng.permutation(groups.max() + 1)[groups], max_rows, rng)
    else:
        sample = rng.permutation(len(y))[:max_rows]
    if groups is not None:
        _require_distinct(groups[sample], FEWEST_GROUPS, "groups")

    require(
        len(np.unique(y[sample])) > 1,
        f"the {len(sample):,} sampled rows hold only one class or value: allow more rows",
    )

    X = take_rows(X, labelled[sample])
    dataset = Dataset(
        X,
        encode(X),
        y[sample],
        task,
        groups=None if groups is None else groups[sample],
        time=None if time is None else time[sample],
    )
    group_count = None if groups is None else int(groups.max()) + 1
    return dataset, Census(len(y), total - len(y), rare_share, group_count)


def take_rows(X: Any, rows: Array) -> Any:
    return _safe_indexing(X, rows)


def _first_units(unit: Array, max_rows: int, rng: np.random.Generator) -> Array:
    """Rows by rising unit, a group or a time. Large units are thinned so that enough fit."""
    order = np.lexsort([rng.random(len(unit)), unit])
    if len(unit) <= max_rows:
        return order
    place_in_unit = np.arange(len(unit)) - np.searchsorted(unit[order], unit[order])
    most = max(1, max_rows // min(SAMPLED_UNITS, int(unit.max()) + 1))
    return np.extract(place_in_unit < most, order)[:max_rows]


def _indexable(X: Any) -> Any:
    if issparse(X):
        return csr_matrix(cast(Any, X))
    if hasattr(X, "columns"):
        require(len(set(X.columns)) == len(X.columns), "two feature columns have the same name")
        return X
    # As objects, or NumPy would turn the numbers and gaps of a mixed list into text.
    array = np.asarray(X, dtype=None if isinstance(X, np.ndarray) else object)
    require(array.ndim >= 1, "X must hold rows: an array, a list or a data frame")
    return array


def _one_per_row(values: Any, rows: int, name: str) -> Array:
    column = np.asarray(values)
    if column.ndim == 2 and column.shape[1] == 1:
        column = column[:, 0]
    require(column.ndim == 1, f"{name} must be one column, not of shape {column.shape}")
    require(len(column) == rows, f"{name} has {len(column):,} values for {rows:,} rows")
    return column


def _complete(values: Any, rows: int, labelled: Array, name: str) -> Array:
    column: Array = _one_per_row(values, rows, f"the {name} column")[labelled]
    gaps = int(missing(column).sum())
    require(not gaps, f"the {name} is missing in {gaps:,} of {len(column):,} rows")
    return column


def _target(y: Array, task: Task | None) -> tuple[Array, Task]:
    numbers = as_numbers(y)
    distinct = len(np.unique(category_codes(y) if numbers is None else numbers))
    require(distinct > 1, "the target has only one class or value, so there is nothing to predict")
    whole = numbers is None or bool(np.all(numbers % 1 == 0))
    few = numbers is None or distinct <= (MOST_INTEGER_CLASSES if whole else 2)
    if (task or ("classification" if few else "regression")) == "classification":
        # Labels keep their values where they can, as a `class_weight` may name them.
        labels = numbers.astype(int) if numbers is not None and whole else y.astype(str)
        return labels, "classification"
    if numbers is None:
        raise InputError("regression needs a numeric target, and this one holds text")
    require(not np.isnan(numbers).any(), "the target holds infinite values")
    return numbers, "regression"


def _rare_share(y: Array) -> float:
    sizes = np.unique(y, return_counts=True)[1]
    require(
        sizes.min() >= FEWEST_CLASS_ROWS,
        f"the rarest of the target's {len(sizes):,} classes has {sizes.min()} of the "
        f"{FEWEST_CLASS_ROWS} rows it needs: merge rare classes, or set the task to regression",
    )
    return float(sizes.min() / len(y))


def _time_ranks(column: Array) -> Array:
    numbers = as_numbers(column)
    if numbers is None:
        raise InputError(
            "the time column holds text whose order is ambiguous: "
            "write it as numbers, or as ISO dates such as 2024-01-31"
        )
    return np.unique(numbers, return_inverse=True)[1]


def _require_distinct(codes: Array, fewest: int, things: str) -> None:
    count = len(np.unique(codes))
    require(count >= fewest, f"measuring needs at least {fewest} distinct {things}, not {count}")
