"""The `splitaudit` fixture. It reads the values that it is given, and needs no watcher."""

from collections.abc import Iterator, Sequence
from itertools import combinations
from typing import Any

from pytest_splitaudit.report.words import counted
from pytest_splitaudit.rules.settings import Settings
from pytest_splitaudit.rules.sizes import precision_at
from pytest_splitaudit.watch.data import cells
from pytest_splitaudit.watch.data.declared import (
    Declared,
    declared,
    declared_in,
    shared_groups,
    too_early,
)
from pytest_splitaudit.watch.data.fingerprints import Fingerprint, fingerprint
from pytest_splitaudit.watch.data.repeats import copied_rows, present


class SplitAssertions:
    """Messages give counts and never values. Parts are numbered from 1, in the order given."""

    def __init__(self, settings: Settings) -> None:
        self._settings = settings

    def assert_disjoint(self, *parts: Any) -> None:
        """No two parts share rows, beyond those that are equal by coincidence."""
        __tracebackhide__ = True
        tables = _aligned(_read(parts))
        for (first, one), (second, other) in _pairs([fingerprint(table) for table in tables]):
            if one.width != other.width:
                raise ValueError(f"parts {first} and {second} have different numbers of columns")
            if shared := _shared_rows(one, other):
                raise AssertionError(
                    f"{shared:,} of the {len(other):,} rows of part {second} are in part {first}"
                )

    def assert_groups_apart(self, *parts: Any, column: str | None = None) -> None:
        """Each part is a frame that has the group column, or else the groups themselves."""
        __tracebackhide__ = True
        for name, groups in _columns(parts, column, self._settings.group_columns):
            for (first, one), (second, other) in _pairs(groups):
                if shared := len(shared_groups(one, other)):
                    raise AssertionError(
                        f"parts {first} and {second} share {counted(shared, 'group')}{name}"
                    )

    def assert_time_order(self, *parts: Any, column: str | None = None) -> None:
        """No row is earlier than a row of a part before it. Parts are frames, or the times."""
        __tracebackhide__ = True
        for name, times in _columns(parts, column, self._settings.time_columns):
            for (first, one), (second, other) in _pairs(times):
                if one.times is None or other.times is None:
                    raise ValueError(f"the times{name} must be numbers, dates or ISO 8601 text")
                if early := int(too_early(one.times, other.times).sum()):
                    raise AssertionError(
                        f"part {second} has {counted(early, 'row')} from before the end of "
                        f"part {first}{name}"
                    )

    def assert_large_enough(self, held_out: Any, min_rows: int | None = None) -> None:
        __tracebackhide__ = True
        enough = self._settings.min_rows if min_rows is None else min_rows
        count = held_out.shape[0] if hasattr(held_out, "shape") else len(held_out)
        if count < enough:
            cost = f" {precision_at(count, None)}" if count else ""
            raise AssertionError(
                f"the holdout has {counted(count, 'row')}, under {enough:,}.{cost}"
            )


def _read(parts: Sequence[Any]) -> list[Any]:
    if len(parts) < 2:
        raise ValueError("give at least two parts")
    # A torch Subset stands for its indices.
    tables = [
        cells.readable(part.indices if type(part).__name__ == "Subset" else part) for part in parts
    ]
    for number, (part, table) in enumerate(zip(parts, tables, strict=True), 1):
        if table is None:
            raise ValueError(f"part {number} is empty or not rows: {type(part).__name__}")
    return tables


def _aligned(tables: list[Any]) -> list[Any]:
    """Frames with the same columns in another order hold the same rows."""
    if all(map(cells.is_frame, tables)) and len({frozenset(t.columns) for t in tables}) == 1:
        return [table[list(tables[0].columns)] for table in tables]
    return tables


def _pairs(parts: Sequence[Any]) -> Iterator[tuple[tuple[int, Any], tuple[int, Any]]]:
    return combinations(enumerate(parts, 1), 2)


def _shared_rows(one: Fingerprint, other: Fingerprint) -> int:
    are_keys = one.width == 1 and not one.surplus and not other.surplus
    return int((present(other.rows, one.rows) if are_keys else copied_rows(one, other)).sum())


def _columns(
    parts: Sequence[Any], column: str | None, configured: Sequence[str]
) -> Iterator[tuple[str, list[Declared]]]:
    """Each column to check, as words for a message and its values in each part."""
    tables = _read(parts)
    if column is None and all(cells.width_of(table) == 1 for table in tables):
        yield "", [declared(cells.column_at(table, 0)) for table in tables]
        return
    names = [column] if column else configured
    found = [declared_in(table, names) for table in tables]
    if not (usable := [name for name in names if all(name in each for each in found)]):
        missing = f"not every part has the column {' or '.join(map(repr, names))}"
        raise ValueError(missing if names else "say which column to check: column=")
    for name in usable:
        yield f" in `{name}`", [each[name] for each in found]
