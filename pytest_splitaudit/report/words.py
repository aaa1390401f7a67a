"""The wording that the formats share."""

import os
import shutil
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import TYPE_CHECKING

from pytest_splitaudit.project.paths import is_within, relative
from pytest_splitaudit.rules.findings import LEVELS, Finding, Place
from pytest_splitaudit.triage.pipeline import Report

from .escaping import clipped, printable

if TYPE_CHECKING:
    from pytest_splitaudit.triage.baseline import Entry

MOST_LISTED = 10
SHORTEST_EXCERPT = 12
NARROWEST, WIDEST = 40, 120


def terminal_width() -> int:
    return max(NARROWEST, min(shutil.get_terminal_size().columns, WIDEST))


def shown_path(path: str) -> str:
    """Relative to the working directory, unless the two have only the top folder in common."""
    here = os.getcwd()
    top = os.sep.join(here.split(os.sep)[:2])
    return relative(path, here) if os.path.isabs(path) and is_within(path, top) else path


def path_label(path: str) -> str:
    label = printable(shown_path(path))
    # CI services take a line that starts with "::" or "##" for a command.
    return "./" + label if label.lstrip().startswith(("::", "##")) else label


def cell_label(place: Place) -> str:
    return path_label(place.path) + (f":cell {place.cell}" if place.cell else "")


def place_label(place: Place) -> str:
    return f"{cell_label(place)}:{place.line}:{place.column}"


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def by_level(findings: Iterable[Finding]) -> str:
    counts = Counter(finding.level for finding in findings)
    return ", ".join(counted(counts[level], level) for level in reversed(LEVELS) if counts[level])


def paragraphs(finding: Finding) -> list[str]:
    """The whole finding, for the formats that have one field for text."""
    place = finding.place
    where = f"cell {place.cell}, line {place.line}: " if place.cell else ""
    parts = where + finding.message, finding.evidence, finding.fix and f"fix: {finding.fix}"
    return [printable(part) for part in parts if part]


def remarks(report: Report, command: str = "") -> Iterator[str]:
    """What the findings alone do not say. `command` goes before any option that they name."""
    yield from gone_lines(report.gone, f"{command}--write-baseline", f"{command}--format json")
    if report.skipped:
        more = f" and {len(report.skipped) - 1:,} more" if len(report.skipped) > 1 else ""
        yield f"Skipped {path_label(report.skipped[0])}{more}: excluded, or not Python."
    yield from declined_lines(report.declined)
    if report.fixed == 0:
        yield "Nothing was fixed."
    elif report.fixed:
        yield f"Fixed {counted(report.fixed, 'finding')}. Scores will move: run the code again."
    if report.hidden:
        least = min((finding.level for finding in report.hidden), key=LEVELS.index)
        yield f"{by_level(report.hidden)} hidden. To see all: {command}--level {least}"


def gone_lines(gone: Sequence["Entry"], to_update: str, to_list: str) -> Iterator[str]:
    if gone:
        total = counted(sum(entry.repeats for entry in gone), "finding")
        yield f"Fixed since the baseline: {total}. To update it: {to_update}"
    for entry in gone[:MOST_LISTED]:
        start = f"  {path_label(entry.path)}  {printable(entry.code)}  "
        room = max(terminal_width() - len(start), SHORTEST_EXCERPT)
        yield start + clipped(printable(entry.source), room)
    if len(gone) > MOST_LISTED:
        yield f"  and {len(gone) - MOST_LISTED:,} more: {to_list}"


def declined_lines(declined: Mapping[Finding, str]) -> Iterator[str]:
    if declined:
        yield "Left to fix by hand:"
    for finding, reason in declined.items():
        yield f"  {place_label(finding.place)}  {finding.code}  {printable(reason)}"


def closing_line(report: Report) -> str:
    result = by_level(report.shown) or ("no new findings" if report.baselined else "no findings")
    others = {"in the baseline": len(report.baselined), "ignored": report.ignored}
    aside = ", ".join(f"{count:,} {how}" for how, count in others.items() if count)
    seen = f"{counted(report.files, 'file')} and {counted(report.splits, 'split')}"
    return f"Checked {seen}: {result}{f' ({aside})' if aside else ''}."
