"""Hashes of a table's rows and columns: enough to know it again, and none of its values."""

import zlib
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from pytest_splitaudit.watch.data import cells
from pytest_splitaudit.watch.data.cells import Floats, Positions

Hashes = NDArray[np.uint64]
Mask = NDArray[np.bool_]

WIDEST_BY_COLUMN = 4096
MOST_ROWS_BY_COLUMN = 8192  # of a longer table, this many evenly spaced ones
SHORTEST_DISTINCTIVE_TEXT = 20
_SAMPLED_ROWS = 64
_PERIODS = (1, 2, 3, 4)
_FEWEST_CHANGES = 10
_ODD = np.uint64(0x9E3779B97F4A7C15), np.uint64(0xD6E8FEB86659FD93)
_HALF_WORD = np.uint64(32)


class ColumnHashes(NamedTuple):
    """Each column in row order, at single precision so that a cast keeps its hash."""

    hashes: Hashes = np.zeros(0, np.uint64)
    telling: Mask = np.zeros(0, bool)  # too irregular to match another table's by coincidence
    monotone: int = 0  # how many only rise or only fall, as a time or a counter does


NO_COLUMNS = ColumnHashes()


class Fingerprint:
    """`left` hashes the first half of each row, so `rows - left` hashes the second."""

    def __init__(
        self,
        rows: Hashes,
        left: Hashes,
        width: int,
        columns: ColumnHashes = NO_COLUMNS,
        positions: Positions | None = None,
    ) -> None:
        """With `positions` it is a part, which shares the hashes of the whole to save memory."""
        self._rows, self._left, self._positions = rows, left, positions
        self.width, self.columns = width, columns

    def __len__(self) -> int:
        return len(self._rows if self._positions is None else self._positions)

    @property
    def rows(self) -> Hashes:
        return self._rows if self._positions is None else self._rows[self._positions]

    @property
    def left(self) -> Hashes:
        return self._left if self._positions is None else self._left[self._positions]

    @cached_property
    def digest(self) -> tuple[int, ...]:
        """Equal for tables with the same rows in the same order."""
        rows = self.rows
        return len(rows), self.width, int(rows.sum()), zlib.crc32(rows.data)

    @property
    def contents(self) -> tuple[int, ...]:
        """Equal for tables with the same rows in any order."""
        return self.digest[:-1]

    @cached_property
    def order(self) -> Positions:
        return np.argsort(self.rows, kind="stable")

    @cached_property
    def surplus(self) -> int:
        return surplus(self.rows)

    def take(self, positions: Positions, columns: ColumnHashes = NO_COLUMNS) -> "Fingerprint":
        within = positions if self._positions is None else self._positions[positions]
        return Fingerprint(self._rows, self._left, self.width, columns, within)


def fingerprint(data: Any) -> Fingerprint:
    """`data` is what `cells.readable` gave."""
    return _of_sparse(data) if cells.is_sparse(data) else _of_dense(data)


