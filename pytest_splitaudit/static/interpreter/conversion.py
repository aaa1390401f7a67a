"""Sees any value as rows, and derives new rows from old."""

from collections.abc import Iterable, Sequence

from pytest_splitaudit.rules.findings import Place, Related
from pytest_splitaudit.rules.names import role_of
from pytest_splitaudit.rules.provenance import Cut, Source
from pytest_splitaudit.rules.rows import (
    Columns,
    Lesson,
    Mark,
    Marks,
    Order,
    Origin,
    Resampling,
    Rows,
    Size,
)
from pytest_splitaudit.static.interpreter.joins import distinct_strands, join, rank
from pytest_splitaudit.static.interpreter.machine import Machine, converts, rows_of
from pytest_splitaudit.static.interpreter.marks import (
    Scored,
    applied,
    as_whole,
    flat,
    lasting,
    marks_in,
    merged,
    results_by_name,
    results_in,
)
from pytest_splitaudit.static.interpreter.values import (
    Constant,
    Data,
    Dictionary,
    Either,
    Instance,
    Items,
    Number,
    Range,
    Record,
    Value,
    View,
    Zipped,
    constant,
)

DEEPEST = 4


def as_data(m: Machine, value: Value | None, place: Place, depth: int = DEEPEST) -> Data:
    if isinstance(value, Data):
        return value
    if isinstance(value, View):
        return value.data
    if not depth:
        return m.unknown()
    if isinstance(value, Items):
        if value.data is None:
            m.heap.set(value, data=_list_as_data(m, value, place, depth - 1))
        assert value.data
        return value.data
    if isinstance(value, Range):
        positions = positions_up_to(
            m, value.stop, place, value.by_one and constant(value.start) == 0
        )
        positions.range = value
        return positions
    if isinstance(value, Zipped):
        parts = [
            as_data(m, part, place, depth - 1)
            for part in value.parts
            if not isinstance(part, Range)
        ]
        return side_by_side(parts or [m.unknown()], place).like(form="table")
    if isinstance(value, Dictionary):
        return _columns_as_data(m, value, place, depth - 1)
    if isinstance(value, Instance):
        return value.data or converts[Instance](m, value, depth - 1)
    if isinstance(value, Record) and "data" in value.fields:
        return as_data(m, value.fields["data"], place, depth - 1)
    if isinstance(value, Either):
        options = [
            (guards, as_data(m, option, place, depth - 1)) for guards, option in value.options
        ]
        return as_data(m, join(m, options), place)
    return m.unknown()


def positions_up_to(m: Machine, stop: Value, place: Place, whole: bool = True) -> Data:
    """Row numbers: of the rows whose length `stop` is, or of no rows in particular."""
    if whole and isinstance(stop, Number) and stop.rows and stop.share == 1:
        return Data(
            stop.rows._replace(
                columns=Columns(), column=None, marks=lasting(stop.rows), label=None
            ),
            "positions",
        )
    count = constant(stop) if whole else None
    size = (
        Size(count, count, "an array's shape", place)
        if isinstance(count, int) and count >= 0
        else Size()
    )
    return Data(rows_of(Source())._replace(size=size), "positions")


def holds_rows(value: Value | None, depth: int = DEEPEST) -> bool:
    if isinstance(value, Items) and depth:
        return value.data is not None or any(
            holds_rows(item, depth - 1) for item in value.items[:3]
        )
    if isinstance(value, Dictionary) and depth:
        return any(holds_rows(item, depth - 1) for _, item in value.entries.values())
    if isinstance(value, Either):
        return any(holds_rows(option, depth - 1) for _, option in value.options)
    return isinstance(value, Data | Zipped) or (isinstance(value, Instance) and is_dataset(value))


def is_dataset(instance: Instance) -> bool:
    return any(instance.of.member(name) for name in ("__getitem__", "__iter__")) or any(
        "Dataset" in name or ".datasets." in name for name in instance.of.library_bases
    )


