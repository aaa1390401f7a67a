"""Windows and shifts along time."""

from pytest_splitaudit.rules.rows import Columns, Lag, LookAhead, Mark, Order, Origin, Size
from pytest_splitaudit.static.effects.common import rows_given, runs_down_rows
from pytest_splitaudit.static.interpreter.arguments import Call
from pytest_splitaudit.static.interpreter.machine import Machine, effect
from pytest_splitaudit.static.interpreter.marks import lasting, without
from pytest_splitaudit.static.interpreter.numbers import is_number
from pytest_splitaudit.static.interpreter.values import Data, Value, View, constant


@effect("window")
def window(m: Machine, call: Call) -> Value:
    data, step = rows_given(m, call), f"{call.entry.name}()"
    marks: list[Mark] = [Lag(call.place, step)]
    if call.option("center") is True:
        marks.append(LookAhead(call.place, "a centred window"))
    rows = (
        data.rows._replace(marks=without(data.rows.marks, Origin))
        if constant(call.keywords.get("closed")) in ("left", "neither")
        else data.rows
    )
    windowed = data.like(rows.with_marks(*marks))
    return windowed if call.fact("complete") else View("window", windowed)


@effect("shift")
def shift(m: Machine, call: Call) -> Value:
    data, periods, step = rows_given(m, call), call.get("periods"), f"{call.entry.name}()"
    if (
        data.form == "element"
        or not runs_down_rows(call)
        or (call.entry.name == "roll" and not data.rows.column)
    ):
        return data.like()
    amount = constant(periods)
    ahead = amount < 0 if is_number(amount) else call.is_negated("periods")
    marks = (
        without(data.rows.marks, Origin)
        if call.entry.name in ("shift", "roll") and amount != 0
        else data.rows.marks
    )
    if not ahead:  # a lag of a lead may be either
        marks = without(marks, LookAhead)
    mark = LookAhead(call.place, f"a negative {step}") if ahead else Lag(call.place, step)
    return data.like(data.rows._replace(marks=marks).with_marks(mark))


@effect("sliding-windows")
def sliding_windows(m: Machine, call: Call) -> Value:
    if not runs_down_rows(call):
        return rows_given(m, call).like()
    rows = rows_given(m, call).rows
    rows = rows._replace(
        marks=lasting(rows), columns=Columns(), column=None, size=rows.size._replace(low=0)
    )
    return Data(rows.with_marks(Lag(call.place, "the sliding window")))


@effect("new-periods")
def new_periods(m: Machine, call: Call) -> Value:
    """pandas' `.resample("D")`: the same stretch of time, in other rows."""
    data = rows_given(m, call)
    return View(
        "window",
        data.like(data.rows._replace(size=m.shapes.size(call.place, Size()), order=Order("time"))),
    )
