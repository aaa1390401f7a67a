"""`predict`, `score` and the metric functions."""

from dataclasses import replace
from typing import Any

import numpy as np

from pytest_splitaudit.watch.data import cells
from pytest_splitaudit.watch.data.fingerprints import NO_COLUMNS, column_hashes
from pytest_splitaudit.watch.data.labels import labels_of
from pytest_splitaudit.watch.dispatch import Observation
from pytest_splitaudit.watch.observers import steps
from pytest_splitaudit.watch.observers.call import Call
from pytest_splitaudit.watch.observers.lessons import first_input, lessons_of, trainings_of
from pytest_splitaudit.watch.observers.transforming import add_output
from pytest_splitaudit.watch.records import Prediction, Scoring

RECENT = 32


def observe_predict(call: Call) -> Observation:
    model, prediction = call["model"], _prediction(call)
    result = yield
    if prediction is None:
        return None
    output = cells.readable(result)
    prediction.output = NO_COLUMNS if output is None else column_hashes(output)
    call.record(prediction)
    call.ledger.predictions.append(prediction)
    entry = steps.entry_of(call.watcher, model)
    if entry and entry.facts.get("learns") == "statistics":  # a cluster number can be a feature
        add_output(call, prediction.rows, result, lessons_of(call, model))
    return None


def observe_score(call: Call) -> Observation:
    prediction = _prediction(call)
    yield
    if prediction is not None:
        call.record(prediction)
        call.record(Scoring(site=call.site, prediction=prediction, rows=prediction.rows))
    return None


def _prediction(call: Call) -> Prediction | None:
    model, features, target = call["model"], call["X"], call["y"]
    if steps.is_keras(model):
        features, target = first_input(features), first_input(target)
    rows = call.see(features, target)
    if rows is None:
        return None
    return Prediction(site=call.site, rows=rows, trainings=trainings_of(call, model))


def observe_metric(call: Call) -> Observation:
    yield
    by_keyword = sorted(call.kwargs, key=lambda name: not name.endswith(("true", "1")))
    arrays = [*call.args, *(call.kwargs[name] for name in by_keyword if name[0] in "ylp")]
    truth, guess = (cells.readable(array) for array in (*arrays, None, None)[:2])
    if truth is None or guess is None:
        return None
    recent = [each for ledger in call.ledgers for each in ledger.predictions[: -RECENT - 1 : -1]]
    candidates = [each for each in recent if len(each.rows) == guess.shape[0]]
    prediction = _source_of(guess, candidates)
    if prediction is None and (prediction := _source_of(truth, candidates[:1])):
        truth = guess  # given in the other order
    # Otherwise it was rounded, thresholded or decoded since, or gathered over several folds.
    if prediction := prediction or next(iter(candidates), None):
        rows = replace(prediction.rows, labels=labels_of(truth))
        known = call.tables.by_columns(column_hashes(truth), len(rows))
        is_placed = any(rows.family is each.rows.family for each in prediction.trainings)
        if known and not is_placed:
            rows = replace(rows, family=known.family, ids=known.ids)
        call.record(Scoring(site=call.site, prediction=prediction, rows=rows))
    else:
        for each in _gathered(recent, guess.shape[0]):
            call.record(Scoring(site=call.site, prediction=each, rows=each.rows))
    return None


def _source_of(values: Any, candidates: list[Prediction]) -> Prediction | None:
    hashes = column_hashes(values).hashes
    return next((each for each in candidates if np.isin(hashes, each.output.hashes).any()), None)


def _gathered(recent: list[Prediction], length: int) -> list[Prediction]:
    """The latest predictions from one line, if together they have this many rows."""
    found = [each for each in recent if each.site == recent[0].site]
    totals = np.cumsum([len(each.rows) for each in found]).tolist()
    return found[: totals.index(length) + 1] if length in totals else []
