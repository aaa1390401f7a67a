"""Reads a CSV, TSV or Parquet file, and names the cause where it cannot be sure of the content."""

from __future__ import annotations

import csv
import warnings
from collections import Counter
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING

from pytest_splitaudit.errors import UsageError

if TYPE_CHECKING:
    from pandas import DataFrame, Series

ENCODING = "utf-8-sig"
SEPARATORS = {",": "commas", ";": "semicolons", "\t": "tabs", "|": "bars"}
SAMPLED_LINES = 200
SPREADSHEET_ERRORS = ["#DIV/0!", "#NAME?", "#NULL!", "#NUM!", "#REF!", "#VALUE!"]
GROUPED_DIGITS = r"[-+]?[1-9]\d{0,2}(?:%s\d{3})+"
DIGIT_GAP = "[. \u00a0\u202f]"
COMMA_THOUSANDS = rf"(?:{GROUPED_DIGITS % ','}|[-+]?\d+)(?:\.\d+)?"
COMMA_DECIMALS = rf"(?:{GROUPED_DIGITS % DIGIT_GAP}|[-+]?\d+)(?:,\d+)?(?:[eE][-+]?\d+)?"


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
    start = next((number for number, line in enumerate(lines) if line.strip(filler)), None)
    if start is None:
        raise _Unclear("it is empty")
    separator = _separator(lines[start:], first_line=start + 1)

    with warnings.catch_warnings():
        # Without this, pandas drops the extra cells of rows that are longer than the header.
        warnings.simplefilter("error", pd.errors.ParserWarning)
        try:
            frame = pd.read_csv(
                file,
                sep=separator,
                encoding=ENCODING,
                skiprows=start,
                index_col=False,
                skipinitialspace=True,
                na_values=SPREADSHEET_ERRORS,
                low_memory=False,
            )
        except pd.errors.ParserWarning as warning:
            raise _Unclear("its rows have more cells than its header has names") from warning

    frame = frame.rename(columns=str.strip)
    unnamed = frame.columns.str.fullmatch(r"Unnamed: \d+")
    frame = frame.loc[:, ~(unnamed & frame.isna().all().to_numpy())]
    rows = frame.dropna(how="all").reset_index(drop=True)
    return pd.DataFrame({name: _typed(rows[name], len(rows) < len(frame)) for name in rows})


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
    """Undoes what blank rows, padding and commas in numbers do to a column's type."""
    import pandas as pd

    column = column.infer_objects()
    if had_blank_rows and column.dtype.kind == "f" and (column % 1 == 0).all():
        return column.astype("int64")
    if pd.api.types.infer_dtype(column) != "string":
        return column
    column = column.str.strip()
    cells = column.dropna()
    if not cells.str.contains(",").any():
        return column
    thousands, decimals = (
        cells.str.fullmatch(form).all() for form in (COMMA_THOUSANDS, COMMA_DECIMALS)
    )
    if thousands and decimals:
        raise _Unclear(
            f"in column {column.name!r} a comma could mark thousands or decimals; "
            "write the numbers with a decimal point and no grouping"
        )
    if thousands:
        return pd.to_numeric(column.str.replace(",", ""))
    if decimals:
        return pd.to_numeric(column.str.replace(DIGIT_GAP, "", regex=True).str.replace(",", "."))
    return column
