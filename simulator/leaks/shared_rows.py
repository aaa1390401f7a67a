"""Held-out rows that the model has met, or that no longer resemble the data."""

import numpy as np
from numpy.random import Generator
from sklearn.metrics import f1_score

from .setups import (
    FEATURES,
    FRESH_ROWS,
    ROWS,
    Array,
    Leak,
    Scores,
    accuracy,
    forest,
    holdout_accuracy,
    random_split,
    two_classes,
)

RARE_SHARE = 0.1
COPIED_SHARE = 0.3
GROUP_SIZE = 10


def oversampling(rng: Generator) -> Scores:
    X, y = two_classes(rng, ROWS, RARE_SHARE)
    rare, common = np.flatnonzero(y), np.flatnonzero(y == 0)
    kept = np.concatenate([common, rare, rng.choice(rare, len(common) - len(rare))])
    return _f1_after_resampling(rng, X[kept], y[kept])


def undersampling(rng: Generator) -> Scores:
    X, y = two_classes(rng, ROWS, RARE_SHARE)
    rare, common = np.flatnonzero(y), np.flatnonzero(y == 0)
    kept = np.concatenate([rare, common[: len(rare)]])
    return _f1_after_resampling(rng, X[kept], y[kept])


def _f1_after_resampling(rng: Generator, X: Array, y: Array) -> Scores:
    train, test = random_split(rng, len(y))
    model = forest().fit(X[train], y[train])
    fresh_X, fresh_y = two_classes(rng, FRESH_ROWS, RARE_SHARE)
    return f1_score(y[test], model.predict(X[test])), f1_score(fresh_y, model.predict(fresh_X))


def overlap(rng: Generator) -> Scores:
    _, test = random_split(rng, ROWS)
    return _forest_scores(rng, *two_classes(rng, ROWS), (np.arange(ROWS), test))


def redrawn_split(rng: Generator) -> Scores:
    train, _ = random_split(rng, ROWS)
    _, test = random_split(rng, ROWS)
    return _forest_scores(rng, *two_classes(rng, ROWS), (train, test))


def duplicates(rng: Generator) -> Scores:
    originals = round(ROWS * (1 - COPIED_SHARE))
    X, y = two_classes(rng, originals)
    rows = np.arange(ROWS) % originals
    return _forest_scores(rng, X[rows], y[rows], random_split(rng, ROWS))


def _forest_scores(rng: Generator, X: Array, y: Array, split: tuple[Array, Array]) -> Scores:
    model = forest()
    return holdout_accuracy(model, X, y, split), accuracy(model, *two_classes(rng, FRESH_ROWS))


def groups(rng: Generator) -> Scores:
    def visits(rows: int) -> tuple[Array, Array]:
        people, labels = two_classes(rng, rows // GROUP_SIZE)
        variation = 0.5 * rng.standard_normal((rows, FEATURES))
        return people.repeat(GROUP_SIZE, axis=0) + variation, labels.repeat(GROUP_SIZE)

    model = forest()
    reported = holdout_accuracy(model, *visits(ROWS), random_split(rng, ROWS))
    return reported, accuracy(model, *visits(FRESH_ROWS))


LEAKS = (
    Leak("oversampling", f"oversampling a {RARE_SHARE:.0%} class first", oversampling, "F1"),
    Leak("undersampling", f"undersampling to a {RARE_SHARE:.0%} class first", undersampling, "F1"),
    Leak("overlap", "a forest scored on rows that it was trained on", overlap),
    Leak("redrawn-split", "a forest trained on one draw and scored on another", redrawn_split),
    Leak("duplicates", f"a forest on rows of which {COPIED_SHARE:.0%} are copies", duplicates),
    Leak("groups", f"{ROWS // GROUP_SIZE} groups of {GROUP_SIZE} rows, split by row", groups),
)
