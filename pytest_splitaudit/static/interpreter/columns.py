"""Reads, selects, drops and assigns columns, keeping each column's marks with it."""

from collections.abc import Iterable

from pytest_splitaudit.rules.findings import Place
from pytest_splitaudit.rules.names import role_of, words_of
from pytest_splitaudit.rules.provenance import Cut
from pytest_splitaudit.rules.rows import (
    GROUPED_BY,
    Columns,
    Lesson,
    Mark,
    Marks,
    Origin,
    Resampling,
    Rows,
)
from pytest_splitaudit.static.interpreter.conversion import narrowed
from pytest_splitaudit.static.interpreter.machine import Machine
from pytest_splitaudit.static.interpreter.marks import (
    Tabled,
    applied,
    as_whole,
    flat,
    lasting,
    marks_in,
    scores_under,
    selections_in,
    unique,
)
from pytest_splitaudit.static.interpreter.values import Constant, Data, Value, strings

# What `parts["test"]` and `store.test_loader` are made of, and `table["test_score"]` is not.
PART_WORDS = {
    "x", "y", "data", "dataset", "set", "ds", "df", "loader", "dataloader", "dl", "iter", "images",
    "labels", "features", "targets", "split", "gen", "generator", "idx", "indices", "mask",
    "matched", "examples", "samples", "inputs", "rows",
}  # fmt: skip


def member(m: Machine, data: Data, name: str, place: Place) -> Data:
    """`data[name]` or `data.name`: a column or, if we cannot tell that it is a table, any part."""
    if data.is_digest or data.form == "aggregate":
        data = data.like(data.rows._replace(marks=_about(data.rows, [name])))
        if data.is_digest:
            return data
    role = None if data.frame else role_of(name)
    if role and all(word in PART_WORDS or role_of(word) for word in words_of(name)):
        part: Data = m.once((data.rows.strands[0].source, name), lambda: m.named(role, name, place))
        return part.like()
    if data.form == "opaque" and not data.frame and data.rows.column:  # `bundle["iris"].target`
        data = data.like(data.rows._replace(column=None, marks=lasting(data.rows)))
        data.key = data.rows.strands[0].source, data.rows.strands[0].keys
    column = read_column(data, name, place)
    column.key = m.symbol(data.key, name)
    if data.form == "opaque" and not data.frame:
        column.rows = narrowed(column.rows, Cut("key", name, "member", place))
    return column


def _about(rows: Rows, names: list[str]) -> dict[str | None, tuple[Mark, ...]]:
    """Taking columns of a table of correlations or of group means says what they are about."""
    return {
        column: tuple(
            m.changed(columns=frozenset(names) | {c for c in m.columns if c.startswith(GROUPED_BY)})
            if isinstance(m, Lesson) and "*" in m.columns and not m.applied
            else m
            for m in scores_under(names, marks)
            if not isinstance(m, Tabled) or any("score" in name for name in names)
        )
        for column, marks in rows.marks.items()
    }


def read_column(data: Data, name: str, place: Place) -> Data:
    rows = data.rows
    if rows.column:  # an accessor such as `.dt.year`
        accessed = data.like()
        accessed.part = name
        return accessed
    note_columns(rows, [name])
    origin = Origin(place, name, None if name in rows.columns.named else rows.columns.rest)
    origin.earlier = rows.marks.get(name, ())
    whole = (mark for mark in rows.marks.get(None, ()) if not mark.needs_its_column)
    marks = as_whole([*whole, *rows.marks.get(name, ()), origin])
    column = data.like(rows._replace(columns=Columns(), column=name, marks=marks))
    column.fixed = {None: data.fixed[name]} if name in data.fixed else {}
    column.view_of, column.frame, column.part = (data, name), False, None
    return column


def note_columns(rows: Rows, names: Iterable[str]) -> None:
    for strand in rows.strands:
        strand.source.columns_seen.update(names)


def select_columns(data: Data, key: Value | None, place: Place) -> Data:
    names, rows = strings(key), data.rows
    if (
        isinstance(key, Data)
        and (listed := key.listed)
        and listed.rest == rows.columns.rest
        and not selections_in(key)
    ):
        marks = {
            c: tuple(m for m in group if c is None or c in listed.named or not m.needs_its_column)
            for c, group in rows.marks.items()
            if c not in listed.dropped and (c is None or c in listed.named or listed.rest is None)
        }
        return data.like(rows._replace(columns=listed._replace(place=place), marks=marks))
    if names is None:
        marks = {
            c: tuple(m for m in group if not m.needs_its_column) for c, group in rows.marks.items()
        }
        rows = rows._replace(columns=Columns(place=place), marks=marks)
        chosen = data.like(rows.with_marks(*applied(selections_in(key), place)))
        chosen.view_of = data, None
        return chosen
    return select_named(data, names, place)


