"""Making arrays, and the steps that leave their rows as they are."""

from itertools import pairwise

from pytest_splitaudit.rules.findings import Related
from pytest_splitaudit.rules.names import side_of
from pytest_splitaudit.rules.provenance import Source, next_serial
from pytest_splitaudit.rules.rows import BY_GROUP, Columns, Order, Origin, Rows, Size
from pytest_splitaudit.static.effects.common import rows_given
from pytest_splitaudit.static.interpreter import cuts
from pytest_splitaudit.static.interpreter.arguments import Call
from pytest_splitaudit.static.interpreter.calling import call_unknown
from pytest_splitaudit.static.interpreter.columns import select_columns
from pytest_splitaudit.static.interpreter.conversion import (
    as_data,
    combine,
    digest,
    holds_rows,
)
from pytest_splitaudit.static.interpreter.machine import Machine, effect, rows_of
from pytest_splitaudit.static.interpreter.marks import as_whole, flat, results_in
from pytest_splitaudit.static.interpreter.naming import name_score
from pytest_splitaudit.static.interpreter.numbers import count_in, length_of
from pytest_splitaudit.static.interpreter.operators import negate
from pytest_splitaudit.static.interpreter.values import (
    NONE,
    Constant,
    Data,
    Generator,
    Items,
    Number,
    Range,
    Value,
    View,
    constant,
    strings,
)

FILLS = {"zeros": 0, "ones": 1, "zeros_like": 0, "ones_like": 1}


@effect("keep")
def keep(m: Machine, call: Call) -> Value:
    first = call.first
    if (
        isinstance(first, Constant | Number)
        or first is None
        or (isinstance(first, View) and first.kind == "shape")
    ):
        return Number() if isinstance(first, Number) else m.unknown()
    data = as_data(m, first, call.place)
    if call.entry.name.endswith("_as"):  # the other only lends its shape or type
        return data.like()
    kept = data.like(data.rows.with_marks(*results_in(call.values[1:])))
    if any(isinstance(each, Data) and each.form != "opaque" for each in call.positional[1:]):
        kept.rows = kept.rows.with_marks(Origin(call.place, None))
    kept.is_list = call.entry.name in ("tolist", "to_list")
    kept.range = data.range
    kept.test, kept.key = data.test, data.key if data.form == "mask" else kept.key
    if (
        call.entry.module != "<rows>"
        or call.entry.name in ("to_numpy", "as_matrix")
        or constant(call.keywords.get("orient") or call.positional[-1]) == "records"
    ):
        kept.frame = False
    return kept


@effect("same")
def same(m: Machine, call: Call) -> Value:
    if call.entry.name == "open" and not isinstance(call.first, Constant):
        return m.unknown()
    return call.first or m.unknown()


@effect("opaque")
def opaque(m: Machine, call: Call) -> Value:
    return call_unknown(m, "", call)


@effect("ignore")
def ignore(m: Machine, call: Call) -> Value:
    if call.entry.name == "print":
        for caption, value in pairwise(call.positional):
            if isinstance(caption, Constant) and isinstance(caption.value, str):
                name_score(m, value, caption.value, call.node)
    if m.code.cell.output and call.entry.name in ("print", "display", "info") and not m.loops:
        for value in call.positional:
            m.shapes.show(value, "info" if call.entry.name == "info" else "table")
    return m.unknown()


@effect("combine")
def combined(m: Machine, call: Call) -> Value:
    values = [
        as_data(m, each, call.place) if holds_rows(each) and each is call.first else each
        for each in call.values
    ]
    return combine(m, values, call.place, call.fact("topic"))


@effect("negate")
def negated(m: Machine, call: Call) -> Value:
    return negate(m, rows_given(m, call))


@effect("first-of-pair")
def first_of_pair(m: Machine, call: Call) -> Value:
    return Items((rows_given(m, call).like(), m.unknown()), is_tuple=True)


def _first_dimension(m: Machine, shape: Value | None) -> Value | None:
    if isinstance(shape, View):
        return length_of(m, shape.data.rows)
    return shape.items[0] if isinstance(shape, Items) and shape.items else shape


def _filler(m: Machine, call: Call, shape: Value | None, name: str = "") -> Data:
    length = _first_dimension(m, shape)
    count = count_in(length)
    size = (
        m.shapes.size(call.place, Size())
        if count is None
        else Size(count, count, "an array's shape", call.place)
    )
    if isinstance(length, Number) and length.rows and length.share == 1:
        size = length.rows.size
    return Data(rows_of(Source(name))._replace(size=size, columns=Columns()), "filler")


@effect("filled")
def filled(m: Machine, call: Call) -> Value:
    if call.fact("like") and rows_given(m, call, "shape").is_digest:
        return digest(m, [])
    shape = View("shape", rows_given(m, call, "shape")) if call.fact("like") else call.get("shape")
    data, name = _filler(m, call, shape), call.entry.name
    if name in FILLS or (name.startswith("full") and len(call.values) > 1):
        data.fixed = {None: (Constant(FILLS[name]) if name in FILLS else call.values[1]).key}
    if name == "date_range":
        data.rows = data.rows._replace(order=Order("time"))
    return data


