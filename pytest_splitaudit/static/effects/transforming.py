"""Fits and applies transformers, samplers and pipelines of them."""

import re

from pytest_splitaudit.rules.rows import VOCABULARY, Columns, Lesson, Origin
from pytest_splitaudit.static.effects.common import rows_given
from pytest_splitaudit.static.effects.estimators import final_model, is_kind, step_of, steps_of
from pytest_splitaudit.static.effects.folds import fold_inside
from pytest_splitaudit.static.effects.sampling import resampled
from pytest_splitaudit.static.effects.statistics import lesson_from
from pytest_splitaudit.static.interpreter.arguments import Call
from pytest_splitaudit.static.interpreter.attributes import learned_by
from pytest_splitaudit.static.interpreter.columns import read_column, select_columns, write_columns
from pytest_splitaudit.static.interpreter.conversion import as_data, holds_rows, side_by_side
from pytest_splitaudit.static.interpreter.machine import Machine, effect
from pytest_splitaudit.static.interpreter.marks import (
    Predicted,
    applied,
    lasting,
    without,
)
from pytest_splitaudit.static.interpreter.scoring import predict
from pytest_splitaudit.static.interpreter.values import (
    Data,
    Estimator,
    Items,
    Value,
    constant,
    is_none,
    strings,
)

# For an object that is only a parameter, its name is all that there is to go by.
NAMED_STEPS = {
    re.compile(r"scal|standardi|pca|svd|tf_?idf", re.IGNORECASE): "scaler",
    re.compile(r"imput", re.IGNORECASE): "imputer",
    re.compile(r"selector|kbest", re.IGNORECASE): "feature-selection",
}
KEEP_THEIR_COLUMNS = re.compile(r"Scaler|Imputer|(Power|Quantile)Transformer|Normalizer")


def _topic(m: Machine, step: Value, call: Call) -> str | None:
    """What kind of leak it would be, or None for a step that learns nothing worth hiding."""
    if not isinstance(step, Estimator):
        # Only a step that learns has a use for the target.
        takes_target = call.entry.name == "fit_transform" and holds_rows(call.get("y"))
        return next(
            (topic for pattern, topic in NAMED_STEPS.items() if pattern.search(call.receiver_name)),
            "scaler" if takes_target and not m.pipelines_running else None,
        )
    made = step.made_by
    if any(
        made.option(name) == value for name, value in made.fact("learns_nothing_with", {}).items()
    ):
        return None
    counts = any(
        not is_none(made.keywords.get(name)) and constant(made.keywords[name]) not in (1, 1.0)
        for name in made.fact("counts_with", "").split()
    )
    if made.fact("learns") in ("statistics", "target") or counts:
        return str(
            made.fact("topic", "feature-selection" if made.fact("learns") == "target" else "scaler")
        )
    return VOCABULARY if made.fact("vocabulary") else None


def learn(m: Machine, step: Value, data: Data, call: Call) -> None:
    """Fits a transformer, or a pipeline of them."""
    if isinstance(step, Estimator) and is_kind(step, "pipeline"):
        run_pipeline(m, step, data, call, "fit_transform")
        return
    if isinstance(step, Estimator):
        fold_inside(m, step, [data], call)
    topic = _topic(m, step, call)
    name = step.entry.name if isinstance(step, Estimator) else f"`{call.receiver_name}`"
    table = data.like(form="table") if data.form == "element" else data
    learned = lesson_from(m, table, call.place, name, topic, by_transformer=True) if topic else []
    lessons = [each for each in learned if isinstance(each, Lesson)]
    for lesson in lessons:
        lesson.from_one_item = data.form == "element"
        if call.entry.name == "fit_transform" and step.fitted_columns == _columns_of(data):
            lesson.refits = tuple(strand for old in step.lessons for strand in old.strands)
    m.heap.set(
        step,
        lessons=(*(step.lessons if call.fact("incremental") else ()), *lessons),
        fitted_columns=_columns_of(data),
    )


def _columns_of(data: Data) -> object:
    return data.rows.column, data.rows.columns.named


