"""`fit` of estimators, searches and Keras models, and the cross-validation helpers."""

from collections.abc import Generator
from dataclasses import replace
from math import floor
from typing import Any

import numpy as np

from pytest_splitaudit.rules.provenance import next_serial
from pytest_splitaudit.watch.data import cells
from pytest_splitaudit.watch.data.fingerprints import ColumnHashes, Fingerprint
from pytest_splitaudit.watch.data.target_copies import copy_of_target
from pytest_splitaudit.watch.dispatch import Observation
from pytest_splitaudit.watch.observers import steps
from pytest_splitaudit.watch.observers.call import Call
from pytest_splitaudit.watch.observers.lessons import first_input, lessons_of, with_adapted_layers
from pytest_splitaudit.watch.observers.splitting import add_draw, listen_for_folds
from pytest_splitaudit.watch.records import Choice, Division, Prediction, Scoring, Seen, Training
from pytest_splitaudit.watch.watcher import MOST_PASSES


def observe_fit(call: Call) -> Observation:
    model = call["model"]
    if steps.is_keras(model) and call.entry.name != "adapt":
        yield from _fit_network(call, model)
    else:
        yield from fit_estimator(call)
    return None


def fit_estimator(call: Call) -> Generator[None, Any, tuple[Training | None, Any]]:
    """Gives the training, and the call's result."""
    model, notes = call["model"], call.watcher.trained
    earlier = notes.get(model) or ()
    notes.forget(model)
    # Read before the call, which may overwrite its input.
    training = _training(call, model, call["X"], call["y"])
    is_search = steps.descends_from(model, "BaseSearchCV")
    folds = listen_for_folds(call, training.rows) if training and is_search else None
    result = yield
    if training is None:
        return None, result
    state = steps.state_of(model)
    if folds:
        _record_folds(call, folds(), training, state.get("cv"), search=True)
        count = len(state.get("cv_results_", {}).get("params", ()))
        call.record(
            Choice(site=call.site, step=training.step, rows=training.rows, candidates=count)
        )
        training = replace(training, serial=next_serial())
    # Trees that are added to a forest keep the old ones; other warm starts only begin elsewhere.
    goes_on = call.entry.facts.get("incremental") or (
        state.get("warm_start") and ("n_estimators" in state or "_predictors" in state)
    )
    _remember(call, model, training, earlier if goes_on else ())
    _note_selection(call, model, training.rows)
    return training, result


def _training(call: Call, model: Any, features: Any, target: Any) -> Training | None:
    rows = call.see(features, target)
    if rows is None:
        return None
    training = Training(
        site=call.site,
        step=steps.name_of(model),
        rows=rows,
        target=call.see_beside(rows, target),
        task=steps.task_of(call.watcher, model),
        is_model=steps.is_model(model),
        made_in=call.ledger.token,
    )
    if training.is_model and rows.labels and steps.uses_every_column(call.watcher, model):
        data = cells.readable(features)
        rescaled = np.zeros(cells.width_of(data), bool)
        for effect, columns in rows.effects.items():
            if effect.topic == "scaler" and len(columns):
                rescaled |= columns
        position = copy_of_target(data, rows.labels, rescaled)
        if position is not None:
            names = cells.names_of(data)
            training.target_column = names[position] if names else f"column {position}"
    return training


def _remember(call: Call, model: Any, training: Training, earlier: tuple[Training, ...]) -> None:
    call.record(training)
    notes, history = call.watcher.trained, (*earlier[: MOST_PASSES - 1], training)
    notes.set(model, history)
    for part in steps.fitted_parts(model):
        if notes.get(part) is None:  # one that still has a note came fitted, and was left alone
            notes.set(part, history)


