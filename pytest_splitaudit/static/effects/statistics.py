"""Statistics computed by hand, which learn from rows just as a fitted transformer does."""

import re

from pytest_splitaudit.rules.events import BestScore
from pytest_splitaudit.rules.findings import Place
from pytest_splitaudit.rules.rows import Columns, Lesson, Mark, Origin
from pytest_splitaudit.static.effects.common import rows_given, runs_down_rows
from pytest_splitaudit.static.interpreter.arguments import Call
from pytest_splitaudit.static.interpreter.conversion import combine, digest
from pytest_splitaudit.static.interpreter.machine import Machine, effect
from pytest_splitaudit.static.interpreter.marks import (
    Predicted,
    Scored,
    Tabled,
    applied,
    as_whole,
    flat,
)
from pytest_splitaudit.static.interpreter.numbers import is_number
from pytest_splitaudit.static.interpreter.scoring import choose, comparable_scores, take_best
from pytest_splitaudit.static.interpreter.values import Data, Items, Value, constant

# The earliest date or the highest id sets an origin, and says nothing about the rows.
_NAMES_AN_ORIGIN = re.compile(r"date|time|year|day|(^|_)id$|Id$|ID$|^ts$|^dt$", re.IGNORECASE)


def lesson_from(
    m: Machine,
    data: Data,
    place: Place,
    step: str,
    topic: str = "scaler",
    about: frozenset[str] = frozenset(),
    *,
    by_transformer: bool = False,
) -> list[Mark]:
    """What is learned from these rows, if they are rows."""
    rows = data.rows
    if data.form in ("element", "summary", "names", "positions") or rows.has(Scored):
        return []
    # Statistics of predictions are scores, but a pretrained network's outputs serve as features.
    are_features = by_transformer and not any(mark.event.fits for mark in rows.marked(Predicted))
    if rows.has(Predicted) and rows.marks.keys() == {None} and not are_features:
        return []
    lesson = Lesson(place, step, m.here(rows).strands, topic, about)
    lesson.calls = m.call_sites
    return [lesson]


def inherited(data: Data) -> list[Mark]:
    """A statistic of values depends on all that those were computed from."""
    return [mark for mark in flat(data.rows) if isinstance(mark, Lesson | Scored | Predicted)]


def across_each_row(data: Data, place: Place) -> Data:
    columns = data.rows.columns
    origins = [Origin(place, name) for name in sorted(columns.named) if columns.rest is None]
    marks = as_whole([*flat(data.rows), *origins])
    rows = data.rows._replace(columns=Columns(), column=None, marks=marks)
    result = data.like(rows, "table" if data.form == "mask" else None)
    result.frame = False
    return result


def _step(call: Call) -> str:
    return f"{call.entry.name}()"


@effect("statistic")
def statistic(m: Machine, call: Call) -> Value:
    if call.positional and isinstance(constant(call.first), str):
        call.positional[0] = column_expression(m, constant(call.first), call.place)
    data, down = rows_given(m, call), runs_down_rows(call)
    if call.entry.name in call.fact("axis_comes_first", "").split() and len(call.positional) > 1:
        down = constant(call.positional[1], 1) == 0
    if data.form == "element" and call.entry.name == "cov":
        return data.like()
    if constant(call.get("axis")) == 0 and _lists_columns(call.first):
        down = False
    if not down and not data.is_digest:
        return across_each_row(data, call.place)
    learned = [] if data.form == "mask" else lesson_from(m, data, call.place, _step(call))
    return digest(m, learned + inherited(data))


def _lists_columns(given: Value | None) -> bool:
    """`np.mean([a, b], axis=0)` runs along the list, and so within each row."""
    return (
        isinstance(given, Items)
        and bool(given.items)
        and all(
            isinstance(item, Data)
            and item.form in ("table", "mask")
            and item.rows.strands[0].source.serial < given.born
            for item in given.items
        )
    )


