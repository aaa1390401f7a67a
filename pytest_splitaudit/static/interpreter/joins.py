"""Merges what several branches arrive at. A fault on one feasible branch survives the merge."""

from collections.abc import Callable, Sequence
from functools import partial, reduce
from typing import Any, TypeVar

from pytest_splitaudit.rules.provenance import Guard, Strand, contradict
from pytest_splitaudit.rules.rows import Columns, Order, Rows, Size
from pytest_splitaudit.static.interpreter.heap import ABSENT, Changes
from pytest_splitaudit.static.interpreter.machine import Machine, guarded
from pytest_splitaudit.static.interpreter.marks import merged
from pytest_splitaudit.static.interpreter.numbers import is_number
from pytest_splitaudit.static.interpreter.values import (
    NONE,
    Constant,
    Data,
    Dictionary,
    Either,
    Estimator,
    Guards,
    Instance,
    Items,
    Number,
    Value,
    constant,
    is_none,
)

MOST_OPTIONS = 6
MOST_STRANDS = 8
MOST_ITEMS = 12
T = TypeVar("T")
Options = Sequence[tuple[Guards, T]]
RANK = {
    "table": 5,
    "mask": 5,
    "positions": 5,
    "element": 4,
    "opaque": 3,
    "filler": 2,
    "aggregate": 1,
}


def rank(data: Data) -> float:
    """Among the operands of a step, the highest ranking one gives the result its rows."""
    if data.form == "opaque":
        informed = data.rows.label or any(c.kind != "key" for c in data.rows.strands[0].cuts)
        return 3 + 0.5 * bool(informed)
    return RANK.get(data.form, 0)


def trial(m: Machine, guards: Guards, action: Callable[[], T]) -> tuple[T, Changes]:
    """Runs the action on a branch, and takes its changes back."""
    outer = m.guards
    m.guards = outer | guards
    m.heap.begin()
    try:
        result = action()
    finally:
        m.guards, changes = outer, m.heap.undo()
    return result, changes


def merge(m: Machine, arms: Options[Changes]) -> None:
    touched = {key: change for _, changes in arms for key, change in changes.items()}
    uneven = []  # dictionaries that have some keys on one branch only
    for key, (owner, store, name, _) in touched.items():
        before = store.get(name, ABSENT)
        options = [
            (guards, changes[key].value if key in changes else before) for guards, changes in arms
        ]
        present = [option for option in options if option[1] is not ABSENT]
        if len(present) == 1 and (
            _is_table(present[0][1]) or (m.unrolled > 1 and _is_network(present[0][1]))
        ):
            present.append((frozenset(), NONE))  # so that it keeps its guards
        m.heap.write(owner, store, name, _join_state(m, name, present) if present else ABSENT)
        if name == "items" and isinstance(owner, Items) and len(arms) > 1:
            m.heap.set(owner, exact=False, length=None)
        elif name == "entries" and len({frozenset(entries) for _, entries in present}) > 1:
            uneven.append(owner)
    for owner in uneven:
        m.heap.set(owner, exact=False)


def each_option(m: Machine, either: Either, action: Callable[[Value], Value]) -> Value:
    return on_branches(m, [(guards, partial(action, option)) for guards, option in either.options])


def on_branches(m: Machine, arms: Options[Callable[[], Value]]) -> Value:
    tried = [(guards, *trial(m, guards, action)) for guards, action in arms]
    merge(m, [(guards, changes) for guards, _, changes in tried])
    return join(m, [(guards, value) for guards, value, _ in tried])


def sides(guard: Guard) -> tuple[Guards, Guards]:
    """The guards of the branch on which this holds, and of the other."""
    subject, value, outcome = guard
    return frozenset([guard]), frozenset([(subject, value, not outcome)])


