"""Finds logical lines and their comments, also in code that Python would not parse."""

import re
from collections.abc import Iterator
from typing import NamedTuple

STRING = (
    r"'''[^'\\]*(?:(?:\\.|'(?!''))[^'\\]*)*'''"
    r'|"""[^"\\]*(?:(?:\\.|"(?!""))[^"\\]*)*"""'
    r"|'[^'\\\n]*(?:\\.[^'\\\n]*)*'"
    r'|"[^"\\\n]*(?:\\.[^"\\\n]*)*"'
)
COMMENT = r"#[^\n]*"
_AUTOMAGICS = "pip3?|conda|cd|ls|cat|cp|mv|rm|mkdir|matplotlib|load_ext|autoreload"
# What IPython runs and Python does not: %magic, !shell, x = !shell, help?, `;` and `pip install x`.
MAGIC = (
    r"[ \t]*+(?:(?:[\w.]++(?:[ \t]*+,[ \t]*+[\w.]++)*+[ \t]*+=[ \t]*+)?[%!?]"
    r"|(?:[\w.*]++\?\??|;)[ \t]*$"
    rf"|(?:{_AUTOMAGICS})[ \t]+(?!(?:if|in|is|and|or|not)\b)(?:[\w~'\"]|\.\.|-\w|[./]+\w))"
)
_MAGIC_LINE = re.compile(MAGIC + r"(?:\\\n|[^\n])*", re.MULTILINE)
_TOKEN = re.compile(rf"{STRING}|{COMMENT}|\\\n|[\n()\[\]{{}}]", re.DOTALL)


class LogicalLine(NamedTuple):
    """A statement or the header of a block, with its indentation; or a blank or comment line."""

    start: int
    end: int
    first_line: int
    last_line: int
    comments: tuple[tuple[int, str], ...]  # (offset, text)
    is_magic: bool = False


def logical_lines(text: str) -> Iterator[LogicalLine]:
    start, line = 0, 1
    while start < len(text):
        magic = _MAGIC_LINE.match(text, start)
        end, comments = _scan(text, start, magic.end() if magic else len(text))
        end = magic.end() if magic else end
        last_line = line + text.count("\n", start, end)
        yield LogicalLine(start, end, line, last_line, comments, bool(magic))
        start, line = end + 1, last_line + 1


def _scan(text: str, start: int, limit: int) -> tuple[int, tuple[tuple[int, str], ...]]:
    depth = 0
    comments: list[tuple[int, str]] = []
    for token in _TOKEN.finditer(text, start, limit):
        first = text[token.start()]
        if first == "\n" and depth <= 0:
            return token.start(), tuple(comments)
        if first == "#":
            comments.append((token.start(), token.group()))
        depth += (first in "([{") - (first in ")]}")
    return limit, tuple(comments)
