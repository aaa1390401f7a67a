"""Arithmetic and comparisons, on constants, lengths, lists and rows."""

import re

from pytest_splitaudit.rules.findings import Place
from pytest_splitaudit.rules.provenance import Cut, Guard
from pytest_splitaudit.static.interpreter.columns import with_names
from pytest_splitaudit.static.interpreter.conversion import (
    as_data,
    combine,
    digest,
    narrowed,
    opaque_result,
)
from pytest_splitaudit.static.interpreter.lists import concatenated, repeated
from pytest_splitaudit.static.interpreter.machine import Machine
from pytest_splitaudit.static.interpreter.marks import (
    Predicted,
    Scored,
    as_whole,
    marks_in,
    results_in,
    without,
)
from pytest_splitaudit.static.interpreter.numbers import arithmetic, fold, is_number
from pytest_splitaudit.static.interpreter.picking import drop_at
from pytest_splitaudit.static.interpreter.scoring import comparable_scores, scores_of
from pytest_splitaudit.static.interpreter.stacks import stack
from pytest_splitaudit.static.interpreter.values import (
    GAP,
    Constant,
    Data,
    Dictionary,
    Either,
    Items,
    Number,
    Threshold,
    Value,
    View,
    constant,
    strings,
)

# Each comparison as one of three questions, and the answer that makes it true.
QUESTIONS = {
    "==": ("==", True), "!=": ("==", False), "is": ("==", True), "is not": ("==", False),
    "<": ("<", True), ">=": ("<", False), ">": (">", True), "<=": (">", False),
    "in": ("in", True), "not in": ("in", False), "chain": ("chain", True),
}  # fmt: skip
_FILE_NAME = re.compile(r"\.[a-z][a-z0-9]{1,6}$")


def operate(m: Machine, symbol: str, left: Value, right: Value, place: Place) -> Value:
    if isinstance(left, Constant) and isinstance(right, Constant):
        folded = fold(symbol, left, right)
        if folded and not (folded.soft and symbol in QUESTIONS):
            return folded
    if symbol in QUESTIONS:
        return compare(m, symbol, left, right, place)
    if text := _joined_text(symbol, left, right):
        return text
    if symbol == "+" and (names := _more_names(m, left, right)):
        return names
    if isinstance(left, Items) or isinstance(right, Items):
        if symbol == "+" and isinstance(left, Items) and isinstance(right, Items):
            return concatenated(m, left, right, place)
        if (
            symbol == "*"
            and isinstance(left, Items)
            and not (isinstance(right, Data) and right.form == "table")
        ):
            return repeated(m, left, right)
        left, right = (
            as_data(m, each, place) if isinstance(each, Items) else each for each in (left, right)
        )
    if (
        symbol == "+"
        and isinstance(left, Data)
        and isinstance(right, Data)
        and left.is_list
        and not left.is_digest
    ):
        joined = stack(m, [left, right], place)
        joined.is_list = True
        return joined
    if symbol == "-" and isinstance(left, Data) and left.is_list and left.form == "positions":
        return _set_difference(m, left, right, place)
    if symbol in "&^" and isinstance(right, Data) and right.is_list and right.form == "positions":
        return opaque_result(m, [right], place).like(form="positions")
    if _is_scalar(left, right) and _is_scalar(right, left):
        return arithmetic(m, symbol, left, right)
    result = _on_rows(m, symbol, left, right, place)
    result.key = m.symbol(symbol, left.key, right.key)
    if symbol in "&|" and any(
        isinstance(each, Data) and each.form == "mask" for each in (left, right)
    ):
        result.form, result.test = "mask", (result.key, None, True)
        result.rows = result.rows._replace(column=None)
    return result


def _set_difference(m: Machine, whole: Data, part: Value, place: Place) -> Data:
    rest = drop_at(m, whole, as_data(m, part, place), place)
    if rest.rows.strands == whole.rows.strands:
        rest.rows = narrowed(rest.rows, Cut("opaque", part.key, "rest", place))
    return rest


def _more_names(m: Machine, *lists: Value) -> Data | None:
    """A table's column names, and a list of others."""
    for names, more in (lists, lists[::-1]):
        if isinstance(names, Data) and names.form == "names" and isinstance(more, Items):
            longer, added = digest(m, [*marks_in(names), *marks_in(more)]), strings(more)
            longer.form = "names"
            if names.listed and added:
                longer.listed = with_names(names.listed, added)
            return longer
    return None


def _is_scalar(value: Value, other: Value) -> bool:
    if isinstance(value, Data):  # an unknown times a length is a number too
        return (
            value.form == "opaque"
            and isinstance(other, Number)
            and not value.rows.has(Scored)
            and len(value.rows.marks.get(None, ())) < 2
            and bool(other.rows or other.loop)
        )
    return isinstance(value, Number) or is_number(constant(value))


def _joined_text(symbol: str, left: Value, right: Value) -> Constant | None:
    """A path with an unknown folder still has a known name."""
    tail = right.value if isinstance(right, Constant) else None
    if symbol in ("+", "/") and isinstance(tail, str) and _FILE_NAME.search(tail):
        return Constant(GAP + "/" * (symbol == "/") + tail)
    head = left.value if isinstance(left, Constant) else None
    if symbol == "+" and isinstance(right, Data) and right.form == "element":
        return None  # a row's text, built up piece by piece
    if isinstance(head, str) and not (
        isinstance(right, Data) and right.rows.column and right.form != "opaque"
    ):
        return Constant(
            head.replace("%s", GAP) if symbol == "%" else head + "/" * (symbol == "/") + GAP
        )
    return None


