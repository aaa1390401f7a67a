"""Reads a CSV, TSV or Parquet file, and names the cause where it cannot be sure of the content."""

from __future__ import annotations

import csv
import re
import warnings
from collections import Counter
from collections.abc import Callable, Hashable, Iterable
from functools import cache
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING
from unicodedata import normalize

from pytest_splitaudit.errors import UsageError
from pytest_splitaudit.numerals import is_text, may_be_thousands, readings

if TYPE_CHECKING:
    from pandas import DataFrame, Series

ENCODING = "utf-8-sig"
SEPARATORS = {",": "commas", ";": "semicolons", "\t": "tabs", "|": "bars"}
SAMPLED_LINES = 200
UNNAMED = r"Unnamed: \d+"
SPREADSHEET_ERRORS = ["#DIV/0!", "#NAME?", "#NULL!", "#NUM!", "#REF!", "#VALUE!"]
YEAR_FIRST = r"\d{4}/\d\d/\d\d"


class _Unclear(Exception):
    """Why the file cannot be trusted to read as its author meant."""


def read_table(path: str | Path) -> DataFrame:
    """The first row of a text file names the columns. Raises `UsageError`."""
    file = Path(path)
    try:
        import pandas as pd

        parquet = file.suffix.lower() in (".parquet", ".pq")
        frame = pd.read_parquet(file) if parquet else _read_text(file)
        if frame.empty:
            raise _Unclear("it has no rows")
    except ImportError as error:
        raise UsageError(
            "reading tables needs pandas and pyarrow: pip install 'pytest-splitaudit[data]'"
        ) from error
    except UnicodeDecodeError as error:
        raise _unreadable(file, "it is not UTF-8 text; save it as CSV UTF-8 or Parquet") from error
    except OSError as error:
        raise _unreadable(file, error.strerror or str(error)) from error
    except (_Unclear, ValueError, csv.Error) as error:
        raise _unreadable(file, str(error)) from error
    return frame


def _unreadable(file: Path, cause: str) -> UsageError:
    return UsageError(f"cannot read {str(file)!r}: {' '.join(cause.split())}")


def _read_text(file: Path) -> DataFrame:
    import pandas as pd

    with file.open(encoding=ENCODING, newline="") as stream:
        lines = list(islice(stream, SAMPLED_LINES))
    filler = "".join(SEPARATORS) + ' "\r\n'
    start = next((number for number, line in enumerate(lines) if line.strip(filler)), 0)
    if lines and re.fullmatch(r'"?sep=.[,;"]*\s*', lines[start]):  # a hint for Excel
        start += 1
    if not any(line.strip(filler) for line in lines[start:]):
        raise _Unclear("it is empty")
    separator = _separator(lines[start:], first_line=start + 1)

    def read(dtype: type[str] | None = None) -> DataFrame:
        return pd.read_csv(
            file,
            sep=separator,
            encoding=ENCODING,
            skiprows=start,
            index_col=False,
            skipinitialspace=True,
            na_values=SPREADSHEET_ERRORS,
            low_memory=False,
            dtype=dtype,
        ).rename(columns=str.strip)

    with warnings.catch_warnings():
        # Without this, pandas drops the extra cells of rows that are longer than the header.
        warnings.simplefilter("error", pd.errors.ParserWarning)
        try:
            frame = read()
        except pd.errors.ParserWarning as warning:
            raise _Unclear("its rows have more cells than its header has names") from warning

    unnamed = frame.columns.str.fullmatch(UNNAMED)
    frame = frame.loc[:, ~(unnamed & frame.isna().all().to_numpy())]
    rows = frame.dropna(how="all")
    typed = pd.DataFrame({name: _typed(rows[name], len(rows) < len(frame)) for name in rows})
    text = cache(lambda: read(str).loc[rows.index])
    numbers = _with_numbers(typed, lambda name: text()[name].str.strip(), separator)
    return numbers.reset_index(drop=True)


