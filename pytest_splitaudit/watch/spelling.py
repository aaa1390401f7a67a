"""What the source says about a watched call: its keywords, its variables, what becomes of it."""

import ast
import linecache
import warnings
from collections.abc import Iterator, Mapping, Sequence
from functools import lru_cache
from itertools import cycle
from typing import NamedTuple

from pytest_splitaudit.rules.findings import Place
from pytest_splitaudit.rules.names import side_of

MOST_HOPS = 10
COLUMN_CHOICES = ("drop", "select", "select_dtypes")


class Spelling(NamedTuple):
    place: Place
    keywords: Mapping[str, Place]
    # The first argument's variable, unless it is a parameter, whose name says nothing of the rows.
    variable: str | None
    cut_at: Place | None  # the slice or the mask that the first argument comes from
    outputs: tuple[str, ...] = ()
    chosen_at: Place | None = None  # where the columns of the features were picked
    compared: bool = False  # the result is compared with a target by hand


@lru_cache(maxsize=32)
def calls_in(path: str) -> dict[tuple[int, int], Spelling]:
    """By where each call ends, since the interpreter moves the start of a method call."""
    lines = linecache.getlines(path)
    try:
        with warnings.catch_warnings(action="ignore"):
            tree = ast.parse("".join(lines))
    except (SyntaxError, ValueError, RecursionError):
        return {}
    found: dict[tuple[int, int], Spelling] = {}
    for nodes in _nodes_by_scope(tree):
        scope = _Scope(path, lines, nodes)
        found.update({_end_of(call): scope.spelling_of(call) for call in scope.calls})
        # Older releases of pytest give every call in an `assert` the place of the statement.
        for statement in (node for node in nodes if isinstance(node, ast.Assert)):
            inside = (found.get(_end_of(n)) for n in ast.walk(statement) if isinstance(n, ast.Call))
            if compared := next((each for each in inside if each and each.compared), None):
                found.setdefault(_end_of(statement), compared)
    return found


def _end_of(node: ast.expr | ast.stmt) -> tuple[int, int]:
    return node.end_lineno or 1, node.end_col_offset or 0


class _Scope:
    def __init__(self, path: str, lines: Sequence[str], nodes: Sequence[ast.AST]) -> None:
        self._path, self._lines = path, lines
        self.calls = [node for node in nodes if isinstance(node, ast.Call)]
        self._parameters = {node.arg for node in nodes if isinstance(node, ast.arg)}
        self._compared = {each for node in nodes for each in _compared_with_target(node)}
        self._compared_names = {each.id for each in self._compared if isinstance(each, ast.Name)}
        self._targets = {n.value: n.targets[0] for n in nodes if isinstance(n, ast.Assign)}
        self._values: dict[str, list[ast.expr]] = {}
        for value, target in self._targets.items():
            values = value.elts if isinstance(value, ast.Tuple) else [value]
            for name, each in zip(_names_bound(target), cycle(values)):
                self._values.setdefault(name, []).append(each)

    def spelling_of(self, call: ast.Call) -> Spelling:
        first = call.args[0] if call.args else None
        variable = first.id if isinstance(first, ast.Name) else None
        outputs = _names_bound(self._targets.get(call))
        return Spelling(
            self._place(call),
            {each.arg: self._place(each) for each in call.keywords if each.arg},
            None if variable in self._parameters else variable,
            self._cut_behind(first),
            outputs,
            next(filter(None, map(self._choice_behind, call.args[:2])), None),
            call in self._compared or not self._compared_names.isdisjoint(outputs),
        )

    def _cut_behind(self, argument: ast.expr | None) -> Place | None:
        """Prefers a slice or a mask, since any other subscript may only pick columns."""
        subscripts = [each for each in self._history(argument) if isinstance(each, ast.Subscript)]
        cuts = (s for s in subscripts if isinstance(s.slice, ast.Slice | ast.Compare | ast.UnaryOp))
        return next(map(self._place, (*cuts, *subscripts)), None)

    def _choice_behind(self, argument: ast.expr) -> Place | None:
        for node in self._history(argument):
            match node:
                case ast.Subscript(slice=ast.List()):
                    return self._place(node)
                case ast.Call(func=ast.Attribute(attr=method)) if method in COLUMN_CHOICES:
                    return self._place(node)
        return None

    def _history(self, node: ast.expr | None) -> Iterator[ast.expr]:
        """The expression, and those that it was made from, as far as one scope shows them."""
        for _ in range(MOST_HOPS):
            if node is not None:
                yield node
            match node:
                case ast.Name(id=name, lineno=line):
                    earlier = [each for each in self._values.get(name, ()) if each.lineno < line]
                    node = max(earlier, key=lambda each: each.lineno, default=None)
                case ast.Call(args=[ast.Name() | ast.Subscript() as source, *_]):
                    node = source
                case (
                    ast.Subscript(value=source)
                    | ast.Attribute(value=source)
                    | ast.Call(func=ast.Attribute(value=source))
                ):
                    node = source
                case _:
                    return

    def _place(self, node: ast.expr | ast.keyword) -> Place:
        def column(line: int, offset: int) -> int:
            return len(self._lines[line - 1].encode()[:offset].decode()) + 1

        end_line = node.end_lineno or 1
        start, end = (
            column(node.lineno, node.col_offset),
            column(end_line, node.end_col_offset or 0),
        )
        return Place(self._path, None, node.lineno, start, end_line, end)


def _nodes_by_scope(tree: ast.AST) -> Iterator[list[ast.AST]]:
    waiting = [tree]
    while waiting:
        nodes = list(ast.iter_child_nodes(waiting.pop()))
        for node in nodes:
            if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef | ast.Lambda):
                waiting.append(node)
            else:
                nodes += ast.iter_child_nodes(node)
        yield nodes


def _names_bound(target: ast.expr | None) -> tuple[str, ...]:
    if isinstance(target, ast.Tuple | ast.List):
        return tuple(each.id if isinstance(each, ast.Name) else "?" for each in target.elts)
    return (target.id,) if isinstance(target, ast.Name) else ()


def _compared_with_target(node: ast.AST) -> Iterator[ast.expr]:
    """The other operand in `predicted == y_test` or `y_test - predicted`."""
    match node:
        case (
            ast.Compare(left=left, ops=[ast.Eq() | ast.NotEq()], comparators=[right])
            | ast.BinOp(left=left, op=ast.Sub(), right=right)
        ):
            for one, other in ((left, right), (right, left)):
                while isinstance(other, ast.Subscript):
                    other = other.value
                name = getattr(other, "id", None) or getattr(other, "attr", "")
                if side_of(name) == "target" and "pred" not in name and "hat" not in name:
                    yield one
