"""Fits every candidate on a split, and keeps what the metric needs of each held-out row."""

from collections.abc import Iterator, Sequence
from functools import cache
from typing import Any

import numpy as np
from joblib import Parallel, delayed
from scipy.sparse import issparse
from sklearn import config_context
from sklearn.base import clone
from sklearn.dummy import DummyClassifier
from sklearn.preprocessing import StandardScaler
from threadpoolctl import threadpool_limits

from ..errors import InputError, require
from ..runner import Run
from .candidates import Candidate, first_line
from .columns import Array
from .dataset import Dataset, take_rows
from .scoring import SCORERS, answers_of
from .splits import Split


def values_by_split(
    data: Dataset,
    candidates: Sequence[Candidate],
    metric: str,
    splits: Sequence[Split],
    run: Run,
) -> Iterator[list[Array]]:
    """One joblib task for each split, so that any of its backends can spread the fits."""
    task = _built_in_values if candidates[0].takes == "scaled" else _row_values
    results = Parallel(n_jobs=run.workers, return_as="generator")(
        delayed(task)(data, candidates, metric, split) for split in splits
    )
    for done, values in enumerate(results, start=1):
        if run.progress:
            run.progress(f"fitting {len(candidates)} candidates", done, len(splits))
        yield values


def _built_in_values(
    data: Dataset, candidates: Sequence[Candidate], metric: str, split: Split
) -> list[Array]:
    """Such small fits gain nothing from threads, and on a busy machine they wait for each other."""
    with threadpool_limits(1), config_context(skip_parameter_validation=True):
        return _row_values(data, candidates, metric, split)


def _row_values(
    data: Dataset, candidates: Sequence[Candidate], metric: str, split: Split
) -> list[Array]:
    train, test = split
    scorer, classes, truth = SCORERS[metric], data.classes, data.truth[test]

    @cache
    def features(form: str) -> tuple[Any, Any]:
        if form == "raw":
            return take_rows(data.X, train), take_rows(data.X, test)
        if form == "encoded":
            return data.encoded.prepared(train, test)
        X_train, X_test = features("encoded")
        scaler = StandardScaler(with_mean=not issparse(X_train))
        return scaler.fit_transform(X_train), scaler.transform(X_test)

    # An early fold can lack a rare class. Many classifiers refuse it; all would say the same.
    has_one_class = data.task == "classification" and len(np.unique(data.y[train])) == 1
    values = []
    for candidate in candidates:
        X_train, X_test = features(candidate.takes)
        model = DummyClassifier() if has_one_class else clone(candidate.estimator)
        try:
            answers = answers_of(scorer, model.fit(X_train, data.y[train]), X_test, classes)
        except Exception as error:
            raise InputError(
                f"{candidate.name} failed on {len(train):,} training rows: {first_line(error)}"
            ) from error
        values.append(scorer.per_row(answers, truth))
        require(np.isfinite(values[-1]).all(), f"{candidate.name} predicted NaN or infinity")
    return values
