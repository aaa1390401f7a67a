"""Splits that ignore how the rows are ordered, or how the classes are spread over them."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.random import Generator
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import KFold
from sklearn.neighbors import KNeighborsClassifier

from .setups import (
    FRESH_ROWS,
    ROWS,
    Array,
    Leak,
    Scores,
    accuracy,
    bundled,
    forest,
    holdout_accuracy,
    random_split,
    two_classes,
)

FOLDS = 3
TAIL_SHARE = 0.2
RARE_SHARE = 0.05
RARE_TEST_ROWS = 10
HORIZON = 10
WINDOW = 5


def sorted_folds(rng: Generator) -> Scores:
    X, y = bundled("iris")

    def cross_validated(order: Array) -> float:
        splits = KFold(FOLDS).split(order)
        model = KNeighborsClassifier()
        return float(np.mean([holdout_accuracy(model, X[order], y[order], s) for s in splits]))

    return cross_validated(np.argsort(y, kind="stable")), cross_validated(rng.permutation(len(y)))


def tail_split(rng: Generator) -> Scores:
    X, y = bundled("iris")
    by_class = np.lexsort([rng.random(len(y)), y])
    tail = round(len(y) * TAIL_SHARE)
    return (
        holdout_accuracy(KNeighborsClassifier(), X, y, (by_class[:-tail], by_class[-tail:])),
        holdout_accuracy(KNeighborsClassifier(), X, y, random_split(rng, len(y), tail)),
    )


def unstratified(rng: Generator) -> Scores:
    """Both splits have the same size, so the gap is what the class counts add."""
    X, y = two_classes(rng, ROWS, RARE_SHARE)
    train, test = random_split(rng, ROWS)
    order = np.concatenate([test, train])
    quota = np.round(np.bincount(y) * len(test) / ROWS).astype(int)
    even_test = np.concatenate([order[y[order] == label][: quota[label]] for label in (0, 1)])
    even_split = np.setdiff1d(order, even_test), even_test
    return (
        holdout_accuracy(LogisticRegression(), X, y, (train, test)),
        holdout_accuracy(LogisticRegression(), X, y, even_split),
    )


def rare_class(rng: Generator) -> Scores:
    model = LogisticRegression(class_weight="balanced").fit(*two_classes(rng, ROWS, RARE_SHARE))
    return (
        accuracy(model, *two_classes(rng, RARE_TEST_ROWS, share=1)),
        accuracy(model, *two_classes(rng, FRESH_ROWS, share=1)),
    )


def shuffled_time(rng: Generator) -> Scores:
    """Predicts whether a random walk will rise, which nothing can do."""
    memory = 4 * HORIZON
    walk = rng.standard_normal(2 * ROWS + memory + 2 * HORIZON).cumsum()
    windows = sliding_window_view(walk, memory + HORIZON)
    past, future = windows[:, :memory], windows[:, -1]
    X = np.column_stack([past[:, -span:].mean(axis=1) for span in (1, HORIZON, memory)])
    y = future > past[:, -1]
    model = forest()
    reported = holdout_accuracy(model, X, y, random_split(rng, ROWS))
    return reported, accuracy(model, X[-ROWS:], y[-ROWS:])


def look_ahead(rng: Generator) -> Scores:
    reach = WINDOW // 2
    windows = sliding_window_view(rng.standard_normal(ROWS + 3 * reach).cumsum(), WINDOW + reach)
    now, y = windows[:, WINDOW - 1], windows[:, WINDOW] > windows[:, WINDOW - 1]
    early, late = np.split(np.arange(ROWS), [ROWS * 3 // 4])

    def score(window: Array) -> float:
        feature = (window.mean(axis=1) - now)[:, None]
        return holdout_accuracy(LogisticRegression(), feature, y, (early, late))

    return score(windows[:, reach:]), score(windows[:, :WINDOW])


LEAKS = (
    Leak("sorted-folds", f"{FOLDS} unshuffled folds of iris, sorted by class", sorted_folds),
    Leak("tail-split", f"the last {TAIL_SHARE:.0%} of iris, sorted by class", tail_split),
    Leak("unstratified", f"a {RARE_SHARE:.0%} class in {ROWS} rows, unstratified", unstratified),
    Leak("rare-class", f"{RARE_TEST_ROWS} test rows of a rare class", rare_class, "recall"),
    Leak("shuffled-time", "rolling means of a random walk, split at random", shuffled_time),
    Leak("look-ahead", f"a centred {WINDOW}-step mean of a random walk", look_ahead),
)
