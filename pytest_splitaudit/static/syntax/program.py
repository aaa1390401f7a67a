"""Parses a file's cells, each by itself, so that a broken one costs no other."""

import re
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import cached_property
from itertools import accumulate
from typing import NamedTuple, Protocol

import libcst as cst

from pytest_splitaudit.rules.findings import Place
from pytest_splitaudit.source.documents import Cell, Unreadable
from pytest_splitaudit.source.limits import check_limits
from pytest_splitaudit.source.lines import logical_lines
from pytest_splitaudit.source.magics import as_python
from pytest_splitaudit.static.syntax.cursor import Cursor
from pytest_splitaudit.static.syntax.nodes import Block
from pytest_splitaudit.static.syntax.statements import Lowering, RowsComment
from pytest_splitaudit.static.syntax.thinning import thinned

_ROWS_COMMENT = re.compile(
    r"\bsplitaudit:\s*rows\s*=\s*(\d{1,3}(?:,\d{3})+|\d[\d_]{0,17})(?![\w.])"
)
_CHECK_NODE = cst.CSTNode.__post_init__
_FIRST_CODE_IS_INDENTED = re.compile(r"(?:[ \t]*(?:#[^\n]*)?\n)*+[ \t]+[^\s#]")
_PYTHON_2 = re.compile(r"^[ \t]*(?:print[ \t]+[\w'\">]|except [\w.]+, ?\w+:)", re.MULTILINE)


class Spanned(Protocol):
    @property
    def start(self) -> int: ...
    @property
    def end(self) -> int: ...


class Code:
    """One parsed cell."""

    def __init__(self, path: str, cell: Cell, body: Block = ()) -> None:
        self.path, self.cell, self.body = path, cell, body

    @cached_property
    def _line_starts(self) -> list[int]:
        return [0, *accumulate(len(line) + 1 for line in self.cell.text.split("\n"))]

    def place(self, node: Spanned) -> Place:
        starts, start, end = self._line_starts, node.start, node.end
        first = bisect_right(starts, start)
        last = first if end < starts[first] else bisect_right(starts, end, first)
        column, end_column = start - starts[first - 1] + 1, end - starts[last - 1] + 1
        # Twice as fast as Place(...), and nearly every step of the interpreter asks for one.
        return tuple.__new__(Place, (self.path, self.cell.number, first, column, last, end_column))


class Program(NamedTuple):
    cells: list[Code]
    problems: list[tuple[int | None, Unreadable]]  # by cell


def parse_program(path: str, cells: Sequence[Cell]) -> Program:
    program = Program([], [])
    for cell in cells:
        try:
            program.cells.append(Code(path, cell, _lower_cell(cell)))
        except Unreadable as problem:
            program.problems.append((cell.number, problem))
    return program


def _lower_cell(cell: Cell) -> Block:
    text = as_python(cell.text)
    comments, thin = _rows_comments(text), thinned(text)
    try:
        return _lower(thin, Cursor(thin), comments, may_be_indented=bool(cell.number))
    except Unreadable:  # again with its own lines, which the message has to count
        return _lower(text, Cursor(text), comments, may_be_indented=bool(cell.number))


def _lower(
    text: str, cursor: Cursor, comments: Sequence[RowsComment] = (), may_be_indented: bool = True
) -> Block:
    check_limits(text)
    # IPython runs a cell that is indented as a whole.
    indented = may_be_indented and bool(_FIRST_CODE_IS_INDENTED.match(text))
    try:
        with _nodes_unchecked():
            statements: Sequence[cst.CSTNode] = cst.parse_module("if 1:\n" * indented + text).body
    except (cst.ParserSyntaxError, SyntaxError, UnicodeError) as error:
        raise _syntax_problem(text, error, indented) from error
    if indented and isinstance(wrapper := statements[0], cst.If):
        statements = [*wrapper.body.body, *statements[1:]]
    return Lowering(cursor, comments, _lower_embedded).block(statements)


@contextmanager
def _nodes_unchecked() -> Iterator[None]:
    """libcst checks each node as if it had been built by hand, which is a quarter of a parse."""
    cst.CSTNode.__post_init__ = lambda self: None  # type: ignore[method-assign]
    try:
        yield
    finally:
        cst.CSTNode.__post_init__ = _CHECK_NODE  # type: ignore[method-assign]


def _lower_embedded(text: str, cursor: Cursor) -> Block:
    try:
        return _lower(text, cursor)
    except Unreadable:
        return ()  # a magic's own options, or code that failed in the notebook too


def _syntax_problem(text: str, error: Exception, indented: bool) -> Unreadable:
    if old := _PYTHON_2.search(text):
        return Unreadable("it is Python 2", text.count("\n", 0, old.end()) + 1)
    line = getattr(error, "raw_line", 1) - indented
    return Unreadable("it has a syntax error", max(1, min(line, text.rstrip().count("\n") + 1)))


def _rows_comments(text: str) -> list[RowsComment]:
    """Each speaks of its own statement or, on a line by itself, of the next."""
    found, rows = [], None
    for line in logical_lines(text) if "splitaudit:" in text else ():
        for _, comment in line.comments:
            if match := _ROWS_COMMENT.search(comment):
                rows = int(re.sub(r"\D", "", match[1]))
        if rows is not None and text[line.start : line.end].strip()[:1] not in ("", "#"):
            found.append(RowsComment(line.start, line.end, rows))
            rows = None
    return found