@effect("of-a-statistic")
def of_a_statistic(m: Machine, call: Call) -> Value:
    data, learned = rows_given(m, call), []
    if data.form == "element" and data.turns[0] not in (
        0,
        *m.applying,
        *(each.serial for each in m.loops),
    ):
        # A matrix that a loop has summed over all its rows.
        learned = lesson_from(m, data.like(form="table"), call.place, _step(call))
    return digest(m, learned + inherited(data))


@effect("extreme")
def extreme(m: Machine, call: Call) -> Value:
    data = rows_given(m, call)
    if scores := comparable_scores(data):
        if isinstance(call.first, Items) or data.form == "filler":
            take_best(m, scores, call.place, call.entry.name)
        return digest(m, scores)
    for mark in data.rows.marked(Tabled) if data.is_digest and not call.get("axis") else ():
        m.emit(BestScore(place=call.place, choice=mark.choice))
    name = data.rows.column or ""
    if runs_down_rows(call) and (_NAMES_AN_ORIGIN.search(name) or name in m.date_columns):
        return digest(m, [])
    return statistic(m, call)


@effect("argbest")
def argbest(m: Machine, call: Call) -> Value:
    data = rows_given(m, call)
    if runs_down_rows(call) is not False and (scores := comparable_scores(data)):
        choose(m, scores, call.place, "the choice of the best score")
        return digest(m, [])
    return (
        data.like()
        if data.is_digest
        else across_each_row(data, call.place)
        if not runs_down_rows(call)
        else digest(m, [mark for mark in flat(data.rows) if isinstance(mark, Predicted)])
    )


@effect("summary")
def summary(m: Machine, call: Call) -> Value:
    """Counts and sums are not taken for lessons: they mostly size things, or feed a score."""
    data = rows_given(m, call)
    if call.entry.name in ("size", "shape") or runs_down_rows(call) or data.is_digest:
        return digest(
            m, [mark for mark in inherited(data) if not isinstance(mark, Lesson) or data.is_digest]
        )
    result = across_each_row(data, call.place)
    result.form = data.form if call.entry.name in ("any", "all") else result.form
    return result


@effect("learn-and-apply")
def learn_and_apply(m: Machine, call: Call) -> Value:
    data = rows_given(m, call)
    learns = (
        runs_down_rows(call)
        and call.get("fixed") is None
        and call.fact("learns") not in ("nothing", "categories")
    )
    topic = "target-encoding" if call.fact("learns") == "target" else "scaler"
    learned = lesson_from(m, data, call.place, _step(call), topic) if learns else []
    result = data.like(data.rows.with_marks(*applied(learned, call.place)))
    result.fixed = {}
    if call.option("retbins") is True or (call.fact("gives_parameter") and learns):
        return Items((result, digest(m, learned)), is_tuple=True)
    return result


@effect("bin")
def bin_(m: Machine, call: Call) -> Value:
    """A number of bins divides the range of the data; edges may have been learned elsewhere."""
    if is_number(constant(call.get("bins"))):
        return learn_and_apply(m, call)
    result = combine(m, [rows_given(m, call), call.get("bins")], call.place)
    return Items((result, m.unknown()), is_tuple=True) if call.option("retbins") is True else result


@effect("relevance")
def relevance(m: Machine, call: Call) -> Value:
    """How features relate to a target. Of a whole table, a later subscript says to which column."""
    data, other = rows_given(m, call), call.get("y")
    about = frozenset() if other else frozenset("*")
    if isinstance(other, Data) and other.rows.column and data.rows.column:
        about = frozenset([other.rows.column, data.rows.column])
    return digest(m, lesson_from(m, data, call.place, _step(call), "feature-selection", about))


def column_expression(m: Machine, name: str, place: Place) -> Data:
    """A column of whichever table the expression is later given to."""
    table: Data = m.once("expression", lambda: m.unknown("table"))
    return table.like(
        table.rows._replace(column=name, columns=Columns(), marks={None: (Origin(place, name),)})
    )


@effect("column")
def column(m: Machine, call: Call) -> Value:
    name = constant(call.first)
    expression = column_expression(m, name if isinstance(name, str) else "", call.place)
    return (
        expression
        if expression.rows.column
        else expression.like(expression.rows._replace(column=None, marks={}))
    )