def _separator(lines: list[str], first_line: int) -> str:
    """The one that cuts the header, and cuts most rows into as many cells as the header."""
    records = {
        separator: [row for row in csv.reader(lines, delimiter=separator) if any(row)]
        for separator in SEPARATORS
    }
    usual = {
        separator: Counter(map(len, rows[1:] or rows)).most_common(1)[0][0]
        for separator, rows in records.items()
    }
    cutting = [separator for separator, rows in records.items() if len(rows[0]) > 1]
    fitting = [each for each in cutting if len(records[each][0]) == usual[each]] or cutting
    if not fitting:
        hint = (
            f"line {first_line} has one cell and the rows below have more; remove any title"
            if max(usual.values()) > 1
            else "separate columns with commas, semicolons or tabs"
        )
        raise _Unclear(f"it reads as one column: {hint}")
    widest = max(usual[separator] for separator in fitting)
    chosen, *rivals = (separator for separator in fitting if usual[separator] == widest)
    if rivals:
        raise _Unclear(
            f"both {SEPARATORS[chosen]} and {SEPARATORS[rivals[0]]} could separate its columns; "
            "put the cells in quotes"
        )
    _check_header(records[chosen], first_line)
    return chosen


def _check_header(records: list[list[str]], line: int) -> None:
    names = Counter(name.strip() for name in records[0] if name.strip())
    filled = max(sum(bool(cell.strip()) for cell in row) for row in records)
    if names.total() == 1 and filled > 2:
        raise _Unclear(f"line {line} names only one column; remove any title above the header")
    name, uses = names.most_common(1)[0]
    if uses > 1:
        raise _Unclear(f"line {line} must name the columns, and has {name!r} {uses} times")


def _typed(column: Series, had_blank_rows: bool) -> Series:
    """Undoes what blank rows and padding do to a column."""
    column = column.infer_objects()
    if had_blank_rows and column.dtype.kind == "f" and (column % 1 == 0).all():
        return column.astype("int64")
    if not is_text(column):
        return column
    column = column.str.strip()
    if column.str.contains(r"[^\x00-\x7f]").any():
        column = column.str.normalize("NFKC")
    if column.dropna().str.match(YEAR_FIRST).all():
        return column.str.replace("/", "-")
    return column


def _with_numbers(
    frame: DataFrame, as_written: Callable[[Hashable], Series], separator: str
) -> DataFrame:
    """Reads numbers as spreadsheets show them. One column's decimal mark settles another's."""
    found = {name: readings(frame[name]) for name in frame if is_text(frame[name])}
    if separator == ";" or any(each.keys() == {","} for each in found.values()):
        # Here 1.234 may be over a thousand, though pandas has read it as a fraction.
        fractions = frame.select_dtypes("float")
        suspects = [name for name in fractions if may_be_thousands(fractions[name])]
        found |= {name: readings(as_written(name)) for name in suspects}
    marks = {mark for each in found.values() if len(each) == 1 for mark in each}
    if any(
        (frame[name] % 1 > 0).any() for name in frame.select_dtypes("float") if name not in found
    ):
        marks.add(".")
    for name, options in found.items():
        if len(options) == 2 and not options["."].equals(options[","]):
            if len(marks) != 1:
                mark = "comma" if is_text(frame[name]) else "point"
                raise _Unclear(
                    f"in column {name!r} a {mark} could mark thousands or decimals; separate the "
                    "columns with commas, and write numbers with a decimal point and no grouping"
                )
            frame[name] = options[min(marks)]
        elif options:
            frame[name] = next(iter(options.values()))
    return frame


def with_names(frame: DataFrame, wanted: Iterable[str]) -> DataFrame:
    """Gives a wanted name to the one column that differs from it only in case."""
    names = list(wanted)
    renamed = {}
    for name in names:
        alike = [each for each in frame if _folded(each) == _folded(name)]
        if len(alike) == 1 and alike[0] not in names:
            renamed[alike[0]] = name
    return frame.rename(columns=renamed)


def _folded(name: object) -> str:
    return normalize("NFKC", str(name)).casefold()
