"""Refuses code that is large or deep enough to stall or crash the parser."""

import re

from .documents import Unreadable
from .lines import COMMENT, STRING

MOST_CHARACTERS = 4_000_000
DEEPEST_BRACKETS = 50
LONGEST_CHAIN = 1_000

_TEXT = re.compile(f"{STRING}|{COMMENT}", re.DOTALL)
_INNERMOST = re.compile(r"[(\[{]([^()\[\]{}]*)[)\]}]")
_FIELD = re.compile(r"\{(?:[^{}]|\{[^{}]*\})*\}")
_LINK = re.compile(r"[-+*/%@&|^~.$'\"]|<<|>>|\b(?:and|or|not|if|await)\b")
_TOO_SHORT_TO_MATTER = 20


def check_limits(code: str) -> None:
    if len(code) > MOST_CHARACTERS:
        raise Unreadable(f"it has more than {MOST_CHARACTERS:,} characters of code")
    if len(code) <= 2 * DEEPEST_BRACKETS:
        return
    skeleton = _TEXT.sub(_without_text, code).replace("\\\n", " ")
    if skeleton.count("elif") > LONGEST_CHAIN:
        _check_elif_chains(skeleton)
    levels = []  # what stands inside brackets, from the innermost ones outwards
    while len(pieces := _INNERMOST.split(skeleton)) > 1:
        levels.append(pieces[1::2])
        if len(levels) > DEEPEST_BRACKETS:
            raise Unreadable(f"its brackets nest more than {DEEPEST_BRACKETS} deep")
        skeleton = "$".join(pieces[::2])
    levels.append(skeleton.split("\n"))
    # Chains in nested brackets add up. Lengths settle it for most files, and cost less than links.
    is_long = sum(max(map(len, stretches)) for stretches in levels) > LONGEST_CHAIN
    if is_long and sum(max(map(_links, stretches)) for stretches in levels) > LONGEST_CHAIN:
        raise Unreadable(f"one expression chains more than {LONGEST_CHAIN:,} operations")


def _without_text(text: re.Match[str]) -> str:
    """One mark for a string or a comment, and the code in the fields of a long f-string."""
    if text.end() - text.start() <= LONGEST_CHAIN:
        return "'"
    prefix = text.string[max(text.start() - 2, 0) : text.start()].lower().rstrip("r")
    return f"({','.join(_FIELD.findall(text[0]))})" if prefix.endswith(("f", "t")) else "'"


def _links(stretch: str) -> int:
    if len(stretch) <= _TOO_SHORT_TO_MATTER:
        return 0
    longest = max(len(_LINK.findall(item)) for item in stretch.split(","))
    return longest + stretch.count("lambda")  # their parameters have commas


def _check_elif_chains(skeleton: str) -> None:
    lengths: dict[str, int] = {}
    for indent, keyword in re.findall(r"^([ \t]*)(if|elif)\b", skeleton, re.MULTILINE):
        lengths[indent] = lengths.get(indent, 0) + 1 if keyword == "elif" else 0
        if lengths[indent] > LONGEST_CHAIN:
            raise Unreadable(f"one `if` has more than {LONGEST_CHAIN:,} branches")
