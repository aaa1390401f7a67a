"""The events of a split that is saved as two tables."""

from __future__ import annotations

import os
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import product
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from pytest_splitaudit.errors import UsageError
from pytest_splitaudit.project.selectors import nearest
from pytest_splitaudit.rules.events import Split
from pytest_splitaudit.rules.findings import Finding, Related
from pytest_splitaudit.rules.settings import Settings
from pytest_splitaudit.tables import read_table
from pytest_splitaudit.watch.data import cells
from pytest_splitaudit.watch.data.declared import declared, declared_in
from pytest_splitaudit.watch.data.fingerprints import fingerprint
from pytest_splitaudit.watch.data.labels import Labels, labels_of
from pytest_splitaudit.watch.data.target_copies import copy_of_target, predicts_almost_perfectly
from pytest_splitaudit.watch.judging.story import Story
from pytest_splitaudit.watch.overview import SplitSeen
from pytest_splitaudit.watch.records import Division, Draw, Seen, Side, unrelated
from pytest_splitaudit.watch.sites import Site, Spot
from pytest_splitaudit.watch.watcher import Ledger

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
    def read(cls, path: str) -> Table:
        frame = read_table(path).rename(columns=str)
        if any(name is not None for name in frame.index.names):
            frame = frame.reset_index(drop=any(name in frame for name in frame.index.names))
        # A saved index differs between two copies of a row, and would hide them.
        return cls(path, frame.drop(columns="Unnamed: 0", errors="ignore").reset_index(drop=True))

    @property
    def names(self) -> list[str]:
        return list(self.frame.columns)

    def require(self, column: str) -> None:
        if column not in self.frame:
            raise UsageError(f"{self.path} has no column {column!r}{nearest(column, self.names)}")
        if self.frame[column].isna().all():
            raise UsageError(f"column {column!r} of {self.path} is empty")

    @property
    def site(self) -> Site:
        return Site(Spot(os.path.abspath(self.path), 1, 1, 0, 0), ())


def audit_files(
    train: Table, test: Table, target: str | None, settings: Settings
) -> tuple[list[Finding], SplitSeen]:
    """Both tables have the columns that `settings` declares. The test table may lack the target."""
    shared = [name for name in train.names if name in test.frame]
    features = [name for name in shared if name != target]
    if not features:
        raise UsageError(f"{train.path} and {test.path} have no feature column in common")
    for name in shared:
        _harmonise(name, train, test)
    for name, table in product(settings.time_columns, (train, test)):
        table.frame[name] = _times(table, name)
    sides = [_seen(table, features, target, settings) for table in (train, test)]
    ledger = Ledger()
    ledger.records.append(
        Division(
            site=test.site,
            kind="by-hand",
            inputs=tuple(sides),
            facts={"step": "two files", "scheme": "unknown"},
            draws=[Draw(*map(Side.whole, sides))],
            drawn=1,
        )
    )
    story = Story([ledger], settings, in_test=False)
    (split,), (seen,) = story.events, story.splits
    assert isinstance(split, Split)
    if target is not None:
        split.target_copy = _giveaway(train, test, target, seen.task == "classification")
    other_file = Related(train.site.place, "the training rows")
    found = [each._replace(related=(other_file,)) for each in story.findings()]
    return found, seen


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


def _seen(table: Table, features: list[str], target: str | None, settings: Settings) -> Seen:
    frame = table.frame
    return replace(
        unrelated(len(frame)),
        fingerprint=fingerprint(frame[features]),
        names=cells.names_of(frame),
        declared=declared_in(frame, {*settings.group_columns, *settings.time_columns}),
        labels=labels_of(frame[target]) if target is not None and target in frame else None,
    )


def _giveaway(train: Table, test: Table, target: str, is_classes: bool) -> str | None:
    names = [name for name in train.names if name != target]
    labels = labels_of(train.frame[target])
    assert labels
    position = copy_of_target(train.frame[names], labels, np.zeros(len(names), bool))
    if position is not None:
        return f"the feature `{names[position]}` is a copy of the target `{target}`"
    found = [f"`{name}`" for name in _predictors(train, test, target, names, labels, is_classes)]
    if not found:
        return None
    others = f", and so do{'es' * (len(found) == 2)} {', '.join(found[1:MOST_NAMED])}"
    message = f"the feature {found[0]} alone predicts `{target}` almost perfectly"
    return message + others * (len(found) > 1)


def _predictors(
    train: Table, test: Table, target: str, names: Sequence[str], labels: Labels, is_classes: bool
) -> Iterator[str]:
    """Judged on the test rows, or on every other training row if the test file cannot say."""
    if labels.nominal and not is_classes:
        return
    for name in names:
        parts = [train.frame, test.frame]
        if name not in test.frame or target not in test.frame:
            parts = [train.frame.iloc[start::2] for start in (0, 1)]
        known, asked = ((_floats(part, name), _floats(part, target)) for part in parts)
        if predicts_almost_perfectly(known, asked, classes=is_classes):
            yield name


def _floats(frame: DataFrame, name: str) -> cells.Floats:
    return np.asarray(cells.numbers(frame[name]), np.float64)
