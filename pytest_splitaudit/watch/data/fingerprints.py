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
        self, rows: Hashes, left: Hashes, width: int, columns: ColumnHashes = NO_COLUMNS
    ) -> None:
        self.rows, self.left, self.width, self.columns = rows, left, width, columns

    def __len__(self) -> int:
        return len(self.rows)

    @cached_property
    def contents(self) -> tuple[int, ...]:
        """Equal for tables with the same rows in any order."""
        return len(self), self.width, int(self.rows.sum())

    @cached_property
    def digest(self) -> tuple[int, ...]:
        """Equal for tables with the same rows in the same order."""
        return *self.contents, zlib.crc32(self.rows.data)

    @cached_property
    def order(self) -> Positions:
        return np.argsort(self.rows, kind="stable")

    def take(self, positions: Positions, columns: ColumnHashes = NO_COLUMNS) -> "Fingerprint":
        return Fingerprint(self.rows[positions], self.left[positions], self.width, columns)


def fingerprint(data: Any) -> Fingerprint:
    """`data` is what `cells.readable` gave."""
    return _of_sparse(data) if cells.is_sparse(data) else _of_dense(data)


def column_hashes(data: Any) -> ColumnHashes:
    if cells.is_sparse(data):
        return NO_COLUMNS
    columns = _ColumnHasher(data)
    for block in cells.blocks(data):
        columns.add(block)
    return columns.result()


class _ColumnHasher:
    def __init__(self, data: Any) -> None:
        width = cells.width_of(data)
        self._hashes = np.zeros(width if width <= WIDEST_BY_COLUMN else 0, np.uint64)
        self._stride = max(1, data.shape[0] // _SAMPLED_ROWS)
        self._sample: list[Floats] = []
        self._start = 0

    def add(self, block: Floats) -> None:
        if len(self._hashes):
            start, self._start = self._start, self._start + len(block)
            self._sample.append(block[-start % self._stride :: self._stride].copy())
            with np.errstate(all="ignore"):
                single = block.astype(np.float32).view(np.uint32).astype(np.uint64)
            self._hashes += np.einsum("i,ij->j", keys_for(np.arange(start, self._start)), single)

    def result(self) -> ColumnHashes:
        if not self._sample:
            return NO_COLUMNS
        sample = np.concatenate(self._sample)
        words = sample.view(np.uint64)
        # Constant, sorted and short cyclic columns of labels turn up in unrelated data too.
        changes = [(words[lag:] != words[:-lag]).sum(axis=0) for lag in _PERIODS]
        telling = np.min(changes, axis=0) >= _FEWEST_CHANGES
        before, after = sample[:-1], sample[1:]
        monotone = (before <= after).all(axis=0) | (before >= after).all(axis=0)
        return ColumnHashes(self._hashes, telling, int(np.count_nonzero(monotone & telling)))


def _of_dense(data: Any) -> Fingerprint:
    count, width = data.shape[0], cells.width_of(data)
    keys, middle = keys_for(np.arange(width)), width // 2
    rows, left = np.empty(count, np.uint64), np.empty(count, np.uint64)
    columns = _ColumnHasher(data)
    start = 0
    for block in cells.blocks(data):
        stop = start + len(block)
        columns.add(block)
        mixed = _mixed(block.view(np.uint64), keys)
        np.einsum("ij->i", mixed[:, :middle], out=left[start:stop])
        np.einsum("ij->i", mixed[:, middle:], out=rows[start:stop])
        start = stop
    rows += left
    if width == 1:
        left = rows * _is_long_text(cells.column_at(data, 0))
    return Fingerprint(rows, left, width, columns.result())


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


def _is_long_text(column: Any) -> Mask | bool:
    values = cells.plain_values(column)
    if values.dtype.kind not in "OSUT":
        return False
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
