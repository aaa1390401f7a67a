"""Builds estimators and pipelines, and tells what kind each is."""

from pytest_splitaudit.library.table import MODEL
from pytest_splitaudit.rules.events import Select, Task
from pytest_splitaudit.rules.rows import Lesson
from pytest_splitaudit.static.interpreter.arguments import Call
from pytest_splitaudit.static.interpreter.attributes import learned_by
from pytest_splitaudit.static.interpreter.calling import call_unknown
from pytest_splitaudit.static.interpreter.machine import Machine, calls_method, effect
from pytest_splitaudit.static.interpreter.marks import (
    Chosen,
    marks_in,
)
from pytest_splitaudit.static.interpreter.scoring import metric
from pytest_splitaudit.static.interpreter.values import (
    NONE,
    Constant,
    Data,
    Either,
    Estimator,
    Instance,
    Items,
    Value,
)


@effect(
    "transformer",
    "model",
    "oversampler",
    "undersampler",
    "metric-object",
    "layer",
    "callback",
    "trainer",
)
def build(m: Machine, call: Call) -> Value:
    made = Estimator(call.entry, call)
    marks = [mark for value in call.values for mark in marks_in(value) if isinstance(mark, Chosen)]
    made.chosen_by = marks[0].choice if marks else None
    inner = call.get("estimator")
    if inner and call.option("prefit") is True:  # SelectFromModel(fitted, prefit=True)
        made.lessons = tuple(learned_by(m, inner, "coef_").rows.marked(Lesson))
    return made


@effect("search")
def search(m: Machine, call: Call) -> Value:
    made = Estimator(call.entry, call)
    made.steps = (call.get("estimator") or m.unknown(),)
    return made


@effect("pipeline")
def pipeline(m: Machine, call: Call) -> Value:
    made = Estimator(call.entry, call)
    listed = (
        call.keywords.get("steps")
        or call.keywords.get("transformers")
        or call.keywords.get("stages")
        or call.keywords.get("transformer_list")
        or call.first
    )
    given = (
        call.positional
        if call.entry.name.startswith("make_")
        else listed.items
        if isinstance(listed, Items)
        else [m.unknown()]
    )
    made.steps = tuple(given)
    return made


def step_of(listed: Value) -> Value | None:
    """The estimator in `(name, estimator, columns)` and its shorter forms."""
    parts = listed.items if isinstance(listed, Items) else (listed,)
    return next((part for part in parts if not isinstance(part, Constant | Items)), None)


def steps_of(chain: Estimator) -> list[Value]:
    return [step for listed in chain.steps if (step := step_of(listed))]


def is_kind(value: Value | None, *effects: str) -> bool:
    return isinstance(value, Estimator) and value.entry.effect in effects


def final_model(model: Value) -> Value:
    """Looks through pipelines and searches."""
    while (
        isinstance(model, Estimator)
        and (is_kind(model, "search") or model.made_by.fact("order") == "chain")
        and steps_of(model)
    ):
        model = steps_of(model)[-1]
    return model


def task_of(model: Value) -> Task | None:
    final = final_model(model)
    task: Task | None = final.made_by.fact("task") if isinstance(final, Estimator) else None
    return task


def sees_all_columns(model: Value) -> bool:
    if not isinstance(model, Estimator):
        return False
    if model.entry.module.startswith("pyspark"):
        return True  # of its features column, which is all that its fit is given
    if is_kind(model, "search") or model.made_by.fact("order") == "chain":
        return all(map(sees_all_columns, steps_of(model)))
    plain = model.entry.name != "FunctionTransformer"
    nested = any(
        is_kind(each, "pipeline")
        or (isinstance(each, Items) and any(isinstance(item, Items) for item in each.items))
        for each in model.made_by.values
    )
    return plain and not nested and not is_kind(model, "pipeline")


def transforms_only(model: Value) -> bool:
    return is_kind(final_model(model), "transformer", "pipeline", "oversampler", "undersampler")


@calls_method(Estimator)
def _on_estimator(m: Machine, made: Estimator, name: str, call: Call) -> Value:
    if made.entry.effect == "metric-object":
        return metric(m, call.values, call.place)
    if made.entry.effect == "trainer":
        return m.apply(
            call.to(made.entry._replace(effect="run-trainer", name=name, parameters={}), made)
        )
    if name == "add" and call.first:
        m.heap.set(made, steps=(*made.steps[-20:], call.first))
    entry = m.table.method(MODEL, name)
    return m.apply(call.to(entry, made)) if entry else call_unknown(m, name, call)


@effect("learned")
def learned(m: Machine, call: Call) -> Value:
    return learned_by(m, call.positional[0], call.entry.name)


@effect("clone")
def clone(m: Machine, call: Call) -> Value:
    return _twin_of(m, call.get("estimator") or NONE, call)


def _twin_of(m: Machine, original: Value, call: Call) -> Value:
    if isinstance(original, Either):
        return Either(tuple((guards, _twin_of(m, each, call)) for guards, each in original.options))
    twin = original.copy()
    if isinstance(twin, Instance):
        twin.fields = dict(twin.fields)
    if isinstance(twin, Data):
        twin.view_of = None
    if not call.fact("keeps_training"):
        twin.fits, twin.lessons = (), ()
    return twin


@effect("set-params")
def set_params(m: Machine, call: Call) -> Value:
    model = call.positional[0]
    for mark in (
        mark for value in call.values for mark in marks_in(value) if isinstance(mark, Chosen)
    ):
        m.heap.set(model, chosen_by=mark.choice)
    return model


def note_borrowed_choice(m: Machine, model: Value) -> None:
    """A search's winner, trained anew outside the search, brings along what the search saw."""
    choice = model.chosen_by or final_model(model).chosen_by
    if choice and choice.search:
        m.emit(Select(place=choice.place, step=choice.step, rows=choice.rows, fit=model.fits[-1]))
