"""Stacking, sorting, and taking rows by position."""

import itertools
import re

from pytest_splitaudit.rules.findings import Related
from pytest_splitaudit.rules.provenance import Cut, next_serial
from pytest_splitaudit.rules.rows import Columns, Order, Resampling, Size
from pytest_splitaudit.static.effects.common import rows_given, runs_down_rows
from pytest_splitaudit.static.interpreter import cuts
from pytest_splitaudit.static.interpreter.arguments import Call
from pytest_splitaudit.static.interpreter.columns import note_columns, select_columns
from pytest_splitaudit.static.interpreter.conversion import (
    as_data,
    holds_rows,
    opaque_result,
    side_by_side,
)
from pytest_splitaudit.static.interpreter.indexing import pick_rows
from pytest_splitaudit.static.interpreter.machine import Machine, effect
from pytest_splitaudit.static.interpreter.numbers import arithmetic, count_in
from pytest_splitaudit.static.interpreter.picking import drop_at, element_of
from pytest_splitaudit.static.interpreter.stacks import stack, transposed, without_stacking
from pytest_splitaudit.static.interpreter.values import (
    Constant,
    Data,
    Items,
    Number,
    Slice,
    Value,
    constant,
    strings,
)

_NAMES_A_TIME = re.compile(
    r"date|time|_(at|dt|ts)$|(?-i:DT$)|^(day|week|month|year|ts|dt|ds)$", re.IGNORECASE
)


@effect("concat")
def concat(m: Machine, call: Call) -> Value:
    given = call.get("pieces")
    if not isinstance(given, Items) or not given.items or (given.data and not given.exact):
        return as_data(m, given, call.place).like()
    pieces = [as_data(m, each, call.place) for each in given.items]
    down = runs_down_rows(call)
    if call.fact("joins_vectors"):
        down = all(piece.fixed.keys() == {None} for piece in pieces)
    if not down:
        return side_by_side(pieces, call.place)
    if all(piece.form == "element" for piece in pieces):
        return pieces[0].like(
            as_data(m, given, call.place).rows._replace(size=Size()),
            "element" if given.exact else "table",
        )
    stacked = stack(m, pieces + pieces[-1:] * given.copies, call.place, complete=given.exact)
    if not given.exact:
        stacked.rows = stacked.rows._replace(
            order=as_data(m, given, call.place).rows.order if given.runs else stacked.rows.order
        )
    return stacked


@effect("append")
def append(m: Machine, call: Call) -> Value:
    data, other = rows_given(m, call), call.get("other")
    if (
        data.form == "opaque"
        and call.entry.name == "append"
        and call.entry.module != "numpy"
        and not holds_rows(other)
    ):
        return m.unknown()
    more = (
        other.items
        if isinstance(other, Items) and all(isinstance(each, Data) for each in other.items)
        else (other,)
    )
    pieces = [data, *(as_data(m, each, call.place) for each in more)]
    return (
        stack(m, pieces, call.place, complete=not m.loops)
        if runs_down_rows(call)
        else side_by_side(pieces, call.place)
    )


@effect("repeat")
def repeat(m: Machine, call: Call) -> Value:
    data, times = rows_given(m, call), call.get("times")
    if (
        data.form in ("filler", "positions")
        and not call.fact("tiles")
        and data.rows.strands[0].source.name == ""
    ):
        count, known = count_in(times), data.rows.size.exact
        size = (
            Size(count * known, count * known, "an array's shape", call.place)
            if count and known
            else Size()
        )
        return Data(
            data.rows._replace(
                size=size, order=Order("sorted", why=Related(call.place, "one class after another"))
            ),
            "filler",
        )
    if isinstance(call.first, Constant | Number):
        run = m.unknown("filler")
        run.fixed = {None: call.first.key}
        return run
    along_rows = constant(call.get("axis")) == 0 or data.form == "positions"
    if call.fact("tiles") and isinstance(times, Items):
        along_rows = count_in(times.items[0] if times.items else None) not in (None, 1)
    if not along_rows or data.form == "element" or data.is_digest:
        return data.like()
    if data.rows.size.high == 1:  # padding
        return element_of(data)
    return data.like(
        data.rows._replace(size=Size(data.rows.size.low)).with_marks(
            Resampling(call.place, f"{call.entry.name}()", data.rows.strands, True)
        )
    )


@effect("transpose")
def transpose(m: Machine, call: Call) -> Value:
    data, axes = rows_given(m, call), call.positional[1:] or list(call.keywords.values())
    if not axes:
        return transposed(data)
    numbers = [constant(each) for axis in axes for each in getattr(axis, "items", [axis])]
    # Two numbers are the axes that trade places. More are the new order of them all.
    if None not in numbers and (0 not in numbers if len(numbers) == 2 else numbers[0] == 0):
        return data.like(data.rows._replace(columns=Columns()))
    return opaque_result(m, [data.like(without_stacking(data.rows))], call.place)


