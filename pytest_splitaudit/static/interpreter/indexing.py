"""`data[key]`: decides whether a key picks rows or columns, and which."""

import re

from pytest_splitaudit.rules.findings import Place
from pytest_splitaudit.rules.names import role_of
from pytest_splitaudit.rules.provenance import END, START, Cut, Flaw
from pytest_splitaudit.rules.rows import Lag, Origin
from pytest_splitaudit.static.interpreter import cuts
from pytest_splitaudit.static.interpreter.columns import (
    member,
    read_column,
    select_columns,
    select_named,
)
from pytest_splitaudit.static.interpreter.conversion import as_data, combine, narrowed
from pytest_splitaudit.static.interpreter.machine import Machine
from pytest_splitaudit.static.interpreter.marks import (
    selections_in,
    without,
)
from pytest_splitaudit.static.interpreter.numbers import count_in, edge_at
from pytest_splitaudit.static.interpreter.picking import element_of, keep_at, keep_where
from pytest_splitaudit.static.interpreter.unstacking import blocks_of, unstack
from pytest_splitaudit.static.interpreter.values import (
    Constant,
    Data,
    Items,
    Number,
    Range,
    Slice,
    Value,
    constant,
    strings,
)

_NAMES_COLUMNS = re.compile(r"col|feat|target|label|var|field|attr|name|predictor", re.IGNORECASE)
MOST_POSITIONS = 200


def index(
    m: Machine, data: Data, key: Value, place: Place, *, rows_first: bool = False, spelled: str = ""
) -> Data:
    """`rows_first` is for `.loc` and `.iloc`, whose first key always picks rows."""
    name = constant(key)
    if isinstance(name, str) and not rows_first:
        found = member(m, data, name, place)
        found.present = role_of(name) is not None and found.rows.label is not None
        return found
    if isinstance(name, str) and data.blocks and (role := role_of(name)):  # concat(keys=[...])
        return blocks_of(data, data.blocks[:1] if role == "train" else data.blocks[-1:])
    if data.form == "summary" and isinstance(key, Data) and key.output_of:
        data = data.like(form="table")  # one statistic for each recording, and those are split
    if data.is_digest:
        return combine(m, [data, key if isinstance(key, Data) and key.is_digest else None], place)
    if isinstance(key, Items) and key.is_tuple and key.exact and key.items:
        which = key.items[0]
        # With all rows, a column is a view: a change in place reaches the table.
        is_all = isinstance(which, Slice) and which.is_full
        picked = data if is_all else pick_rows(m, data, which, place)
        across = key.items[1] if len(key.items) > 1 else None
        start = across.start if isinstance(across, Slice) else None
        if isinstance(start, Number) and start.slides and (loop := start.loop):
            # A window that slides along two axes is a patch of an image, and no stretch of time.
            picked = picked.like(picked.rows._replace(marks=without(picked.rows.marks, Lag)))
            picked.turns = picked.turns[0], max(picked.turns[1], loop.serial)
        return pick_columns(m, picked, key.items[1:], place)
    are_dates = isinstance(key, Data) and key.form == "filler" and key.rows.order.kind == "time"
    is_built_name = isinstance(key, Constant) and isinstance(key.value, str) and not data.frame
    if (are_dates or is_built_name) and not rows_first:  # only `.loc` looks among the rows
        return _across(m, data, key, place)
    if not rows_first and names_columns(data, key, spelled):
        return select_columns(data, key, place)
    return pick_rows(m, data, key, place)


def names_columns(data: Data, key: Value, spelled: str) -> bool:
    if data.frame and (
        isinstance(key, Range) or (isinstance(key, Data) and key.range and key.is_list)
    ):
        return not data.polars  # pandas numbers the columns of a file with no header
    if isinstance(key, Slice | Range) or (
        isinstance(key, Data) and key.form in ("mask", "positions")
    ):
        return False
    if isinstance(key, Constant) and isinstance(key.value, str):
        return True
    if isinstance(key, Items):
        key = key.data or next(iter(key.items), key)
        if isinstance(key, Constant):
            return isinstance(key.value, str) or data.frame
    if isinstance(key, Data):
        if key.is_digest and (key.form == "names" or selections_in(key)):
            return True
        if key.form == "table" or (key.rows.column and key.rows.strands == data.rows.strands):
            return False  # a column of truth values
    return (data.frame and not re.search("mask|idx", spelled)) or bool(
        _NAMES_COLUMNS.search(spelled)
    )


def pick_columns(m: Machine, data: Data, keys: tuple[Value, ...], place: Place) -> Data:
    key = keys[0] if keys else None
    if key is None or (isinstance(key, Slice) and key.is_full) or constant(key, 0) in (None, ...):
        return data.like()
    plain = constant(key)
    if isinstance(plain, str | int):
        return (
            read_column(data, plain, place)
            if isinstance(plain, str)
            else _numbered(data, plain, place)
        )
    if isinstance(key, Slice) and key.step is None:
        start, stop = count_in(key.start or Constant(0)), count_in(key.stop)
        if start is not None and stop is not None and 1 < stop - start < MOST_POSITIONS:
            chosen = select_columns(data, None, place)
            named = select_named(data, [f"column {each}" for each in range(start, stop)], place)
            return chosen.like(chosen.rows._replace(columns=named.rows.columns))
    is_by_name = strings(key) is not None or data.frame
    return select_columns(data, key, place) if is_by_name else _across(m, data, key, place)


def _across(m: Machine, data: Data, key: Value, place: Place) -> Data:
    """Along the second axis, which may be time."""
    chosen = select_columns(data, key, place)
    bounds = (key.start, key.stop) if isinstance(key, Slice) else (key,)
    by = m.symbol(data.rows.columns.picked_by, *(each and each.key for each in bounds))
    chosen.rows = chosen.rows._replace(columns=chosen.rows.columns._replace(picked_by=by))
    return chosen


