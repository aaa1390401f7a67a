"""Binds values to names, attributes and subscripts."""

import re
from functools import lru_cache

from pytest_splitaudit.rules.findings import Place
from pytest_splitaudit.rules.provenance import next_serial, shared
from pytest_splitaudit.rules.rows import Lesson, Mark
from pytest_splitaudit.static.interpreter.columns import (
    change,
    drop_columns,
    forget_names,
    write_columns,
)
from pytest_splitaudit.static.interpreter.conversion import as_data
from pytest_splitaudit.static.interpreter.indexing import names_columns, pick_rows
from pytest_splitaudit.static.interpreter.joins import each_option
from pytest_splitaudit.static.interpreter.lists import append, extend, filtered, loops_since
from pytest_splitaudit.static.interpreter.machine import Machine, assigns, evaluates, executes
from pytest_splitaudit.static.interpreter.marks import applied, marks_in, without_row_lessons
from pytest_splitaudit.static.interpreter.naming import name_value
from pytest_splitaudit.static.interpreter.operators import operate
from pytest_splitaudit.static.interpreter.values import (
    NONE,
    Constant,
    Data,
    Dictionary,
    Either,
    Instance,
    Items,
    Record,
    Slice,
    Value,
    View,
    constant,
    strings,
)
from pytest_splitaudit.static.syntax import nodes


@lru_cache(maxsize=4096)
def _names_a_limit(name: str) -> bool:
    """Of a chart's axis or colour scale."""
    return bool(re.fullmatch(r"[xyvc]_?(max|min|lims?)|(max|min)_?[xy]", name))


@evaluates(nodes.Assign)
def _assign(m: Machine, node: nodes.Assign) -> Value:
    outer, m.statement_began = m.statement_began, next_serial()
    draws = bool(node.targets) and _names_a_limit(nodes.spelling(node.targets[0]))
    m.drawing += draws
    steps, value = m.steps, m.evaluate(node.value)
    m.drawing -= draws
    m.only_renames = m.steps - steps <= 1 and _is_a_name_or_wraps_one(node.value)
    for target in node.targets:
        m.assign(target, value)
    m.only_renames = False
    m.statement_began = outer
    return value


def _is_a_name_or_wraps_one(node: nodes.Expression) -> bool:
    if type(node) is nodes.Call and node.arguments:
        node = node.arguments[0].value
    return type(node) is nodes.Name


@executes(nodes.Assign)
def _assign_statement(m: Machine, node: nodes.Assign) -> None:
    _assign(m, node)


@executes(nodes.Update)
def _update(m: Machine, node: nodes.Update) -> None:
    current, value, place = m.evaluate(node.target), m.evaluate(node.value), m.place(node)
    if isinstance(current, Items) and node.operator == "+" and not current.is_tuple:
        extend(m, current, value, place)
        return
    result = operate(m, node.operator, current, value, place)
    if (
        isinstance(current, Data)
        and isinstance(result, Data)
        and current.form == "table"
        and isinstance(node.target, nodes.Name)
    ):
        change(m, current, result.rows, place)  # arrays are updated in place
    else:
        m.assign(node.target, result)


@executes(nodes.Delete)
def _delete(m: Machine, node: nodes.Delete) -> None:
    if isinstance(node.target, nodes.Subscript):
        owner, key = m.evaluate(node.target.owner), m.evaluate(node.target.key)
        if isinstance(owner, Data):
            m.heap.set(owner, rows=drop_columns(owner, key, m.place(node.target)).rows)
        elif isinstance(owner, Items | Dictionary):
            m.heap.set(owner, exact=False, length=None)


def _declared(m: Machine, value: Value) -> Value:
    """Under a `rows=N` comment that no split on the line has taken for its input."""
    if m.declared_size and isinstance(value, Data | Items | Record):
        data = as_data(m, value, m.declared_size.place or m.place(nodes.Name(0, 0, "")))
        m.heap.set(data, rows=data.rows._replace(size=m.declared_size))
    return value


@assigns(nodes.Name)
def _to_name(m: Machine, target: nodes.Name, value: Value) -> None:
    scope = m.frame.scope
    scope = scope.outer.get(target.name, scope)
    if type(value) in (Data, Items, Instance):
        value = name_value(m, _declared(m, value), target.name, target, m.statement_began)
    m.heap.write(scope, scope.fields, target.name, value)


@assigns(nodes.Attribute)
def _to_attribute(m: Machine, target: nodes.Attribute, value: Value) -> None:
    owner = m.evaluate(target.owner)
    for _, option in owner.options if isinstance(owner, Either) else [((), owner)]:
        _set_attribute(m, option, target, value)


def _set_attribute(m: Machine, owner: Value, target: nodes.Attribute, value: Value) -> None:
    name, place = target.name, m.place(target)
    if isinstance(owner, Record):
        value = name_value(m, _declared(m, value), name, target, m.statement_began)
        m.heap.write(owner, owner.fields, name, value)
    elif not isinstance(owner, Data) or name in ("name", "transform", "transforms"):
        return
    elif name == "columns":
        m.heap.set(owner, rows=forget_names(owner.rows, next_serial()), frame=True)
    elif name == "index":
        m.heap.set(owner, reindexed=None)
    elif not _is_column(owner, name, value):
        value = name_value(m, value, name, target, m.statement_began)
        m.heap.set(owner, attributes={**owner.attributes, name: value})
    else:
        write_columns(m, owner, Constant(name), value, place)


