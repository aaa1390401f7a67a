"""Reads arrays, frames and lists as numbers. Iterators and lazy tables are never touched."""

from collections.abc import Hashable, Iterator
from numbers import Real
from typing import Any

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Positions = NDArray[np.signedinteger[Any]]

CELLS_PER_BLOCK = 32_768  # with its scratch copies, a block stays in the processor's cache
FEWEST_BLOCK_ROWS = 16
_MANTISSA = 2**52


def library_of(data: object) -> str:
    """By class, so that asking imports nothing. Subclasses count as their library's."""
    for kind in type(data).__mro__:
        package = kind.__module__.partition(".")[0]
        if package in ("numpy", "pandas", "polars", "scipy", "torch", "jax", "jaxlib"):
            return package
    return ""


def readable(data: Any) -> Any:
    """The data as an array, a frame, a series or a CSR matrix; None if it has no cells to read."""
    table = _as_table(data)
    return table if table is not None and all(table.shape) else None


def _as_table(data: Any) -> Any:
    match library_of(data):
        case "numpy" | "jax" | "jaxlib" if getattr(data, "ndim", 0):
            return np.asarray(data)
        case "torch" if getattr(data, "ndim", 0) and not (data.is_sparse or data.is_meta):
            return data.detach().cpu().double().numpy()
        case "scipy" if hasattr(data, "tocsr") and data.ndim == 2:
            return data.tocsr()
        case "pandas" if hasattr(data, "shape"):
            return data if hasattr(data, "iloc") else np.asarray(data)
        case "polars" if hasattr(type(data), "shape"):
            return data
    return _from_list(data) if isinstance(data, list | tuple | range) else None


def _from_list(items: Any) -> Any:
    first = items[0] if len(items) else None
    if isinstance(first, list | tuple) or (isinstance(first, np.ndarray) and first.ndim):
        if len({len(row) if hasattr(row, "__len__") else -1 for row in items}) == 1:
            cells = np.empty((len(items), len(first)), dtype=object)
            is_flat = not len(first) or np.isscalar(first[0])
            if is_flat and not isinstance(first, np.ndarray):
                for position, row in enumerate(items):
                    cells[position] = np.fromiter(row, object, len(first))
                return cells
            if len({np.shape(row) for row in items if isinstance(row, np.ndarray)}) == 1:
                return np.asarray(items)
    elif set(map(type, items)) in ({int}, {float}, {int, float}, {bool}):
        return np.asarray(items)
    return np.fromiter(items, object, len(items))


def is_sparse(data: object) -> bool:
    return library_of(data) == "scipy"


def is_frame(data: object) -> bool:
    return library_of(data) in ("pandas", "polars") and hasattr(type(data), "columns")


def width_of(data: Any) -> int:
    return int(np.prod(data.shape[1:]))


def names_of(data: Any) -> tuple[str, ...]:
    if is_frame(data):
        return tuple(map(str, data.columns))
    name = getattr(data, "name", None)
    return (name,) if isinstance(name, str) and name else ()


def take(data: Any, positions: Positions) -> Any:
    return data.iloc[positions] if library_of(data) == "pandas" else data[positions]


def column_at(data: Any, position: int) -> Any:
    if is_frame(data):
        return data.iloc[:, position] if library_of(data) == "pandas" else data.to_series(position)
    return data.reshape(len(data), -1)[:, position] if isinstance(data, np.ndarray) else data


def blocks(data: Any) -> Iterator[Floats]:
    """Fresh copies of consecutive rows. Equal cells give equal numbers in any container."""
    rows, width = data.shape[0], width_of(data)
    step = max(FEWEST_BLOCK_ROWS, CELLS_PER_BLOCK // width)
    if library_of(data) == "pandas" and is_frame(data):
        kinds = set(data.dtypes)
        if len(kinds) == 1 and isinstance(kinds.pop(), np.dtype):
            data = data.to_numpy()
    if isinstance(data, np.ndarray) and data.dtype.kind in "biuf":
        for start in range(0, rows, step):
            # Adding zero turns -0.0 into 0.0.
            yield np.add(data[start : start + step].reshape(-1, width), 0.0, dtype=np.float64)
        return
    columns = [numbers(column_at(data, position)) for position in range(width)]
    for start in range(0, rows, step):
        block = np.array([column[start : start + step] for column in columns], np.float64)
        yield np.add(block, 0.0, out=block).T


def numbers(column: Any) -> NDArray[Any]:
    """One column as numbers: text becomes its hash, and a missing value NaN."""
    if library_of(column) == "pandas" and str(column.dtype) in ("category", "str", "string"):
        codes, distinct = column.factorize()
        return np.append(numbers(np.asarray(distinct)), np.nan)[codes]  # type: ignore[no-any-return]
    values = plain_values(column)
    if values.dtype.kind in "biuf":
        return values
    if values.dtype.kind in "mM":
        return np.where(
            np.isnat(values), np.nan, values.astype(f"{values.dtype.kind}8[us]").view("i8")
        )
    return np.fromiter(map(_number, values.tolist()), np.float64, len(values))


def plain_values(column: Any) -> NDArray[Any]:
    if library_of(column) == "pandas" and getattr(column.dtype, "tz", None):
        return np.asarray(column.to_numpy(dtype="datetime64[us]"))
    values = np.asarray(column.to_numpy() if library_of(column) == "polars" else column)
    return values if values.ndim == 1 else _from_list([row.tobytes() for row in values])


def _number(cell: Any) -> float:
    if isinstance(cell, str):
        return hash(cell) % _MANTISSA + 1
    if isinstance(cell, Real | np.bool_):
        return float(cell)
    if cell is None or type(cell).__name__ in ("NAType", "NaTType"):
        return np.nan
    return _hash(cell) % _MANTISSA + 1


def _hash(cell: Any) -> int:
    if isinstance(cell, np.ndarray):
        return hash(cell.tobytes())
    if isinstance(cell, dict):
        return sum(hash((key, _number(value) + 0.5)) for key, value in cell.items())
    if isinstance(cell, list | tuple):
        return hash(np.fromiter(map(_number, cell), np.float64).tobytes())
    if isinstance(cell, set):
        return hash(frozenset(cell))
    # The user's own __hash__ could do anything, so their objects count by identity.
    is_standard = type(cell).__module__.partition(".")[0] in _TRUSTED_MODULES
    return hash(cell) if is_standard and isinstance(cell, Hashable) else id(cell)


_TRUSTED_MODULES = ("builtins", "datetime", "decimal", "numpy", "pandas", "pathlib", "uuid")
