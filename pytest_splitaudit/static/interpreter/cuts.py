"""Narrows and rearranges rows: random draws, ranges, filters and their complements."""

from collections.abc import Hashable
from math import ceil
from typing import NamedTuple

from pytest_splitaudit.rules.findings import Place, Related
from pytest_splitaudit.rules.provenance import END, START, Cut, Edge, Span, next_serial
from pytest_splitaudit.rules.rows import Order, Rows, Size
from pytest_splitaudit.static.interpreter.arguments import Call
from pytest_splitaudit.static.interpreter.conversion import narrowed
from pytest_splitaudit.static.interpreter.machine import Machine
from pytest_splitaudit.static.interpreter.values import Data, Generator, Threshold, Value


class Draw(NamedTuple):
    """One use of a random generator. Equal keys give equal permutations."""

    key: Hashable
    seeded: bool


def draw(m: Machine, call: Call, seed: Value | None = None) -> Draw:
    """By the call's own seed, or else by the global generator of its library."""
    seed = seed or call.get("seed")
    if seed is None and not call.is_open:
        seed = m.process.generators.get(call.fact("generator", "numpy"))
        if seed is None:
            return Draw(next_serial(), False)
    if isinstance(seed, Generator):
        if seed.seed is None:
            return Draw(next_serial(), False)
        m.heap.set(seed, draws=seed.draws + 1)
        return Draw((seed.seed, seed.draws), True)
    return Draw((seed.key, 1) if seed else next_serial(), True)


def lineage(rows: Rows) -> Hashable:
    """Arrays that went through the same cuts line up, whatever their source."""
    return tuple(
        cut.key for cut in rows.strands[0].cuts if cut.kind in ("random", "position", "filter")
    )


def random_axis(m: Machine, rows: Rows, drawn: Draw, *options: Hashable) -> Hashable:
    return m.symbol("random", drawn.key, lineage(rows), rows.order.axis, *options)


def shuffled(m: Machine, data: Data, drawn: Draw, place: Place) -> Data:
    order = Order(
        "shuffled",
        None,
        Related(place, "shuffled here"),
        random_axis(m, data.rows, drawn),
        drawn.seeded,
    )
    return reordered(data, order)


def reordered(data: Data, order: Order) -> Data:
    result = data.like(data.rows._replace(order=order), "table" if data.form == "filler" else None)
    result.blocks, result.reindexed = (), None
    return result


def random_cut(axis: Hashable, span: Span, drawn: Draw, place: Place) -> Cut:
    cut = Cut("random", axis, span, place)
    cut.unseeded = not drawn.seeded
    return cut


def range_cut(m: Machine, rows: Rows, span: Span, place: Place) -> Cut:
    """By position in the rows' present order, which is a random cut if that order is random."""
    order = rows.order
    is_random = order.kind == "shuffled" and order.axis is not None
    arrangement = order.axis if is_random else (order.axis, rows.strands[0].source)
    cut = Cut(
        "random" if is_random else "position",
        m.symbol("range", arrangement, lineage(rows)),
        span,
        place,
    )
    cut.subject, cut.unseeded = arrangement, not order.seeded
    return cut


def keep(m: Machine, data: Data, cut: Cut, size: Size) -> Data:
    """The rows that pass a cut. It is remembered, in case the code turns out to split by it."""
    rows = narrowed(data.rows, cut)._replace(size=m.shapes.size(cut.place, size))
    m.cut_rows[cut] = data.rows, rows
    result = data.like(rows, "table" if data.form == "filler" else None)
    result.blocks, result.reindexed = (), None
    # Of stacked tables, a cut that is not random may keep just one.
    cut.may_miss = cut.kind != "random" and len({strand.source for strand in rows.strands}) > 1
    cut.in_loop = bool(m.loops) or m.unrolled > 1
    return result


def keep_range(m: Machine, data: Data, start: Edge, stop: Edge, place: Place) -> Data:
    if start.offset == 0:
        start = START
    if stop.share == 1:
        stop = END
    if (start, stop) == (START, END):
        return data.like()
    cut = range_cut(m, data.rows, Span(start, stop), place)
    return keep(m, data, cut, _range_size(data.rows.size, start, stop, place))


def _range_size(size: Size, start: Edge, stop: Edge, place: Place) -> Size:
    if (start is START or start.offset is not None) and (stop is END or stop.offset is not None):
        low, high = (
            len(range(total)[start.offset : stop.offset])
            for total in (size.low, size.high or 10**18)
        )
        if high < 10**17 and (size.high is not None or (start.offset or 0) < 0 or stop is not END):
            high = high if (start.offset or 0) >= 0 or stop is END else -(start.offset or 0)
            return (
                size._replace(low=min(low, high), high=high)
                if size.high
                else Size(min(low, high), high, "a slice", place)
            )
    if size.high is not None and start.share is not None and stop.share is not None:
        return size._replace(low=0, high=ceil(size.high * max(0, stop.share - start.share)) + 1)
    return at_most(size)


def at_most(size: Size) -> Size:
    """A filter leaves an upper bound."""
    return size._replace(low=0)


def filter_cut(subject: Hashable, value: Hashable, outcome: bool, place: Place) -> Cut:
    if isinstance(subject, Threshold):
        # Rows that share a whole number, such as a year, are many. At other values they are few.
        edge = Edge(
            subject[1:], level=(subject.value, subject.above and isinstance(subject.value, int))
        )
        cut = Cut(
            "filter",
            subject.column,
            Span(edge, END) if outcome == subject.above else Span(START, edge),
            place,
        )
        cut.subject = subject.column
        return cut
    # A list that rows are looked up in may have been made from any earlier cut.
    is_lookup = isinstance(subject, tuple) and subject[1:2] == ("in",)
    cut = Cut("opaque" if is_lookup else "filter", (subject, value), outcome, place)
    cut.subject = subject
    return cut


def item_cut(key: Value, place: Place) -> Cut:
    """What one key picks, which another key may not."""
    return Cut("key", ("item", key.key), None, place)


def complement(cut: Cut, place: Place) -> Cut:
    part = cut.part
    if isinstance(part, Span) and (part.start == START or part.stop == END):
        part = Span(part.stop, END) if part.start == START else Span(START, part.start)
    elif isinstance(part, bool):
        part = not part
    elif cut.folds is not None:
        part = "train" if part == "held out" else "held out"
    else:
        part = ("not", part)
    other = Cut(cut.kind, cut.axis, part, place)
    other.subject, other.unseeded, other.folds, other.flaw = (
        cut.subject,
        cut.unseeded,
        cut.folds,
        cut.flaw,
    )
    return other


def cuts_added(picked: Rows, rows: Rows) -> list[Cut]:
    """The cuts that some positions went through, and that these rows have not."""
    known = rows.strands[0].keys
    return [cut for cut in picked.strands[0].cuts if cut.key not in known and cut.kind != "key"]
