"""Statistics by group."""

from pytest_splitaudit.library.table import ROWS
from pytest_splitaudit.rules.provenance import Cut, Source
from pytest_splitaudit.rules.rows import (
    BY_GROUP,
    GROUPED_BY,
    Columns,
    Lag,
    Lesson,
    LookAhead,
    Mark,
    Order,
    Origin,
    Size,
)
from pytest_splitaudit.static.effects.common import rows_given, runs_down_rows
from pytest_splitaudit.static.effects.statistics import inherited, lesson_from
from pytest_splitaudit.static.interpreter.arguments import Call
from pytest_splitaudit.static.interpreter.calling import call_unknown
from pytest_splitaudit.static.interpreter.columns import note_columns, read_column, select_columns
from pytest_splitaudit.static.interpreter.conversion import as_data, digest, narrowed
from pytest_splitaudit.static.interpreter.machine import Machine, calls_method, effect, rows_of
from pytest_splitaudit.static.interpreter.marks import (
    applied,
    as_whole,
    flat,
    lasting,
    marks_in,
    without,
)
from pytest_splitaudit.static.interpreter.methods import on_data
from pytest_splitaudit.static.interpreter.operators import compare
from pytest_splitaudit.static.interpreter.picking import keep_where
from pytest_splitaudit.static.interpreter.values import (
    NONE,
    Data,
    Dictionary,
    Function,
    Items,
    Library,
    Value,
    View,
    constant,
    strings,
)

LEARNING = {
    "mean",
    "median",
    "std",
    "var",
    "quantile",
    "min",
    "max",
    "mode",
    "describe",
    "skew",
    "rank",
}
COUNTING = {
    "sum",
    "count",
    "size",
    "nunique",
    "first",
    "last",
    "prod",
    "value_counts",
    "unique",
    "len",
    "any",
    "all",
}
PICKING = {"head", "tail", "nth", "sample", "filter", "get_group"}


@effect("group")
def group(m: Machine, call: Call) -> Value:
    view, by = View("group", rows_given(m, call)), call.get("by")
    names = strings(by)
    note_columns(view.data.rows, names or ())
    view.by = names[0] if names else by and by.key
    return view


@effect("over")
def over(m: Machine, call: Call) -> Value:
    return rows_given(m, call).like()


@calls_method(View)
def _on_view(m: Machine, view: View, name: str, call: Call) -> Value:
    data = view.data
    if view.kind == "window":
        return data.like()
    if view.kind != "group":
        return m.unknown()
    if name in ("apply", "transform", "agg", "aggregate") and isinstance(call.first, Function):
        return _by_function(m, view, name, call)
    if name == "get_group" and call.first and isinstance(view.by, str):
        column = read_column(data, view.by, call.place)
        is_member = as_data(m, compare(m, "==", column, call.first, call.place), call.place)
        return keep_where(m, data, is_member, call.place)
    if name in PICKING:
        return _pick(m, data, name, call)
    statistics = {name} if name in LEARNING | COUNTING else _statistics_in(call.values)
    if name not in ("transform", "agg", "aggregate") and name not in LEARNING | COUNTING:
        return _within_groups(m, data, name, call)
    learned = (
        _group_lesson(m, data, view.by, call, f"{min(statistics & LEARNING)}(){BY_GROUP}")
        if statistics & LEARNING
        else []
    )
    if name in ("transform", "rank"):
        return data.like(
            data.rows._replace(marks=without(data.rows.marks, Origin)).with_marks(
                *applied(learned, call.place)
            )
        )
    return _aggregate(data, learned)


def _within_groups(m: Machine, data: Data, name: str, call: Call) -> Value:
    if not m.table.method(ROWS, name):
        return data.like(data.rows._replace(marks=lasting(data.rows)))
    result = on_data(m, data, name, call)
    for mark in marks_in(result):
        if isinstance(mark, Lag | LookAhead) and mark.place == call.place:
            mark.step = mark.step.removesuffix(BY_GROUP) + BY_GROUP
    return result