def _on_rows(m: Machine, symbol: str, left: Value, right: Value, place: Place) -> Data:
    operands = [
        each.data if isinstance(each, View) and each.kind != "shape" else each
        for each in (left, right)
    ]
    operands = [as_data(m, each, place) if isinstance(each, Either) else each for each in operands]
    if not any(isinstance(each, Data) for each in operands):
        return m.unknown()
    result = combine(m, operands, place)
    may_flip = (symbol in "-/" and marks_in(right)) or (symbol == "*" and constant(right) != 100)
    if may_flip and any(mark.best for mark in result.rows.marked(Scored)):
        marks = (
            each.changed(None) if isinstance(each, Scored) else each for each in marks_in(result)
        )
        result.rows = result.rows._replace(marks=as_whole(marks))
    if symbol in ("-", "==", "!=") and _are_guess_and_truth(left, right):
        scores = scores_of(m, (left, right), place)
        for each in scores if symbol == "==" else ():
            each.best = "max"
        result.rows = result.rows._replace(marks=without(result.rows.marks, Predicted)).with_marks(
            *scores
        )
    return result


def _are_guess_and_truth(*values: Value) -> bool:
    tables = [each for each in values if isinstance(each, Data) and not each.is_digest]
    # A forecast less the last known value is a change, and no error.
    kinds = {(each.rows.has(Predicted), each.form, each.turns) for each in tables}
    is_change = kinds == {(True, "table", (0, 0)), (False, "element", (0, 0))}
    return {kind[0] for kind in kinds} == {True, False} and not is_change


def compare(m: Machine, symbol: str, left: Value, right: Value, place: Place) -> Value:
    known = _decided(symbol, left, right)
    if known is not None:
        return Constant(known)
    question, outcome = QUESTIONS[symbol]
    if question == "==" and isinstance(left, Constant) and not isinstance(right, Constant):
        left, right = right, left
    # The commonest shop, or the latest year, only says which rows to study.
    names_a_value = question == "==" and getattr(right, "form", "") == "summary"
    is_rows = isinstance(left, Data) and left.form == "table" and not results_in([left, right])
    result = _on_rows(m, symbol, left, Number() if names_a_value and is_rows else right, place)
    if not result.is_digest:
        result.form = "element" if result.form == "element" else "mask"
    result.test = _subject(left), (question, right.key), outcome
    level, is_column = (
        constant(right),
        isinstance(left, Data) and left.form != "element" and left.rows.column,
    )
    if question in "<>" and is_column and (is_number(level) or isinstance(level, str)):
        result.test = Threshold(result.test[0], level, question == ">"), None, outcome
    elif question == "in" and (names := strings(right)) and isinstance(right, Items):
        result.test = (
            result.test[0],
            frozenset(("==", Constant(name).key) for name in names),
            outcome,
        )
    elif question != "==":  # such tests are not exclusive as different values are
        result.test = (result.test[0], question, right.key), None, outcome
    result.ranks = question in "<>" and bool(comparable_scores(left) or comparable_scores(right))
    if result.ranks and comparable_scores(left) and comparable_scores(right):
        result.ranks = "each other"
    return result


def _subject(value: Value) -> object:
    if isinstance(value, Data) and value.rows.column and value.form != "element":
        return value.rows.strands[0].source, value.rows.column, value.part
    return value.born if isinstance(value, Constant) else value.key


def _may_be_none(value: Value) -> bool:
    if not isinstance(value, Data):
        return isinstance(value, Constant | Either)
    is_a_part = value.rows.strands[0].cuts and (value.rows.label or value.output_of)
    is_unknown = value.form in ("opaque", "element") and not is_a_part
    return not value.present and (value.optional or is_unknown)


def _decided(symbol: str, left: Value, right: Value) -> bool | None:
    if (
        symbol in ("is", "is not", "==", "!=")
        and isinstance(right, Constant)
        and right.value is None
    ):
        return None if _may_be_none(left) else symbol in ("is not", "!=")
    if (
        symbol in ("in", "not in")
        and constant(left) is not None
        and isinstance(left, Constant)
        and not left.soft
    ):
        listed = right.items if isinstance(right, Items) and right.exact else ()
        if listed and all(constant(item) is not None for item in listed):
            return any(item.key == left.key for item in listed) == (symbol == "in")
        if isinstance(right, Dictionary) and right.exact and left.key in right.entries:
            return symbol == "in"
    return None


def negate(m: Machine, value: Value) -> Value:
    """`not value` and `~value`."""
    verdict = truth(m, value)
    if isinstance(verdict, bool):
        return Constant(not verdict)
    result = value.like() if isinstance(value, Data) else m.unknown()
    result.test = verdict[0], verdict[1], not verdict[2]
    if isinstance(value, Data):
        result.ranks = value.ranks
        result.form = value.form if value.is_digest or value.form == "element" else "mask"
    return result


def truth(m: Machine, value: Value) -> bool | Guard:
    """Whether a value is true, or else the guard under which it is."""
    if isinstance(value, Constant):
        return (
            (value.born, None, True) if value.soft or GAP in str(value.value) else bool(value.value)
        )
    if isinstance(value, Data):
        if (
            value.form == "table"
            and not value.rows.column
            and (value.is_loader or value.rows.label)
        ):
            return True
        guard = value.test or (value.key, None, True)
        if value.rows.marks:
            m.steering[guard[0]] = tuple(
                mark for marks in value.rows.marks.values() for mark in marks
            )
        return guard
    if isinstance(value, Items) and value.exact and value.items:
        return True
    if isinstance(value, Dictionary) and value.exact and value.entries:
        return True
    return value.key, None, True