def _numbered(data: Data, number: int, place: Place) -> Data:
    """A column by position may be any of those that have marks by name."""
    name = f"column {number}"
    column = read_column(data, name, place)
    column.view_of = data, None
    if data.rows.columns.named:
        column.rows = column.rows._replace(marks=without(column.rows.marks, Origin))
    return column


def pick_rows(m: Machine, data: Data, key: Value, place: Place) -> Data:
    if isinstance(key, Data) and key.range and key.rows.order.kind != "shuffled":
        key = key.range
    if isinstance(key, Range) and key.by_one:
        key = Slice(key.start, key.stop)
    if isinstance(key, Slice):
        return _slice(m, data, key, place)
    if isinstance(key, Constant) and key.value in (None, ...):
        return data.like()
    if isinstance(key, Constant | Number):
        return _one_row(m, data, key, place)
    picked = as_data(m, key, place)
    if picked.form == "mask" or (
        picked.rows.column
        and picked.form != "element"
        and not cuts.cuts_added(picked.rows, data.rows)
        and picked.rows.strands == data.rows.strands
    ):
        return keep_where(m, data, picked, place)
    return keep_at(m, data, picked, place)


def _one_row(m: Machine, data: Data, key: Value, place: Place) -> Data:
    turn = key.loop.serial if isinstance(key, Number) and key.loop else 0
    if data.form == "element":
        part = element_of(data, turn)
        if not turn:
            part.rows = narrowed(part.rows, cuts.item_cut(key, place))
        return part
    if data.form == "opaque" and isinstance(key, Constant):
        # Perhaps one of the results that an unknown call returned together.
        item = data.like(narrowed(data.rows, cuts.item_cut(key, place)))
        item.key = m.symbol(data.key, key.key)
        return item
    row = element_of(_over_loop(m, data, key, place), turn)
    row.rows = row.rows._replace(marks=without(row.rows.marks, Origin))
    if isinstance(key, Constant) or key.key != key.born:  # anything but a loop's own counter
        row.rows = narrowed(row.rows, cuts.item_cut(key, place))
    return row


def _over_loop(m: Machine, data: Data, key: Value, place: Place) -> Data:
    """The rows that a loop's counter runs over."""
    bounds = key.loop.bounds if isinstance(key, Number) and key.loop and key.slides else None
    if bounds is None:
        return data
    # A small constant start only leaves room for a window, and so does a length less a constant.
    start, stop = (edge_at(m, bound, data.rows) for bound in bounds)
    whole = (
        getattr(bounds[1], "rows", None)
        and getattr(bounds[1], "share", None) in (None, 1)
        and stop.share is None
    )
    start = (
        START if isinstance(bounds[0], Constant) and (stop is END or whole or stop.share) else start
    )
    own = (
        isinstance(bounds[1], Number)
        and bounds[1].rows
        and bounds[1].rows.strands == data.rows.strands
    )
    return cuts.keep_range(m, data, start, END if whole and own else stop, place)


def _slice(m: Machine, data: Data, key: Slice, place: Place) -> Data:
    if data.form == "element" and (bound := key.start or key.stop):
        side = Number((bound.key, bound is key.start))
        side.loop = bound.loop if isinstance(bound, Number) else None
        return _one_row(m, data, side, place)
    if key.is_full or data.form == "element":
        return data.like()
    if isinstance(key.start, Number) and _windows_overlap(key.start, key.stop):
        window = _one_row(m, data, key.start, place)
        rows = narrowed(window.rows, Cut("key", ("item", "window"), None, place))
        return window.like(rows.with_marks(Lag(place, "the sliding window")))
    step = constant(key.step, 0) if key.step else 1
    if step != 1:
        if step == -1 and key.start is None and key.stop is None:
            return cuts.reordered(
                data, data.rows.order._replace(axis=m.symbol("reversed", data.rows.order.axis))
            )
        cut = Cut(
            "filter",
            ("every", key.step and key.step.key),
            (key.start and constant(key.start, key.start.key)) or 0,
            place,
        )
        return cuts.keep(m, data, cut, cuts.at_most(data.rows.size))
    if unstacked := unstack(m, data, key):
        return unstacked
    start = edge_at(m, key.start, data.rows) if key.start else START
    part = cuts.keep_range(
        m, data, start, edge_at(m, key.stop, data.rows) if key.stop else END, place
    )
    if part.rows.order.redrawn and (added := cuts.cuts_added(part.rows, data.rows)):
        _redraw(m, data, part, added[0])
    return part


def _windows_overlap(start: Number, stop: Value | None) -> bool:
    """From turn to turn. Batches move on by their own width, and so share no row."""
    if not isinstance(stop, Number) or (start.slides and stop.slides):
        return isinstance(stop, Number)
    if not (start.stride and stop.lead and stop.loop is start.loop):
        return False
    stride, width = count_in(start.stride), count_in(stop.lead)
    return stride is not None and width is not None and stride < width


def _redraw(m: Machine, stream: Data, part: Data, cut: Cut) -> None:
    """Each part of a stream that reshuffles is cut from a shuffle of its own."""
    why = stream.rows.order.why
    own = Cut("random", part.born, cut.part, cut.place)
    own.flaw = Flaw(
        why.place if why else cut.place,
        "the stream is shuffled anew on each pass, so the parts cut from it trade rows",
        "Pass reshuffle_each_iteration=False, or split before you shuffle.",
    )
    part.rows = narrowed(stream.rows, own)._replace(size=part.rows.size)
    m.cut_rows[own] = stream.rows, part.rows
