"""Path patterns in the syntax of .gitignore, which the configuration uses too."""

import re
from collections.abc import Iterable
from functools import cache
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from pathspec import GitIgnoreSpec

_NOT_LITERAL = re.compile(r"\[.*\]|\\.?|[*?\s]|//+")
_ENDS_IN_CHOICE = re.compile(r"([^\[\\]*)\[(\w+)\]")


class Patterns:
    def __init__(self, lines: Iterable[str]) -> None:
        # A usual .gitignore has 150 lines. Only those whose literal part is in a path can match
        # it, so the others are never compiled or run, and most runs never import pathspec.
        self._lines = [
            (literal, line)
            for line in lines
            if line.strip() and not line.startswith("#")
            for literal in _literals(line)
        ]

    def __bool__(self) -> bool:
        return bool(self._lines)

    def verdict(self, path: str) -> bool | None:
        """Whether it matches; None if no line speaks of it. A folder's path ends in a slash."""
        padded = f"/{path}/"
        candidates = tuple(line for literal, line in self._lines if literal in padded)
        return _compiled(candidates).check_file(path).include if candidates else None


def _literals(line: str) -> list[str]:
    """A path that matches has one of these in it, once it has a slash at each end."""
    pattern = line.removeprefix("!").strip("/")
    choice = _ENDS_IN_CHOICE.fullmatch(pattern)  # such as *.py[cod]
    spellings = [choice[1] + last for last in choice[2]] if choice else [pattern]
    return [max(_NOT_LITERAL.split(f"/{each}/"), key=len) for each in spellings]


@cache
def _compiled(lines: tuple[str, ...]) -> "GitIgnoreSpec":
    from pathspec import GitIgnoreSpec

    return GitIgnoreSpec.from_lines(filter(is_pattern, lines))


@cache
def is_pattern(line: str) -> bool:
    """Git passes over malformed lines, where pathspec raises."""
    from pathspec import GitIgnoreSpec

    try:
        GitIgnoreSpec.from_lines([line])
    except (ValueError, re.error):
        return False
    return True
