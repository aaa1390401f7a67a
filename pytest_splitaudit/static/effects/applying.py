"""Methods that run one of the user's functions on rows."""

from pytest_splitaudit.rules.provenance import next_serial
from pytest_splitaudit.rules.rows import Columns, Lesson, Origin
from pytest_splitaudit.static.effects.common import rows_given, runs_down_rows
from pytest_splitaudit.static.interpreter.arguments import Call
from pytest_splitaudit.static.interpreter.conversion import combine
from pytest_splitaudit.static.interpreter.machine import Machine, effect
from pytest_splitaudit.static.interpreter.marks import applied, as_whole, flat, marks_in
from pytest_splitaudit.static.interpreter.picking import element_of
from pytest_splitaudit.static.interpreter.values import (
    Constant,
    Data,
    Dictionary,
    Function,
    Items,
    Library,
    Method,
    Number,
    Partial,
    Record,
    Value,
)


@effect("apply")
def apply(m: Machine, call: Call) -> Value:
    """`map` and `apply` give a function each value, each row or each whole column."""
    data, function = rows_given(m, call), call.get("function")
    if (
        function is None
        or isinstance(function, Dictionary | Constant | Number)
        or (isinstance(function, Data) and function.form != "opaque")
    ):
        return combine(m, [data, function], call.place)
    if data.form == "opaque" and call.entry.name == "map" and len(call.positional) == 3:
        return m.call(Library("builtins.map"), call.with_only(*call.positional[1:]))  # a pool's
    by_column = (
        call.entry.name in ("apply", "transform") and not data.rows.column and runs_down_rows(call)
    )
    given = (
        data.like()
        if by_column
        or (isinstance(function, Library) and runs_down_rows(call) and not data.rows.column)
        else element_of(data, next_serial())
    )
    given.frame &= not by_column
    known, steered = set(flat(data.rows)), set(m.steering)
    extra = call.keywords.get("args")
    inner = call.with_only(given, *(extra.items if isinstance(extra, Items) else ()))
    inner.keywords = {
        name: value
        for name, value in call.keywords.items()
        if name not in ("axis", "args", "batched", "num_parallel_calls")
    }
    m.applying.append(given.turns[0])
    result = m.call(function, inner)
    m.applying.pop()
    steering = [
        mark
        for subject in m.steering.keys() - steered
        for mark in m.steering[subject]
        if isinstance(mark, Lesson)
    ]
    marks = [*marks_in(result), *sorted(steering, key=lambda mark: mark.place.row)]
    marks = [mark for mark in marks if not (isinstance(mark, Lesson) and mark.from_one_item)]
    if by_column and isinstance(result, Data) and result.is_digest:
        return result
    if call.entry.name == "apply" and not by_column and not data.rows.column:
        whole = data.rows._replace(
            columns=Columns(),
            marks=as_whole(applied([*marks, *data.rows.marks.get(None, ())], call.place)),
        )
        return data.like(whole)
    return data.like(
        data.rows.with_marks(
            *applied(
                (mark for mark in marks if mark not in known and not isinstance(mark, Origin)),
                call.place,
            )
        )
    )


@effect("pipe")
def pipe(m: Machine, call: Call) -> Value:
    if len(call.positional) < 2:
        return m.unknown()
    inner = call.with_only(call.positional[0], *call.positional[2:])
    inner.keywords = call.keywords
    return m.call(call.positional[1], inner)


@effect("submit")
def submit(m: Machine, call: Call) -> Value:
    """An executor's future, whose `result()` is what the function returns."""
    if not isinstance(function := call.get("function"), Function | Method | Partial):
        return m.unknown()
    inner = call.with_only(*call.positional[2:])
    inner.keywords, inner.is_open = call.keywords, call.is_open
    result = call.with_only(m.call(function, inner))
    return Record({"result": Partial(Library("concurrent.futures.Future.result"), result)})
