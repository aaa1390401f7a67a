"""The effects that fitted steps leave on the rows that pass through them."""

from collections.abc import Iterable
from dataclasses import replace
from typing import Any

import numpy as np

from pytest_splitaudit.watch.data import cells
from pytest_splitaudit.watch.observers import steps
from pytest_splitaudit.watch.observers.call import Call
from pytest_splitaudit.watch.records import Effect, Seen, Training


def trainings_of(call: Call, estimator: Any) -> tuple[Training, ...]:
    """A pipeline may be put together from fitted steps, and a selector from a fitted model."""
    notes, state = call.watcher.trained, steps.state_of(estimator)
    is_prefit = state.get("prefit") is True or steps.name_of(estimator) == "FrozenEstimator"
    found = notes.get(state.get("estimator") if is_prefit else estimator)
    if found is None and "steps" in state:
        found = notes.get(steps.final_step(estimator))
    call.ledger.borrowed.update(training.made_in for training in found or ())
    return found or ()


def lessons_of(call: Call, transformer: Any) -> list[Effect]:
    return _lessons(call, steps.leaves(transformer), transformer)


def _lessons(call: Call, parts: Iterable[Any], whole: Any = None) -> list[Effect]:
    found = []
    for step in parts:
        trainings = trainings_of(call, step) or trainings_of(call, whole)
        if trainings and (topic := steps.topic_of(call.watcher, step)):
            found += [
                Effect(
                    training.site,
                    steps.name_of(step),
                    training.rows,
                    topic,
                    applied=None if training.site == call.site else call.site,
                )
                for training in trainings
            ]
    return found


def with_adapted_layers(call: Call, network: Any, rows: Seen) -> Seen:
    """A Keras model applies its own preprocessing layers to whatever it is given."""
    shaped = np.zeros(len(rows.columns.hashes), bool)
    lessons = _lessons(call, (layer for layer in network.layers if not steps.is_model(layer)))
    return replace(rows, effects={**rows.effects, **dict.fromkeys(lessons, shaped)})


def first_input(inputs: Any) -> Any:
    """Keras takes a list or a dict of arrays for a model with several inputs."""
    if isinstance(inputs, dict):
        return next(iter(inputs.values()), None)
    is_several = isinstance(inputs, list | tuple) and inputs and cells.library_of(inputs[0])
    return inputs[0] if is_several else inputs