def _list_as_data(m: Machine, items: Items, place: Place, depth: int) -> Data:
    parts = [as_data(m, item, place, depth) for item in items.items if holds_rows(item)]
    count = items.length
    size = Size() if count is None else Size(count, count, "a literal", place)
    if not parts:
        literal = Data(rows_of(Source())._replace(size=size), "filler")
        if len({item.key for item in items.items}) == 1 and isinstance(
            items.items[0], Constant | Number
        ):
            literal.fixed = {None: items.items[0].key}
    elif all(part.is_digest for part in parts) or _is_scoreboard(parts):
        marks = marks_in(items)
        if any(isinstance(item, Dictionary) for item in items.items):
            marks = (*(m for m in marks if not isinstance(m, Scored)), *results_by_name(items))
        literal = digest(m, marks).like(form=parts[0].form if parts[0].is_digest else None)
    elif items.exact and any(part.form != "element" for part in parts):
        return side_by_side(parts, place)
    else:
        if items.within_a_row:
            parts.sort(key=lambda part: part.is_digest)
        literal = _gathered(parts, size)
        if parts[0].form != "element":  # each item has become one row
            own = {
                mark
                for mark in flat(literal.rows)
                if isinstance(mark, Lesson) and mark.strands[0].source.serial > items.born
            }
            literal.rows = literal.rows._replace(
                size=size, marks=as_whole(mark for mark in flat(literal.rows) if mark not in own)
            )
        elif items.within_a_row or (items.exact and parts[0].turns[0]):  # parts of one row
            literal.form, literal.turns = "element", parts[0].turns
            earlier = set(flat(parts[0].rows))  # later fields of a row are no copies of it
            kept = (m for m in flat(literal.rows) if m in earlier or not isinstance(m, Resampling))
            literal.rows = literal.rows._replace(marks=as_whole(kept))
    if items.label and not literal.is_digest and not items.exact and not m.frame.given:
        literal.rows = literal.rows._replace(label=items.label)
    if items.runs and len(set(items.runs)) > 1:
        if len(set(items.runs)) == len(items.runs) == len(items.run_lengths):
            source, lengths = literal.rows.strands[0].source, items.run_lengths
            source.class_count, source.rarest_share = len(lengths), min(lengths) / sum(lengths)
        why = Related(place, "one class after another")
        literal.rows = literal.rows._replace(order=Order("sorted", why=why))
    return literal


def _is_scoreboard(parts: Iterable[Data]) -> bool:
    """Scores, with the settings that gave them."""
    return any(part.is_digest and part.rows.has(Scored) for part in parts)


def _gathered(parts: list[Data], size: Size) -> Data:
    """Rows that a loop has collected one by one."""
    main = max(parts, key=rank)
    peers = [part.rows for part in parts if rank(part) == rank(main)]
    strands = distinct_strands([strand for rows in peers for strand in rows.strands])
    rows = main.rows._replace(
        strands=strands,
        size=size,
        order=main.rows.order if len(peers) == 1 or len(strands) == 1 else Order(),
        marks=as_whole(mark for part in parts for mark in flat(part.rows)),
        label=main.rows.label if len(strands) == 1 else None,
    )
    return Data(rows, "table")


def _columns_as_data(m: Machine, table: Dictionary, place: Place, depth: int) -> Data:
    entries = [(constant(key), value) for key, value in table.entries.values()]
    columns = {
        name: as_data(m, value, place, depth)
        for name, value in entries
        if isinstance(value, Data | Items)
    }
    if not columns:
        return m.unknown()
    if _is_scoreboard(columns.values()):
        return digest(m, results_by_name(table))
    data = side_by_side(list(columns.values()), place)
    named = {name: column for name, column in columns.items() if isinstance(name, str)}
    if data.is_digest or len(named) < len(columns):
        return data.like(data.rows._replace(columns=Columns(), marks=lasting(data.rows)))
    rows = data.rows._replace(
        marks={name: flat(column.rows) for name, column in named.items()},
        columns=Columns(frozenset(named), place=place),
    )
    for name, column in named.items():
        if column.rows.order.kind == "sorted" and column.rows.order.column is None:
            rows = rows._replace(order=column.rows.order._replace(column=name))
    data.rows = rows
    data.fixed = {name: value.key for name, value in entries if isinstance(value, Constant)}
    return data


def narrowed(rows: Rows, *cuts: Cut) -> Rows:
    return rows._replace(strands=tuple(strand.narrowed(*cuts) for strand in rows.strands))


