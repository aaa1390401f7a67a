"""Carries row identity through transformers and samplers."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from pytest_splitaudit.watch.data import cells
from pytest_splitaudit.watch.data.fingerprints import fingerprint
from pytest_splitaudit.watch.dispatch import Observation
from pytest_splitaudit.watch.identity import drawn_from
from pytest_splitaudit.watch.observers import steps
from pytest_splitaudit.watch.observers.call import Call
from pytest_splitaudit.watch.observers.lessons import lessons_of
from pytest_splitaudit.watch.observers.training import fit_estimator
from pytest_splitaudit.watch.records import Effect, Seen


def observe_fit_transform(call: Call) -> Observation:
    training, result = yield from fit_estimator(call)
    if training is not None:
        add_output(call, training.rows, result, lessons_of(call, call["model"]))
    return None


def observe_transform(call: Call) -> Observation:
    rows = call.see(call["X"])
    result = yield
    if rows is not None:
        add_output(call, rows, result, lessons_of(call, call["model"]))
    return None


def observe_learn_and_apply(call: Call) -> Observation:
    rows = call.see(call["rows"])
    result = yield
    if rows is not None:
        lesson = Effect(call.site, call.entry.name, rows, "scaler")
        add_output(call, rows, result, [] if call["axis"] else [lesson])
    return None


def add_output(call: Call, rows: Seen, result: Any, lessons: Sequence[Effect]) -> None:
    result = result[0] if isinstance(result, tuple) and result else result
    data = cells.readable(result)
    if data is None or data.shape[0] != len(rows):
        return
    hashes, before = fingerprint(data), rows.columns.hashes
    after = hashes.columns.hashes
    fresh = ~np.isin(after, before)
    effects = {
        effect: fresh | np.isin(after, before[shaped]) for effect, shaped in rows.effects.items()
    }
    output = replace(
        rows,
        fingerprint=hashes,
        effects={**effects, **dict.fromkeys(lessons, fresh)},
        labels=None,
        made_in=call.ledger.token,
    )
    if rows.fingerprint and hashes.digest == rows.fingerprint.digest:
        call.tables.add_alias(output, id(result))
    else:
        call.tables.add(output, address=id(result), searchable=True)


def observe_sampler(call: Call) -> Observation:
    sampler = call["model"]
    rows = call.see(call["X"], call["y"])
    result = yield
    if rows is None:
        return None
    entries = [(step, steps.entry_of(call.watcher, step)) for step in steps.leaves(sampler)]
    effects = [
        Effect(call.site, steps.name_of(step), rows, adds=entry.effect == "oversampler")
        for step, entry in entries
        if entry and entry.effect in ("oversampler", "undersampler")
    ]
    _add_resampled(call, rows, result[0], result[1:], effects)
    return None


def observe_resample(call: Call) -> Observation:
    rows = call.see(call.args[0]) if call.args and call["replace"] else None
    result = yield
    if rows is not None:
        first, *others = result if len(call.args) > 1 else [result]
        effect = Effect(call.site, call.entry.name, rows, adds=True)
        _add_resampled(call, rows, first, others, [effect])
    return None


def _add_resampled(
    call: Call, rows: Seen, result: Any, others: Sequence[Any], effects: Sequence[Effect]
) -> None:
    data = cells.readable(result)
    if data is None or rows.fingerprint is None:
        return
    hashes = fingerprint(data)
    if hashes.width != rows.fingerprint.width or hashes.contents == rows.fingerprint.contents:
        return
    shaped = np.ones(len(hashes.columns.hashes), bool)
    output = replace(
        drawn_from(rows, hashes),
        fingerprint=hashes,
        effects={**rows.effects, **dict.fromkeys(effects, shaped)},
        made_in=call.ledger.token,
    )
    call.tables.add(output, address=id(result), searchable=True)
    for other in others:
        call.see_beside(output, other)
