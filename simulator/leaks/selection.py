"""Scores that were spent on choosing. Candidates are linear rules on random sets of columns."""

import numpy as np
from numpy.random import Generator
from sklearn.model_selection import KFold

from .setups import FRESH_ROWS, Array, Leak, Scores, two_classes

CANDIDATES = 100
COLUMNS = 20
SCORED_ROWS = 100
FOLDS = 5


def best_of_m(rng: Generator) -> Scores:
    X, y = two_classes(rng, SCORED_ROWS, features=COLUMNS)
    masks = rng.integers(2, size=(CANDIDATES, COLUMNS))
    by_fold = [
        _accuracies(masks, (X[train], y[train]), (X[test], y[test]))
        for train, test in KFold(FOLDS).split(X)
    ]
    return _winner(rng, masks, (X, y), np.mean(by_fold, axis=0))


def tuned_on_test(rng: Generator) -> Scores:
    train, test = (two_classes(rng, SCORED_ROWS, features=COLUMNS) for _ in range(2))
    masks = rng.integers(2, size=(CANDIDATES, COLUMNS))
    return _winner(rng, masks, train, _accuracies(masks, train, test))


def _winner(rng: Generator, masks: Array, train: tuple[Array, Array], scores: Array) -> Scores:
    fresh = two_classes(rng, FRESH_ROWS, features=COLUMNS)
    return scores.max(), _accuracies(masks[[scores.argmax()]], train, fresh)[0]


def _accuracies(masks: Array, train: tuple[Array, Array], test: tuple[Array, Array]) -> Array:
    """Nearest class mean, for every set of columns in one product."""
    (X, y), (test_X, test_y) = train, test
    negative, positive = X[y == 0].mean(axis=0), X[y == 1].mean(axis=0)
    votes = (test_X - (positive + negative) / 2) * (positive - negative)
    scores: Array = ((masks @ votes.T > 0) == test_y).mean(axis=1)
    return scores


LEAKS = (
    Leak(
        "best-of-m",
        f"the best of {CANDIDATES} candidates by {FOLDS}-fold on {SCORED_ROWS} rows",
        best_of_m,
    ),
    Leak(
        "tuned-on-test",
        f"choosing among {CANDIDATES} candidates on {SCORED_ROWS} test rows",
        tuned_on_test,
    ),
)
