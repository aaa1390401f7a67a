"""Lays out a finding as lines of styled text, with its source and related places."""

from collections.abc import Iterator
from functools import cache
from itertools import groupby
from textwrap import wrap
from typing import NamedTuple

from pytest_splitaudit.rules.findings import Finding, Place
from pytest_splitaudit.source.sources import Sources

from .escaping import printable
from .words import cell_label, place_label

Line = list[tuple[str, str]]  # (text, rich style)
LEVEL_STYLES = {"error": "bold red", "warning": "bold yellow", "note": "bold cyan"}
_GUTTER_STYLE = "dim"
_RELATED_STYLE = "blue"
_CUT = "..."


class _Mark(NamedTuple):
    place: Place
    message: str
    underline: str
    style: str


def heading(finding: Finding) -> Line:
    return [
        (place_label(finding.place), "bold"),
        ("  ", ""),
        (f"{finding.level} {finding.code}", LEVEL_STYLES[finding.level]),
        (f" {finding.name}", ""),
    ]


def frame(finding: Finding, sources: Sources, width: int) -> Iterator[Line]:
    yield heading(finding)
    home = finding.place.row[:2]
    marks = [_Mark(finding.place, finding.message, "^", LEVEL_STYLES[finding.level])]
    marks += [_Mark(*each, "-", _RELATED_STYLE) for each in dict.fromkeys(finding.related)]
    marks.sort(key=lambda mark: (mark.place.row[:2] != home, mark.place.row))
    digits = len(str(max(mark.place.line for mark in marks)))
    for row, group in groupby(marks, key=lambda mark: mark.place.row):
        on_line = list(group)
        place = on_line[0].place
        source = sources.line_at(place)
        if source is None or not source.strip():
            for mark in on_line:
                where = "" if mark.underline == "^" else f"{place_label(mark.place)}: "
                yield from _wrapped(where + mark.message, width, style=mark.style)
            continue
        if row[:2] != home:
            home = row[:2]
            is_same_file = place.path == finding.place.path
            label = f"cell {place.cell}" if is_same_file else cell_label(place)
            yield [(f"  in {label}", _GUTTER_STYLE)]
        yield from _marked_line(source, on_line, digits, width)
    yield from _wrapped(finding.evidence, width)
    if finding.fix:
        first, *rest = _wrapped(f"fix: {finding.fix}", width)
        yield [("  ", ""), ("fix:", "bold green"), (first[-1][0].removeprefix("fix:"), "")]
        yield from rest


@cache  # a rule's findings share most of their sentences
def _wrap(text: str, room: int) -> list[str]:
    text = printable(text)
    if 0 < len(text) <= room:
        return [text]
    return wrap(text, room, break_long_words=False, break_on_hyphens=False)


def _wrapped(text: str, width: int, style: str = "") -> Iterator[Line]:
    for line in _wrap(text, width - 2):
        yield [("  ", ""), (line, style)]


def _marked_line(source: str, marks: list[_Mark], digits: int, width: int) -> Iterator[Line]:
    gutter = f"  {'':{digits}} | "
    room = width - len(gutter)
    spans = [_span(source, mark.place) for mark in marks]
    left, right = _window(source, *spans[0], room)
    before, after = _CUT * bool(source[:left].strip()), _CUT * bool(source[right:].strip())
    number = f"  {marks[0].place.line:{digits}} | "
    yield [(number, _GUTTER_STYLE), (before + _visible(source[left:right]).rstrip() + after, "")]
    for mark, (start, end) in zip(marks, spans, strict=True):
        start, end = max(start, left), min(end, right)
        rows = _wrap(mark.message, room)
        if start < end:
            indent = len(before) + _columns(source[left:start])
            underline = mark.underline * max(1, _columns(source[start:end]))
            rows = _labelled(indent, underline, rows, room)
        for row in rows:
            yield [(gutter, _GUTTER_STYLE), (row, mark.style)]


def _labelled(indent: int, underline: str, label: list[str], room: int) -> list[str]:
    """Puts the label right of the underline, or left of it, or else as near below as it fits."""
    pointer = " " * indent + underline
    if len(label) != 1:
        return [pointer, *label]
    [text] = label
    if len(pointer) + 1 + len(text) <= room:
        return [f"{pointer} {text}"]
    if len(text) < indent:
        return [f"{text} ".rjust(indent) + underline]
    return [pointer, text.rjust(min(indent + len(text), room))]


def _span(source: str, place: Place) -> tuple[int, int]:
    """What to underline on the place's first line: all of it, if the columns are not known."""
    first, last = len(source) - len(source.lstrip()), len(source.rstrip())
    start = min(max(place.column - 1, first), last - 1)
    end = place.end_column - 1 if place.end_line == place.line else last
    return start, min(end, last) if end > start else last


def _window(source: str, start: int, end: int, room: int) -> tuple[int, int]:
    """The stretch of a line that fits, with as much as it can of the span."""
    if len(source) <= room and _columns(source) <= room:
        return 0, len(source)
    first, last = len(source) - len(source.lstrip()), len(source.rstrip())
    if last - first <= room and _columns(source[first:last]) <= room:
        return first, last
    room -= 2 * len(_CUT)
    left = max(first, min(start, end - room))
    if left > first:
        left = source.find(" ", left - 1, start) + 1 or left  # not in the middle of a word
    right = min(last, left + room)
    while _columns(source[left:right]) > room and right > left + 1:
        if right <= end and left < start:
            left += 1
        else:
            right -= 1
    return left, right


def _visible(text: str) -> str:
    return printable(text.replace("\t", "    "))


def _columns(text: str) -> int:
    visible = _visible(text)
    if visible.isascii():
        return len(visible)
    from rich.cells import cell_len

    return cell_len(visible)
