"""What most effects need from a call."""

from pytest_splitaudit.static.interpreter.arguments import UNKNOWN, Call
from pytest_splitaudit.static.interpreter.conversion import as_data
from pytest_splitaudit.static.interpreter.machine import Machine
from pytest_splitaudit.static.interpreter.values import Data, Items, constant


def rows_given(m: Machine, call: Call, name: str = "rows") -> Data:
    """The named argument as rows, or the first one if the table does not name it."""
    value = call.given(name) if name in call.entry.parameters else call.first
    return as_data(m, value, call.place)


def split_input(m: Machine, data: Data) -> Data:
    """A `rows=N` comment on the line of a split speaks of what is split."""
    return data.like(data.rows._replace(size=m.declared_size)) if m.declared_size else data


def runs_down_rows(call: Call) -> bool | None:
    """Whether the `axis` argument takes in all rows. None if we cannot tell."""
    given = call.get("axis")
    if given is None:
        return None if call.is_open else True
    if isinstance(given, Items):
        return any(constant(each) == 0 for each in given.items)
    axis = constant(given, UNKNOWN)
    return (
        None
        if axis is UNKNOWN
        else axis in (0, "index", "rows") or str(axis).startswith(("vertical", "diagonal"))
    )
