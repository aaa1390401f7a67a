"""Identifies a finding by its statement, in a way that moving or reformatting does not change.

Users' baselines store these fingerprints: changing them needs a new baseline version.
"""

import re
from collections.abc import Iterator
from contextlib import suppress
from hashlib import sha256
from itertools import zip_longest
from typing import NamedTuple

from pytest_splitaudit.report.escaping import clipped
from pytest_splitaudit.rules.findings import Place
from pytest_splitaudit.source.lines import COMMENT, STRING
from pytest_splitaudit.source.sources import Sources

_NUMBER = r"(?:\d[\d_]*\.?[\d_]*|\.\d[\d_]*)(?:[eE][-+]?\d+)?(?!\w)"
_TOKEN = re.compile(
    rf"{COMMENT}|\\\n|[bBfFrRtTuU]{{0,2}}(?P<string>{STRING})|(?P<number>{_NUMBER})"
    r"|(?P<other>\w+|\S)",
    re.DOTALL,
)
_BLOCK_KEYWORDS = frozenset(
    {"async", "class", "def", "elif", "else", "except", "finally", "for", "if", "try", "while"}
) | {"with"}
# Formatters add and remove parentheses and commas, and change quotes, escapes and spaces.
_STYLE = re.compile(r"""[(),'"\\\s]""")
# Following one rule's advice adds these, which must not make another rule's finding new.
_INCIDENTAL_KEYWORDS = ("random_state", "stratify")
_DEPTH_CHANGE = dict.fromkeys("([{", 1) | dict.fromkeys(")]}", -1)
_LINE_START = re.compile(r"(?P<indent>[ \t]*)(?:(?:class|(?:async\s+)?def)\s+(?P<name>\w+)|[^\s#])")
LONGEST_EXCERPT = 80


class Statement(NamedTuple):
    fingerprint: str
    excerpt: str  # for people to recognise it by


def statement_at(place: Place, sources: Sources) -> Statement:
    text = sources.text_at(place)
    logical = text.logical_at(place.line) if text else None
    tokens = []
    if text and logical:
        everything = _TOKEN.finditer(text.text, logical.start, logical.end)
        code = [token for token in everything if token.lastgroup]
        tokens = _simple_statement(code, text.offset(logical, place.line, place.column))
    essence = " ".join(filter(None, map(_essence, _without_incidentals(tokens))))
    return Statement(_digest(essence), _excerpt(tokens))


def within_definitions(fingerprint: str, place: Place, sources: Sources) -> str:
    """Tells apart the copies of a statement in several functions, as tests often have them."""
    text = sources.text_at(place)
    names: list[str] = []
    if text:
        depth = len(text.text)
        for logical in reversed([each for each in text.logical if each.first_line <= place.line]):
            start = _LINE_START.match(text.text, logical.start, logical.end)
            if start and len(start["indent"]) < depth:
                depth = len(start["indent"])
                names += filter(None, [start["name"]])
    return _digest(" ".join([fingerprint, *names]))


def _digest(text: str) -> str:
    return sha256(text.encode(errors="backslashreplace")).hexdigest()[:16]


def _simple_statement(tokens: list[re.Match[str]], offset: int) -> list[re.Match[str]]:
    """Narrows `a; b` and `if a: b` to the part at `offset`, as a formatter would split them."""
    start = depth = 0
    for index, token in enumerate(tokens):
        word = token[0]
        depth += _DEPTH_CHANGE.get(word, 0)
        if depth == 0 and (word == ";" or (word == ":" and tokens[start][0] in _BLOCK_KEYWORDS)):
            if token.end() > offset:
                return tokens[start:index]
            start = index + 1
    return tokens[start:]


def _without_incidentals(tokens: list[re.Match[str]]) -> Iterator[re.Match[str]]:
    depth, skipping_at = 0, None
    for token, following in zip_longest(tokens, tokens[1:]):
        if depth == skipping_at and token[0] in (",", ")"):
            skipping_at = None
        is_keyword = depth and following and following[0] == "="
        if skipping_at is None and is_keyword and token[0] in _INCIDENTAL_KEYWORDS:
            skipping_at = depth
        depth += _DEPTH_CHANGE.get(token[0], 0)
        if skipping_at is None:
            yield token


def _essence(token: re.Match[str]) -> str:
    if token["number"]:
        with suppress(ValueError):
            return repr(float(token["number"]))
    return _STYLE.sub("", token["string"] or token[0])


def _excerpt(tokens: list[re.Match[str]]) -> str:
    pieces: list[str] = []
    for before, token in zip([None, *tokens], tokens, strict=False):
        is_apart = before and before.end() < token.start() and before[0] not in ("(", "[")
        pieces.append(" " + token[0] if is_apart and token[0] not in (")", "]") else token[0])
    return clipped(" ".join("".join(pieces).split()), LONGEST_EXCERPT)
