"""Arithmetic on constants and on lengths, kept exact enough to compare where slices end."""

import math
import operator
from collections.abc import Callable, Hashable
from typing import Any

from pytest_splitaudit.rules.provenance import END, Edge, Strand
from pytest_splitaudit.rules.rows import Rows
from pytest_splitaudit.static.interpreter.machine import Machine
from pytest_splitaudit.static.interpreter.values import GAP, Constant, Number, Value, constant

LARGEST = 10**15
LONGEST_TEXT = 1_000
OPERATIONS: dict[str, Callable[[Any, Any], Any]] = {
    "+": operator.add, "-": operator.sub, "*": operator.mul, "/": operator.truediv,
    "//": operator.floordiv, "%": operator.mod, "**": math.pow, "<": operator.lt,
    ">": operator.gt, "<=": operator.le, ">=": operator.ge, "==": operator.eq, "!=": operator.ne,
    "is": operator.eq, "is not": operator.ne, "in": lambda a, b: a in b,
    "not in": lambda a, b: a not in b,
}  # fmt: skip
ROUNDINGS: dict[str, Callable[[Any], float]] = {
    "ceil": math.ceil,
    "floor": math.floor,
    "round": round,
    "rint": round,
    "abs": abs,
}


def fold(symbol: str, left: Constant, right: Constant) -> Constant | None:
    a, b = left.value, right.value
    if isinstance(a, str):
        if symbol in ("/", "%"):
            text = f"{a}/{b}" if symbol == "/" else a.replace("%s", str(b)).replace("%d", str(b))
            return Constant(text[-LONGEST_TEXT:], left.soft or right.soft)
        if symbol != "+" and (GAP in a or GAP in str(b)):
            return None
    if symbol == "*" and not (is_number(a) and is_number(b)):
        return None
    try:
        result = OPERATIONS[symbol](a, b)
        if symbol == "**" and isinstance(a, int) and isinstance(b, int) and b >= 0:
            result = round(result)
    except (KeyError, TypeError, ValueError, ArithmeticError):
        return None
    too_large = abs(result) > LARGEST if is_number(result) else len(str(result)) > LONGEST_TEXT
    return None if too_large else Constant(result, left.soft or right.soft)


def is_number(value: object) -> bool:
    return (
        isinstance(value, int | float)
        and not isinstance(value, bool)
        and -LARGEST * 10 < value < LARGEST * 10
    )


def count_in(value: Value | None) -> int | None:
    count = constant(value)
    return int(count) if is_number(count) and count >= 0 else None


def length_key(m: Machine, strands: tuple[Strand, ...]) -> Hashable:
    """Columns of one table are equally long."""
    return m.symbol(
        "length", *((s.source, *(c.key for c in s.cuts if c.kind != "key")) for s in strands)
    )


def length_of(m: Machine, rows: Rows) -> Number:
    length = Number(length_key(m, rows.strands))
    length.value, length.share, length.rows = rows.size.exact, 1.0, rows
    return length


def arithmetic(m: Machine, symbol: str, left: Value, right: Value) -> Number:
    keys = sorted((left.key, right.key), key=hash) if symbol in "+*" else (left.key, right.key)
    result = Number(m.symbol(symbol, *keys))
    a, b = constant(left), constant(right)
    if is_number(a) and is_number(b) and (folded := fold(symbol, Constant(a), Constant(b))):
        result.value = folded.value
    numbers = [each for each in (left, right) if isinstance(each, Number)]
    result.loop = next((each.loop for each in numbers if each.loop), None)
    result.slides = symbol in "+-" and sum(each.slides for each in numbers) == 1
    if symbol == "+" and isinstance(left, Number) and left.stride:
        result.lead = right
    lengths = [each for each in numbers if each.share is not None and each.rows]
    if lengths and not result.loop:
        result.rows = lengths[0].rows
        result.share = _share(m, symbol, left, right, lengths)
    return result


def _share(
    m: Machine, symbol: str, left: Value, right: Value, lengths: list[Number]
) -> float | None:
    if len(lengths) == 2:
        same = len({length_key(m, each.rows.strands) for each in lengths if each.rows}) == 1
        return (
            OPERATIONS[symbol](lengths[0].share, lengths[1].share)
            if same and symbol in "+-"
            else None
        )
    share, other = lengths[0].share or 0.0, constant(right if lengths[0] is left else left)
    if not is_number(other) or not other:
        return None
    if symbol == "*":
        return float(share * other)
    if lengths[0] is left and symbol in ("/", "//"):
        return float(share / other)
    # A few rows either way leave a share as it is, but turn a whole length into something else.
    return share if symbol in "+-" and share != 1 and lengths[0] is left else None


def rounded(m: Machine, name: str, value: Value) -> Value:
    plain = constant(value)
    rounding = ROUNDINGS.get(name, float if name.startswith("float") else int)
    if isinstance(value, Constant):
        try:
            return Constant(rounding(plain), value.soft)
        except (TypeError, ValueError, OverflowError):
            return m.unknown()
    result = value.copy()
    result.key = m.symbol(name, value.key)
    if isinstance(result, Number) and is_number(plain):
        result.value = rounding(plain)
    return result


def edge_at(m: Machine, value: Value, rows: Rows) -> Edge:
    """Where a slice's bound falls in these rows."""
    offset, total = constant(value), rows.size.exact
    if is_number(offset):
        offset = int(offset)
        if total:
            offset = min(total, max(0, offset + total if offset < 0 else offset))
        share = offset / total if total else getattr(value, "share", None)
        return Edge(
            offset,
            share if share is not None and 0 <= share <= 1 and (total or share < 1) else None,
            offset,
        )
    if value.key == length_key(m, rows.strands):
        return END
    share = value.share if isinstance(value, Number) else None
    if share is None or not 0 < abs(share) < 1:
        return Edge(value.key)
    return Edge(value.key, share % 1)
