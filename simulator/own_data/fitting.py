"""Fits every candidate on a split and keeps its loss on each held-out row."""

from collections.abc import Iterator, Sequence

import numpy as np
from joblib import Parallel, delayed
from sklearn.base import clone

from ..errors import InputError, require
from ..estimates import Floats
from ..runner import Run
from .candidates import Candidate, first_line
from .dataset import Dataset, take_rows
from .splits import Split


def losses_by_split(
    data: Dataset,
    candidates: Sequence[Candidate],
    splits: Sequence[Split],
    run: Run,
) -> Iterator[Floats]:
    """One joblib task for each split, so that any of its backends can spread the fits."""
    results = Parallel(n_jobs=run.workers, return_as="generator")(
        delayed(_row_losses)(data, candidates, split) for split in splits
    )
    for done, losses in enumerate(results, start=1):
        if run.progress:
            run.progress(f"fitting {len(candidates)} candidates", done, len(splits))
        yield losses


def _row_losses(data: Dataset, candidates: Sequence[Candidate], split: Split) -> Floats:
    """Squared errors, or 1 for each wrong class, as (row, candidate)."""
    train, test = split
    if data.task == "classification" and len(set(data.y[train])) == 1:
        # An early fold can lack a rare class. Many classifiers refuse it; all would say the same.
        return np.tile(data.y[test, None] != data.y[train[0]], len(candidates)).astype(float)
    raw = take_rows(data.X, train), take_rows(data.X, test)
    wanted = not all(candidate.takes_raw_columns for candidate in candidates)
    prepared = data.encoded.prepared(train, test) if wanted else raw
    losses = np.empty((len(test), len(candidates)))
    for column, candidate in enumerate(candidates):
        X_train, X_test = raw if candidate.takes_raw_columns else prepared
        try:
            model = clone(candidate.estimator).fit(X_train, data.y[train])
            predicted = np.asarray(model.predict(X_test)).reshape(len(test))
        except Exception as error:
            raise InputError(
                f"{candidate.name} failed on {len(train):,} training rows: {first_line(error)}"
            ) from error
        if data.task == "classification":
            losses[:, column] = predicted != data.y[test]
        else:
            losses[:, column] = (predicted - data.y[test]) ** 2
        require(np.isfinite(losses[:, column]).all(), f"{candidate.name} predicted NaN or infinity")
    return losses
