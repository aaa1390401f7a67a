"""Library calls that cut rows once into a training and a held-out part."""

from collections.abc import Hashable, Sequence
from math import ceil, floor
from typing import Any, NamedTuple

from pytest_splitaudit.rules.events import Split
from pytest_splitaudit.rules.provenance import END, START, Cut, Edge, Span, next_serial
from pytest_splitaudit.rules.rows import Order, Size
from pytest_splitaudit.static.effects.common import rows_given, split_input
from pytest_splitaudit.static.interpreter import cuts
from pytest_splitaudit.static.interpreter.arguments import UNKNOWN, Call
from pytest_splitaudit.static.interpreter.conversion import as_data, narrowed
from pytest_splitaudit.static.interpreter.machine import Machine, effect
from pytest_splitaudit.static.interpreter.numbers import is_number
from pytest_splitaudit.static.interpreter.values import (
    Data,
    Dictionary,
    Items,
    Number,
    Value,
    constant,
)
from pytest_splitaudit.static.syntax import nodes


class Sizes(NamedTuple):
    train: Size
    held_out: Size
    asked: float | int | None  # the held-out share or count
    key: Hashable
    argument: str | None


def sizes_asked(call: Call, whole: Size) -> Sizes:
    """scikit-learn rounds the held-out share up and the training share down, in floats."""
    given = {name: call.get(name) for name in ("test_size", "train_size")}
    test, train = (None if value is None else constant(value, UNKNOWN) for value in given.values())
    argument = next((name for name, value in given.items() if value), None)
    key = tuple(value and value.key for value in given.values())
    if test is None and train is None:
        test = UNKNOWN if call.is_open else call.fact("default_share", UNKNOWN)
        key = (("constant", test), None)
    if not all(each is None or is_number(each) for each in (test, train)):
        return Sizes(
            cuts.at_most(whole),
            Size() if whole.high is None else cuts.at_most(whole),
            None,
            key,
            argument,
        )
    up, down = (round, round) if call.fact("rounding") == "nearest" else (ceil, floor)

    def counts(total: int) -> tuple[int, int]:
        held: Any = test if not isinstance(test, float) else up(test * total)
        kept: Any = train if not isinstance(train, float) else down(train * total)
        return max(0, total - held if kept is None else kept), max(
            0, total - kept if held is None else held
        )

    lows, highs = counts(whole.low), counts(whole.high or 0)
    parts = []
    for side, asked in enumerate((train, test)):
        high = asked if isinstance(asked, int) else None if whole.high is None else highs[side]
        parts.append(whole._replace(low=lows[side], high=high))
    share = test if test is not None else round(1 - train, 6) if isinstance(train, float) else None
    return Sizes(parts[0], parts[1], share, key, argument)


def known_size(inputs: Sequence[Data]) -> Size:
    sizes = [each.rows.size for each in inputs]
    return next(
        (size for size in sizes if size.exact is not None),
        next((size for size in sizes if size.high is not None), sizes[0]),
    )


def divide(
    m: Machine,
    call: Call,
    inputs: Sequence[Data],
    sides: Sequence[tuple[Cut, Size]],
    **details: Any,
) -> tuple[Split, list[list[Data]]]:
    """Cuts each input, and records the first side as training and the last as held out."""
    sides = [(cut, m.shapes.size(call.place, size)) for cut, size in sides]
    for cut, _ in sides:
        cut.in_loop = details.get("repeats", 1) != 1 or m.unrolled > 1
    outputs = [[_part(m, data, cut, size) for cut, size in sides] for data in inputs]
    m.cut_rows.update(
        (cut, (inputs[0].rows, part.rows)) for (cut, _), part in zip(sides, outputs[0], strict=True)
    )
    whole = [m.here(each.rows) for each in inputs]
    whole[0] = whole[0]._replace(size=known_size(inputs))
    target = inputs[1].rows if len(inputs) > 1 else inputs[0].target and inputs[0].target.rows
    split = Split(
        place=call.place,
        inputs=tuple(whole),
        train=m.here(outputs[0][0].rows),
        held_out=m.here(outputs[0][-1].rows),
        **{"target": target, **details},
    )
    for number, part in enumerate(part for pair in outputs for part in pair):
        part.output_of = split, number
    return m.emit(split), outputs


