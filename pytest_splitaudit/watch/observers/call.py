"""One call of the user's, as its observer sees it."""

import inspect
import sys
from collections.abc import Iterator, Sequence
from dataclasses import replace
from types import FrameType
from typing import Any

from pytest_splitaudit.library.table import Entry
from pytest_splitaudit.watch.data import cells
from pytest_splitaudit.watch.data.declared import Declared, declared_in, named_columns
from pytest_splitaudit.watch.data.fingerprints import ColumnHashes, column_hashes, fingerprint
from pytest_splitaudit.watch.data.labels import labels_of
from pytest_splitaudit.watch.identity import Tables, effects_beside, share_columns
from pytest_splitaudit.watch.records import Record, Seen
from pytest_splitaudit.watch.sites import site_of, users_frames
from pytest_splitaudit.watch.watcher import Ledger, Watcher

_OWN_REFERENCES = 3  # the frame's, one variable's, and that of the call that counts them


class Call:
    def __init__(
        self,
        watcher: Watcher,
        entry: Entry,
        args: tuple[Any, ...],
        kwargs: dict[str, Any],
        frame: FrameType,
    ) -> None:
        self.watcher, self.entry, self.args, self.kwargs = watcher, entry, args, kwargs
        self.site = site_of(frame)
        self.ledgers: Sequence[Ledger] = watcher.scope(frame)
        self.ledger = self.ledgers[0]
        self.tables = Tables(self.ledgers)
        # A generator of folds outlives the call, and must not keep the caller's variables alive.
        self.frame: FrameType | None = frame

    def __getitem__(self, parameter: str) -> Any:
        """The argument that the library table knows by this name, its default, or None."""
        position, spellings = self.entry.parameters.get(parameter, (None, ()))
        if position is not None and position < len(self.args):
            return self.args[position]
        given = (self.kwargs[word] for word in spellings if word in self.kwargs)
        return next(given, self.entry.defaults.get(parameter))

    def record(self, record: Record) -> None:
        self.ledger.records.append(record)

    def see(self, features: Any, target: Any = None) -> Seen | None:
        """None if the features are nothing that can be read without side effects."""
        data = cells.readable(features)
        if data is None:
            return None
        hashes = fingerprint(data)
        truth = cells.readable(target)
        if truth is not None and truth.shape[0] != len(hashes):
            truth = None
        key = None if truth is None else column_hashes(truth)
        rows = self.tables.recognise(hashes, id(features), key)
        declared = dict(rows.declared)
        if self.watcher.columns is None or self.watcher.columns:
            declared.update(self._declared_nearby(len(hashes), hashes.columns, key, declared))
            for table in (data, truth):
                declared.update({} if table is None else declared_in(table, self.watcher.columns))
        return replace(
            rows,
            fingerprint=hashes,
            names=cells.names_of(data) or rows.names,
            declared=declared,
            labels=None if truth is None else labels_of(truth),
        )

    def see_beside(self, rows: Seen, other: Any) -> Seen | None:
        """Another table of the same rows, such as their target. It may have its own history."""
        data = cells.readable(other)
        if data is None or data.shape[0] != len(rows):
            return None
        hashes = fingerprint(data)
        known = self.tables.whole(hashes, id(other))
        effects = effects_beside(known, rows) if known else {}
        table = Seen(rows.family, rows.ids, hashes, cells.names_of(data), effects, rows.declared)
        if known is None:
            self.tables.add_columns(table)
        return table

    def _declared_nearby(
        self, length: int, features: ColumnHashes, target: ColumnHashes | None, have: Any
    ) -> dict[str, Declared]:
        """Group and time columns are seldom features: they stay in the frame that X came from."""
        wanted = self.watcher.columns
        missing = None if wanted is None else set(wanted).difference(have)
        found: dict[str, Declared] = {}
        for frame in self._frames_in_reach() if missing is None or missing else ():
            if len(frame) == length and next(named_columns(frame, missing), None):
                theirs = column_hashes(frame)
                if any(ours and share_columns(ours, theirs) for ours in (features, target)):
                    found = {**declared_in(frame, missing), **found}
        return found

    def _frames_in_reach(self) -> Iterator[Any]:
        assert self.frame
        found = {}
        for caller in users_frames(self.frame):
            variables = caller.f_locals
            for value in (*variables.values(), *caller.f_globals.values()):
                if cells.is_frame(value) and cells.readable(value) is not None:
                    found[id(value)] = value
            # Before Python 3.13 this is a snapshot, which would keep deleted variables alive.
            # It is emptied unless the program holds it too, as `eval` and `locals()` do.
            is_snapshot = caller.f_code.co_flags & inspect.CO_OPTIMIZED and type(variables) is dict
            if is_snapshot and sys.getrefcount(variables) <= _OWN_REFERENCES:
                for name in (*caller.f_code.co_varnames, *caller.f_code.co_cellvars):
                    variables.pop(name, None)
        return iter(found.values())
