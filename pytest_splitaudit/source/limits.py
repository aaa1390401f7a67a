"""Refuses code that is large or deep enough to stall or crash the parser."""

import re

from .documents import Unreadable
from .lines import COMMENT, STRING

MOST_CHARACTERS = 4_000_000
DEEPEST_BRACKETS = 50
LONGEST_CHAIN = 1_000

_TEXT = re.compile(f"{STRING}|{COMMENT}", re.DOTALL)
_INNERMOST = re.compile(r"[(\[{]([^()\[\]{}]*)[)\]}]")
_LINK = re.compile(r"[-+*/%@&|^~.$'\"]|\b(?:and|or|not|if|lambda|await)\b")


def check_limits(code: str) -> None:
    if len(code) > MOST_CHARACTERS:
        raise Unreadable(f"it has more than {MOST_CHARACTERS:,} characters of code")
    if len(code) <= 2 * DEEPEST_BRACKETS:
        return
    skeleton = _TEXT.sub("'", code).replace("\\\n", " ")
    if skeleton.count("elif") > LONGEST_CHAIN:
        _check_elif_chains(skeleton)
    for _ in range(DEEPEST_BRACKETS + 1):
        pieces = _INNERMOST.split(skeleton)
        if len(pieces) == 1:
            _check_chains(skeleton.split("\n"))
            return
        _check_chains(pieces[1::2])
        skeleton = "$".join(pieces[::2])
    raise Unreadable(f"its brackets nest more than {DEEPEST_BRACKETS} deep")


def _check_chains(stretches: list[str]) -> None:
    if max(map(len, stretches)) <= LONGEST_CHAIN:
        return
    for stretch in stretches:
        if any(len(_LINK.findall(item)) > LONGEST_CHAIN for item in stretch.split(",")):
            raise Unreadable(f"one expression chains more than {LONGEST_CHAIN:,} operations")


def _check_elif_chains(skeleton: str) -> None:
    lengths: dict[str, int] = {}
    for indent, keyword in re.findall(r"^([ \t]*)(if|elif)\b", skeleton, re.MULTILINE):
        lengths[indent] = lengths.get(indent, 0) + 1 if keyword == "elif" else 0
        if lengths[indent] > LONGEST_CHAIN:
            raise Unreadable(f"one `if` has more than {LONGEST_CHAIN:,} branches")
