"""Pieces that the rules' messages share."""

from collections.abc import Iterable

from pytest_splitaudit.rules.events import Event, Split
from pytest_splitaudit.rules.findings import Place, Related
from pytest_splitaudit.rules.rows import Rows

LONGEST_TRAIL = 4


def related(place: Place, *notes: Related | Iterable[Related] | None) -> tuple[Related, ...]:
    """The notes in reading order, one for each line other than the finding's own."""
    by_row: dict[tuple[str, int, int], Related] = {}
    for group in notes:
        for note in [group] if isinstance(group, Related) else group or ():
            if note.message and note.place.row != place.row:
                by_row.setdefault(note.place.row, note)
    return tuple(by_row[row] for row in sorted(by_row, key=lambda row: (row[0] != place.path, row)))


def at(event: Event, message: str) -> list[Related]:
    """The event, and the calls that led to it."""
    return [Related(event.place, message), *event.calls]


def split_here(split: Split) -> list[Related]:
    if split.kind == "files":
        return at(split, "the held-out rows come from here")
    return at(split, "cross-validated here" if split.kind == "folds" else "split here")


def trail(rows: Rows, since: Place | None = None) -> tuple[Related, ...]:
    """The latest steps that carried the rows, after they passed `since`."""
    lines, start = [step.place.row for step in rows.trail], 0
    if since and since.row in lines:
        start = lines.index(since.row)
    elif since:  # its result got no name there, so go by the nearest step above it
        above = [line for line in lines if line[0] == since.path and line < since.row]
        start = lines.index(max(above)) + 1 if above else 0
    return rows.trail[start:][-LONGEST_TRAIL:]


def size_origin(rows: Rows) -> Related | None:
    size = rows.size
    return Related(size.place, f"{size} rows ({size.origin})") if size.place else None