def _is_column(table: Data, name: str, value: Value) -> bool:
    """`table.name = value` sets a column that exists, and never makes one."""
    if table.form == "opaque" and not table.frame:
        return isinstance(value, Data) and value.rows.column == name
    return name in table.rows.columns.named or name in table.rows.strands[0].source.columns_seen


@assigns(nodes.Subscript)
def _to_subscript(m: Machine, target: nodes.Subscript, value: Value) -> None:
    store(m, m.evaluate(target.owner), m.evaluate(target.key), value, target)


def store(m: Machine, owner: Value, key: Value, value: Value, target: nodes.Expression) -> Value:
    place = m.place(target)
    if isinstance(owner, Either):
        return each_option(m, owner, lambda option: store(m, option, key, value, target))
    if isinstance(owner, Dictionary):
        if isinstance(value, Data) and (loops := loops_since(m, owner)):
            if value.form == "element":
                value = filtered(m, value, loops, place)
            elif (
                value.born > loops[-1].serial
                and m.guards - loops[-1].guards
                and not value.is_digest
            ):
                value = value.like(m.here(value.rows))
        entry = key, name_value(m, value, constant(key), target, m.statement_began)
        m.heap.set(
            owner,
            entries={**owner.entries, key.key: entry},
            exact=owner.exact and constant(key) is not None,
        )
    elif isinstance(owner, Items):
        position = constant(key)
        if owner.exact and isinstance(position, int) and 0 <= position < len(owner.items):
            m.heap.set(
                owner,
                items=(*owner.items[:position], value, *owner.items[position + 1 :]),
                data=None,
            )
        elif owner.data and not (isinstance(value, Data) and value.form == "table"):
            _store_in_rows(m, owner.data, key, value, place)
        else:
            append(m, owner, value, place)
            m.heap.set(owner, exact=False, length=None)
    elif isinstance(owner, View) and owner.kind == "loc":
        _store_in_rows(m, owner.data, key, value, place)
    elif isinstance(owner, Data):
        spelled = nodes.spelling(target.key) if isinstance(target, nodes.Subscript) else ""
        if not (isinstance(key, Items) and key.is_tuple) and names_columns(owner, key, spelled):
            write_columns(m, owner, key, value, place)
        else:
            _store_in_rows(m, owner, key, value, place)
    return NONE


def _store_in_rows(m: Machine, data: Data, key: Value, value: Value, place: Place) -> None:
    """`data[rows] = value` and `data.loc[rows, columns] = value`."""
    which, columns = (
        (key.items[0], key.items[1])
        if isinstance(key, Items) and key.is_tuple and len(key.items) > 1
        else (key, None)
    )
    everywhere = isinstance(which, Slice) and which.is_full
    if (
        isinstance(columns, Constant)
        and isinstance(columns.value, int)
        and not data.rows.columns.named
    ):
        columns = Constant(f"column {columns.value}")
    if (
        data.form == "filler"
        and isinstance(value, Data)
        and not value.is_digest
        and not everywhere
        and not marks_in(data)
    ):
        # An array that is allocated, and then filled row by row.
        m.heap.set(
            data,
            form="table",
            fixed={},
            rows=value.rows._replace(
                size=data.rows.size, label=None, marks=without_row_lessons(value.rows.marks)
            ),
        )
        return
    if data.form == "filler" and isinstance(value, Data) and value.rows.order.kind == "shuffled":
        m.heap.set(data, rows=data.rows._replace(order=value.rows.order))
    if isinstance(value, Data) and not everywhere:
        value = value.like(
            value.rows._replace(
                marks=without_row_lessons({None: _in_sample(m, data, which, value, place)})
            )
        )
    if isinstance(which, Data) and which.form == "mask":
        steering = [mark for mark in marks_in(which) if isinstance(mark, Lesson)]
        carrier = value if isinstance(value, Data) else m.unknown("summary")
        value = carrier.like(carrier.rows.with_marks(*applied(steering, place)))
    write_columns(
        m, data, columns if strings(columns) else None, value, place, partly=not everywhere
    )
    if data.fixed and not strings(columns):
        m.heap.set(data, fixed={})


def _in_sample(m: Machine, data: Data, which: Value, value: Data, place: Place) -> tuple[Mark, ...]:
    """Drops the lessons that come from other folds than the rows that they are written to."""
    marks = marks_in(value)
    if not any(
        isinstance(mark, Lesson) and any(cut.folds for cut in mark.strands[0].cuts)
        for mark in marks
    ):
        return marks
    written = pick_rows(m, data, which, place).rows.strands
    return tuple(
        mark for mark in marks if not isinstance(mark, Lesson) or shared(mark.strands, written)
    )
