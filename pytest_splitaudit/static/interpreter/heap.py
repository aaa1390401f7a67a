"""All changes to values pass through here, so that a branch can be tried and taken back."""

from typing import Any, NamedTuple

from pytest_splitaudit.rules.provenance import next_serial
from pytest_splitaudit.static.interpreter.values import Value

ABSENT: Any = object()


class Change(NamedTuple):
    owner: Value
    store: dict[str, Any]
    name: str
    value: Any


Changes = dict[tuple[int, str], Change]


class Heap:
    def __init__(self) -> None:
        self._trials: list[tuple[int, Changes]] = []

    def write(self, owner: Value, store: dict[str, Any], name: str, value: Any) -> None:
        if self._trials:
            started, before = self._trials[-1]
            # What the trial itself created has no earlier state to go back to.
            if owner.born < started and (id(store), name) not in before:
                before[id(store), name] = Change(owner, store, name, store.get(name, ABSENT))
        _put(store, name, value)

    def set(self, owner: Value, **attributes: Any) -> None:
        for name, value in attributes.items():
            self.write(owner, vars(owner), name, value)

    def begin(self) -> None:
        self._trials.append((next_serial(), {}))

    def undo(self) -> Changes:
        """Takes back all since `begin`, and returns the values that it had come to."""
        changes = {}
        for key, (owner, store, name, before) in self._trials.pop()[1].items():
            changes[key] = Change(owner, store, name, store.get(name, ABSENT))
            _put(store, name, before)
        return changes


def _put(store: dict[str, Any], name: str, value: Any) -> None:
    if value is ABSENT:
        store.pop(name, None)
    else:
        store[name] = value