def side_by_side(parts: Sequence[Data], place: Place) -> Data:
    """Columns of the same rows, bound together."""
    main = max(parts, key=rank)
    marks = main.rows.marks
    if main.rows.column and not main.is_digest:
        marks = {main.rows.column: flat(main.rows)}
    for part in parts:
        if part is not main:
            own: Marks = (
                {part.rows.column: flat(part.rows)} if part.rows.column else part.rows.marks
            )
            marks = merged(
                marks,
                own
                if main.is_digest
                else {column: applied(group, place) for column, group in own.items()},
            )
    named = {
        name for part in parts for name in (*part.rows.columns.named, part.rows.column) if name
    }
    rest = next(
        (part.rows.columns for part in parts if part.rows.columns.rest is not None), Columns()
    )
    peers = [part.rows for part in parts if rank(part) >= min(3, rank(main))]
    # Pieces of one table add nothing to its rows; pieces of another source stand for the same rows.
    sources = {strand.source for strand in main.rows.strands}
    others = [s for rows in peers for s in rows.strands if s.source not in sources and rows.marks]
    sizes = [rows.size for rows in (main.rows, *peers) if rows.size.high is not None]
    rows = main.rows._replace(
        strands=distinct_strands([*main.rows.strands, *others]),
        size=sizes[0] if sizes else main.rows.size,
        columns=rest._replace(named=frozenset(named)),
        column=main.rows.column if len(parts) == 1 else None,
        marks=marks if len(parts) > 1 else main.rows.marks,
    )
    bound = main.like(rows)
    bound.frame = main.frame or any(part.frame for part in parts)
    return bound


def combine(
    m: Machine, values: Sequence[Value | None], place: Place, topic: str | None = None
) -> Data:
    """A row-by-row result of several values, some of which may be statistics."""
    operands = [value for value in values if isinstance(value, Data)]
    main = max(operands, key=rank, default=None) or m.unknown("summary")
    known = set(flat(main.rows)) if len(values) > 1 else ()
    added: list[Mark] = []
    for value in values:
        if value is not main:
            marks = [mark for mark in marks_in(value) if mark not in known]
            if isinstance(value, Data) and value.form == "aggregate" != main.form:  # no row's own
                marks = [mark for mark in marks if not isinstance(mark, Origin)]
            added += marks if main.is_digest else applied(marks, place, topic)
            if (
                isinstance(value, Data)
                and not value.is_digest
                and value.rows.has(Origin) != main.rows.has(Origin)
            ):
                added.append(Origin(place, None))  # other values went in too
    result = main.like(main.rows.with_marks(*added))
    result.part = result.born
    if len(operands) > 1:
        result.fixed = {}
        if len({each.rows.column for each in operands} - {None}) > 1 and not topic:
            result.rows = result.rows._replace(marks=as_whole(flat(result.rows)))
            result.rows = result.rows._replace(column=f"{main.rows.column} and others")
    return result


def digest(m: Machine, marks: Sequence[Mark]) -> Data:
    summary = m.unknown("summary")
    summary.rows = summary.rows._replace(marks=as_whole(marks))
    return summary


def _words_in(value: Value) -> str | None:
    """The text of a string, or the name of what may be a member of an enumeration."""
    text = value.rows.column if isinstance(value, Data) else constant(value)
    if isinstance(value, Data) and value.form == "opaque":
        text = text or value.rows.strands[0].source.name
    return text if isinstance(text, str) else None


def opaque_result(m: Machine, values: Sequence[Value], place: Place) -> Data:
    """What an unknown call gives: most likely, some or all of the rows that it was given."""
    given = [as_data(m, value, place) for value in values if holds_rows(value)]
    main = max(given, key=rank, default=None)
    if main is None:
        return m.unknown()
    if main.is_digest:
        return digest(m, results_in(values)) if results_in(values) else m.unknown()
    rows = main.rows._replace(marks=lasting(main.rows), columns=Columns(), column=None)
    rows = rows.with_marks(*results_in(values))
    if main.form == "element":
        roles = {role_of(text) for text in map(_words_in, values) if text} - {None}
        for role in roles:  # `Dataset(category, split="test")` is no variant of one row
            rows = narrowed(rows, Cut("opaque", role, None, place))
        row = Data(rows, "element")
        turns = [value.loop.serial for value in values if isinstance(value, Number) and value.loop]
        row.turns = main.turns[0], max([*turns, *(each.turns[1] for each in given)])
        return row
    result = Data(rows, "opaque")
    order = rows.order if rows.order.kind in ("shuffled", "time") else Order()
    cut = Cut("opaque", result.born, None, place)
    result.rows = narrowed(rows, cut)._replace(size=m.shapes.size(place, Size()), order=order)
    m.cut_rows[cut], result.stream = (main.rows, result.rows), main.stream
    return result
