"""Masks, and the methods that filter rows."""

from pytest_splitaudit.rules.provenance import Cut, next_serial
from pytest_splitaudit.rules.rows import Order, Size
from pytest_splitaudit.static.effects.common import rows_given
from pytest_splitaudit.static.effects.frames import bound_to
from pytest_splitaudit.static.interpreter import cuts
from pytest_splitaudit.static.interpreter.arguments import Call
from pytest_splitaudit.static.interpreter.columns import select_columns
from pytest_splitaudit.static.interpreter.conversion import as_data, combine, digest, holds_rows
from pytest_splitaudit.static.interpreter.machine import Machine, effect
from pytest_splitaudit.static.interpreter.operators import operate
from pytest_splitaudit.static.interpreter.picking import keep_where
from pytest_splitaudit.static.interpreter.stacks import without_stacking
from pytest_splitaudit.static.interpreter.unstacking import blocks_of
from pytest_splitaudit.static.interpreter.values import (
    Constant,
    Data,
    Function,
    Items,
    Value,
    constant,
)


@effect("filter")
def filter_(m: Machine, call: Call) -> Value:
    data, condition = rows_given(m, call), call.get("condition")
    if call.fact("fills") and (len(call.values) > 2 or (data.rows.column and not data.polars)):
        return combine(m, call.values, call.place)
    if isinstance(condition, Data) and condition.form != "names":
        return keep_where(
            m, data, as_data(m, bound_to(m, data, condition, call), call.place), call.place
        )
    if call.entry.name == "filter" and not isinstance(condition, Function | Constant):
        return select_columns(data, condition, call.place)
    subject = condition.key if constant(condition) is not None and condition else next_serial()
    return cuts.keep(
        m, data, cuts.filter_cut(subject, None, True, call.place), cuts.at_most(data.rows.size)
    )


@effect("distinct")
def distinct(m: Machine, call: Call) -> Value:
    """Undoes a stacking of copies. With `keep=False`, later tables are taken out of the first."""
    data = rows_given(m, call)
    if data.blocks and call.option("keep") is False:
        first, cut = blocks_of(data, data.blocks[:1]), Cut("opaque", data.born, None, call.place)
        data = cuts.keep(m, first, cut, first.rows.size)
    size = m.shapes.size(call.place, cuts.at_most(data.rows.size))
    return data.like(without_stacking(data.rows)._replace(size=size))


@effect("subset")
def subset(m: Machine, call: Call) -> Value:
    data = rows_given(m, call)
    return data.like(
        data.rows._replace(size=m.shapes.size(call.place, cuts.at_most(data.rows.size)))
    )


def _mask(data: Data, test: tuple[object, object, bool]) -> Data:
    mask = data.like(form=data.form if data.form == "element" else "mask")
    mask.test = test
    return mask


@effect("missing")
def missing(m: Machine, call: Call) -> Value:
    data = rows_given(m, call)
    subject = (data.rows.strands[0].source, data.rows.column) if data.rows.column else data.key
    return (
        digest(m, [])
        if data.is_digest
        else _mask(data, ((subject, "missing"), None, not call.fact("present")))
    )


@effect("isin")
def isin(m: Machine, call: Call) -> Value:
    data, values = rows_given(m, call), call.get("values")
    ids = (
        as_data(m, values, call.place)
        if isinstance(values, Data) or (isinstance(values, Items) and values.data)
        else None
    )
    if (
        ids
        and not ids.is_digest
        and any(cut.kind != "key" for cut in cuts.cuts_added(ids.rows, data.rows))
    ):
        return _mask(
            data,
            (ids.like(ids.rows._replace(size=Size(), order=Order(), marks={}), "mask"), None, True),
        )
    question = "in" if holds_rows(values) else "among constants"
    mask = _mask(data, ((data.key, question, values and values.key), None, True))
    # These are ids of some of the same rows, which a step such as a join has thinned unseen.
    mask.may_miss = bool(ids and ids.rows.strands == data.rows.strands)
    return mask


@effect("compare")
def compare(m: Machine, call: Call) -> Value:
    symbol = {"eq": "==", "ne": "!=", "gt": ">", "ge": ">=", "lt": "<", "le": "<="}.get(
        call.entry.name
    )
    if symbol and len(call.positional) > 1:
        return operate(m, symbol, call.positional[0], call.positional[1], call.place)
    return _mask(combine(m, call.values, call.place), (next_serial(), None, True))


@effect("unique")
def unique(m: Machine, call: Call) -> Value:
    """Distinct values are rows of their own: splitting them is a split by group."""
    data = rows_given(m, call)
    if data.frame or "axis" in call.keywords:
        return subset(m, call)
    return m.unknown("table")
