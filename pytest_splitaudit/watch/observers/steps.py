"""What an estimator is, what it is made of, and what it learns."""

import inspect
from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np

from pytest_splitaudit.library.table import Entry, library_table
from pytest_splitaudit.rules.events import Task
from pytest_splitaudit.watch.data import cells
from pytest_splitaudit.watch.watcher import Watcher

DEEPEST = 6


def name_of(estimator: object) -> str:
    return type(estimator).__name__


def entry_of(watcher: Watcher, instance: object) -> Entry | None:
    """The entry of its class or of the nearest ancestor, leaving out mixins and bases."""
    for kind in type(instance).__mro__:
        name = f"{kind.__module__}.{kind.__name__}"
        entry = watcher.wrappers.get(name) or library_table().find(name)
        # The table ends in patterns that take any class of a library for a model.
        if entry and (entry.effect != "model" or entry.facts):
            return entry
    return None


def descends_from(instance: object, class_name: str) -> bool:
    return any(kind.__name__ == class_name for kind in type(instance).__mro__)


def is_keras(model: object) -> bool:
    return any(kind.__module__.startswith("keras.") for kind in type(model).__mro__)


def state_of(estimator: object) -> Mapping[str, Any]:
    """Read without getattr, since a property may warn or compute."""
    return getattr(estimator, "__dict__", {})


def members(estimator: object) -> list[Any] | None:
    """The steps of a pipeline, a union or a column transformer; None for anything else."""
    state = state_of(estimator)
    for attribute in ("transformers_", "steps", "transformer_list", "transformers"):
        steps = state.get(attribute)
        if isinstance(steps, list | tuple) and all(isinstance(step, tuple) for step in steps):
            return [step[1] for step in steps if descends_from(step[1], "BaseEstimator")]
    return None


def leaves(estimator: object) -> Iterator[Any]:
    steps = members(estimator)
    if steps is None:
        yield estimator
    for step in steps or ():
        yield from leaves(step)


def final_step(estimator: Any) -> Any:
    """What does the predicting, inside pipelines and searches."""
    state = state_of(estimator)
    if descends_from(estimator, "BaseSearchCV"):
        return final_step(state.get("estimator"))
    steps = members(estimator) if "steps" in state else None
    return final_step(steps[-1]) if steps else estimator


def fitted_parts(estimator: object, depth: int = DEEPEST) -> Iterator[Any]:
    """The estimators that its `fit` trained and that the user can reach."""
    state = state_of(estimator)
    learned = [state[name] for name in state if name.endswith("_")]
    for part in (*(members(estimator) or ()), *learned) if depth else ():
        if descends_from(part, "BaseEstimator"):
            yield part
            yield from fitted_parts(part, depth - 1)


def is_model(estimator: object) -> bool:
    return inspect.getattr_static(final_step(estimator), "predict", None) is not None


def task_of(watcher: Watcher, estimator: object) -> Task | None:
    step = final_step(estimator)
    if is_keras(step):
        loss = state_of(step).get("loss")
        name = str(getattr(loss, "name", None) or getattr(loss, "__name__", loss)).lower()
        return "classification" if "entropy" in name or "hinge" in name else "regression"
    if descends_from(step, "ClassifierMixin"):
        return "classification"
    if descends_from(step, "RegressorMixin"):
        return "regression"
    entry = entry_of(watcher, step)
    return entry.facts.get("task") if entry else None


def uses_every_column(watcher: Watcher, estimator: object) -> bool:
    """False wherever a column may be left out on purpose, as by a ColumnTransformer."""
    state = state_of(estimator)
    if descends_from(estimator, "BaseSearchCV"):
        return uses_every_column(watcher, state.get("estimator"))
    if (steps := members(estimator)) is not None:
        return "steps" in state and all(uses_every_column(watcher, step) for step in steps)
    inner = [state.get("estimator"), state.get("regressor")]
    if isinstance(state.get("estimators"), list):
        inner += [pair[-1] for pair in state["estimators"] if isinstance(pair, tuple)]
    package = type(estimator).__module__.partition(".")[0]
    return (
        package in ("sklearn", "imblearn", "xgboost", "lightgbm", "keras")
        and name_of(estimator) != "FunctionTransformer"
        and not name_of(estimator).startswith("Dummy")
        and all(uses_every_column(watcher, each) for each in inner if state_of(each))
    )


def topic_of(watcher: Watcher, step: object, depth: int = DEEPEST) -> str | None:
    """The kind of leak that a fitted step can cause; None if it learns nothing that matters."""
    entry, state = entry_of(watcher, step), state_of(step)
    if entry is None or "learns" not in entry.facts:
        return _topic_of_unlisted(watcher, step, depth)
    facts = entry.facts
    harmless = facts.get("learns_nothing_with", {})
    if harmless and all(state.get(name) == value for name, value in harmless.items()):
        return None
    if facts["learns"] == "target":
        return str(facts.get("topic", "feature-selection"))
    counts = any(_is_changed(step, name) for name in facts.get("counts_with", "").split())
    return str(facts.get("topic", "scaler")) if counts or facts["learns"] == "statistics" else None


def _is_changed(step: object, parameter: str) -> bool:
    declared = inspect.signature(type(step).__init__).parameters.get(parameter)
    return declared is not None and state_of(step).get(parameter) != declared.default


def _topic_of_unlisted(watcher: Watcher, step: object, depth: int) -> str | None:
    """The user's own transformer has learned if `fit` left real numbers or a fitted step in it."""
    state = state_of(step)
    given = inspect.signature(type(step).__init__).parameters
    constants = {id(state[name]) for name in given if name in state}
    for name, value in state.items() if depth else ():
        if descends_from(value, "BaseEstimator"):
            is_fitted = any(attribute.endswith("_") for attribute in state_of(value))
            if is_fitted and name not in given and (topic := topic_of(watcher, value, depth - 1)):
                return topic
        elif name.endswith("_") and id(value) not in constants and _holds_real_numbers(value):
            return "scaler"
    return None


def _holds_real_numbers(value: Any) -> bool:
    if isinstance(value, dict):
        return any(isinstance(each, float | np.floating) for each in value.values())
    if cells.library_of(value) == "pandas":
        value = np.asarray(value)
    return isinstance(value, float) or (
        isinstance(value, np.ndarray | np.generic) and value.dtype.kind == "f"
    )
