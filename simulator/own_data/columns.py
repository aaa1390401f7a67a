"""Turns arrays and data frames with text, dates or gaps into numbers that any estimator takes."""

import warnings
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import issparse
from sklearn.compose import make_column_transformer
from sklearn.impute import SimpleImputer
from sklearn.preprocessing import OneHotEncoder

from ..errors import require

Array = NDArray[Any]

MOST_CATEGORIES = 20


@dataclass(frozen=True)
class Encoded:
    """Features as floats. Text is held as category codes, and a gap in numbers as NaN."""

    values: Any
    text_columns: list[int]
    has_gaps: bool

    @property
    def needs_preparing(self) -> bool:
        return self.has_gaps or bool(self.text_columns)

    def prepared(self, train: Array, test: Array) -> tuple[Any, Any]:
        """Fills and one-hot encodes both parts, learning only from the first."""
        if not self.needs_preparing:
            return self.values[train], self.values[test]
        one_hot = OneHotEncoder(
            max_categories=MOST_CATEGORIES,
            handle_unknown="infrequent_if_exist",
            sparse_output=False,
        )
        steps = make_column_transformer(
            (one_hot, self.text_columns),
            remainder=SimpleImputer(strategy="median", keep_empty_features=True),
        )
        return steps.fit_transform(self.values[train]), steps.transform(self.values[test])


def encode(X: Any) -> Encoded:
    if issparse(X):
        return Encoded(X, [], has_gaps=False)
    if hasattr(X, "columns"):
        columns = [np.asarray(X[name]) for name in X.columns]
    else:
        columns = list(X.reshape(len(X), -1).T)
    require(columns, "there are no feature columns")
    numbers = [as_numbers(column) for column in columns]
    values = np.column_stack(
        [
            category_codes(column) if found is None else found
            for column, found in zip(columns, numbers, strict=True)
        ]
    ).astype(float)
    text_columns = [index for index, found in enumerate(numbers) if found is None]
    return Encoded(values, text_columns, has_gaps=bool(np.isnan(values).any()))


def as_numbers(column: Array) -> Array | None:
    """None for text. ISO dates count as numbers, and infinities as gaps."""
    present = ~missing(column)
    numbers = np.full(len(column), np.nan)
    for reading in ("float64", "datetime64[us]"):
        # NumPy warns as it converts a time with a zone to UTC, which is all that order needs.
        with suppress(TypeError, ValueError), warnings.catch_warnings(action="ignore"):
            numbers[present] = column[present].astype(reading).astype(float)
            return np.where(np.isinf(numbers), np.nan, numbers)
    return None


def category_codes(column: Array) -> Array:
    return np.unique(np.array(list(map(str, column)), dtype=object), return_inverse=True)[1]


def missing(column: Array) -> NDArray[np.bool_]:
    if column.dtype != object:
        return np.asarray(column != column)
    return np.array([_is_missing(value) for value in column], dtype=bool)


def _is_missing(value: object) -> bool:
    try:
        return value is None or bool(value != value)
    except TypeError:  # pandas.NA refuses to be true or false.
        return True
