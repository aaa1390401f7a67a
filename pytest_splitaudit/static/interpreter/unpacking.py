"""Unpacks a value into several names, and notes what those names say of a split's outputs."""

from pytest_splitaudit.rules.events import Split
from pytest_splitaudit.rules.findings import Place
from pytest_splitaudit.rules.names import role_of
from pytest_splitaudit.rules.provenance import Cut
from pytest_splitaudit.rules.rows import Size
from pytest_splitaudit.static.interpreter.conversion import as_data, narrowed
from pytest_splitaudit.static.interpreter.joins import join
from pytest_splitaudit.static.interpreter.machine import Machine, assigns
from pytest_splitaudit.static.interpreter.numbers import length_of
from pytest_splitaudit.static.interpreter.values import (
    Data,
    Either,
    Items,
    Number,
    Value,
    View,
)
from pytest_splitaudit.static.syntax import nodes


@assigns(nodes.Display)
def _unpack(m: Machine, target: nodes.Display, value: Value) -> None:
    names = [nodes.spelling(each) for each in target.items]
    starred = next(
        (at for at, each in enumerate(target.items) if isinstance(each, nodes.Unary)), None
    )
    values = _unpacked(m, value, names, starred, m.place(target))
    _note_split_outputs(m, values, names, target)
    for each, item in zip(target.items, values, strict=True):
        m.assign(each.operand if isinstance(each, nodes.Unary) else each, item)


def _unpacked(
    m: Machine, value: Value, names: list[str], starred: int | None, place: Place
) -> list[Value]:
    count = len(names)
    if isinstance(value, Either):
        options = [
            (guards, _unpacked(m, option, names, starred, place))
            for guards, option in value.options
        ]
        return [
            join(m, [(guards, values[at]) for guards, values in options]) for at in range(count)
        ]
    if isinstance(value, View) and value.kind == "shape":
        return [length_of(m, value.data.rows), *(Number() for _ in names[1:])]
    if isinstance(value, Items) and value.items:
        items = list(value.items)
        if starred is not None and value.exact and len(items) >= count - 1:
            end = len(items) - (count - starred - 1)
            return [*items[:starred], Items(tuple(items[starred:end])), *items[end:]]
        if len(items) == count:
            return items
        if value.exact:
            return [m.unknown() for _ in names]
    data = as_data(m, value, place)
    in_parts = len({role_of(name) for name in names} - {None}) > 1
    # The items of a list of tables are as many tables, and no fields of one row.
    are_tables = isinstance(value, Items) and not any(
        isinstance(item, Data) and item.form == "element" for item in value.items
    )
    are_fields = data.form in ("element", "table", "positions") and not (in_parts or are_tables)
    if data.is_digest or are_fields:
        return [data.like(data.rows._replace(column=None)) for _ in names]
    # An unknown call's results: parts, if their names say so, and otherwise perhaps just columns.
    parts: list[Value] = []
    for at, name in enumerate(names):
        role = role_of(name)
        cut = (
            Cut("opaque", (data.key, role), None, place)
            if role
            else Cut("key", ("item", at), None, place)
        )
        part = data.like(narrowed(data.rows, cut)._replace(size=m.shapes.size(place, Size())))
        m.cut_rows[cut] = data.rows, part.rows
        parts.append(part)
    return parts


def _note_split_outputs(
    m: Machine, values: list[Value], names: list[str], target: nodes.Display
) -> None:
    outputs = [value.output_of if isinstance(value, Data) else None for value in values]
    for split in {each[0]: None for each in outputs if each}:
        _note_unpacking(
            split,
            [
                (each[1], name)
                for each, name in zip(outputs, names, strict=True)
                if each and each[0] is split
            ],
            m.place(target),
        )


def note_output_taken(value: Value) -> None:
    """`train_test_split(X)[0]` only draws a sample, until a held-out part is taken too."""
    if isinstance(value, Data) and value.output_of:
        split, number = value.output_of
        if split.kind == "holdout" and split.unpacked_at is None:
            split.sides_taken |= {number % 2}
            split.drops_held_out = 1 not in split.sides_taken


def _note_unpacking(split: Split, named: list[tuple[int, str]], place: Place) -> None:
    """Outputs are numbered as train, held out, train, held out."""
    for side, attribute in enumerate(("drops_train", "drops_held_out")):
        names = [name for number, name in named if number % 2 == side]
        if names and split.unpacked_at is None and split.kind != "folds":
            unnamed = all(name and not name.strip("_") for name in names)
            setattr(split, attribute, unnamed or (side == 1 and split.size == 0))
    if split.unpacked_at is None or not any(map(role_of, split.output_names)):
        if [number for number, _ in named] == list(
            range(2 if split.kind == "folds" else 2 * len(split.inputs))
        ):
            split.output_names = tuple(name for _, name in named)
        split.unpacked_at = place
