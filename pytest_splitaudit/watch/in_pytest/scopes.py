"""Which ledger takes a call, and which ledgers a test is answerable for."""

from __future__ import annotations

import inspect
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from types import FrameType
from typing import Any, NamedTuple

import pytest

from pytest_splitaudit.watch.watcher import Ledger


class _Import(NamedTuple):
    ledger: Ledger
    module: str
    earlier_names: frozenset[str]  # its globals before the first watched call


class Scopes:
    def __init__(self) -> None:
        self.test_modules: set[str] = set()
        self._imports: dict[str, _Import] = {}
        self._fixtures: dict[pytest.FixtureDef[Any], Ledger] = {}
        self._item: pytest.Item | None = None
        self._open: list[Ledger] = []  # the test's, then those of the fixtures being set up

    @contextmanager
    def test(self, item: pytest.Item) -> Iterator[None]:
        self._item, self._open = item, [Ledger()]
        try:
            yield
        finally:
            self._item, self._open = None, []

    @contextmanager
    def fixture(self, definition: pytest.FixtureDef[Any]) -> Iterator[None]:
        ledger = Ledger()
        self._open.append(ledger)
        try:
            yield
        finally:
            self._open.remove(ledger)
            if ledger.passes:
                self._fixtures[definition] = ledger

    def forget(self, definition: pytest.FixtureDef[Any]) -> None:
        self._fixtures.pop(definition, None)

    def in_sight(self, frame: FrameType) -> list[Ledger]:
        if self._item is None:
            path = self._importing(frame)
            own = [self._imports[path].ledger]
        else:
            path, own = str(self._item.path), [*reversed(self._open), *self._requested()]
        return list(dict.fromkeys(own + [each.ledger for each in self._imports_for(path)]))

    def of_test(self) -> list[Ledger]:
        """Its own first, its fixtures', and those of the imports whose results it uses."""
        assert self._item
        ledgers = [*self._open, *self._requested()]
        imports = list(self._imports_for(str(self._item.path)))
        read: set[str] = set()
        if imports and isinstance(self._item, pytest.Function):
            function = inspect.unwrap(self._item.function)
            read.update(function.__code__.co_names if inspect.isfunction(function) else ())
        for each in reversed(imports):  # an import can only use what an earlier one made
            is_borrowed = any(each.ledger.token in ledger.borrowed for ledger in ledgers)
            if is_borrowed or not read.isdisjoint(_results_of(each)):
                ledgers.append(each.ledger)
        return ledgers

    def of_imports(self, selected: set[str]) -> Iterator[tuple[str, list[Ledger]]]:
        """For each module that made watched calls, unless none of its tests was selected."""
        for path, own in self._imports.items():
            if path in selected or path not in self.test_modules:
                others = (each.ledger for each in self._imports_for(path) if each is not own)
                yield path, [own.ledger, *(o for o in others if o.token in own.ledger.borrowed)]

    def _imports_for(self, path: str) -> Iterator[_Import]:
        for own_path, each in self._imports.items():
            if own_path == path or own_path not in self.test_modules:
                yield each

    def _requested(self) -> list[Ledger]:
        # The request knows of `getfixturevalue` calls, which the item's own list lacks.
        names = getattr(getattr(self._item, "_request", None), "fixturenames", ())
        return [self._fixtures[each] for each in reversed(self._fixtures) if each.argname in names]

    def _importing(self, frame: FrameType) -> str:
        while frame.f_code.co_name != "<module>" and frame.f_back:
            frame = frame.f_back
        path = os.path.abspath(frame.f_code.co_filename)
        if path not in self._imports:
            variables = frame.f_globals
            self._imports[path] = _Import(Ledger(), variables["__name__"], frozenset(variables))
        return path


def _results_of(imported: _Import) -> Iterator[str]:
    """The variables that the module set after its first watched call, such as a score."""
    variables = getattr(sys.modules.get(imported.module), "__dict__", {})
    for name in variables.keys() - imported.earlier_names:
        if not (callable(variables[name]) or inspect.ismodule(variables[name])):
            yield name
