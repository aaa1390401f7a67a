"""`data[key]`: decides whether a key picks rows or columns, and which."""

import re

from pytest_splitaudit.rules.findings import Place, Related
from pytest_splitaudit.rules.names import role_of
from pytest_splitaudit.rules.provenance import END, START, Cut, Flaw, Span
from pytest_splitaudit.rules.rows import Lag, Lesson, Order, Origin, Size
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
    applied,
    flat,
    marks_in,
    selections_in,
    without,
)
from pytest_splitaudit.static.interpreter.numbers import count_in, edge_at, length_key
from pytest_splitaudit.static.interpreter.values import (
    Block,
    Constant,
    Data,
    Items,
    Number,
    Range,
    Slice,
    Value,
    constant,
)

_NAMES_COLUMNS = re.compile(r"col|feat|target|label|var|field|attr|name|predictor", re.IGNORECASE)
MOST_POSITIONS = 200


def index(
    m: Machine, data: Data, key: Value, place: Place, *, rows_first: bool = False, spelled: str = ""
) -> Data:
    """`rows_first` is for `.loc` and `.iloc`, whose first key always picks rows."""
    name = constant(key)
    if isinstance(name, str) and not rows_first:
        return member(m, data, name, place)
    if isinstance(name, str) and data.blocks and (role := role_of(name)):  # concat(keys=[...])
        return _blocks_of(data, data.blocks[:1] if role == "train" else data.blocks[-1:])
    if data.is_digest:
        return combine(m, [data, key if isinstance(key, Data) and key.is_digest else None], place)
    if isinstance(key, Items) and key.is_tuple and key.exact and key.items:
        return pick_columns(m, pick_rows(m, data, key.items[0], place), key.items[1:], place)
    if not rows_first and names_columns(data, key, spelled):
        return select_columns(data, key, place)
    return pick_rows(m, data, key, place)


def names_columns(data: Data, key: Value, spelled: str) -> bool:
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
    return select_columns(data, key, place)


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


def element_of(data: Data, turn: int = 0) -> Data:
    row = data.like(data.rows._replace(size=Size()), data.form if data.is_digest else "element")
    outer, inner = data.turns if data.form == "element" else (0, 0)
    row.turns, row.frame = (outer or turn, max(turn, inner)), data.frame and not data.rows.column
    return row


def _one_row(m: Machine, data: Data, key: Value, place: Place) -> Data:
    turn = key.loop.serial if isinstance(key, Number) and key.loop else 0
    if data.form == "element":
        return element_of(data, turn)
    if data.form == "opaque" and isinstance(key, Constant):
        # Perhaps one of the results that an unknown call returned together.
        item = data.like(narrowed(data.rows, Cut("key", ("item", key.key), None, place)))
        item.key = m.symbol(data.key, key.key)
        return item
    row = element_of(_over_loop(m, data, key, place), turn)
    row.rows = row.rows._replace(marks=without(row.rows.marks, Origin))
    if key.key != key.born:  # anything but a loop's own counter
        row.rows = narrowed(row.rows, Cut("key", ("item", key.key), None, place))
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
    if data.form == "element":
        return _one_row(m, data, key.start or key.stop or key, place)
    if key.is_full:
        return data.like()
    if (
        isinstance(key.start, Number)
        and key.start.slides
        and isinstance(key.stop, Number)
        and key.stop.slides
    ):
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
    if unstacked := _unstack(m, data, key):
        return unstacked
    start = edge_at(m, key.start, data.rows) if key.start else START
    part = cuts.keep_range(
        m, data, start, edge_at(m, key.stop, data.rows) if key.stop else END, place
    )
    if part.rows.order.redrawn and (added := cuts.cuts_added(part.rows, data.rows)):
        _redraw(m, data, part, added[0])
    return part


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


def _unstack(m: Machine, data: Data, key: Slice) -> Data | None:
    """Slicing stacked tables where they meet gives those tables back."""
    blocks, bounds = data.blocks, [bound for bound in (key.start, key.stop) if bound]
    if not blocks or any(0 < (getattr(bound, "share", None) or 0) < 1 for bound in bounds):
        return None
    first = blocks[0]
    at_seam = any(
        bound.key == length_key(m, first.strands) or constant(bound, -1) == first.size.exact
        for bound in bounds
    )
    # A table named as held out was stacked only to be cut off again, wherever the cut is.
    named = first.size.exact is None and any(
        s.source.role in ("test", "validation") for s in blocks[-1].strands
    )
    if not (at_seam or named) or (
        key.start and key.stop and constant(key.start) != 0 and len(blocks) > 2
    ):
        return None
    if constant(key.stop, 1000) in range(-1, 50) and not at_seam:
        return None
    is_head = key.start is None or constant(key.start) == 0
    return _blocks_of(data, blocks[:1] if is_head else blocks[1:])