def select_named(data: Data, names: list[str], place: Place) -> Data:
    if data.form == "aggregate":
        data = data.like(data.rows._replace(marks=_about(data.rows, names)))
    rows = data.rows
    note_columns(rows, names)
    whole = tuple(mark for mark in rows.marks.get(None, ()) if not mark.needs_its_column)
    marks: Marks = {None: whole, **{name: rows.marks[name] for name in names if name in rows.marks}}
    if len(names) == 1:
        column = read_column(data, names[0], place)
        column.frame = data.frame
        return column
    return data.like(rows._replace(columns=Columns(frozenset(names), place=place), marks=marks))


def drop_columns(data: Data, key: Value | None, place: Place) -> Data:
    names, rows = strings(key), data.rows
    if names is None:
        return select_columns(data, key.like() if isinstance(key, Data) else key, place)
    note_columns(rows, names)
    columns = _without(rows.columns, names)._replace(place=place)
    marks = {column: marks for column, marks in rows.marks.items() if column not in names}
    return data.like(rows._replace(columns=columns, marks=marks))


def forget_names(rows: Rows, token: int) -> Rows:
    """After a renaming that we cannot follow, no mark can be tied to a name."""
    return rows._replace(columns=Columns(rest=token), column=None, marks=lasting(rows))


def write_columns(
    m: Machine, data: Data, key: Value | None, value: Value, place: Place, partly: bool = False
) -> None:
    """`data[key] = value`. With `partly`, some rows keep what they had."""
    rows, names = data.rows, strings(key)
    marks = dict(rows.marks)
    given: Marks = value.rows.marks if isinstance(value, Data) else {None: marks_in(value)}
    if names is None or rows.column:
        known = set(flat(rows))
        added = (
            mark
            for mark in marks_in(value)
            if mark not in known and (rows.column or not mark.needs_its_column)
        )
        change(m, data, rows.with_marks(*applied(added, place)), place)
        return
    note_columns(rows, names)
    for name in names:
        is_there = name in given or (isinstance(value, Data) and name in value.rows.columns.named)
        own = (
            given.get(None, ()) + given.get(name, ())
            if is_there and len(names) > 1
            else marks_in(value)
        )
        if isinstance(value, Data) and _is_shifted(value.rows, rows) and not partly:
            own = tuple(mark for mark in own if not isinstance(mark, Origin))
        if partly:  # gaps that are filled by drawing from the column add no rows
            own = tuple(mark for mark in own if not isinstance(mark, Resampling))
        marks[name] = unique(marks.get(name, ()) * partly + applied(own, place))
    rows = rows._replace(marks=marks, columns=with_names(rows.columns, names))
    if (
        isinstance(value, Data)
        and value.rows.order.kind == "sorted"
        and value.rows.order.column is None
        and rows.order.kind == "unknown"
    ):
        rows = rows._replace(order=value.rows.order._replace(column=names[0]))
    change(m, data, rows, place)
    fixed = {name: each for name, each in data.fixed.items() if name not in names}
    if isinstance(value, Constant) and not partly:
        fixed.update(dict.fromkeys(names, value.key))
    if fixed != data.fixed:
        m.heap.set(data, fixed=fixed)


def _is_shifted(values: Rows, table: Rows) -> bool:
    """A slice of a column, padded to the table's length, no longer lines up with its own rows."""
    known = table.strands[0].keys
    cuts = (cut for strand in values.strands for cut in strand.cuts)
    return any(cut.kind == "position" and cut.key not in known for cut in cuts)


def change(m: Machine, data: Data, rows: Rows, place: Place) -> None:
    """Changes rows in place, and through them the table that they are a view of."""
    m.heap.set(data, rows=rows)
    if data.view_of:
        table, name = data.view_of
        write_columns(m, table, Constant(name) if name else None, data, place, partly=True)


def names_without(names: Data, dropped: Iterable[str]) -> Data:
    """A table's column names, less some."""
    assert names.listed
    fewer = names.like()
    fewer.listed = _without(names.listed, list(dropped))
    return fewer


def _without(columns: Columns, names: list[str]) -> Columns:
    return columns._replace(
        named=columns.named.difference(names), dropped=columns.dropped.union(names)
    )


def with_names(columns: Columns, names: list[str]) -> Columns:
    return columns._replace(
        named=columns.named.union(names), dropped=columns.dropped.difference(names)
    )