def _note_selection(call: Call, selector: Any, rows: Seen) -> None:
    """So that X[:, selector.get_support()] is known for the selector's work."""
    hashes, state = rows.fingerprint, steps.state_of(selector)
    if hashes and len(hashes.columns.hashes) and steps.descends_from(selector, "SelectorMixin"):
        # Asking the selector itself could warn, so only what it has stored is read.
        support = state.get("support_")
        if support is None and isinstance(state.get("k"), int) and "scores_" in state:
            support = np.argsort(np.nan_to_num(state["scores_"], nan=-np.inf), kind="stable")
            support = support[max(0, len(support) - state["k"]) :]
        if support is None or not 0 < len(kept := hashes.columns.hashes[support]) < hashes.width:
            return
        columns = ColumnHashes(kept, hashes.columns.telling[support])
        effects = {effect: np.zeros(len(kept), bool) for effect in lessons_of(call, selector)}
        chosen = Fingerprint(hashes.rows[:1], hashes.left[:1], len(kept), columns)
        call.tables.add_columns(replace(rows, fingerprint=chosen, effects=effects, labels=None))


def observe_cross_validation(call: Call) -> Observation:
    estimator = call["estimator"]
    training = _training(call, estimator, call["X"], call["y"])
    if training is not None:
        folds = listen_for_folds(call, training.rows)
        yield
        nests = steps.descends_from(estimator, "BaseSearchCV")
        _record_folds(call, folds(), training, call["cv"], nests_a_search=nests)
    return None


def _record_folds(call: Call, division: Division, whole: Training, cv: Any, **facts: bool) -> None:
    """The first fold stands for all: the library trains and scores each in the same way."""
    within = division if division.inside else None
    if within:
        division.has_groups = call["groups"] is not None
        division.facts.update(facts, task=whole.task)
        if whole.target:
            division.inputs += (whole.target,)
        if cv is None or isinstance(cv, int | np.integer):
            division.facts.update(step=f"cv={cv or division.drawn}", implicit=True)
        call.record(division)
    train, held_out = (side.positions for side in division.draws[0])
    training = replace(_on_part(whole, train), within=within)
    call.record(training)
    _record_score(call, whole.rows.take(held_out), (training,), within=within)


def _on_part(whole: Training, positions: Any) -> Training:
    return replace(
        whole,
        serial=next_serial(),
        rows=whole.rows.take(positions),
        target=whole.target and whole.target.identity(positions),
    )


def _record_score(
    call: Call,
    rows: Seen,
    trainings: tuple[Training, ...],
    *,
    within: Division | None = None,
    monitoring: bool = False,
) -> None:
    prediction = Prediction(site=call.site, rows=rows, trainings=trainings, within=within)
    call.record(prediction)
    call.record(Scoring(site=call.site, prediction=prediction, rows=rows, monitoring=monitoring))


def _fit_network(call: Call, model: Any) -> Generator[None, Any]:
    earlier = call.watcher.trained.get(model) or ()
    if earlier and earlier[-1].weights != _weights_of(model):
        earlier = ()
    call.watcher.trained.forget(model)
    training = _training(call, model, first_input(call["X"]), first_input(call["y"]))
    yield
    if training is None:
        return
    whole = training.rows = with_adapted_layers(call, model, training.rows)
    share, given = call["validation_split"], call["watched"]
    watched = tail = None
    if isinstance(given, list | tuple) and len(given) > 1:
        watched = call.see(first_input(given[0]), first_input(given[1]))
    elif given is None and share:
        head, rest = np.split(np.arange(len(whole)), [floor(len(whole) * (1.0 - share))])
        facts = {"step": "validation_split", "scheme": "blocks", "size": float(share)}
        tail = Division(
            site=call.site,
            kind="tail",
            inputs=(whole,),
            facts={**facts, "task": training.task},
            inside=True,
            size_keywords=("validation_split",),
        )
        add_draw(tail, whole, head, rest)
        call.record(tail)
        training, watched = replace(_on_part(training, head), within=tail), whole.take(rest)
    training.weights = _weights_of(model)
    _remember(call, model, training, earlier)
    if watched is not None:
        history = call.watcher.trained.get(model) or ()
        _record_score(call, watched, history, within=tail, monitoring=True)


def _weights_of(model: Any) -> object:
    return [hash(np.asarray(weight.numpy()).tobytes()) for weight in model.trainable_weights[-2:]]
