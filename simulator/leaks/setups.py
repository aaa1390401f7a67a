"""The data and models that the leak experiments share."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from typing import Any

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray
from sklearn import datasets
from sklearn.ensemble import RandomForestClassifier

Array = NDArray[Any]
Scores = tuple[float, float]

ROWS = 400
FRESH_ROWS = 2000
FEATURES = 5
TEST_SHARE = 0.25


@dataclass(frozen=True)
class Leak:
    kind: str
    setup: str
    scores: Callable[[Generator], Scores]
    """One draw's reported score and its true one."""
    metric: str = "accuracy"


@cache
def bundled(name: str) -> tuple[Array, Array]:
    """One of the small data sets that install with scikit-learn."""
    X, y = getattr(datasets, f"load_{name}")(return_X_y=True)
    return X, y


def two_classes(
    rng: Generator, rows: int, share: float = 0.5, features: int = FEATURES
) -> tuple[Array, Array]:
    """Two overlapping normal clouds in random order. `share` of the rows have the label 1."""
    y = rng.permutation(np.arange(rows) < round(rows * share)).astype(int)
    distance = 1.5
    return rng.standard_normal((rows, features)) + y[:, None] * distance / features**0.5, y


def random_split(rng: Generator, rows: int, test_rows: int | None = None) -> tuple[Array, Array]:
    order = rng.permutation(rows)
    cut = test_rows or round(rows * TEST_SHARE)
    return order[cut:], order[:cut]


def accuracy(model: Any, X: Array, y: Array) -> float:
    return float(np.mean(model.predict(X) == y))


def holdout_accuracy(model: Any, X: Array, y: Array, split: tuple[Array, Array]) -> float:
    """Leaves the model fitted on the training part."""
    train, test = split
    return accuracy(model.fit(X[train], y[train]), X[test], y[test])


def forest() -> Any:
    return RandomForestClassifier(n_estimators=15, random_state=0)
