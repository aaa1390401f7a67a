"""Cross-validation and searches."""

from math import prod

from pytest_splitaudit.rules.events import Select
from pytest_splitaudit.static.effects.common import rows_given
from pytest_splitaudit.static.effects.estimators import (
    is_kind,
    task_of,
)
from pytest_splitaudit.static.effects.fitting import inputs_of, train_on
from pytest_splitaudit.static.effects.folds import Fold, make_folds
from pytest_splitaudit.static.interpreter import scoring
from pytest_splitaudit.static.interpreter.arguments import Call
from pytest_splitaudit.static.interpreter.conversion import digest
from pytest_splitaudit.static.interpreter.machine import Machine, effect
from pytest_splitaudit.static.interpreter.marks import Chosen, Predicted, Scored, marks_in
from pytest_splitaudit.static.interpreter.numbers import count_in
from pytest_splitaudit.static.interpreter.values import (
    NONE,
    Data,
    Dictionary,
    Estimator,
    Function,
    Instance,
    Items,
    Range,
    Value,
)


@effect("cross-validate")
def cross_validate(m: Machine, call: Call) -> Value:
    model = (call.get("estimator") or m.unknown()).copy()
    (fold,) = make_folds(
        m,
        call,
        call.get("cv"),
        inputs_of(m, call),
        task_of(model),
        nests_a_search=is_kind(model, "search"),
    )
    _train_on_fold(m, model, fold, call)
    if call.fact("gives") == "scores":
        is_curve = call.entry.name.endswith("_curve")
        return scoring.score(m, model, fold[0][1], call.place, monitoring=is_curve)
    predicted = scoring.predict(m, model, fold[0][1], call.place)
    return Data(
        rows_given(m, call, "X").rows._replace(
            marks={None: tuple(predicted.rows.marked(Predicted))},
            columns=predicted.rows.columns,
            column=None,
        )
    )


def _train_on_fold(m: Machine, model: Value, fold: Fold, call: Call) -> None:
    inputs = [train for train, _ in fold]
    own = model.steps[0] if isinstance(model, Estimator) and is_kind(model, "search") else model
    if isinstance(own, Instance) and isinstance(fit := own.of.member("fit"), Function):
        m.heap.begin()  # it is a clone that is fitted
        m.call(fit, call.with_only(own, *inputs))
        m.heap.undo()
    train_on(m, model, inputs, call)


def run_search(m: Machine, search: Estimator, inputs: list[Data], call: Call) -> None:
    made = search.made_by
    asked = call.with_only()
    asked.entry, asked.keywords, asked.is_open = (
        call.entry._replace(facts=made.entry.facts),
        call.keywords,
        made.is_open,
    )
    asked.skipped = call.skipped
    (fold,) = make_folds(m, asked, made.get("cv"), inputs, task_of(search), search=True)
    _train_on_fold(m, search.copy(), fold, call)
    choice = Select(
        place=call.place,
        step=search.entry.name,
        rows=m.here(inputs[0].rows),
        candidates=_candidates(made),
        search=True,
    )
    m.heap.set(search, choice=m.emit(choice))


def _candidates(made: Call) -> int | None:
    grid, draws = made.get("grid"), count_in(made.get("n_iter"))
    sizes = [_grid_size(each) for each in (grid.items if isinstance(grid, Items) else [grid])]
    total = None if None in sizes else sum(size or 0 for size in sizes)
    if "n_iter" not in made.entry.parameters:
        return total
    return min(draws, total) if draws and total else draws


def _grid_size(grid: Value | None) -> int | None:
    if not isinstance(grid, Dictionary) or not grid.exact:
        return None
    lengths = [_length(values) for _, values in grid.entries.values()]
    return None if None in lengths else prod(length or 0 for length in lengths)


def _length(values: Value) -> int | None:
    if isinstance(values, Range):
        return values.length
    return (
        values.length
        if isinstance(values, Items)
        else values.rows.size.exact
        if isinstance(values, Data)
        else None
    )


@effect("optimize")
def optimize(m: Machine, call: Call) -> Value:
    """Whatever the objective scores acts as validation data."""
    objective = call.get("objective") or NONE
    scores = [
        mark
        for mark in marks_in(m.call(objective, call.with_only(m.unknown())))
        if isinstance(mark, Scored)
    ]
    study = call.get("model")
    choice = scoring.choose(m, scores, call.place, "the search", count_in(call.get("n_trials")))
    if choice is None:
        return m.unknown()
    choice.by_hand = False
    if isinstance(study, Estimator):
        m.heap.set(study, choice=choice)
    return digest(m, [Chosen(choice)])
