"""The state of a watch: a ledger for each test, fixture or import, and what each model learned."""

from __future__ import annotations

import os
import traceback
import weakref
from collections import Counter
from collections.abc import Callable, Collection, Hashable, Sequence
from types import FrameType
from typing import TYPE_CHECKING, Any, Generic, TypeVar

from pytest_splitaudit.library.table import wrapper_entries
from pytest_splitaudit.rules.settings import Settings
from pytest_splitaudit.watch.dispatch import watchers
from pytest_splitaudit.watch.install import install

if TYPE_CHECKING:
    from pytest_splitaudit.watch.records import Division, Prediction, Record, Seen, Training
    from pytest_splitaudit.watch.sites import Site

# A loop repeats its faults, so this many passes of one call are followed in each ledger.
MOST_PASSES = 50

T = TypeVar("T")


class Ledger:
    """What one test, fixture or import did. Dropping it forgets all of that."""

    def __init__(self) -> None:
        self.records: list[Record] = []
        self.passes: Counter[Site] = Counter()
        self.by_key: dict[Hashable, Seen] = {}
        self.by_length: dict[int, list[Seen]] = {}
        self.searchable: dict[int, list[Seen]] = {}  # by width
        self.predictions: list[Prediction] = []
        # Tables and models name their ledger by this, so that they do not keep it alive.
        self.token = object()
        self.borrowed: set[object] = set()  # the tokens of the ledgers whose results it used


class Notes(Generic[T]):
    """A note on each of the user's objects, which neither hashes it nor keeps it alive."""

    def __init__(self) -> None:
        self._notes: dict[int, tuple[weakref.ref[Any], T]] = {}

    def get(self, owner: object) -> T | None:
        return self._notes.get(id(owner), (None, None))[1]

    def set(self, owner: object, note: T) -> None:
        key, notes = id(owner), self._notes
        notes[key] = weakref.ref(owner, lambda _: notes.pop(key, None)), note

    def forget(self, owner: object) -> None:
        self._notes.pop(id(owner), None)


class Watcher:
    def __init__(self, settings: Settings, scope: Callable[[FrameType], Sequence[Ledger]]) -> None:
        """`scope` gives the ledger that takes a call from this frame, then the others in sight."""
        self.scope = scope
        self.wrappers = wrapper_entries(settings.wrappers)
        # The group and time columns to measure; None while any column may yet be declared.
        self.columns: Collection[str] | None = {*settings.group_columns, *settings.time_columns}
        self.trained: Notes[tuple[Training, ...]] = Notes()
        self.subsets: Notes[tuple[Division | None, Seen]] = Notes()
        self.splitters: Notes[Site] = Notes()
        self.faults: dict[str, None] = {}

    def start(self) -> None:
        watchers.append(self)
        install()

    def stop(self) -> None:
        watchers.remove(self)

    def note_fault(self, during: str, error: Exception) -> None:
        """Leaves out the error's own text, which may quote the user's data."""
        package = os.path.dirname(os.path.dirname(__file__))
        frames = traceback.extract_tb(error.__traceback__)
        last = [frame for frame in frames if frame.filename.startswith(package)][-1]
        where = f"{os.path.relpath(last.filename, package)}:{last.lineno}"
        self.faults[f"{during.rpartition('.')[2]}: {type(error).__name__} at {where}"] = None
