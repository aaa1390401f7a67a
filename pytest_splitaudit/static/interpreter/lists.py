"""Lists that grow, which is how rows are gathered, repeated and split by hand."""

from collections.abc import Hashable
from typing import TypeGuard

from pytest_splitaudit.rules.findings import Place
from pytest_splitaudit.rules.provenance import contradict
from pytest_splitaudit.rules.rows import Lag, Lesson, Resampling
from pytest_splitaudit.static.interpreter.conversion import as_data, digest, narrowed
from pytest_splitaudit.static.interpreter.cuts import filter_cut
from pytest_splitaudit.static.interpreter.joins import MOST_ITEMS
from pytest_splitaudit.static.interpreter.machine import Machine
from pytest_splitaudit.static.interpreter.marks import results_in, without_row_lessons
from pytest_splitaudit.static.interpreter.numbers import count_in
from pytest_splitaudit.static.interpreter.stacks import stack
from pytest_splitaudit.static.interpreter.values import Constant, Data, Items, Loop, Number, Value

MOST_CONSTANTS = 400


def loops_since(m: Machine, value: Value) -> list[Loop]:
    return [loop for loop in m.loops if loop.serial > value.born]


def append(m: Machine, items: Items, item: Value, place: Place) -> None:
    loops = loops_since(m, items)
    guards = m.guards - loops[0].guards if loops else frozenset()
    runs = _runs_after(items, item, loops) if not guards else None
    if _is_row(item) and loops:
        item = _collected(m, items, item, loops, place)
    elif isinstance(item, Items) and loops and any(map(_is_row, item.items)):
        first, *rest = item.items  # (features, label), or the fields of one row
        first = _collected(m, items, first, loops, place) if _is_row(first) else first
        rest = [filtered(m, each, loops, place) if _is_row(each) else each for each in rest]
        fields = Items((first, *rest), item.exact, item.is_tuple)
        fields.within_a_row, item = item.within_a_row, fields
    elif isinstance(item, Data) and loops and _is_same_each_turn(item, loops[-1]):
        m.heap.set(items, copies=True)
    elif isinstance(item, Data) and item.form == "table" and m.guards:
        item = item.like(m.here(item.rows))
    selected = [
        mark
        for subject, _, _ in m.guards
        for mark in m.steering.get(subject, ())
        if isinstance(mark, Lesson) and mark.topic == "feature-selection"
    ]
    if selected and (
        isinstance(item, Constant) or (isinstance(item, Data) and item.form in ("names", "element"))
    ):
        item = digest(m, selected).like(form="names")
    _grow(m, items, (item,), items.exact and not loops, runs, None if loops else 1)


def _is_row(value: Value) -> TypeGuard[Data]:
    return isinstance(value, Data) and value.form == "element"


def _runs_after(items: Items, item: Value, loops: list[Loop]) -> tuple[Hashable, ...] | None:
    """A loop that appends one label throughout makes a run of it."""
    if items.runs is None or not loops:
        return None
    if isinstance(item, Constant) and len(loops) == 1 and items.filled_in != loops[0].serial:
        items.filled_in = loops[0].serial
        return (*items.runs, item.key)
    if isinstance(item, Number) and item.loop is loops[0] and len(loops) > 1:
        return (item.key, None)
    return None


def _collected(m: Machine, items: Items, row: Data, loops: list[Loop], place: Place) -> Data:
    """A row that is appended twice is repeated."""
    rows = row.rows
    which = loops[0].serial, rows.column, rows.strands[0].source, rows.strands[0].keys
    twice = any(
        other == which and not contradict(guards, m.guards) for other, guards in items.appended
    )
    # An inner loop that only counts, around a row of the outer one, makes variants of that row.
    inner = loops[-1]
    variants = inner.bounds is not None and loops[0].serial <= row.turns[1] < inner.serial
    rows = rows._replace(marks=without_row_lessons(rows.marks))
    # `apply` gives its function a row with no loop in sight.
    outer = [loop.serial for loop in m.loops if loop.serial < items.born] + m.applying
    m.heap.set(items, within_a_row=row.turns[0] in outer)
    m.heap.set(items, appended=(*items.appended[-MOST_ITEMS:], (which, m.guards)))
    if (twice or variants) and not rows.has(Lag):
        rows = rows.with_marks(
            Resampling(place, "appending a row more than once", rows.strands, True)
        )
    return filtered(m, row.like(rows), loops, place)


