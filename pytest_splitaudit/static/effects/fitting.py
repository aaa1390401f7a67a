"""The inputs of a call that trains, and the event that it gives."""

from pytest_splitaudit.rules.rows import Lesson, Mark
from pytest_splitaudit.rules.run import is_made_up
from pytest_splitaudit.static.effects.common import rows_given
from pytest_splitaudit.static.effects.estimators import (
    final_model,
    is_kind,
    note_borrowed_choice,
    sees_all_columns,
    steps_of,
    task_of,
)
from pytest_splitaudit.static.interpreter import scoring
from pytest_splitaudit.static.interpreter.arguments import Call
from pytest_splitaudit.static.interpreter.columns import read_column
from pytest_splitaudit.static.interpreter.conversion import as_data, holds_rows
from pytest_splitaudit.static.interpreter.machine import Machine
from pytest_splitaudit.static.interpreter.marks import marks_in
from pytest_splitaudit.static.interpreter.values import (
    Data,
    Estimator,
    Instance,
    Items,
    Value,
    constant,
)

LEARNED_OPTIONS = ("threshold", "fill_value", "vocabulary", "mean", "variance")


def inputs_of(m: Machine, call: Call) -> list[Data]:
    features = rows_given(m, call, "X")
    target = (
        as_data(m, call.get("y"), call.place)
        if holds_rows(call.get("y")) or isinstance(call.get("y"), Items)
        else features.target
    )
    return [features, target] if target else [features]


def train_on(
    m: Machine, model: Value, inputs: list[Data], call: Call, incremental: bool = False
) -> None:
    final = final_model(model)
    name = (
        final.entry.name
        if isinstance(final, Estimator) and final.entry.name[0].isupper()
        else "the model"
    )
    if isinstance(final, Estimator) and final.made_by.fact("transform_predicts"):  # by column names
        names = (
            constant(final.made_by.keywords.get(f"{part}Col"), part)
            for part in ("features", "label")
        )
        inputs = [read_column(inputs[0], name, call.place) for name in names]
    target = inputs[1].rows if len(inputs) > 1 else None
    if target and inputs[1].form == "mask" and is_made_up(target.strands[0].source):
        target = target._replace(column=None)  # a label that is made to follow from a feature
    features = inputs[0].rows.with_marks(*_built_in_lessons(model))
    scoring.train(
        m,
        model,
        features,
        target,
        call.place,
        name,
        task=task_of(model),
        incremental=incremental,
        sees_all_columns=sees_all_columns(model),
    )
    note_borrowed_choice(m, model)


def _built_in_lessons(model: Value) -> list[Lesson]:
    """What a network's layers were adapted to, and what a pipeline's steps were built with."""
    if not isinstance(model, Estimator):
        return []
    marks: list[Mark] = []
    if model.entry.module == "keras":
        for each in (*model.made_by.values, *model.steps):
            for layer in each.items if isinstance(each, Items) else (each,):
                marks += (*layer.lessons, *marks_in(layer), *_given_to(layer))
    elif is_kind(model, "pipeline"):
        marks += (mark for step in steps_of(model)[:-1] for mark in _given_to(step))
    return [mark for mark in marks if isinstance(mark, Lesson)]


def _given_to(step: Value) -> list[Mark]:
    given: list[Value | None] = []
    if isinstance(step, Instance):
        given += (each for each in step.made_by.values if getattr(each, "form", "") == "summary")
    elif isinstance(step, Estimator):
        given += map(step.made_by.keywords.get, LEARNED_OPTIONS)
    return [mark for each in given for mark in marks_in(each)]
