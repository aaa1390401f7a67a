"""Data frame methods that choose, add, rename or join columns."""

from typing import Any

from pytest_splitaudit.rules.provenance import Cut, next_serial
from pytest_splitaudit.rules.rows import Columns, Lesson, Mark, Marks, Order, Size
from pytest_splitaudit.static.effects.common import rows_given, runs_down_rows
from pytest_splitaudit.static.effects.statistics import column_expression
from pytest_splitaudit.static.interpreter import cuts
from pytest_splitaudit.static.interpreter.arguments import Call
from pytest_splitaudit.static.interpreter.columns import (
    drop_columns,
    forget_names,
    member,
    read_column,
    select_columns,
    select_named,
    write_columns,
)
from pytest_splitaudit.static.interpreter.conversion import as_data, combine, narrowed
from pytest_splitaudit.static.interpreter.machine import Machine, effect
from pytest_splitaudit.static.interpreter.marks import (
    Predicted,
    applied,
    as_whole,
    flat,
    lasting,
    merged,
    without,
)
from pytest_splitaudit.static.interpreter.picking import drop_at
from pytest_splitaudit.static.interpreter.values import (
    NONE,
    Constant,
    Data,
    Dictionary,
    Function,
    Items,
    Value,
    constant,
    strings,
)


def bound_to(m: Machine, table: Data, value: Value, call: Call) -> Value:
    """A polars or Spark expression, once it is known which table it is about."""
    placeholder = column_expression(m, "", call.place).rows.strands
    if not isinstance(value, Data):
        return value
    marks: list[Mark] = []
    for mark in flat(value.rows):
        if isinstance(mark, Lesson) and mark.strands[0].source is placeholder[0].source:
            mark = mark.changed(strands=m.here(table.rows).strands)
        marks.append(mark)
    if value.rows.strands[0].source is not placeholder[0].source:
        return value.like(value.rows._replace(marks=as_whole(marks))) if value.is_digest else value
    inputs = [table.rows.marks.get(mark.column, ()) for mark in marks if hasattr(mark, "column")]
    rows = table.rows._replace(
        column=value.rows.column,
        columns=Columns(),
        marks=as_whole([*marks, *(each for group in inputs for each in group)]),
    )
    bound = value.like(rows)
    bound.test = value.test
    return bound


def _expressions(call: Call) -> list[Value]:
    return [
        each
        for value in call.positional[1:]
        for each in (value.items if isinstance(value, Items) else (value,))
    ]


@effect("drop")
def drop(m: Machine, call: Call) -> Value:
    data, labels = rows_given(m, call), call.get("labels")
    if call.get("columns"):
        return drop_columns(data, call.get("columns"), call.place)
    names = Items(tuple(_expressions(call)))
    if (
        strings(names)
        and "index" not in call.keywords
        and (data.polars or len(call.positional) != 2 or call.get("axis") is None)
    ):
        return drop_columns(data, names, call.place)
    if call.get("index") is None and (data.polars or not runs_down_rows(call)):
        return drop_columns(data, labels, call.place)
    return drop_at(m, data, as_data(m, call.get("index") or labels, call.place), call.place)


@effect("pop")
def pop(m: Machine, call: Call) -> Value:
    data, key = rows_given(m, call), call.get("name")
    name = constant(key)
    popped = (
        read_column(data, name, call.place)
        if isinstance(name, str)
        else select_columns(data, key, call.place)
    )
    popped.view_of = None
    m.heap.set(data, rows=drop_columns(data, key, call.place).rows)
    return popped


@effect("select")
def select(m: Machine, call: Call) -> Value:
    data, given = rows_given(m, call), _expressions(call)
    if not call.fact("variadic"):
        name = constant(given[0]) if given else None
        return (
            member(m, data, name, call.place)
            if isinstance(name, str)
            else select_columns(data, None, call.place)
        )
    if (
        len(given) == 1
        and isinstance(given[0], Data | Items)
        and getattr(given[0], "form", "") == "positions"
    ):
        return m.call_method(data, "take", call.with_only(given[0]))
    if (
        not given
        or not all(isinstance(each, Constant | Data) for each in given)
        or not isinstance(call.positional[1], Constant | Data | Items)
    ):
        return m.call_method(data, "take", call.with_only(*given[:1]))
    bound = [bound_to(m, data, each, call) for each in given]
    if all(isinstance(each, Data) and each.form == "summary" for each in bound):
        return combine(m, bound, call.place)
    names: list[Any] = [
        each.rows.column if isinstance(each, Data) else constant(each) for each in bound
    ]
    if not all(isinstance(name, str) for name in names):
        return select_columns(data, bound[0], call.place)
    return select_named(
        _with_columns(
            m,
            data,
            {name: each for name, each in zip(names, bound, strict=True) if isinstance(each, Data)},
            call,
        ),
        names,
        call.place,
    )


@effect("select-types")
def select_types(m: Machine, call: Call) -> Value:
    """The numeric columns take in a numeric target. Of other types we cannot tell."""
    data, include = rows_given(m, call), call.get("include")
    kinds = include.items if isinstance(include, Items) else (include,)
    excluded = strings(call.get("exclude")) or ()
    numeric = (
        any(str(constant(each) or getattr(each, "name", "")).endswith("number") for each in kinds)
        or "object" in excluded
    )
    if not numeric:
        return select_columns(data, None, call.place)
    return data.like(
        data.rows._replace(columns=data.rows.columns._replace(place=call.place, numeric_only=True))
    )


def _with_columns(m: Machine, data: Data, columns: dict[str | None, Value], call: Call) -> Data:
    result = data.like()
    for name, value in columns.items():
        value = (
            m.call(value, call.with_only(result))
            if isinstance(value, Function)
            else bound_to(m, data, value, call)
        )
        write_columns(m, result, Constant(name) if name else None, value, call.place)
    return result