def _join_state(m: Machine, name: str, options: Options[Any]) -> Any:
    states = [state for _, state in options]
    first = states[0]
    if all(state is first for state in states):
        return first
    if any(state is None for state in states):
        return None
    if isinstance(first, Value):
        return join(m, options)
    if isinstance(first, Rows):
        return join_rows(options)
    if name in ("items", "fits", "lessons"):
        return tuple(dict.fromkeys(item for state in states for item in state))[-4 * MOST_ITEMS :]
    if name == "entries":
        return _join_entries(m, options)
    if name == "attributes":
        return {key: value for state in states for key, value in state.items()}
    return {"exact": False, "length": None, "runs": None}.get(name, first)


def join(m: Machine, options: Options[Value], depth: int = 3) -> Value:
    first = options[0][1]
    if all(value is first for _, value in options):
        return first
    expanded = [
        (guards | inner, option)
        for guards, value in options
        for inner, option in (
            value.options if isinstance(value, Either) else ((frozenset(), value),)
        )
    ]
    # What an earlier turn of a loop left behind, on a branch that cannot be taken with this one.
    expanded = [each for each in expanded if not contradict(each[0], each[0])] or expanded
    rich = [
        (guards, value)
        for guards, value in expanded
        if not isinstance(value, Constant | Number)
        and not (isinstance(value, Data) and value.form == "opaque" and _is_a_name(guards, value))
    ]
    if not rich:
        if all(value.key == first.key for _, value in expanded):
            return first
        are_numbers = all(
            isinstance(value, Number) or is_number(constant(value)) for _, value in expanded
        )
        return Number() if are_numbers else m.unknown()
    values = [value for _, value in rich]
    only = values[0]
    if len(rich) == 1 and isinstance(only, Data) and only.form == "table":
        # Rows on one branch and None on the other exist only on that branch.
        twin = only.copy()
        twin.rows = guarded(only.rows, rich[0][0])
        return twin
    if len(rich) == 1 and isinstance(only, Data) and only.is_digest:
        twin = only.copy()
        twin.optional = any(is_none(value) for _, value in expanded)
        return twin
    if len(set(values)) == 1 and not (len(rich) == 1 and m.unrolled > 1 and _is_network(values[0])):
        return values[0]
    if all(isinstance(value, Data) for value in values):
        return _join_data(rich)  # type: ignore[arg-type]
    if depth and all(
        isinstance(value, Items) and value.is_tuple and value.exact for value in values
    ):
        rows = [value.items for value in values if isinstance(value, Items)]
        if len(set(map(len, rows))) == 1:
            guards = [guards for guards, _ in rich]
            joined = (
                join(m, list(zip(guards, column, strict=True)), depth - 1)
                for column in zip(*rows, strict=True)
            )
            return Items(tuple(joined), is_tuple=True)
    if depth and all(isinstance(value, Dictionary) for value in values):
        entries = [
            (guards, value.entries) for guards, value in rich if isinstance(value, Dictionary)
        ]
        alike = all(each.keys() == entries[0][1].keys() for _, each in entries)
        exact = alike and all(isinstance(value, Dictionary) and value.exact for value in values)
        return Dictionary(_join_entries(m, entries, depth - 1), exact)
    distinct = {value: guards for guards, value in rich}
    kept = tuple(
        (guards if values.count(value) == 1 else frozenset(), value)
        for value, guards in distinct.items()
    )
    return Either(kept[-MOST_OPTIONS:])


def _is_table(value: object) -> bool:
    return isinstance(value, Data) and value.form == "table"


def _is_a_name(guards: Guards, value: Value) -> bool:
    """What `if data == "mnist": data = load()` leaves on its other branch is text, not rows."""
    return any(
        subject == value.key and isinstance(test, tuple) and _is_text(test[1])
        for subject, test, _ in guards
    )


def _is_text(key: object) -> bool:
    return isinstance(key, tuple) and isinstance(key[-1], str)


