"""Steps that learn from rows or columns that they should not have seen."""

import numpy as np
from numpy.random import Generator
from sklearn.feature_selection import SelectKBest
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from .setups import (
    FRESH_ROWS,
    ROWS,
    Array,
    Leak,
    Scores,
    accuracy,
    bundled,
    holdout_accuracy,
    random_split,
    two_classes,
)

MISSING_SHARE = 0.2
SMALL_TEST = 20
NOISE_ROWS, NOISE_COLUMNS, KEPT_COLUMNS = 200, 2000, 25
CATEGORIES = 100


def scaler(rng: Generator) -> Scores:
    X, y = bundled("breast_cancer")
    split = random_split(rng, len(y))
    model = KNeighborsClassifier()
    return (
        holdout_accuracy(model, StandardScaler().fit_transform(X), y, split),
        holdout_accuracy(make_pipeline(StandardScaler(), model), X, y, split),
    )


def imputer(rng: Generator) -> Scores:
    X, y = bundled("breast_cancer")
    X = np.where(rng.random(X.shape) < MISSING_SHARE, np.nan, X)
    split = random_split(rng, len(y))
    model = make_pipeline(StandardScaler(), KNeighborsClassifier())
    return (
        holdout_accuracy(model, SimpleImputer().fit_transform(X), y, split),
        holdout_accuracy(make_pipeline(SimpleImputer(), model), X, y, split),
    )


def fit_on_holdout(rng: Generator) -> Scores:
    X, y = bundled("breast_cancer")
    train, test = random_split(rng, len(y), SMALL_TEST)
    model = make_pipeline(StandardScaler(), KNeighborsClassifier())
    true = holdout_accuracy(model, X, y, (train, test))
    return accuracy(model[-1], StandardScaler().fit_transform(X[test]), y[test]), true


def feature_selection(rng: Generator) -> Scores:
    X, y = rng.standard_normal((NOISE_ROWS, NOISE_COLUMNS)), rng.integers(2, size=NOISE_ROWS)
    model = LogisticRegression()
    selected = SelectKBest(k=KEPT_COLUMNS).fit_transform(X, y)
    reported = holdout_accuracy(model, selected, y, random_split(rng, NOISE_ROWS))
    fresh = rng.standard_normal((FRESH_ROWS, KEPT_COLUMNS)), rng.integers(2, size=FRESH_ROWS)
    return reported, accuracy(model, *fresh)


def target_encoding(rng: Generator) -> Scores:
    X, y = two_classes(rng, ROWS)
    category = rng.integers(CATEGORIES, size=ROWS)
    means = np.array([y[category == c].mean() if c in category else 0.5 for c in range(CATEGORIES)])

    def encoded(features: Array, categories: Array) -> Array:
        return np.column_stack([features, means[categories]])

    model = LogisticRegression()
    reported = holdout_accuracy(model, encoded(X, category), y, random_split(rng, ROWS))
    fresh_X, fresh_y = two_classes(rng, FRESH_ROWS)
    fresh_category = rng.integers(CATEGORIES, size=FRESH_ROWS)
    return reported, accuracy(model, encoded(fresh_X, fresh_category), fresh_y)


def target_in_features(rng: Generator) -> Scores:
    X, y = two_classes(rng, ROWS)
    split = random_split(rng, ROWS)
    return (
        holdout_accuracy(LogisticRegression(), np.column_stack([X, y]), y, split),
        holdout_accuracy(LogisticRegression(), X, y, split),
    )


LEAKS = (
    Leak("scaler", "scaling before the split, k-NN on breast cancer data", scaler),
    Leak("imputer", f"mean-filling {MISSING_SHARE:.0%} of cells before the split", imputer),
    Leak("fit-on-holdout", f"refitting a scaler on {SMALL_TEST} test rows", fit_on_holdout),
    Leak(
        "feature-selection",
        f"picking {KEPT_COLUMNS} of {NOISE_COLUMNS:,} noise columns on all {NOISE_ROWS} rows",
        feature_selection,
    ),
    Leak(
        "target-encoding",
        f"target-encoding {CATEGORIES} meaningless categories on all {ROWS} rows",
        target_encoding,
    ),
    Leak("target-in-features", "the label left among the features", target_in_features),
)
