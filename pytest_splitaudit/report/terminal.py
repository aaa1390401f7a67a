"""The `text` and `concise` formats. Rich is imported only when there is colour to show."""

import os
import sys
from collections.abc import Iterable, Iterator

from pytest_splitaudit.rules.findings import Finding
from pytest_splitaudit.source.sources import Sources
from pytest_splitaudit.triage.pipeline import Report

from .escaping import printable
from .frames import Line, frame, heading
from .words import closing_line, counted, remarks, terminal_width


def wants_colour() -> bool:
    if os.environ.get("NO_COLOR"):
        return False
    return bool(os.environ.get("FORCE_COLOR")) or sys.stdout.isatty()


def framed(findings: Iterable[Finding], sources: Sources) -> str:
    """Code frames as plain text, for pytest's own reports."""
    return _plain(_frames(findings, sources)).rstrip("\n")


def print_text(report: Report) -> None:
    lines = list(_frames(report.shown, report.sources))
    lines += _footer(report)
    _print(lines, bool(report.shown))


def print_concise(report: Report) -> None:
    lines = [[*heading(each), (f": {printable(each.message)}", "")] for each in report.shown]
    _print([*lines, *_footer(report)], bool(lines))


def _frames(findings: Iterable[Finding], sources: Sources) -> Iterator[Line]:
    width = terminal_width()
    for finding in findings:
        yield from frame(finding, sources, width)
        yield []


def _footer(report: Report) -> Iterator[Line]:
    for remark in remarks(report):
        yield [(remark, "")]
    mendable, may_be_more = report.mendable
    if mendable:
        amount = "at least " * may_be_more + counted(mendable, "finding")
        yield [(f"--fix can mend {amount}; --diff shows how.", "")]
    yield [(closing_line(report), "bold")]


def _plain(lines: Iterable[Line]) -> str:
    return "".join("".join(text for text, _ in line) + "\n" for line in lines)


def _print(lines: list[Line], has_findings: bool) -> None:
    if not (has_findings and wants_colour()):
        sys.stdout.write(_plain(lines))
        return
    from rich.console import Console
    from rich.segment import Segment, Segments
    from rich.style import Style

    # Segments are never read as markup, and skip rich's own layout.
    segments = [
        Segment(text, Style.parse(style) if style else None)
        for line in lines
        for text, style in (*line, ("\n", ""))
    ]
    Console().print(Segments(segments), end="", crop=False)