@effect("assign")
def assign(m: Machine, call: Call) -> Value:
    data = rows_given(m, call)
    for each in _expressions(call):
        data = _with_columns(
            m, data, {each.rows.column if isinstance(each, Data) else None: each}, call
        )
    return _with_columns(
        m,
        data,
        {None if name == "**" else name: value for name, value in call.keywords.items()},
        call,
    )


@effect("set-column")
def set_column(m: Machine, call: Call) -> Value:
    data, name = rows_given(m, call), constant(call.get("name"))
    result = _with_columns(
        m, data, {name if isinstance(name, str) else None: call.get("value") or NONE}, call
    )
    if call.fact("in_place"):
        m.heap.set(data, rows=result.rows)
    return result


@effect("alias")
def alias(m: Machine, call: Call) -> Value:
    data, name = rows_given(m, call), constant(call.get("name"))
    return data.like(data.rows._replace(column=name if isinstance(name, str) else None))


@effect("rename")
def rename(m: Machine, call: Call) -> Value:
    data = rows_given(m, call)
    mapping = call.keywords.get("columns") or next(iter(call.positional[1:]), None)
    pairs = (
        [(constant(old), constant(new)) for old, new in mapping.entries.values()]
        if isinstance(mapping, Dictionary) and mapping.exact
        else None
    )
    if call.entry.name == "rename" and isinstance(name := constant(mapping), str):  # of a series
        return data.like(data.rows._replace(column=name, marks=as_whole(flat(data.rows))))
    if data.rows.column:
        return data.like()
    if call.entry.name == "reindex" and "columns" not in call.keywords:
        permuted = isinstance(mapping, Data) and mapping.form == "positions"
        return (
            m.call_method(data, "take", call.with_only(mapping))
            if permuted
            else data.like(data.rows._replace(size=Size()))
        )
    if pairs is None or not all(isinstance(name, str) for pair in pairs for name in pair):
        return data.like(forget_names(data.rows, next_serial()))
    names, columns = dict(pairs), data.rows.columns
    renamed = columns._replace(
        named=frozenset(names.get(name, name) for name in columns.named)
        | {new for old, new in pairs if columns.rest and old not in columns.dropped},
        dropped=columns.dropped.union(names).difference(names.values()),
    )
    # What came from an earlier column of that name says nothing of the one that now takes it.
    reused = columns.dropped.intersection(names.values())
    marks = {
        names.get(name, name): tuple(
            each for each in group if getattr(each, "column", None) not in reused
        )
        for name, group in data.rows.marks.items()
    }
    return data.like(data.rows._replace(columns=renamed, marks=marks))


@effect("set-index")
def set_index(m: Machine, call: Call) -> Value:
    data, names = rows_given(m, call), strings(call.get("keys"))
    result = (
        drop_columns(data, call.get("keys"), call.place)
        if names and call.option("drop") is not False
        else data.like()
    )
    if names and names[0] in m.date_columns and data.rows.order.kind == "unknown":
        result.rows = result.rows._replace(order=Order("time"))
    result.reindexed = None
    return result


@effect("reset-index")
def reset_index(m: Machine, call: Call) -> Value:
    result = rows_given(m, call).like()
    result.reindexed, result.frame = call.place, result.frame or result.form == "aggregate"
    return result


@effect("dummies")
def dummies(m: Machine, call: Call) -> Value:
    data = rows_given(m, call)
    if data.is_digest:
        return data.like()
    if data.rows.column:  # they outlive the column that they came from
        return data.like(data.rows._replace(column=f"dummies of {data.rows.column}"))
    # A column's marks now belong to new columns, whose names we do not know.
    encoded = strings(call.get("columns")) or []
    moved = [mark for name in encoded for mark in data.rows.marks.get(name, ())]
    columns = data.rows.columns._replace(
        named=data.rows.columns.named.difference(encoded),
        dropped=data.rows.columns.dropped.union(encoded),
    )
    result = data.like(data.rows._replace(columns=columns).with_marks(*moved))
    result.frame = True
    return result


@effect("merge")
def merge(m: Machine, call: Call) -> Value:
    left, right = rows_given(m, call), rows_given(m, call, "other")
    if left.form == "aggregate" and right.form != "aggregate":
        left, right = right, left
    own = {right.rows.column: flat(right.rows)} if right.rows.column else right.rows.marks
    marks: Marks = {column: applied(group, call.place) for column, group in own.items()}
    is_lookup = right.form == "aggregate" or right.is_digest
    if is_lookup:
        # Which column came from which statistic is lost, so the marks go on the whole table.
        kept = lasting(right.rows).get(None, ())
        marks = without({None: applied(kept, call.place)}, Predicted)
    how = constant(call.keywords.get("how"), "left" if call.entry.name == "join" else "inner")
    size = left.rows.size if is_lookup and how == "left" else m.shapes.size(call.place, Size())
    rows = left.rows._replace(marks=merged(left.rows.marks, marks), size=size, column=None)
    if how in ("inner", "semi", "right"):  # the rows whose keys are in some part
        added = cuts.cuts_added(right.rows, left.rows)
        rows = narrowed(rows, *(cut for cut in added if cut.kind == "random"))
        if filters := [cut.key for cut in added if cut.kind == "filter" and not is_lookup]:
            rows = narrowed(rows, Cut("opaque", m.symbol(*filters), None, call.place))
    elif how in ("anti", "left_anti", "leftanti", "outer"):
        return (
            drop_at(m, left, right.like(form="positions"), call.place)
            if how != "outer"
            else as_data(m, m.call_method(left, "", call), call.place)
        )
    result = left.like(rows, "table" if left.form != "aggregate" else None)
    result.frame = True
    return result