def _is_network(value: object) -> bool:
    if isinstance(value, Either):
        return any(_is_network(option) for _, option in value.options)
    if isinstance(value, Estimator):
        return bool(value.made_by.fact("incremental"))
    return isinstance(value, Instance) and value.of.is_network


def _join_entries(
    m: Machine, options: Options[Any], depth: int = 2
) -> dict[Any, tuple[Value, Value]]:
    joined = {}
    for key, (name, _) in {
        key: entry for _, entries in options for key, entry in entries.items()
    }.items():
        values = [(guards, entries[key][1]) for guards, entries in options if key in entries]
        joined[key] = name, join(m, values, depth)
    return joined


def _join_data(options: Options[Data]) -> Data:
    # A row that an earlier loop left in a variable is not what this loop goes on to use.
    if all(data.form == "element" and data.turns[0] for _, data in options):
        latest = max(data.turns[0] for _, data in options)
        options = [(guards, data) for guards, data in options if data.turns[0] == latest]
    main = max((data for _, data in options), key=rank)
    # A statistic that one branch puts in a row's place brings its marks, but it is not rows.
    peers = [(guards, data.rows) for guards, data in options if data.is_digest == main.is_digest]
    marks = reduce(merged, (data.rows.marks for _, data in options))
    joined = main.like(join_rows(peers)._replace(marks=marks))
    joined.fits = tuple(dict.fromkeys(fit for _, data in options for fit in data.fits))
    joined.lessons = tuple(dict.fromkeys(each for _, data in options for each in data.lessons))
    joined.loaded = any(data.loaded for _, data in options)
    return joined


def join_rows(options: Options[Rows]) -> Rows:
    every = [rows for _, rows in options]
    first = every[0]
    strands = first.strands
    if any(rows.strands != strands for rows in every):
        strands = distinct_strands(
            [s._replace(guards=s.guards | guards) for guards, rows in options for s in rows.strands]
        )
    return Rows(
        strands,
        reduce(_join_sizes, (rows.size for rows in every)),
        reduce(_join_orders, (rows.order for rows in every)),
        reduce(_join_columns, (rows.columns for rows in every)),
        first.column if all(rows.column == first.column for rows in every) else None,
        reduce(merged, (rows.marks for rows in every)),
        next((rows.label for rows in every if rows.label), None)
        if len({rows.label.role for rows in every if rows.label}) == 1
        else None,
        max((rows.trail for rows in every), key=len),
        any(rows.in_plain_sight for rows in every),
    )


def distinct_strands(strands: Sequence[Strand]) -> tuple[Strand, ...]:
    """The same rows on both sides of a branch become one strand, free of that branch's guard."""
    found: list[Strand] = []
    for strand in strands:
        for at, twin in enumerate(found):
            if twin.source is strand.source and twin.keys == strand.keys:
                apart = {guard[:2] for guard in twin.guards ^ strand.guards}
                if len(apart) <= 1 or twin.guards <= strand.guards or strand.guards <= twin.guards:
                    found[at] = twin._replace(guards=twin.guards & strand.guards)
                    break
        else:
            found.append(strand)
    return tuple(found[:MOST_STRANDS])


def _join_sizes(a: Size, b: Size) -> Size:
    if a is b or (a.low, a.high) == (b.low, b.high):
        return a
    if a.high is None or b.high is None:
        return Size(min(a.low, b.low))
    return max(a, b, key=lambda size: size.high or 0)._replace(low=min(a.low, b.low))


def _join_orders(a: Order, b: Order) -> Order:
    # A shuffle that can be switched off is taken as on: whoever turns it off means to.
    return min(a, b, key=lambda order: ("shuffled", "time", "sorted", "unknown").index(order.kind))


def _join_columns(a: Columns, b: Columns) -> Columns:
    if a is b:
        return a
    return a._replace(
        named=a.named & b.named,
        rest=a.rest if a.rest == b.rest else None,
        dropped=a.dropped | b.dropped,
    )