def _blocks_of(data: Data, kept: tuple[Block, ...]) -> Data:
    strands = tuple(strand for block in kept for strand in block.strands)
    size = kept[0].size if len(kept) == 1 else Size()
    result = data.like(data.rows._replace(strands=strands, size=size, label=None))
    result.blocks = kept if len(kept) > 1 else ()
    return result


def keep_where(m: Machine, data: Data, mask: Data, place: Place) -> Data:
    subject, value, outcome = mask.test or (mask.key, None, True)
    if isinstance(subject, Data):  # isin(some ids)
        return keep_at(m, data, subject, place) if outcome else drop_at(m, data, subject, place)
    cut = cuts.filter_cut(subject, value, outcome, place)
    if mask.rows.order.kind == "shuffled" and mask.rows.strands[0].source.name == "random numbers":
        cut.kind, cut.unseeded = "random", not mask.rows.order.seeded
    known = set(flat(data.rows))
    learned = (mark for mark in marks_in(mask) if isinstance(mark, Lesson) and mark not in known)
    result = cuts.keep(m, data, cut, cuts.at_most(data.rows.size))
    result.rows = result.rows._replace(
        trail=data.rows.trail + mask.rows.trail[-1:] * (cut.kind == "random")
    )
    result.rows = result.rows.with_marks(*applied(learned, place))
    if mask.rows.label and mask.rows.label != data.rows.label:
        result.rows = result.rows._replace(label=mask.rows.label)
    if mask.rows.column and outcome and isinstance(value, tuple) and value[0] == "==":
        result.fixed = {**data.fixed, mask.rows.column: value[1]}
        if data.rows.column == mask.rows.column:
            result.fixed = {None: value[1]}
    return result


def keep_at(m: Machine, data: Data, positions: Data, place: Place) -> Data:
    """Positions pass on the cuts and the order that they went through."""
    if data.form == "aggregate" and positions.rows.column:  # a lookup by group
        return combine(m, [positions, data], place)
    added, picked = cuts.cuts_added(positions.rows, data.rows), positions.rows
    arranged = positions.form == "positions" and picked.order.kind != "unknown"
    if positions.form == "element":
        row = element_of(data, positions.turns[1])
        order = picked.order if picked.order.kind == "shuffled" else row.rows.order
        return row.like(
            narrowed(row.rows, *added)._replace(order=order, marks=without(row.rows.marks, Origin))
        )
    if not added and positions.form != "positions":
        added = [Cut("opaque", positions.key, None, place)]
    result = data.like(narrowed(data.rows, *added), "table" if data.form == "filler" else None)
    size = (
        picked.size if positions.form in ("positions", "filler") else cuts.at_most(data.rows.size)
    )
    rows = result.rows._replace(
        size=size,
        label=picked.label or data.rows.label,
        order=picked.order if arranged else data.rows.order,
    )
    if positions.form == "opaque":  # they may well be a permutation
        rows = rows._replace(order=Order() if rows.order.kind == "sorted" else rows.order)
    result.rows = rows.with_marks(
        *(
            mark
            for mark in flat(picked)
            if positions.form == "positions" and not isinstance(mark, Origin | Lesson)
        )
    )
    result.blocks = () if added or arranged else data.blocks
    for cut in added:
        if cut in m.cut_rows or cut.kind == "opaque":
            m.cut_rows[cut] = data.rows, result.rows
    return result


def drop_at(m: Machine, data: Data, positions: Data, place: Place) -> Data:
    """All but the rows at these positions."""
    added = cuts.cuts_added(positions.rows, data.rows)
    whole, part = data.rows.size, positions.rows.size
    size = cuts.at_most(whole)
    if whole.exact is not None and part.exact is not None and positions.form == "positions":
        size = whole._replace(
            low=max(0, whole.exact - part.exact), high=max(0, whole.exact - part.exact)
        )
    if not added:
        return data.like(data.rows._replace(size=m.shapes.size(place, size)))
    if (
        positions.reindexed
        and added[-1].kind == "random"
        and added[-1].subject != data.rows.order.axis
    ):
        cut = cuts.range_cut(
            m,
            data.rows,
            Span(START._replace(key=positions.key, share=None, offset=None), END),
            place,
        )
        cut.flaw = Flaw(
            place,
            "the sample's index was reset, so this drops the first rows and not the sampled ones",
            "Drop by the sample's index first, and reset it afterwards.",
        )
        trail = (*data.rows.trail, Related(positions.reindexed, "the index is reset here"))
        return cuts.keep(m, data.like(data.rows._replace(trail=trail)), cut, size)
    if len(added) > 1 or len(positions.rows.strands) > len(data.rows.strands):
        return cuts.keep(m, data, Cut("opaque", positions.key, "rest", place), size)
    result = cuts.keep(m, data, cuts.complement(added[0], place), size)
    known = set(flat(data.rows))
    learned = (
        mark for mark in marks_in(positions) if isinstance(mark, Lesson) and mark not in known
    )
    result.rows = result.rows.with_marks(*applied(learned, place))
    return result
