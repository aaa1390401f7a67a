"""Branches and the simple statements."""

import re
from collections.abc import Iterator
from functools import partial

from pytest_splitaudit.rules.events import Split
from pytest_splitaudit.rules.provenance import next_serial
from pytest_splitaudit.rules.rows import Size
from pytest_splitaudit.static.interpreter.joins import merge, sides, trial
from pytest_splitaudit.static.interpreter.machine import Machine, Signal, executes
from pytest_splitaudit.static.interpreter.operators import truth
from pytest_splitaudit.static.interpreter.scoring import choose, comparable_scores
from pytest_splitaudit.static.interpreter.values import EXIT, NONE, Constant, Data, Scope
from pytest_splitaudit.static.syntax import nodes


@executes(nodes.Evaluate)
def _evaluate(m: Machine, node: nodes.Evaluate) -> Signal:
    value = m.evaluate(node.value)
    if m.code.cell.output and node is m.code.body[-1]:
        m.shapes.show(value)
    return "raise" if value is EXIT else None


@executes(nodes.Field)
def _field(m: Machine, node: nodes.Field) -> None:
    """Only the body of a class has a use for it."""


@executes(nodes.Leave)
def _leave(m: Machine, node: nodes.Leave) -> Signal:
    if node.how == "return":
        value = m.evaluate(node.value) if node.value else NONE
        m.frame.returns.append((m.guards - m.frame.guards, value))
    return node.how


@executes(nodes.Outer)
def _outer(m: Machine, node: nodes.Outer) -> None:
    for name in node.names:
        scope: Scope = m.frame.scope
        while scope.parent and (
            node.is_global or scope is m.frame.scope or name not in scope.fields
        ):
            scope = scope.parent
        m.frame.scope.outer[name] = scope
        if m.loops and isinstance(value := scope.fields.get(name), Constant):
            m.heap.write(scope, scope.fields, name, Constant(value.value, soft=True))


@executes(nodes.Counted)
def _counted(m: Machine, node: nodes.Counted) -> Signal:
    size = Size(node.rows, node.rows, f"rows={node.rows}", m.place(node))
    if not node.body:  # on a `def`, it speaks of the parameters
        for value in m.frame.scope.fields.values():
            if isinstance(value, Data) and value.rows.size.exact is None:
                m.heap.set(value, rows=value.rows._replace(size=size))
    outer, m.declared_size = m.declared_size, size
    signal = m.execute(node.body)
    m.declared_size = outer
    return signal


@executes(nodes.Try)
def _try(m: Machine, node: nodes.Try) -> Signal:
    signal = m.execute(node.body)
    if signal == "raise" and node.handlers:
        return m.execute(node.handlers[0])
    for handler in node.handlers:
        returns, guards = len(m.frame.returns), frozenset([(next_serial(), None, True)])
        known = len(m.events)
        _, changes = trial(m, guards, partial(m.execute, handler))
        for event in m.events[known:]:
            if isinstance(event, Split):
                event.in_doubt = True
        del m.frame.returns[returns:]
        # `try: load the cache; except: compute it` leaves the real work to the handler.
        if any(
            isinstance(change.value, Data) and change.value.form == "table"
            for change in changes.values()
        ):
            merge(m, [(frozenset((*guard[:2], False) for guard in guards), {}), (guards, changes)])
    return signal


@executes(nodes.If)
def _if(m: Machine, node: nodes.If) -> Signal:
    tested = m.evaluate(node.test)
    verdict = truth(m, tested)
    if isinstance(verdict, bool):
        return m.execute(node.then if verdict else node.otherwise)
    if (
        isinstance(tested, Data)
        and tested.ranks
        and (tested.ranks == "each other" or _keeps_the_best(node))
        and not _only_tracks(m, node)
    ):
        choose(m, comparable_scores(tested), m.place(node.test), "keeping the best so far")
    arms = [
        (guards, *trial(m, guards, partial(m.execute, block)))
        for guards, block in zip(sides(verdict), node[1:], strict=True)
    ]
    going_on = [guards for guards, signal, _ in arms if signal is None]
    kept = []
    for guards, signal, changes in arms:
        if signal == "return" and going_on:
            changes = {
                key: change for key, change in changes.items() if change.owner is not m.frame.scope
            }
        if signal != "raise" and (changes or signal != "return" or not going_on):
            kept.append((guards, changes))
    merge(m, kept)
    if len(going_on) == 1 and any(signal not in (None, "raise") for _, signal, _ in arms):
        m.guards |= going_on[0]
    signals = [signal for _, signal, _ in arms]
    return (
        None
        if going_on
        else next((each for each in ("continue", "break", "return") if each in signals), "raise")
    )


def _keeps_the_best(node: nodes.If) -> bool:
    """`if score > best: best = score`, in any of its spellings."""
    tested = {nodes.spelling(each) for each in _operands(node.test)} - {""}
    body = node.then + node.otherwise
    copying = tuple(
        each for each in body if not isinstance(getattr(each, "value", 0), nodes.Binary)
    )
    # A name with arithmetic both around it and in what it gets is a tolerance.
    bare = {nodes.spelling(getattr(node.test, side, None)) for side in ("left", "right")}
    return bool(
        tested.intersection(nodes.assigned_names(copying))
        or bare.intersection(nodes.assigned_names(body))
    )


def _only_tracks(m: Machine, node: nodes.If) -> bool:
    """The best score is kept in a name that is only started, tested and set: nothing is chosen."""
    match node.then + node.otherwise:
        case [nodes.Assign(targets=[nodes.Name(name=name)])]:
            cells = m.project.program(m.code.path).cells
            return sum(len(re.findall(rf"\b{name}\b", code.cell.text)) for code in cells) == 3
    return False


def _operands(node: nodes.Expression) -> Iterator[nodes.Expression]:
    if isinstance(node, nodes.Binary):
        yield from _operands(node.left)
        yield from _operands(node.right)
    elif isinstance(node, nodes.Unary):
        yield from _operands(node.operand)
    else:
        yield node
        if isinstance(node, nodes.Subscript):
            yield node.owner
