"""Moves a scaler's fit and transform behind the split that follows them in a straight line."""

import re
from collections.abc import Callable, Iterator
from itertools import count, takewhile
from typing import NamedTuple

import libcst as cst

from pytest_splitaudit.source.lines import COMMENT, STRING
from pytest_splitaudit.source.spelling import Edit

from .syntax import CallSite, Code, Declined, is_plain_reference

_NOT_CODE = re.compile(rf"{COMMENT}|(\b[rR]?[fFtT][rR]?)?(?:{STRING})", re.DOTALL)
_JUMPS = {"break", "continue", "raise", "return", "yield"}


class _Line(NamedTuple):
    cell: int | None
    start: int
    depth: int
    code: str  # without indentation, comments and plain strings

    def names(self) -> list[str]:
        return _names_in(self.code)


def move_behind(
    fit: CallSite,
    split: CallSite,
    code: Code,
    new_names: Iterator[str],
    is_imported: Callable[[str], bool],
) -> Iterator[Edit]:
    lines = list(_lines_of(code))
    step, alias, applied = _scaling(fit, lines, code)
    rows, *labels = (argument.value for argument in fit.positional)
    target = applied.assigned_to()
    if not isinstance(target, cst.Name):
        raise Declined("the result goes into part of a table or an object")
    scaled = target.value
    if "\n" in fit.source(rows) + fit.source(step) or not _only_selects(rows):
        raise Declined("its input is computed on the spot")
    if not isinstance(step, cst.Call) and not is_plain_reference(step):
        raise Declined("the step is looked up on the spot")

    first, last = (_index_of(site, lines) for site in (applied, split))
    ingredients = _names_in(fit.source(rows)) + _names_in(fit.source(step))[:1] + _names_in(alias)
    _require_straight_line(lines[first : last + 1], {scaled, *ingredients})
    _require_no_other_reader(scaled, lines, first, last, is_imported)

    inputs = [split.source(argument.value) for argument in split.positional]
    outputs = [split.source(output) for output in split.unpacked_to()]
    if len(outputs) != 2 * len(inputs) or scaled not in inputs:
        raise Declined(f"`{scaled}` does not go straight into the split")
    position = inputs.index(scaled)
    training, held_out = outputs[2 * position : 2 * position + 2]
    arguments = [training]
    for label in map(fit.source, labels):
        if label not in inputs:
            raise Declined(f"`{label}` is not split with the rows")
        arguments.append(outputs[2 * inputs.index(label)])
    if "_" in arguments:
        raise Declined("the training part is thrown away")

    name = alias or (next(new_names) if isinstance(step, cst.Call) else fit.source(step))
    yield _leave(fit, "" if name == fit.source(step) else f"{name} = {fit.source(step)}")
    if applied is not fit:
        yield _leave(applied, "")
    if fit.source(rows) != scaled:
        yield split.replace(split.positional[position].value, fit.source(rows))
    added = f"\n{split.indent}{training} = {name}.fit_transform({', '.join(arguments)})"
    if held_out != "_":
        added += f"\n{split.indent}{held_out} = {name}.transform({held_out})"
    yield Edit(split.cell, split.logical.end, split.logical.end, added)


def _scaling(
    fit: CallSite, lines: list[_Line], code: Code
) -> tuple[cst.BaseExpression, str, CallSite]:
    """The step, the name that `name = step.fit(X)` gives it, and the call that applies it."""
    if step := fit.receiver("fit_transform"):
        return step, "", fit
    step = fit.receiver("fit")
    if step is None:
        raise Declined("only a step with `fit` and `transform` can be moved")
    alias = "" if fit.stands_alone else fit.source(fit.assigned_to())
    name, index = alias or fit.source(step), _index_of(fit, lines)
    for below in lines[index + 1 : index + 2]:
        if below.depth == lines[index].depth and ".transform(" in below.code:
            line = code[below.cell].text.count("\n", 0, below.start) + 1
            applied = CallSite(code, below.cell, line, None)
            used = applied.receiver("transform")
            is_same_step = used and applied.source(used) == name and "(" not in name
            inputs = [applied.source(argument) for argument in applied.positional]
            if is_same_step and inputs == [fit.source(fit.positional[0])]:
                return step, alias, applied
    raise Declined("the next statement does not transform the same rows")


def _only_selects(rows: cst.BaseExpression) -> bool:
    """A reference, or `table.drop(...)` or `.to_numpy()` of one, which a split takes as well."""
    match rows:
        case cst.Call(func=cst.Attribute(value=table, attr=cst.Name("drop" | "to_numpy"))):
            return _only_selects(table) and all(map(is_plain_reference, rows.args))
    return is_plain_reference(rows)


