"""Sees an instance of a torch-style data set class as rows."""

from pytest_splitaudit.rules.names import role_of
from pytest_splitaudit.rules.provenance import Cut, next_serial
from pytest_splitaudit.rules.rows import Columns, Label, Lag, Lesson, Rows, Size
from pytest_splitaudit.static.interpreter.conversion import as_data, holds_rows, narrowed
from pytest_splitaudit.static.interpreter.joins import rank
from pytest_splitaudit.static.interpreter.machine import Machine, converts
from pytest_splitaudit.static.interpreter.marks import marks_in
from pytest_splitaudit.static.interpreter.values import (
    Data,
    Function,
    Instance,
    Loop,
    Number,
    Value,
    constant,
)


@converts(Instance)
def _dataset_as_data(m: Machine, instance: Instance, depth: int) -> Data:
    m.heap.set(instance, data=m.unknown("table"))  # what its own methods see meanwhile
    rows = _counted_rows(m, instance) or _held_rows(m, instance, depth)
    served = [
        mark
        for mark in marks_in(_any_item(m, instance))
        if isinstance(mark, Lag) or (isinstance(mark, Lesson) and not mark.from_one_item)
    ]
    rows = rows._replace(columns=Columns(), column=None).with_marks(*served)
    made_by = instance.made_by
    roles = {
        role_of(text) for each in made_by.values if isinstance(text := constant(each), str)
    } - {None}
    if len(roles) == 1 and (role := roles.pop()) and not rows.label:
        rows = rows._replace(label=Label(role, role, made_by.place))
    if instance.label and not (rows.label and m.frame.given):
        rows = rows._replace(label=instance.label)
    m.heap.set(instance, data=(data := Data(rows)))
    return data


def _call_own(m: Machine, instance: Instance, name: str, *given: Value) -> Value | None:
    if not isinstance(instance.of.member(name), Function):
        return None
    return m.call_method(instance, name, instance.made_by.with_only(*given))


def _any_item(m: Machine, instance: Instance) -> Value | None:
    index = Number()
    index.loop, index.slides = Loop(next_serial(), None, m.guards), True
    return _call_own(m, instance, "__getitem__", index)


def _counted_rows(m: Machine, instance: Instance) -> Rows | None:
    """`__len__` says which of the things that it holds are its rows."""
    length = _call_own(m, instance, "__len__")
    if not isinstance(length, Number) or length.share != 1 or length.rows is None:
        return None
    held = [
        each.rows for each in instance.fields.values() if isinstance(each, Data) and rank(each) > 3
    ]
    if held and not length.rows.strands[0].source.name:  # indices into what it holds
        return (
            narrowed(
                held[0],
                *length.rows.strands[0].cuts,
                Cut("opaque", length.key, None, instance.made_by.place),
            )._replace(size=length.rows.size)
            if length.rows not in held
            else length.rows
        )
    return length.rows


def _held_rows(m: Machine, instance: Instance, depth: int) -> Rows:
    """The rows that it holds, or some of them if it was told anything that could say which."""
    made_by = instance.made_by
    held = [
        as_data(m, each, made_by.place, depth)
        for each in instance.fields.values()
        if holds_rows(each)
    ]
    main = max(held, key=rank, default=None)
    if main is None or rank(main) <= 3:
        return m.unknown().rows
    options = [
        each.key
        for name, each in [*enumerate(made_by.positional), *made_by.keywords.items()]
        if not (isinstance(each, Data) and rank(each) > 3 and each.form != "positions")
        and "transform" not in str(name)
    ]
    if not options:
        return main.rows
    return narrowed(main.rows, Cut("opaque", m.symbol(*options), None, made_by.place))._replace(
        size=Size()
    )
