"""Picks rows by a mask or by positions, or all the others."""

from pytest_splitaudit.rules.findings import Place, Related
from pytest_splitaudit.rules.provenance import END, START, Cut, Flaw, Span
from pytest_splitaudit.rules.rows import Lesson, Order, Origin, Rows, Size
from pytest_splitaudit.static.interpreter import cuts
from pytest_splitaudit.static.interpreter.conversion import combine, narrowed
from pytest_splitaudit.static.interpreter.machine import Machine
from pytest_splitaudit.static.interpreter.marks import applied, flat, marks_in, without
from pytest_splitaudit.static.interpreter.values import (
    Data,
)


def element_of(data: Data, turn: int = 0) -> Data:
    row = data.like(data.rows._replace(size=Size()), data.form if data.is_digest else "element")
    outer, inner = data.turns if data.form == "element" else (0, 0)
    row.turns, row.frame = (outer or turn, max(turn, inner)), data.frame and not data.rows.column
    return row


def keep_where(m: Machine, data: Data, mask: Data, place: Place) -> Data:
    subject, value, outcome = mask.test or (mask.key, None, True)
    if isinstance(subject, Data):  # isin(some ids)
        return keep_at(m, data, subject, place) if outcome else drop_at(m, data, subject, place)
    cut = cuts.filter_cut(subject, value, outcome, place)
    if mask.rows.order.kind == "shuffled" and mask.rows.strands[0].source.name == "random numbers":
        cut.kind, cut.unseeded = "random", not mask.rows.order.seeded
    known = set(data.rows.marks.get(None, ()))
    learned = [mark for mark in marks_in(mask) if isinstance(mark, Lesson) and mark not in known]
    cut.placed_by = tuple(mark.place for mark in learned)
    result = cuts.keep(m, data, cut, cuts.at_most(data.rows.size))
    cut.may_miss |= mask.may_miss
    result.rows = result.rows._replace(
        trail=data.rows.trail + mask.rows.trail[-1:] * (cut.kind == "random")
    )
    result.rows = result.rows.with_marks(*applied(learned, place))
    if mask.rows.label and mask.rows.label != data.rows.label:
        result.rows = result.rows._replace(label=mask.rows.label)
    if mask.rows.column and outcome and isinstance(value, tuple) and value[0] == "==":
        result.fixed = {**data.fixed, mask.rows.column: value[1]}
        if data.rows.column == mask.rows.column:
            result.fixed = {None: value[1]}
    return result


def keep_at(m: Machine, data: Data, positions: Data, place: Place) -> Data:
    """Positions pass on the cuts and the order that they went through."""
    if data.form == "aggregate" and positions.rows.column:  # a lookup by group
        return combine(m, [positions, data], place)
    added, picked = cuts.cuts_added(positions.rows, data.rows), positions.rows
    arranged = positions.form == "positions" and picked.order.kind != "unknown"
    # Positions that were neither counted off these rows nor permuted may be any few of them.
    are_all = picked.order.kind != "unknown" or _share_a_source(picked, data.rows)
    if positions.form == "element":
        row = element_of(data, positions.turns[1])
        if data.form == "element" and not added:  # each item may be a table, and this its mask
            added = [cuts.item_cut(positions, place)]
        elif not added and not are_all:
            listed = picked.strands[0]
            added = [Cut("opaque", m.symbol(listed.source, listed.keys), None, place)]
        order = picked.order if picked.order.kind == "shuffled" else row.rows.order
        return row.like(
            narrowed(row.rows, *added)._replace(order=order, marks=without(row.rows.marks, Origin))
        )
    skips_some = positions.range and not positions.range.by_one
    if not added and (positions.form != "positions" or skips_some or not are_all):
        added = [Cut("opaque", positions.key, None, place)]
    result = data.like(narrowed(data.rows, *added), "table" if data.form == "filler" else None)
    size = (
        picked.size if positions.form in ("positions", "filler") else cuts.at_most(data.rows.size)
    )
    rows = result.rows._replace(
        size=size,
        label=picked.label or data.rows.label,
        order=picked.order if arranged else data.rows.order,
    )
    if positions.form == "opaque":  # they may well be a permutation
        rows = rows._replace(order=Order() if rows.order.kind == "sorted" else rows.order)
    result.rows = rows.with_marks(
        *(
            mark
            for mark in flat(picked)
            if positions.form == "positions" and not isinstance(mark, Origin | Lesson)
        )
    )
    result.blocks = () if added or arranged else data.blocks
    for cut in added:
        if cut in m.cut_rows or cut.kind == "opaque":
            m.cut_rows[cut] = data.rows, result.rows
    return result


def _share_a_source(some: Rows, others: Rows) -> bool:
    return any(a.source is b.source for a in some.strands for b in others.strands)


def drop_at(m: Machine, data: Data, positions: Data, place: Place) -> Data:
    """All but the rows at these positions."""
    added = cuts.cuts_added(positions.rows, data.rows)
    whole, part = data.rows.size, positions.rows.size
    size = cuts.at_most(whole)
    if whole.exact is not None and part.exact is not None and positions.form == "positions":
        size = whole._replace(
            low=max(0, whole.exact - part.exact), high=max(0, whole.exact - part.exact)
        )
    known = set(flat(data.rows))
    learned = applied(
        (mark for mark in marks_in(positions) if isinstance(mark, Lesson) and mark not in known),
        place,
    )
    data = data.like(data.rows.with_marks(*learned))
    if not added:
        return data.like(data.rows._replace(size=m.shapes.size(place, size)))
    if (
        positions.reindexed
        and added[-1].kind == "random"
        and added[-1].subject != data.rows.order.axis
    ):
        cut = cuts.range_cut(
            m,
            data.rows,
            Span(START._replace(key=positions.key, share=None, offset=None), END),
            place,
        )
        cut.flaw = Flaw(
            place,
            "the sample's index was reset, so this drops the first rows and not the sampled ones",
            "Drop by the sample's index first, and reset it afterwards.",
        )
        trail = (*data.rows.trail, Related(positions.reindexed, "the index is reset here"))
        return cuts.keep(m, data.like(data.rows._replace(trail=trail)), cut, size)
    if len(added) > 1 or len(positions.rows.strands) > len(data.rows.strands):
        return cuts.keep(m, data, Cut("opaque", positions.key, "rest", place), size)
    return cuts.keep(m, data, cuts.complement(added[0], place), size)