def _statistics_in(values: list[Value] | tuple[Value, ...]) -> set[str]:
    found: set[str] = set()
    for value in values:
        if isinstance(value, Items | Dictionary):
            found |= _statistics_in(
                value.items
                if isinstance(value, Items)
                else [each for _, each in value.entries.values()]
            )
        elif isinstance(value, Library):
            found.add(value.name.rpartition(".")[2].removeprefix("nan"))
        elif isinstance(value, Data):  # a polars expression
            found.update(mark.step[:-2] for mark in value.rows.marked(Lesson))
        elif isinstance(name := constant(value), str):
            found.add(name)
    return found


def _group_lesson(m: Machine, data: Data, by: object, call: Call, step: str) -> list[Mark]:
    """It is a target encoding if the target turns out to be what it is about, or groups by."""
    named = {data.rows.column} if data.rows.column else {*data.rows.columns.named, "*"}
    for value in call.values:
        if isinstance(value, Dictionary):
            named = {
                name for key, _ in value.entries.values() if isinstance(name := constant(key), str)
            }
        elif isinstance(value, Items) and value.is_tuple and value.items:
            named |= set(strings(value.items[0]) or ())
        named |= {
            mark.column for mark in marks_in(value) if isinstance(mark, Origin) and mark.column
        }
    about = frozenset([*named, f"{GROUPED_BY}{by}"])
    return lesson_from(m, data, call.place, step, "target-encoding", about)


def _aggregate(data: Data, learned: list[Mark]) -> Data:
    """One row for each group. Those are new rows, if the code goes on to split them."""
    marks = as_whole(
        [
            *learned,
            *(mark for mark in inherited(data) if data.rows.column or not isinstance(mark, Lesson)),
        ]
    )
    result = Data(rows_of(Source())._replace(marks=marks, columns=Columns()), "aggregate")
    result.frame = not data.rows.column
    return result


def _by_function(m: Machine, view: View, name: str, call: Call) -> Value:
    data = view.data.like(form="table")
    assert call.first
    result = as_data(m, m.call(call.first, call.with_only(data)), call.place)
    known = set(flat(data.rows))
    about = frozenset([data.rows.column or "*"])
    fresh = [
        mark.changed(topic="target-encoding", columns=about)
        if isinstance(mark, Lesson) and mark.topic == "scaler" and result.is_digest
        else mark
        for mark in flat(result.rows)
        if mark not in known
    ]
    if name != "transform" and (result.is_digest or name != "apply"):
        return _aggregate(data, fresh)
    if result.is_digest or result.rows.strands[0].source is not data.rows.strands[0].source:
        return data.like(
            data.rows._replace(marks=without(data.rows.marks, Origin)).with_marks(
                *applied(fresh, call.place)
            )
        )
    return result.like(result.rows._replace(size=data.rows.size if name == "transform" else Size()))


def _pick(m: Machine, data: Data, name: str, call: Call) -> Value:
    if name == "sample":
        sampled = as_data(m, on_data(m, data, name, call), call.place)
        return sampled.like(sampled.rows._replace(size=Size(), order=Order()))
    cut = Cut("opaque", (data.born, *(each.key for each in call.values)), name, call.place)
    picked = data.like(narrowed(data.rows, cut)._replace(size=data.rows.size._replace(low=0)))
    m.cut_rows[cut] = data.rows, picked.rows
    return picked


@effect("aggregate")
def aggregate(m: Machine, call: Call) -> Value:
    data = rows_given(m, call)
    learns = _statistics_in(call.values[1:]) & LEARNING and runs_down_rows(call)
    return digest(m, lesson_from(m, data, call.place, "agg()") if learns else [])


@effect("pivot")
def pivot(m: Machine, call: Call) -> Value:
    """With `columns` it spreads a long table out, and each cell is most likely a single row."""
    data, values = rows_given(m, call), call.get("values")
    statistics = _statistics_in([call.get("aggfunc") or NONE]) & LEARNING
    if call.get("columns") or not statistics:
        return call_unknown(m, "", call)
    chosen = select_columns(data, values, call.place) if values else data
    step = f"{min(statistics)}(){BY_GROUP}"
    table = _aggregate(
        chosen, _group_lesson(m, chosen, constant(call.get("index")), call.with_only(), step)
    )
    table.frame = True
    return table
