"""What the observers write down. It holds none of the user's objects."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any, Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

from pytest_splitaudit.rules.events import Task
from pytest_splitaudit.rules.findings import Place
from pytest_splitaudit.rules.provenance import next_serial
from pytest_splitaudit.watch.data.cells import Positions
from pytest_splitaudit.watch.data.declared import Declared
from pytest_splitaudit.watch.data.fingerprints import NO_COLUMNS, ColumnHashes, Fingerprint, Mask
from pytest_splitaudit.watch.data.labels import Labels
from pytest_splitaudit.watch.sites import Site

Ids = NDArray[np.int32]
UNKNOWN = -1


class Family:
    """Numbers the rows of one data set, whichever tables they turn up in."""

    def __init__(self, first_ids: Ids) -> None:
        self.size, self.first_ids = len(first_ids), first_ids

    def new_ids(self, count: int) -> Ids:
        self.size += count
        return np.arange(self.size - count, self.size, dtype=np.int32)


@dataclass(eq=False, frozen=True)
class Effect:
    """A step learned from `rows` (it has a `topic`), or resampled them."""

    site: Site
    step: str
    rows: "Seen"
    topic: str | None = None
    applied: Site | None = None
    adds: bool = False


@dataclass(eq=False, frozen=True)
class Seen:
    """One table. An id is UNKNOWN for a made-up row, or one of several equal candidates."""

    family: Family
    ids: Ids
    fingerprint: Fingerprint | None = None
    names: tuple[str, ...] = ()
    # Each effect with the columns that it shaped. It shaped none if it only chose among them.
    effects: Mapping[Effect, Mask] = field(default_factory=dict)
    declared: Mapping[str, Declared] = field(default_factory=dict)
    labels: Labels | None = None
    made_in: object = None  # the ledger's token, if a watched call produced it

    def __len__(self) -> int:
        return len(self.ids)

    @property
    def columns(self) -> ColumnHashes:
        return self.fingerprint.columns if self.fingerprint else NO_COLUMNS

    def take(self, positions: Positions, columns: ColumnHashes = NO_COLUMNS) -> "Seen":
        return replace(
            self,
            ids=self._ids_at(positions),
            fingerprint=self.fingerprint and self.fingerprint.take(positions, columns),
            declared={name: each.take(positions) for name, each in self.declared.items()},
            labels=self.labels and self.labels.take(positions),
        )

    def identity(self, positions: Positions) -> "Seen":
        """Like `take`, without what only serves to measure or to recognise the rows."""
        return Seen(self.family, self._ids_at(positions), None, self.names, self.effects)

    def _ids_at(self, positions: Positions) -> Ids:
        """A family's first table numbers its rows by position, which spares a slow gather."""
        if self.ids is self.family.first_ids:
            return positions.astype(np.int32, copy=False)
        return self.ids[positions]


def unrelated(count: int) -> Seen:
    family = Family(np.arange(count, dtype=np.int32))
    return Seen(family, family.first_ids)


class Side(NamedTuple):
    table: Seen
    positions: Positions

    @classmethod
    def whole(cls, table: Seen) -> "Side":
        return cls(table, np.arange(len(table), dtype=np.int32))

    @property
    def rows(self) -> Seen:
        return self.table.identity(self.positions)


class Draw(NamedTuple):
    train: Side
    held_out: Side


@dataclass(eq=False, kw_only=True)
class Record:
    site: Site
    serial: int = field(default_factory=next_serial)


@dataclass(eq=False, kw_only=True)
class Division(Record):
    """One call that splits rows, once or into folds."""

    kind: Literal["holdout", "tail", "by-hand", "folds"]
    inputs: tuple[Seen, ...]
    facts: dict[str, Any]  # fields of `Split` that the call itself settles
    draws: list[Draw] = field(default_factory=list)  # the first few
    drawn: int = 0
    held_anywhere: Mask | None = None  # over the rows of the held-out sides' table
    inside: bool = False  # the library keeps the parts to itself
    made_at: Site | None = None
    size_keywords: tuple[str, ...] = ()
    has_groups: bool = False
    # Which of the call's results are training and held-out parts.
    outputs: tuple[slice, slice] | None = None
    cut_at: Place | None = None  # of a cut by hand, whose site is only where it came to light

    @property
    def is_folds(self) -> bool:
        """A splitter that gives the user one draw makes a holdout. One block is still a fold."""
        is_once = self.drawn == 1 and not self.inside and self.facts.get("scheme") != "blocks"
        return self.kind == "folds" and not is_once

    @property
    def place(self) -> Place:
        return self.cut_at or self.site.place


@dataclass(eq=False, kw_only=True)
class Training(Record):
    step: str
    rows: Seen
    target: Seen | None = None
    task: Task | None = None
    is_model: bool = True
    target_column: str | None = None  # the feature that is a copy of the target
    made_in: object = None
    weights: object = None  # of a Keras model, to notice that they were reset
    within: Division | None = None  # the library's own cross-validation


@dataclass(eq=False, kw_only=True)
class Prediction(Record):
    rows: Seen
    trainings: tuple[Training, ...]
    output: ColumnHashes = NO_COLUMNS
    within: Division | None = None


@dataclass(eq=False, kw_only=True)
class Scoring(Record):
    prediction: Prediction
    rows: Seen  # the prediction's, with the truth that the score was given
    monitoring: bool = False


@dataclass(eq=False, kw_only=True)
class Choice(Record):
    step: str
    rows: Seen
    candidates: int