def run_pipeline(
    m: Machine, chain: Estimator, data: Data, call: Call, method: str, *, but_last: bool = False
) -> Data:
    order, target = chain.made_by.fact("order"), call.get("y") if method != "transform" else None
    if chain.born in m.pipelines_running:
        return data
    m.pipelines_running.add(chain.born)
    outputs = []
    for listed in chain.steps[: -1 if but_last else None]:
        step = step_of(listed)
        if step is None or is_kind(step, "oversampler", "undersampler"):
            continue
        given = (
            select_columns(data, listed.items[-1], call.place)
            if order == "columns" and isinstance(listed, Items)
            else data
        )
        outputs.append(
            as_data(m, m.call_method(step, method, call.with_only(given, target)), call.place)
        )
        if order == "chain":
            data = outputs[-1].like(
                outputs[-1].rows._replace(
                    strands=data.rows.strands, size=data.rows.size, order=data.rows.order
                )
            )
    m.pipelines_running.remove(chain.born)
    if order == "chain" or not outputs:
        return data.like()
    joined = side_by_side(outputs, call.place)
    return data.like(data.rows._replace(marks=lasting(joined.rows), columns=Columns(), column=None))


@effect("transform")
def transform(m: Machine, call: Call) -> Value:
    step, data = call.positional[0], rows_given(m, call, "X")
    if isinstance(step, Estimator) and is_kind(step, "pipeline"):
        if isinstance(last := final_model(step), Estimator) and last.made_by.fact(
            "transform_predicts"
        ):
            return m.call_method(step, "predict", call.with_only(data))
        return run_pipeline(m, step, data, call, "transform")
    if isinstance(step, Estimator) and (
        step.made_by.fact("transform_predicts")
        or (is_kind(step, "search") and step.made_by.fact("own_folds"))
    ):
        return predict(m, step, data, call.place)
    if isinstance(step, Estimator) and step.made_by.fact("assembles"):
        return _assembled(m, step.made_by, data)
    rows = data.rows
    if (
        not (isinstance(step, Estimator) and KEEP_THEIR_COLUMNS.search(step.entry.name))
        and not rows.column
    ):
        keeps_names = isinstance(step, Estimator) and not step.entry.module.startswith("sklearn")
        rows = rows._replace(
            columns=Columns(), marks=without(rows.marks, Origin) if keeps_names else lasting(rows)
        )
    lessons = step.lessons or tuple(learned_by(m, step, "transform").rows.marked(Lesson))
    fresh = applied(lessons, call.place)
    result = data.like(
        rows.with_marks(*fresh), "table" if data.form in ("opaque", "filler") else None
    )
    result.frame, result.fixed = False, data.fixed if data.rows.column else {}
    return result


@effect("fit-transform")
def fit_transform(m: Machine, call: Call) -> Value:
    step, data = call.positional[0], rows_given(m, call, "X")
    if isinstance(step, Estimator) and is_kind(step, "pipeline"):
        return run_pipeline(m, step, data, call, "fit_transform")
    learn(m, step, data, call)
    return transform(m, call)


@effect("inverse")
def inverse(m: Machine, call: Call) -> Value:
    data = rows_given(m, call, "X")
    undone = {lesson.place for lesson in call.positional[0].lessons}
    marks = {
        column: tuple(
            each for each in group if isinstance(each, Predicted) or each.place not in undone
        )
        for column, group in data.rows.marks.items()
    }
    return data.like(data.rows._replace(marks=marks))


@effect("fit-resample")
def fit_resample(m: Machine, call: Call) -> Value:
    made = call.positional[0]
    samplers = (
        steps_of(made) if isinstance(made, Estimator) and is_kind(made, "pipeline") else [made]
    )
    known = [
        each
        for each in samplers
        if isinstance(each, Estimator) and is_kind(each, "oversampler", "undersampler")
    ]
    main = min(known, key=lambda each: each.entry.effect, default=None)
    if main is None:
        return resampled(
            m,
            call,
            f"`{call.receiver_name}`",
            "under" not in call.receiver_name.lower() and call.receiver_name != "rus",
            False,
        )
    name = main.entry.name
    return resampled(
        m,
        call,
        name,
        main.entry.effect == "oversampler",
        name in main.made_by.fact("sorts_by_class", "").split(),
    )


def _assembled(m: Machine, assembler: Call, table: Data) -> Data:
    """Spark gathers the features into one column."""
    names, place = strings(assembler.keywords.get("inputCols")) or (), assembler.place
    result, gathered = table.like(), Items(tuple(read_column(table, name, place) for name in names))
    write_columns(m, result, assembler.keywords.get("outputCol"), gathered, place)
    return result
