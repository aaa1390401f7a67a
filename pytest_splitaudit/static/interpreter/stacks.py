"""Tables stacked on one another: train on test, class on class, or rows on their own copies."""

from collections import Counter
from collections.abc import Hashable, Sequence
from functools import reduce
from itertools import combinations

from pytest_splitaudit.rules.findings import Place, Related
from pytest_splitaudit.rules.provenance import shared
from pytest_splitaudit.rules.rows import Columns, Order, Resampling, Rows, Size
from pytest_splitaudit.static.interpreter.joins import distinct_strands, join_rows, rank
from pytest_splitaudit.static.interpreter.machine import Machine
from pytest_splitaudit.static.interpreter.marks import merged
from pytest_splitaudit.static.interpreter.values import Block, Data

MOST_PIECES = 8
STACKED_AGAIN = "stacking the same rows again"
COPIES = (STACKED_AGAIN, "tile()", "repeat()")


def stack(m: Machine, pieces: Sequence[Data], place: Place, *, complete: bool = True) -> Data:
    """`complete` unless the pieces stand for an unknown number of their like."""
    pieces = [piece for piece in pieces if piece.rows.size.high != 0] or list(pieces)
    complete, pieces = complete and len(pieces) <= MOST_PIECES, pieces[:MOST_PIECES]
    main = max(pieces, key=rank)
    real = [piece for piece in pieces if rank(piece) >= min(3, rank(main))]
    rows = join_rows([(frozenset(), piece.rows) for piece in real])._replace(
        strands=distinct_strands([strand for piece in real for strand in piece.rows.strands]),
        size=m.shapes.size(place, _total(pieces) if complete else Size()),
        order=_order(pieces, place),
        marks=reduce(merged, (piece.rows.marks for piece in pieces)),
    )
    if any(piece.rows.label is None for piece in real):
        rows = rows._replace(label=None)
    if any(_repeats(a, b) for a, b in combinations(real, 2)):
        rows = rows.with_marks(Resampling(place, STACKED_AGAIN, rows.strands, True))
    elif len(real) > 1 and not rows.has(Resampling):
        for thinned in filter(_is_thinned_class, real):
            sampled_at = thinned.rows.strands[0].cuts[-1].place
            rows = rows.with_marks(Resampling(sampled_at, "undersampling", rows.strands, False))
    if rows.order.kind == "sorted" and all(
        piece.form == "filler" and piece.rows.size.exact for piece in pieces
    ):
        note_classes(rows, [(piece.fixed.get(None), piece.rows.size.low) for piece in pieces])
    result = Data(rows, main.form if main.is_digest or main.form == "filler" else "table")
    result.frame, result.stream = main.frame, main.stream
    if complete and len(real) > 1:
        result.blocks = tuple(
            block
            for piece in pieces
            for block in piece.blocks or [Block(piece.rows.strands, piece.rows.size)]
        )
    return result


def transposed(data: Data) -> Data:
    rows = without_stacking(data.rows)
    turned = data.like(rows._replace(size=Size(), order=Order(), columns=Columns()))
    if data.form in ("table", "filler") or data.turned:
        # Until it gets a name of its own, its statistics are taken to run along each row.
        turned.form, turned.turned = "table" if data.turned else "element", not data.turned
    return turned


def without_stacking(rows: Rows) -> Rows:
    """For when what looked like copies of rows turns out to be none."""
    marks = {
        column: tuple(each for each in group if getattr(each, "step", "") not in COPIES)
        for column, group in rows.marks.items()
    }
    return rows._replace(marks=marks)


def _total(pieces: Sequence[Data]) -> Size:
    sizes = [piece.rows.size for piece in pieces]
    known = all(size.high is not None for size in sizes)
    high = sum(size.high or 0 for size in sizes) if known else None
    origin = sizes[0].origin if len(sizes) == 1 else "stacked tables"
    return sizes[0]._replace(low=sum(size.low for size in sizes), high=high, origin=origin)


def _order(pieces: Sequence[Data], place: Place) -> Order:
    if len(pieces) > 1:
        for column in pieces[0].fixed:
            if (
                all(column in piece.fixed for piece in pieces)
                and len({piece.fixed[column] for piece in pieces}) > 1
            ):
                return Order("sorted", column, Related(place, "one class is stacked on another"))
    orders = [piece.rows.order for piece in pieces]
    if len(pieces) == 1 or all(order.kind == "time" for order in orders):
        return orders[0]._replace(kind="unknown") if orders[0].kind == "sorted" else orders[0]
    one_source = (
        len(
            {
                strand.source.place or strand.source
                for piece in pieces
                for strand in piece.rows.strands
            }
        )
        == 1
    )
    fair = all(
        cut.kind in ("random", "key") for piece in pieces for cut in piece.rows.strands[0].cuts[-1:]
    )
    if (
        one_source
        and fair
        and all(
            order.kind == "shuffled" and not piece.fixed
            for order, piece in zip(orders, pieces, strict=True)
        )
    ):
        return Order("shuffled")
    return Order()


def _repeats(a: Data, b: Data) -> bool:
    if {a.form, b.form} - {"table", "opaque"} or a.rows.column != b.rows.column:
        return False
    if a.rows.columns.place != b.rows.columns.place and not (
        a.rows.columns.named
        and a.rows.columns.named == b.rows.columns.named
        and a.rows.columns.dropped == b.rows.columns.dropped  # or else one was renamed to match
    ):
        return False  # other columns of the same rows
    pair = shared(a.rows.strands, b.rows.strands)
    return pair is not None and not any(
        cut.folds or cut.may_miss for strand in pair for cut in strand.cuts
    )


def _is_thinned_class(piece: Data) -> bool:
    cuts = piece.rows.strands[0].cuts
    return (
        bool(piece.fixed)
        and len(cuts) > 1
        and cuts[-1].kind == "random"
        and cuts[-2].kind == "filter"
        and not piece.rows.label
    )


def note_classes(labels: Rows, runs: Sequence[tuple[Hashable, int]]) -> None:
    """Labels that are built as runs of known length give the class balance."""
    counts: Counter[Hashable] = Counter()
    for label, length in runs:
        counts[label] += length
    for strand in labels.strands if counts.total() else ():
        strand.source.class_count, strand.source.rarest_share = (
            len(counts),
            min(counts.values()) / counts.total(),
        )
