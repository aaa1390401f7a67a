"""What a rule reports, and where."""

from collections.abc import Iterable
from typing import Any, Literal, NamedTuple

Level = Literal["note", "warning", "error"]
LEVELS: tuple[Level, ...] = ("note", "warning", "error")


class Place(NamedTuple):
    """A stretch of source. All counts start at 1, and `end_column` is past the last character."""

    path: str
    cell: int | None
    line: int
    column: int
    end_line: int
    end_column: int

    @property
    def row(self) -> tuple[str, int, int]:
        """The line that it starts on, in a form that sorts."""
        return self.path, self.cell or 0, self.line


class Related(NamedTuple):
    place: Place
    message: str


class Repair(NamedTuple):
    """An edit that the analysis holds to be safe; the fixer makes it if the syntax allows.

    | action         | place                   | detail            | other            |
    |----------------|-------------------------|-------------------|------------------|
    | shuffle-folds  | the `KFold(...)` call   |                   |                  |
    | set-count      | the split call          | rows to hold out  |                  |
    | stratify       | the split call          | index of `y`      |                  |
    | transform-only | the `fit_transform` call|                   |                  |
    | reorder        | the split call          | see SA207         |                  |
    | move-behind    | the `fit_transform` call|                   | the split call   |
    """

    action: str
    place: Place
    detail: tuple[int, ...] = ()
    other: Place | None = None


class Finding(NamedTuple):
    place: Place
    level: Level
    message: str
    evidence: str = ""
    fix: str = ""
    related: tuple[Related, ...] = ()
    repair: Repair | None = None
    code: str = ""
    name: str = ""
    # Facts about the project's other entry points that decide whether the finding stands.
    only_if: tuple[str, ...] = ()
    unless: tuple[str, ...] = ()

    @classmethod
    def from_plain(cls, data: list[Any]) -> "Finding":
        """Rebuilds a finding from its JSON form, which is nested lists."""
        place, level, message, evidence, fix, related, repair, code, name, only_if, unless = data
        if repair:
            action, target, detail, other = repair
            repair = Repair(action, Place(*target), tuple(detail), other and Place(*other))
        notes = tuple(Related(Place(*where), text) for where, text in related)
        conditions = tuple(only_if), tuple(unless)
        return cls(
            Place(*place), level, message, evidence, fix, notes, repair, code, name, *conditions
        )


def most_severe(findings: Iterable[Finding]) -> list[Finding]:
    """One finding for each fault, however many paths lead to it."""
    best: dict[tuple[object, ...], Finding] = {}
    for finding in findings:
        key = finding.code, finding.place.row, finding.only_if, finding.unless
        rival = best.get(key)
        if rival is None or LEVELS.index(finding.level) > LEVELS.index(rival.level):
            best[key] = finding
    return list(best.values())