def _names_in(source: str) -> list[str]:
    """Variables, and the words of f-strings. Not attributes."""
    return re.findall(r"(?<![\w.])[^\W\d]\w*", _without_text(source))


def _without_text(source: str) -> str:
    return _NOT_CODE.sub(lambda text: text[0] if text[1] else "", source)


def _lines_of(code: Code) -> Iterator[_Line]:
    for cell, text in code.items():
        for logical in text.logical:
            source = text.text[logical.start : logical.end]
            if bare := _without_text(source).strip():
                yield _Line(cell, logical.start, len(source) - len(source.lstrip()), bare)


def _index_of(site: CallSite, lines: list[_Line]) -> int:
    return [line[:2] for line in lines].index((site.cell, site.logical.start))


def _require_straight_line(lines: list[_Line], names: set[str]) -> None:
    depths = [line.depth for line in lines]
    if len(lines) < 2 or not depths[0] == depths[-1] == min(depths):
        raise Declined("the split does not follow in the same block")
    for line in lines[1:-1]:
        if used := names.intersection(line.names()):
            raise Declined(f"`{min(used)}` is used on the way to the split")
        if _JUMPS.intersection(line.names()):
            raise Declined("the split does not always follow")


def _require_no_other_reader(
    name: str, lines: list[_Line], first: int, last: int, is_imported: Callable[[str], bool]
) -> None:
    """After the move, `name` is unscaled or gone, so only the split may have read it."""
    used_elsewhere = Declined(f"`{name}` is used elsewhere too")
    depth = lines[first].depth
    headers = _headers_above(lines, first)
    function = next((index for index in headers if _starts(lines[index], "def")), None)
    floor = -1 if function is None else lines[function].depth
    scope = lines[function or 0 : first]
    if _reads(lines[last], name) > 1:
        raise used_elsewhere
    if any(_starts(line, "global|nonlocal") and name in line.names() for line in scope):
        raise used_elsewhere
    if function is None and is_imported(name):
        raise Declined(f"another file may import `{name}`")

    # Code above the fit can run after it: in a function, or on a loop's next turn.
    own = -1 if function is None else function
    for index in range(own + 1, first + 1):
        if not _reads(lines[index], name):
            continue
        for header in _headers_above(lines, index):
            if header > own and _runs_again(lines[header], name, header in headers):
                raise used_elsewhere
    if name in lines[last].code.partition("=")[0].replace(",", " ").split():
        return
    for line in takewhile(lambda line: line.depth > floor, lines[last + 1 :]):
        if _reads(line, name):
            raise used_elsewhere
        depth = min(depth, line.depth)
        if line.depth == depth and name in line.names():
            return  # it gets a new value before anything reads it


def _runs_again(header: _Line, name: str, holds_fit: bool) -> bool:
    if _starts(header, "def"):
        return name not in header.names()  # or else the function has its own
    return holds_fit and _starts(header, "for|while")


def _reads(line: _Line, name: str) -> int:
    """How often the line may read the name. `name = ...` does not."""
    assigned = re.match(r"[\w\s,]+=(?!=)", line.code)
    return _names_in(line.code[assigned.end() if assigned else 0 :]).count(name)


def _starts(line: _Line, keywords: str) -> bool:
    return bool(re.match(rf"(?:async\s+)?(?:{keywords})\b", line.code))


def _headers_above(lines: list[_Line], index: int) -> list[int]:
    """The blocks that a line is in, innermost first."""
    headers, depth = [], lines[index].depth
    while depth and (index := index - 1) >= 0:
        if lines[index].depth < depth:
            headers.append(index)
            depth = lines[index].depth
    return headers


def unused_names(code: Code) -> Iterator[str]:
    taken = {word for text in code.values() for word in re.findall(r"\w+", text.text)}
    options = ("scaler" if number == 1 else f"scaler_{number}" for number in count(1))
    yield from (name for name in options if name not in taken)


def _leave(fit: CallSite, statement: str) -> Edit:
    """Replaces the fit's statement, keeping its comments."""
    logical = fit.logical
    comments = "  ".join(comment for _, comment in logical.comments)
    if remainder := "  ".join(filter(None, (statement, comments))):
        return Edit(fit.cell, fit.start, logical.end, remainder)
    if logical.end < len(fit.text):
        return Edit(fit.cell, logical.start, logical.end + 1, "")
    return Edit(fit.cell, max(logical.start - 1, 0), logical.end, "")
