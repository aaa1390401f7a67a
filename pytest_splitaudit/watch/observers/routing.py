"""Looks a call up in the library table, and starts the observer of its effect."""

from collections.abc import Callable
from types import FrameType
from typing import Any

from pytest_splitaudit.library.table import MODEL, Entry, library_table
from pytest_splitaudit.watch.dispatch import Observation
from pytest_splitaudit.watch.observers import datasets, scoring, splitting, training, transforming
from pytest_splitaudit.watch.observers.call import Call
from pytest_splitaudit.watch.watcher import MOST_PASSES, Watcher

OBSERVERS: dict[str, Callable[[Call], Observation]] = {
    "split": splitting.observe_holdout,
    "folds": splitting.observe_folds,
    "cross-validate": training.observe_cross_validation,
    "fit": training.observe_fit,
    "fit-transform": transforming.observe_fit_transform,
    "transform": transforming.observe_transform,
    "learn-and-apply": transforming.observe_learn_and_apply,
    "fit-resample": transforming.observe_sampler,
    "resample": transforming.observe_resample,
    "predict": scoring.observe_predict,
    "score": scoring.observe_score,
    "metric": scoring.observe_metric,
    "split-lengths": datasets.observe_random_split,
    "__init__": splitting.observe_splitter,
    "eval": datasets.observe_eval,
    "__iter__": datasets.observe_loader,
}
# Methods of scorers and displays, whose receiver is not the model, and what each amounts to.
ON_BEHALF = {
    "__call__": "sklearn.metrics.from_estimator",
    "from_estimator": "sklearn.metrics.from_estimator",
    "from_predictions": "sklearn.metrics.from_predictions",
}


def observe(
    watcher: Watcher, name: str, args: tuple[Any, ...], kwargs: dict[str, Any], frame: FrameType
) -> Observation | None:
    if name in ON_BEHALF:
        name, args = ON_BEHALF[name], args[1:]
    if name in ("__init__", "eval", "__iter__"):
        entry: Entry | None = Entry(MODEL, name, name, {}, {}, {})
    else:
        entry = library_table().find(name) if "." in name else library_table().method(MODEL, name)
    if entry is None or not (args or "." in name):
        return None
    call = Call(watcher, entry, args, kwargs, frame)
    call.ledger.passes[call.site] += 1
    if call.ledger.passes[call.site] > MOST_PASSES:
        if name.startswith(("fit", "adapt")):
            watcher.trained.forget(args[0])
        return None
    return OBSERVERS[entry.effect](call)