def _part(m: Machine, data: Data, cut: Cut, size: Size) -> Data:
    # A repeated cut is still this split's own, so it is added even if its twin is there.
    strands = tuple(strand._replace(cuts=(*strand.cuts, cut)) for strand in data.rows.strands)
    order = Order("shuffled", axis=m.symbol(cut.key)) if cut.kind == "random" else data.rows.order
    form = data.form if data.form == "positions" else "table"
    part = data.like(data.rows._replace(strands=strands, size=size, order=order, label=None), form)
    part.blocks, part.reindexed = (), None
    part.target = data.target and data.target.like(narrowed(data.target.rows, cut))
    return part


def repeats_in(m: Machine, call: Call) -> int | None:
    """A split in a loop is drawn anew on each turn, unless its seed stays the same."""
    seed = call.get("seed")
    varies = seed is None or (
        isinstance(seed, Number | Data) and any(seed.born > loop.serial for loop in m.loops)
    )
    total = 1
    for loop in m.loops if varies else ():
        if loop.turns is None:
            return None
        total *= loop.turns
    return max(total, 1)


@effect("split")
def split(m: Machine, call: Call) -> Value:
    single = call.fact("single") or "rows" in call.entry.parameters
    given = [call.given("rows")] if single else call.positional or [*call.keywords.values()][:1]
    inputs = [split_input(m, as_data(m, each, call.place)) for each in given] or [m.unknown()]
    m.declared_size, rows = None, inputs[0].rows
    sizes, shuffle, stratify = (
        sizes_asked(call, known_size(inputs)),
        call.option("shuffle"),
        call.get("stratify"),
    )
    drawn = cuts.draw(m, call) if shuffle is not False else cuts.Draw(None, True)
    share = sizes.asked if isinstance(sizes.asked, float) else None
    if shuffle is False:
        edge = Edge(sizes.key, None if share is None else 1 - share)
        sides = [
            cuts.range_cut(m, rows, span, call.place)
            for span in (Span(START, edge), Span(edge, END))
        ]
    else:
        # Held-out rows lead the permutation, so under one seed a small part is inside a larger.
        edge, axis = (
            Edge(sizes.key, share),
            cuts.random_axis(m, rows, drawn, stratify is not None, call.entry.name),
        )
        sides = [
            cuts.random_cut(axis, span, drawn, call.place)
            for span in (Span(edge, END), Span(START, edge))
        ]
    event, outputs = divide(
        m,
        call,
        inputs,
        [(sides[0], sizes.train), (sides[1], sizes.held_out)],
        kind="holdout",
        step=call.entry.name,
        size=sizes.asked,
        size_place=call.place_of(sizes.argument) if sizes.argument else None,
        scheme="blocks"
        if shuffle is False
        else "unknown"
        if shuffle is UNKNOWN and not call.is_open
        else "random",
        stratified=True if stratify else None if call.is_open or single else False,
        seeded=drawn.seeded,
        repeats=repeats_in(m, call) if shuffle is not False else 1,
    )
    if isinstance(call.node, nodes.Call) and call.skipped == 0:
        event.input_names = tuple(
            nodes.spelling(each.value) for each in call.node.arguments if not each.keyword
        )
    parts = [part for pair in outputs for part in pair]
    if call.fact("keys"):
        return Dictionary.of(dict(zip(call.fact("keys").split(), parts, strict=True)))
    return Items(tuple(parts), is_tuple=True)


