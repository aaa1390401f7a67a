"""Loops and comprehensions. A short known sequence is unrolled; any other is followed once."""

from collections.abc import Callable, Iterable, Sequence
from functools import partial

from pytest_splitaudit.rules.findings import Place
from pytest_splitaudit.rules.provenance import next_serial
from pytest_splitaudit.static.interpreter.assignment import store
from pytest_splitaudit.static.interpreter.columns import names_without
from pytest_splitaudit.static.interpreter.conversion import as_data
from pytest_splitaudit.static.interpreter.cuts import filter_cut, keep
from pytest_splitaudit.static.interpreter.joins import MOST_ITEMS
from pytest_splitaudit.static.interpreter.lists import append
from pytest_splitaudit.static.interpreter.machine import Frame, Machine, Signal, evaluates, executes
from pytest_splitaudit.static.interpreter.numbers import is_number
from pytest_splitaudit.static.interpreter.operators import truth
from pytest_splitaudit.static.interpreter.picking import element_of
from pytest_splitaudit.static.interpreter.values import (
    Constant,
    Data,
    Dictionary,
    Either,
    Estimator,
    Items,
    Loop,
    Number,
    Range,
    Scope,
    Value,
    View,
    Zipped,
    constant,
    strings,
)
from pytest_splitaudit.static.syntax import nodes

MOST_UNROLLED = 30  # turns, over all the loops that are in progress


def known_turns(m: Machine, over: Value) -> Sequence[Value] | None:
    """The item of each turn, where those can be told apart."""
    if isinstance(over, Dictionary):
        return [key for key, _ in over.entries.values()] or None
    if isinstance(over, Zipped):
        columns = [known_turns(m, part) for part in over.parts]
        lengths = [len(column) for column in columns if column is not None]
        if not lengths or any(
            column is None and not isinstance(part, Range)
            for column, part in zip(columns, over.parts, strict=True)
        ):
            return None
        filled = [
            [Constant(turn, soft=True) for turn in range(min(lengths))]
            if column is None
            else column
            for column in columns
        ]
        return [Items(row, is_tuple=True) for row in zip(*filled, strict=False)]
    if (
        not isinstance(over, Items)
        or not over.items
        or (over.data and over.data.rows.order.kind == "shuffled")
    ):
        return None
    stands_for_rows = any(_is_row(item) for item in over.items)
    return over.items if over.exact or not stands_for_rows else None


def _is_row(item: Value) -> bool:
    if isinstance(item, Items):
        return any(
            _is_row(each) for each in item.items if not isinstance(each, Constant | Number | Items)
        )
    return isinstance(item, Constant | Number) or (
        isinstance(item, Data) and (item.form == "element" or item.is_digest)
    )


def any_turn(m: Machine, over: Value, loop: Loop, place: Place) -> Value:
    """An item that stands for all."""
    if isinstance(over, Range):
        counter = Number()
        counter.loop, counter.slides, counter.stride = loop, over.by_one, over.step
        return counter
    if isinstance(over, Zipped):
        return Items(tuple(any_turn(m, part, loop, place) for part in over.parts), is_tuple=True)
    if isinstance(over, View) and over.kind == "group":
        group = keep(
            m,
            over.data,
            filter_cut(over.by, loop.serial, True, place),
            over.data.rows.size._replace(low=0),
        )
        return Items((m.unknown(), group), is_tuple=True)
    if isinstance(over, Either):
        over = (
            over.options[-1][1]
            if any(isinstance(each, Range | Zipped) for _, each in over.options)
            else over
        )
        if not isinstance(over, Either):
            return any_turn(m, over, loop, place)
    if (
        isinstance(over, Items)
        and over.items
        and over.data is None
        and isinstance(over.items[-1], Items | Estimator)
    ):
        return _this_turn(over.items[-1], loop)
    data = as_data(m, over, place)
    if data.frame and not data.rows.column and data.form == "table":
        return m.unknown("names")
    row = element_of(data, loop.serial)
    row.view_of = (data, None) if data is over and not data.frame and not data.is_digest else None
    return row


def _this_turn(item: Value, loop: Loop) -> Value:
    if isinstance(item, Items) and item.is_tuple:
        return Items(
            tuple(
                element_of(each, loop.serial)
                if isinstance(each, Data) and each.form == "element"
                else each
                for each in item.items
            ),
            is_tuple=True,
        )
    return item