@effect("sort")
def sort(m: Machine, call: Call) -> Value:
    data = rows_given(m, call)
    if call.fact("along_rows") or data.form == "element":
        return data.like(data.rows._replace(order=Order(axis=next_serial())))
    by = call.get("by")
    first = by.items[0] if isinstance(by, Items) and by.items else by
    sorter = data if first is None else first
    name = (
        sorter.rows.column if isinstance(sorter, Data) else next(iter(strings(first) or ()), None)
    )
    note_columns(data.rows, [name] if name else [])
    why, axis = (
        Related(call.place, f"sorted by `{name}` here"),
        m.symbol("sorted", name or next_serial()),
    )
    if name and (
        name in m.date_columns or name in m.settings.time_columns or _NAMES_A_TIME.search(name)
    ):
        return cuts.reordered(data, Order("time", name, why, axis))
    if call.entry.name == "sort_index" and data.rows.order.kind == "time":
        return data.like()
    return cuts.reordered(
        data,
        Order("sorted", name, why, axis)
        if name and call.entry.name != "sort_index"
        else Order(axis=axis),
    )


@effect("head")
def head(m: Machine, call: Call) -> Value:
    count = call.get("n") or Constant(5)
    key = (
        Slice(arithmetic(m, "*", count, Constant(-1)), None)
        if call.fact("from_end")
        else Slice(None, count)
    )
    return pick_rows(m, rows_given(m, call), key, call.place)


@effect("take")
def take(m: Machine, call: Call) -> Value:
    data, positions = rows_given(m, call), call.get("positions")
    if positions is None or not runs_down_rows(call):
        return select_columns(data, None, call.place)
    is_count = isinstance(positions, Constant | Number) or (
        isinstance(positions, Data) and (data.stream or positions.form == "summary")
    )
    key = Slice(None, positions) if is_count else positions
    if (
        isinstance(positions, Data)
        and positions.form == "opaque"
        and call.entry.name == "take"
        and data.form == "opaque"
    ):
        key = Slice(None, positions)
    part = pick_rows(m, data, key, call.place)
    if data.batched:  # a count of batches is no count of rows
        part.rows = part.rows._replace(size=Size())
    if call.fact("keeps_parent"):
        part.whole, part.form = data, "table"
    return part


@effect("skip")
def skip(m: Machine, call: Call) -> Value:
    data, start, length = rows_given(m, call), call.get("offset"), call.get("length")
    stop = arithmetic(m, "+", start, length) if start and length else None
    part = pick_rows(m, data, Slice(start, length if constant(start) == 0 else stop), call.place)
    return part.like(part.rows._replace(size=Size())) if data.batched else part


@effect("batch")
def batch(m: Machine, call: Call) -> Value:
    data = rows_given(m, call).like()
    data.batched = True
    return data


@effect("cache")
def cache(m: Machine, call: Call) -> Value:
    """A cached stream replays its first pass."""
    data = rows_given(m, call)
    return data.like(data.rows._replace(order=data.rows.order._replace(redrawn=False)))


@effect("split-at")
def split_at(m: Machine, call: Call) -> Value:
    data, edges = rows_given(m, call), call.get("edges")
    if not runs_down_rows(call):
        return Items((select_columns(data, None, call.place),), exact=False)
    if isinstance(edges, Items) and edges.exact:
        bounds = [None, *edges.items, None]
        return Items(
            tuple(
                pick_rows(m, data, Slice(a, b), call.place) for a, b in itertools.pairwise(bounds)
            )
        )
    count = count_in(edges)
    labels = range(count) if count and count <= 12 else [next_serial()]
    pieces = (
        Cut("opaque" if len(labels) == 1 else "filter", data.born, label, call.place)
        for label in labels
    )
    return Items(
        tuple(cuts.keep(m, data, cut, cuts.at_most(data.rows.size)) for cut in pieces),
        exact=len(labels) > 1,
    )


@effect("without")
def without_(m: Machine, call: Call) -> Value:
    data = rows_given(m, call)
    if data.is_digest or not runs_down_rows(call):
        return (
            select_columns(data, call.get("positions"), call.place)
            if not data.is_digest
            else data.like()
        )
    return drop_at(m, data, rows_given(m, call, "positions"), call.place)


@effect("everything")
def everything(m: Machine, call: Call) -> Value:
    """A sampler that keeps whatever rows it is given."""
    inner = call.first
    return inner if call.entry.name == "BatchSampler" and inner else Constant(None)
