"""Ignore comments, and SA002 for those that silence nothing."""

import re
from collections.abc import Collection, Iterator
from typing import NamedTuple

from pytest_splitaudit.errors import UsageError
from pytest_splitaudit.project.selectors import codes_of
from pytest_splitaudit.rules.catalogue import finding_of
from pytest_splitaudit.rules.findings import Finding, Place, Related
from pytest_splitaudit.source.lines import LogicalLine
from pytest_splitaudit.source.sources import Sources, Text

_DIRECTIVE = re.compile(r"#\s*splitaudit:\s*ignore(-file)?(?:\s*\[([^\]]*)\])?")
# A comment for these is never called unused: SA208 shows only in data, and SA002 is this check.
_NEVER_UNUSED = frozenset({"SA002", "SA208"})


class Ignore(NamedTuple):
    """One selector of one comment."""

    place: Place
    selector: str
    codes: frozenset[str]
    lines: range | None  # None for the whole file
    mistake: str = ""

    def stands_over(self, place: Place) -> bool:
        return self.lines is None or (place.cell == self.place.cell and place.line in self.lines)


class Comments:
    def __init__(self, sources: Sources, annotated: Collection[str] | None) -> None:
        """Only `annotated` files are searched, if it is known which those are."""
        self._sources = sources
        self._annotated = None if annotated is None else set(annotated)
        self._ignores: dict[str, list[Ignore]] = {}
        self._used: set[Ignore] = set()

    def silence(self, finding: Finding) -> bool:
        matching = [each for each in self._over(finding.place) if finding.code in each.codes]
        if finding.code == "SA002":  # or else an unused `ignore[SA]` would hide itself
            matching = [each for each in matching if each.codes == {"SA002"}]
        self._used.update(matching)
        return bool(matching)

    def with_mistakes(self, finding: Finding) -> Finding:
        """Says why a miswritten comment did not work, since SA002 is hidden by default."""
        notes = tuple(
            Related(each.place, each.mistake)
            for each in self._over(finding.place)
            if each.mistake and finding.code != "SA002"
        )
        return finding._replace(related=finding.related + notes) if notes else finding

    def unused(self, path: str) -> Iterator[Finding]:
        for ignore in self._in_file(path):
            if ignore.mistake:
                fix = "Write `# splitaudit: ignore[CODE] reason`."
                yield finding_of("SA002", ignore.place, "note", ignore.mistake, fix)
            elif ignore not in self._used and not ignore.codes <= _NEVER_UNUSED:
                where = "in this file" if ignore.lines is None else "on this statement"
                message = f"there is no {ignore.selector} {where} to ignore"
                fix = f"Remove {ignore.selector} from the comment, or the comment itself."
                yield finding_of("SA002", ignore.place, "note", message, fix)

    def _over(self, place: Place) -> list[Ignore]:
        return [ignore for ignore in self._in_file(place.path) if ignore.stands_over(place)]

    def _in_file(self, path: str) -> list[Ignore]:
        if self._annotated is not None and path not in self._annotated:
            return []
        if path not in self._ignores:
            self._ignores[path] = [
                ignore
                for number, text in self._sources.cells(path).items()
                if "splitaudit:" in text.text
                for ignore in _ignores_in(path, number, text)
            ]
        return self._ignores[path]


def _ignores_in(path: str, cell: int | None, text: Text) -> Iterator[Ignore]:
    for index, logical in enumerate(text.logical):
        for offset, comment in logical.comments:
            for directive in _DIRECTIVE.finditer(comment):
                start = offset + directive.start()
                line = logical.first_line + text.text.count("\n", logical.start, start)
                column = start - text.text.rfind("\n", 0, start)
                place = Place(path, cell, line, column, line, column + len(directive[0]))
                lines = None if directive[1] else _lines_covered(text, index)
                for selector in (directive[2] or "").replace(",", " ").split() or [""]:
                    yield _ignore(place, selector, lines)


def _ignore(place: Place, selector: str, lines: range | None) -> Ignore:
    if not selector:
        return Ignore(place, "", frozenset(), lines, "this comment names no rule in [brackets]")
    try:
        return Ignore(place, selector, codes_of(selector), lines)
    except UsageError as error:
        return Ignore(place, selector, frozenset(), lines, str(error))


def _lines_covered(text: Text, index: int) -> range:
    """The comment's statement; for a comment on a line of its own, the one just below."""
    first = text.logical[index].first_line
    while index + 1 < len(text.logical) and _is_comment(text, text.logical[index]):
        index += 1
    return range(first, text.logical[index].last_line + 1)


def _is_comment(text: Text, logical: LogicalLine) -> bool:
    return text.lines[logical.first_line - 1].lstrip().startswith("#")