@effect("split-lengths")
def split_lengths(m: Machine, call: Call) -> Value:
    """torch's `random_split` and Spark's `randomSplit`. Every part but the first is held out."""
    data, lengths = split_input(m, rows_given(m, call)), call.get("lengths")
    m.declared_size = None
    if not isinstance(lengths, Items) or not lengths.exact or len(lengths.items) < 2:
        lengths = Items((m.unknown(), m.unknown()))
    drawn, amounts = cuts.draw(m, call), [constant(each) for each in lengths.items]
    sizes, shares = _part_sizes(call, data.rows.size, amounts, lengths.items)
    axis = cuts.random_axis(m, data.rows, drawn)
    keys = [tuple(each.key for each in lengths.items[:at]) for at in range(1, len(amounts))]
    edges = [START, *(Edge(key, sum(shares[: len(key)]) if shares else None) for key in keys), END]
    sides = [
        (cuts.random_cut(axis, Span(a, b), drawn, call.place), size)
        for a, b, size in zip(edges, edges[1:], sizes, strict=False)
    ]
    parts: list[Data] = []
    for number, side in enumerate(sides[1:], 1):
        _, (pair,) = divide(
            m,
            call,
            [data],
            [sides[0], side],
            kind="holdout",
            step=call.entry.name,
            scheme="random",
            seeded=drawn.seeded,
            size=shares[number] if shares else None,
            size_place=call.place_of("lengths"),
            repeats=repeats_in(m, call),
        )
        parts += pair if number == 1 else pair[1:]
    for part in parts:
        part.whole = data
    return Items(tuple(parts), is_tuple=True)


def _part_sizes(
    call: Call, whole: Size, amounts: list[Any], given: Sequence[Value]
) -> tuple[list[Size], list[float]]:
    if not all(map(is_number, amounts)) or not sum(amounts):
        counted = [Size(each, each) if isinstance(each, int) else Size() for each in amounts]
        shares: list[Any] = [getattr(each, "share", None) for each in given]
        return counted, [] if None in shares else [float(each or 0) for each in shares]
    if sum(amounts) > 1 and not call.fact("approximate"):
        return [whole._replace(low=int(each), high=int(each)) for each in amounts], []
    shares = [each / sum(amounts) for each in amounts] if call.fact("approximate") else amounts
    if whole.exact is None:
        return [
            whole._replace(low=0, high=whole.high and ceil(whole.high * share)) for share in shares
        ], shares
    # Each share is rounded down, and the rows left over are dealt out from the first part on.
    counts = [floor(whole.exact * share) for share in shares]
    counts = [count + (at < whole.exact - sum(counts)) for at, count in enumerate(counts)]
    return [whole._replace(low=count, high=count) for count in counts], shares


def split_off_tail(
    m: Machine, call: Call, inputs: Sequence[Data], share: Value
) -> tuple[Split, list[list[Data]]]:
    """Keras' `validation_split`: the first `floor(n * (1 - share))` rows train."""
    inputs = [split_input(m, each) for each in inputs]
    m.declared_size, whole, portion = None, known_size(inputs), constant(share)
    sizes = [cuts.at_most(whole)] * 2
    if is_number(portion):
        kept = [
            None if total is None else floor(total * (1.0 - portion))
            for total in (whole.low, whole.high)
        ]
        rest = None if whole.high is None else whole.high - (kept[1] or 0)
        sizes = [
            whole._replace(low=kept[0] or 0, high=kept[1]),
            whole._replace(low=whole.low - (kept[0] or 0), high=rest),
        ]
    edge = Edge(
        share.key if portion is not None else next_serial(),
        1 - portion if is_number(portion) else None,
    )
    sides = [
        cuts.range_cut(m, inputs[0].rows, span, call.place)
        for span in (Span(START, edge), Span(edge, END))
    ]
    return divide(
        m,
        call,
        inputs,
        list(zip(sides, sizes, strict=True)),
        kind="tail",
        step="validation_split",
        scheme="blocks",
        size=float(portion) if is_number(portion) else None,
        size_place=call.place_of("validation_split"),
    )