def repeat(
    m: Machine,
    over: Value,
    place: Place,
    body: Callable[[Value], Signal],
    changing: Callable[[], Iterable[str]] = tuple,
) -> Signal:
    turns, guards, signal = known_turns(m, over), m.guards, None
    if turns is not None and _is_worth_unrolling(m, turns):
        outer = m.unrolled, m.uncounted_since
        m.unrolled *= len(turns)
        if not _is_counted(over):
            m.uncounted_since = next_serial()
        for item in turns:
            signal, m.guards = body(item), guards
            if signal and signal != "continue":
                break
        m.unrolled, m.uncounted_since = outer
    elif isinstance(over, Items) and over.exact and not over.items and over.is_tuple:
        return None
    else:
        _forget_constants(m, changing())
        loop = Loop(next_serial(), _turn_count(over), guards, _bounds(over))
        outer_loops, m.loops = m.loops, (*m.loops, loop)
        item = (
            turns[-1]
            if turns and not isinstance(turns[-1], Constant)
            else any_turn(m, over, loop, place)
        )
        if turns and all(isinstance(constant(each), str) for each in turns):
            item = m.unknown("names")
        signal = body(item)
        m.loops, m.guards = outer_loops, guards
    return signal if signal == "return" else None


def _is_counted(over: Value) -> bool:
    if isinstance(over, Zipped):
        return all(map(_is_counted, over.parts))
    if isinstance(over, Items):
        return over.exact and over.length is not None
    return not isinstance(over, Dictionary) or over.exact


def _is_worth_unrolling(m: Machine, turns: Sequence[Value]) -> bool:
    """Columns, tables and models differ from turn to turn. A sweep over numbers hardly does."""
    is_sweep = len(turns) > 3 and all(is_number(constant(each)) for each in turns)
    return not is_sweep and len(turns) <= MOST_ITEMS and len(turns) * m.unrolled <= MOST_UNROLLED


def _turn_count(over: Value) -> int | None:
    return over.length if isinstance(over, Items | Range) else None


def _bounds(over: Value) -> tuple[Value, Value] | None:
    return (over.start, over.stop) if isinstance(over, Range) else None


def _forget_constants(m: Machine, names: Iterable[str]) -> None:
    """A counter or a flag that the body changes has no one value inside the loop."""
    scope = m.frame.scope
    for name in set(names):
        value = scope.fields.get(name)
        if isinstance(value, Constant):
            m.heap.write(
                scope,
                scope.fields,
                name,
                Number() if is_number(value.value) else Constant(value.value, soft=True),
            )


@executes(nodes.Loop)
def _loop(m: Machine, node: nodes.Loop) -> Signal:
    def body(item: Value) -> Signal:
        if node.target:
            outer, m.statement_began = m.statement_began, began
            m.assign(node.target, item)
            m.statement_began = outer
        return m.execute(node.body)

    began = next_serial()
    over = m.evaluate(node.over)
    if node.target is None:
        if truth(m, over) is False:
            return m.execute(node.otherwise)
        over = Range(Constant(0), Number(), by_one=False)
    signal = repeat(m, over, m.place(node.over), body, partial(nodes.assigned_names, node.body))
    return signal or (m.execute(node.otherwise) and None)


@evaluates(nodes.Comprehension)
def _comprehension(m: Machine, node: nodes.Comprehension) -> Value:
    result = Dictionary({}) if node.key else Items(())
    place = m.place(node)

    def clause(depth: int, item: Value | None = None) -> Signal:
        if item is not None:
            m.assign(node.clauses[depth - 1].target, item)
            for condition in node.clauses[depth - 1].conditions:
                verdict = truth(m, m.evaluate(condition))
                if verdict is False:
                    return None
                if verdict is not True:
                    m.guards |= {verdict}
                    result.exact = False
        if depth < len(node.clauses):
            over = m.evaluate(node.clauses[depth].iterable)
            sizes.append(over)
            return repeat(m, over, place, partial(clause, depth + 1))
        if isinstance(result, Items):
            append(m, result, m.evaluate(node.item), place)
        elif node.key:
            store(m, result, m.evaluate(node.key), m.evaluate(node.item), node)
        return None

    sizes: list[Value] = []
    outer = m.frame
    m.frame = Frame(Scope(outer.scope), outer.function, outer.given, outer.guards)
    clause(0)
    m.frame = outer
    if fewer := _columns_but(m, node, sizes[0]):
        return fewer
    if isinstance(result, Items) and not result.exact:
        one_each = len(node.clauses) == 1 and not node.clauses[0].conditions
        counted = sizes[0].rows.size.exact if isinstance(sizes[0], Data) else _turn_count(sizes[0])
        result.length = counted if one_each else None
    return result


def _columns_but(m: Machine, node: nodes.Comprehension, names: Value) -> Data | None:
    """`[name for name in table.columns if name not in ("id", "target")]`"""
    (target, _, conditions), *others = node.clauses
    is_plain = (
        not others
        and isinstance(node.item, nodes.Name)
        and node.item.name == nodes.spelling(target)
    )
    if not (is_plain and isinstance(names, Data) and names.listed and len(conditions) == 1):
        return None
    test = conditions[0]
    if (
        isinstance(test, nodes.Binary)
        and test.operator in ("!=", "not in")
        and nodes.spelling(test.left) == nodes.spelling(target)
    ):
        dropped = strings(m.evaluate(test.right))
        return None if dropped is None else names_without(names, dropped)
    return None