def filtered(m: Machine, row: Data, loops: list[Loop], place: Place) -> Data:
    """A row that is appended under a condition has passed a filter."""
    rows = row.rows
    for subject, value, outcome in sorted(m.guards - loops[0].guards, key=str):
        cut = filter_cut(subject, value, outcome, place)
        if row.turns[0] in (*m.applying, *(each.serial for each in m.loops if each not in loops)):
            cut.kind = "key"  # it picks among the parts of one row, such as its words
        before, rows = rows, narrowed(rows, cut)
        m.cut_rows[cut] = before, rows
    return row.like(rows)


def extend(m: Machine, items: Items, more: Value, place: Place) -> None:
    loops = loops_since(m, items)
    if not isinstance(more, Items) or (more.data and more.data.rows.order.kind == "shuffled"):
        data = as_data(m, more, place)
        if items.items and not loops and not data.is_digest and data.form != "opaque":
            m.heap.set(
                items,
                exact=False,
                length=None,
                data=stack(m, [as_data(m, items, place), data], place),
            )
        else:
            _grow(
                m,
                items,
                (data.like(form=None if data.is_digest else "element"),),
                False,
                None,
                None,
            )
        return
    if loops and more.exact and not more.runs:
        for item in more.items:
            append(m, items, item, place)
        return
    runs = (
        None
        if items.runs is None or not more.runs or (items.items and not items.runs)
        else items.runs + more.runs
    )
    if loops:
        counts_turns = (
            len(more.items) == 1
            and isinstance(more.items[0], Number)
            and more.items[0].loop is loops[0]
        )
        runs = (*runs, None) if runs and counts_turns else None
    _grow(
        m,
        items,
        more.items,
        items.exact and more.exact and not loops,
        runs,
        None if loops else more.length,
    )


def _grow(
    m: Machine,
    items: Items,
    more: tuple[Value, ...],
    exact: bool,
    runs: tuple[Hashable, ...] | None,
    added: int | None,
) -> None:
    grown = items.items + more
    most = (
        MOST_CONSTANTS
        if all(isinstance(item, Constant) for item in grown[-MOST_ITEMS:])
        else 4 * MOST_ITEMS
    )
    is_counted = items.length is not None and items.born > m.uncounted_since
    length = (items.length or 0) + added if is_counted and added is not None else None
    m.heap.set(
        items,
        items=grown[-most:],
        exact=exact and len(grown) <= most,
        runs=runs,
        length=length,
        data=None,
    )


def concatenated(m: Machine, left: Items, right: Items, place: Place) -> Items:
    result = Items(left.items, left.exact, left.is_tuple)
    result.length, result.runs = left.length, left.runs
    if left.runs and right.runs and left.length and right.length and len(right.runs) == 1:
        result.run_lengths = (*(left.run_lengths or (left.length,)), right.length)
    loops, m.loops = m.loops, ()
    extend(m, result, right, place)
    m.loops = loops
    return result


def repeated(m: Machine, items: Items, times: Value) -> Items:
    count = count_in(times)
    if count is not None and items.exact and all(isinstance(item, Data) for item in items.items):
        return Items(items.items * min(count, 3), exact=count <= 3)
    result = Items(items.items, exact=False)
    result.length = None if count is None or items.length is None else count * items.length
    result.runs = (items.items[0].key,) if len(items.items) == 1 else None
    if items.items and all(isinstance(item, Data) and item.form == "table" for item in items.items):
        result.items = items.items * 2
    return result


def _is_same_each_turn(table: Data, loop: Loop) -> bool:
    strand = table.rows.strands[0]
    made_before = max([strand.source.serial, *(cut.serial for cut in strand.cuts)]) < loop.serial
    is_rows = (
        table.form in ("table", "opaque") and not table.rows.column and not results_in([table])
    )
    return made_before and is_rows and loop.bounds is not None and loop.turns != 1
