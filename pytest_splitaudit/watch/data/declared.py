"""Group and time columns, and how two sides of a split stand to them."""

from collections.abc import Collection, Iterator
from datetime import UTC, date, datetime
from numbers import Real
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from pytest_splitaudit.watch.data import cells
from pytest_splitaudit.watch.data.cells import Floats, Positions

# Before the tests' markers are known, every column of a table up to this size is kept ready.
MOST_CELLS_UNASKED = 1_000_000


class Declared(NamedTuple):
    groups: NDArray[Any]
    times: Floats | None  # None if the values are not numbers, dates or ISO 8601 text

    def take(self, positions: Positions) -> "Declared":
        return Declared(
            self.groups[positions], None if self.times is None else self.times[positions]
        )


def declared_in(data: Any, wanted: Collection[str] | None) -> dict[str, Declared]:
    """`wanted` is None if any column may yet be declared."""
    if wanted is None and data.shape[0] * cells.width_of(data) > MOST_CELLS_UNASKED:
        return {}
    return {name: declared(column) for name, column in named_columns(data, wanted)}


def named_columns(data: Any, wanted: Collection[str] | None) -> Iterator[tuple[str, Any]]:
    for position, name in enumerate(cells.names_of(data)):
        if wanted is None or name in wanted:
            yield name, cells.column_at(data, position)
    if cells.library_of(data) == "pandas":
        for level, name in enumerate(data.index.names):
            if isinstance(name, str) and (wanted is None or name in wanted):
                yield name, data.index.get_level_values(level)


def declared(column: Any) -> Declared:
    groups = np.array(cells.numbers(column))
    values = cells.plain_values(column)
    if values.dtype.kind in "iufmM":
        return Declared(groups, groups.astype(np.float64, copy=False))
    _, first, inverse = np.unique(groups, return_index=True, return_inverse=True)
    try:
        moments = [
            np.nan if np.isnan(groups[position]) else _moment(values[position])
            for position in first
        ]
    except ValueError:
        return Declared(groups, None)
    return Declared(groups, np.array(moments, np.float64)[inverse])


def _moment(value: Any) -> float:
    if isinstance(value, Real):
        return float(value)
    # A pandas Period, or a month such as 2024-03.
    value = getattr(value, "start_time", value)
    text = value.isoformat() if isinstance(value, date) else str(value).strip()
    text = text.replace("/", "-")  # with the year first, slashes are just as clear
    moment = datetime.fromisoformat(f"{text}-01" if len(text) == len("2024-03") else text)
    return moment.replace(tzinfo=moment.tzinfo or UTC).timestamp() * 1e6


def shared_groups(train: Declared, held_out: Declared) -> NDArray[Any]:
    return np.intersect1d(train.groups, held_out.groups)  # NaN equals nothing, so it is no group


def too_early(train: Floats, held_out: Floats) -> NDArray[np.bool_]:
    """The held-out rows that come before the latest training row."""
    return np.asarray(held_out < np.fmax.reduce(train, initial=-np.inf))
