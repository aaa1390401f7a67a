"""Reads the two files of a split so that equal values compare equal, and says what cannot."""

from __future__ import annotations

import os
import re
from collections.abc import Iterable, Iterator
from itertools import product
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from pytest_splitaudit.errors import UsageError
from pytest_splitaudit.project.selectors import nearest
from pytest_splitaudit.report.words import counted
from pytest_splitaudit.rules.settings import Settings
from pytest_splitaudit.tables import UNNAMED, read_table, with_names
from pytest_splitaudit.watch.data import cells
from pytest_splitaudit.watch.data.declared import declared
from pytest_splitaudit.watch.sites import Site, Spot

if TYPE_CHECKING:
    from pandas import DataFrame

MOST_NAMED = 5
KEPT_BITS = 36
# As pandas.api.types.infer_dtype names them.
NUMBERS = ("integer", "floating", "mixed-integer-float")
DATES = ("date", "datetime", "datetime64")


class Table(NamedTuple):
    path: str  # as the user gave it
    frame: DataFrame

    @classmethod
    def read(cls, path: str, names: Iterable[str]) -> Table:
        """A column that is one of `names` but for its case gets that name."""
        frame = read_table(path).rename(columns=str)
        if any(name is not None for name in frame.index.names):
            frame = frame.reset_index(drop=any(name in frame for name in frame.index.names))
        frame = with_names(frame, names)
        # A saved index differs between two copies of a row, and would hide them.
        return cls(path, frame.drop(columns="Unnamed: 0", errors="ignore").reset_index(drop=True))

    @property
    def names(self) -> list[str]:
        return list(self.frame.columns)

    @property
    def filled(self) -> list[str]:
        return [name for name in self.names if self.frame[name].first_valid_index() is not None]

    def require(self, column: str) -> None:
        if column not in self.frame:
            hint = nearest(column, self.names)
            if not hint and any(re.fullmatch(UNNAMED, name) for name in self.names):
                hint = "; some columns have no name, so is its header more than one line?"
            raise UsageError(f"{self.path} has no column {column!r}{hint}")
        if self.frame[column].isna().all():
            raise UsageError(f"column {column!r} of {self.path} is empty")

    @property
    def site(self) -> Site:
        return Site(Spot(os.path.abspath(self.path), 1, 1, 0, 0), ())


def align(train: Table, test: Table, settings: Settings) -> None:
    for name in train.names:
        if name in test.frame:
            _harmonise(name, train, test)
    for name, table in product(settings.time_columns, (train, test)):
        table.frame[name] = _times(table, name)
    for name, table in product(settings.group_columns, (train, test)):
        table.frame[name] = table.frame[name].map(lambda v: v.casefold() if type(v) is str else v)


def compared_columns(train: Table, test: Table, target: str | None) -> list[str]:
    """The features that both files have values for."""
    theirs = set(test.filled) - {target}
    if names := [name for name in train.filled if name in theirs]:
        return names
    raise UsageError(f"{train.path} and {test.path} have no feature column in common")


def caveats(
    train: Table, test: Table, target: str | None, settings: Settings, is_classes: bool
) -> Iterator[str]:
    """What limits the result, or suggests that a file was not written as its author meant."""
    if target is None:
        yield "Not checked without --target: rare classes, and features that give the target away."
    elif target not in test.frame:
        yield f"Not checked: rare classes, since {test.path} has no values of `{target}`."
    elif is_classes:
        labels = test.frame[target].dropna()
        if new := int((~labels.isin(train.frame[target])).sum()):
            yield (
                f"{test.path} has {counted(new, 'row')} whose `{target}` is not in {train.path}. "
                "Each spelling counts as a class."
            )
    for table, other in ((train, test), (test, train)):
        theirs = {*other.filled, target}
        if alone := [f"`{name}`" for name in table.filled if name not in theirs]:
            more = f" and {len(alone) - MOST_NAMED:,} more" * (len(alone) > MOST_NAMED)
            names = ", ".join(alone[:MOST_NAMED]) + more
            yield f"Not compared, as only {table.path} has values: {names}."
        for name in (target, *settings.group_columns, *settings.time_columns):
            if name in table.frame and (empty := int(table.frame[name].isna().sum())):
                yield f"{table.path} has {counted(empty, 'row')} with no `{name}`."


def _harmonise(name: str, *tables: Table) -> None:
    """A column that two files store in different ways would never match, and pass in silence."""
    import pandas as pd

    kinds = [pd.api.types.infer_dtype(table.frame[name].astype(object)) for table in tables]
    is_single = any(table.frame[name].dtype == np.float32 for table in tables)
    for table, other, kind, other_kind in zip(
        tables, tables[::-1], kinds, kinds[::-1], strict=True
    ):
        column = table.frame[name]
        if kind == "string" and other_kind in NUMBERS and other.frame[name].notna().any():
            column = pd.to_numeric(column.astype(object), errors="coerce")
            if len(odd := np.flatnonzero(column.isna() & table.frame[name].notna())):
                raise UsageError(
                    f"column {name!r} holds numbers in {other.path} and text in {table.path}, "
                    f"first in data row {odd[0] + 1}; leave missing values empty"
                )
        elif kind in DATES or (kind == "string" and other_kind in DATES):
            column = pd.Series(_times(table, name))
        elif kind == "string":
            column = column.str.normalize("NFKC")
        elif column.dtype.kind == "f":
            column = pd.Series(_rounded(column.to_numpy(np.float32 if is_single else np.float64)))
        table.frame[name] = column


def _rounded(values: cells.Floats) -> cells.Floats:
    """Writing a fraction as text and reading it again can change its last bits."""
    mantissas, exponents = np.frexp(values.astype(np.float64))
    shorter = np.ldexp(np.round(np.ldexp(mantissas, KEPT_BITS)), exponents - KEPT_BITS)
    return np.where(values == np.round(values), values, shorter)


def _times(table: Table, name: str) -> cells.Floats:
    times = declared(table.frame[name]).times
    if times is None:
        raise UsageError(
            f"column {name!r} of {table.path} must hold numbers, or dates in ISO 8601 form "
            "such as 2024-03-01: in other forms the day and the month can be confused"
        )
    return times