def column_hashes(data: Any) -> ColumnHashes:
    count, width = data.shape[0], cells.width_of(data)
    if cells.is_sparse(data) or width > WIDEST_BY_COLUMN:
        return NO_COLUMNS
    if count > MOST_ROWS_BY_COLUMN:
        data = cells.take(data, np.linspace(0, count - 1, MOST_ROWS_BY_COLUMN).astype(np.intp))
    keys = keys_for(np.arange(data.shape[0]))
    hashes, stride = np.zeros(width, np.uint64), max(1, len(keys) // _SAMPLED_ROWS)
    start, sampled = 0, []
    for block in cells.blocks(data):
        with np.errstate(all="ignore"):
            single = block.astype(np.float32).view(np.uint32).astype(np.uint64)
        hashes += np.einsum("i,ij->j", keys[start : start + len(block)], single)
        sampled.append(block[-start % stride :: stride].copy())
        start += len(block)
    sample = np.concatenate(sampled)
    words = sample.view(np.uint64)
    # Constant, sorted and short cyclic columns of labels turn up in unrelated data too.
    changes = [(words[lag:] != words[:-lag]).sum(axis=0) for lag in _PERIODS]
    telling = np.min(changes, axis=0) >= _FEWEST_CHANGES
    before, after = sample[:-1], sample[1:]
    monotone = (before <= after).all(axis=0) | (before >= after).all(axis=0)
    return ColumnHashes(hashes, telling, int(np.count_nonzero(monotone & telling)))


def _of_dense(data: Any) -> Fingerprint:
    count, width = data.shape[0], cells.width_of(data)
    keys, middle = keys_for(np.arange(width)), width // 2
    rows, left = np.empty(count, np.uint64), np.empty(count, np.uint64)
    start = 0
    for block in cells.blocks(data):
        stop = start + len(block)
        mixed = _mixed(block.view(np.uint64), keys)
        np.einsum("ij->i", mixed[:, middle:], out=rows[start:stop])
        if middle:
            np.einsum("ij->i", mixed[:, :middle], out=left[start:stop])
            rows[start:stop] += left[start:stop]
        start = stop
    if width == 1:
        is_long = _is_long_text(cells.column_at(data, 0))
        left = np.broadcast_to(np.uint64(0), count) if is_long is None else rows * is_long
    return Fingerprint(rows, left, width, column_hashes(data))


def _of_sparse(matrix: Any) -> Fingerprint:
    """A zero hashes to zero, so the result equals that of the dense form."""
    if not matrix.has_canonical_format:
        matrix = matrix.copy()
        matrix.sum_duplicates()
    width = matrix.shape[1]
    values = np.add(matrix.data.real, 0.0, dtype=np.float64)
    mixed = _mixed(values.view(np.uint64), keys_for(matrix.indices))

    def by_row(hashes: Hashes) -> Hashes:
        running = np.concatenate([np.zeros(1, np.uint64), np.cumsum(hashes)])
        return np.asarray(np.diff(running[matrix.indptr]))

    return Fingerprint(by_row(mixed), by_row(mixed * (matrix.indices < width // 2)), width)


def keys_for(positions: NDArray[Any]) -> Hashes:
    """An odd pseudo-random multiplier for each position."""
    keys = _mixed((positions.astype(np.uint64) + np.uint64(1)) * _ODD[0], _ODD[1])
    keys |= np.uint64(1)
    return keys


def _mixed(words: Hashes, keys: Any) -> Hashes:
    """In place. Without the shifts, sums over +1 and -1 cells would nearly all collide."""
    words ^= words >> _HALF_WORD
    words *= keys
    words ^= words >> _HALF_WORD
    return words


def _is_long_text(column: Any) -> Mask | None:
    values = cells.plain_values(column)
    if values.dtype.kind not in "OSUT":
        return None
    lengths = (len(cell) if isinstance(cell, str | bytes) else 0 for cell in values.tolist())
    return np.fromiter(lengths, np.int64, len(values)) >= SHORTEST_DISTINCTIVE_TEXT


def value_hashes(values: Floats) -> Hashes:
    """To add to row hashes, as one more column."""
    return _mixed((values + 0.0).view(np.uint64), _ODD[0])


def locate(wanted: Hashes, ordered: Hashes) -> tuple[Positions, Positions]:
    """Where each wanted hash starts among the sorted ones, and how often it is there."""
    # Searching in order keeps the accesses near each other, which is several times faster.
    order = np.argsort(wanted)
    first, count = np.empty_like(order), np.empty_like(order)
    first[order] = np.searchsorted(ordered, wanted[order])
    count[order] = np.searchsorted(ordered, wanted[order], side="right")
    return first, count - first


def surplus(hashes: Hashes) -> int:
    """How many rows equal an earlier one."""
    ordered = np.sort(hashes)
    return int(np.count_nonzero(ordered[1:] == ordered[:-1]))