@effect("random-array")
def random_array(m: Machine, call: Call) -> Value:
    shape = next(iter(call.positional), None) if call.fact("variadic") else call.get("size")
    if shape is None and call.entry.name in ("randint", "integers") and len(call.positional) < 3:
        return Number()
    if shape is None:
        return m.unknown("summary")
    data = _filler(m, call, shape, "random numbers")
    data.rows = data.rows._replace(order=Order("shuffled", seeded=cuts.draw(m, call).seeded))
    return data


@effect("positions")
def positions(m: Machine, call: Call) -> Value:
    given = call.positional
    if len(given) not in (1, 2):
        return _filler(m, call, None)
    return as_data(m, Range(given[0] if len(given) == 2 else Constant(0), given[-1]), call.place)


@effect("random-generator")
def random_generator(m: Machine, call: Call) -> Value:
    seed = call.get("seed")
    return seed if isinstance(seed, Generator) else Generator(seed and seed.key)


@effect("seed")
def seed(m: Machine, call: Call) -> Value:
    for library in call.fact("seeds").split():
        m.process.generators[library] = Generator(call.first.key if call.first else next_serial())
    return NONE


@effect("reshape")
def reshape(m: Machine, call: Call) -> Value:
    """`(-1, 28, 28)` and `(len(X), -1)` keep the rows. Another first dimension is a new count."""
    data = rows_given(m, call).like()
    length = _first_dimension(m, call.get("shape"))
    count, size = count_in(length), data.rows.size
    if count is not None and size.exact != count and count > 1:
        data.rows = data.rows._replace(size=Size(count, count, "an array's shape", call.place))
    elif constant(length) == -1:
        shape = call.get("shape")
        rest = shape.items[1:] if isinstance(shape, Items) else call.positional[2:]
        is_vector = data.rows.column or data.form in ("filler", "positions")
        # One more axis of length 1 keeps a vector's rows, and so do images made of a table's.
        if not ([constant(each) for each in rest] == [1] if is_vector else len(rest) > 1):
            data.rows = data.rows._replace(size=Size())
        if len(rest) == 2 and 1 not in map(constant, rest):
            data.rows = _as_sequences(data.rows)
    return data


def _as_sequences(rows: Rows) -> Rows:
    """Each group's steps become one row, so what was computed within a group stays in its row."""
    marks = {
        column: tuple(mark for mark in group if not getattr(mark, "step", "").endswith(BY_GROUP))
        for column, group in rows.marks.items()
    }
    return rows._replace(marks=marks)


@effect("frame")
def frame(m: Machine, call: Call) -> Value:
    given, names = call.get("rows"), strings(call.get("columns"))
    if given is None:
        empty = Data(rows_of(Source())._replace(columns=Columns()), "filler")
        empty.frame = True
        return empty
    source = as_data(m, given, call.place)
    if source.frame and call.get("columns"):
        return select_columns(source, call.get("columns"), call.place)
    data = source.like(
        form="table" if source.form in ("opaque", "filler") and not source.fixed else None
    )
    data.frame, data.polars = call.entry.name == "DataFrame", call.entry.module == "polars"
    if call.get("columns") and not source.frame and not data.is_digest:
        marks = as_whole(mark for mark in flat(data.rows) if not isinstance(mark, Origin))
        columns = (
            Columns(frozenset(names), place=call.place) if names else Columns(rest=next_serial())
        )
        data.rows = data.rows._replace(columns=columns, column=None, marks=marks)
    elif data.frame and data.rows.column:
        data.rows = data.rows._replace(
            columns=Columns(frozenset([data.rows.column])),
            marks={data.rows.column: flat(data.rows)},
            column=None,
        )
    return data


@effect("where")
def where(m: Machine, call: Call) -> Value:
    condition = rows_given(m, call)
    if len(call.positional) > 1:
        result = combine(m, call.positional, call.place)
        result.form = "table" if result.form == "mask" else result.form
        return result
    return condition if call.entry.name == "flatnonzero" else Items((condition,), is_tuple=True)


@effect("dates")
def dates(m: Machine, call: Call) -> Value:
    data = rows_given(m, call).like()
    if data.rows.column:
        m.date_columns.add(data.rows.column)
    return data


@effect("argsort")
def argsort(m: Machine, call: Call) -> Value:
    data = rows_given(m, call)
    if data.is_digest or data.form == "element":
        return data.like()
    order = Order(
        "sorted", data.rows.column, Related(call.place, "sorted here"), m.symbol("sorted", data.key)
    )
    if data.rows.strands[0].source.name == "random numbers":
        order = Order("shuffled", axis=data.born, seeded=data.rows.order.seeded)
    elif (
        data.rows.column is None and side_of(call.name_of("rows") or call.receiver_name) != "target"
    ):
        order = Order(axis=order.axis)
    return cuts.reordered(data.like(data.rows._replace(column=None), "positions"), order)
