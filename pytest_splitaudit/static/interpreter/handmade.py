"""Finds the splits that no call makes: slices, masks and separate files, known by their use."""

from collections.abc import Hashable, Iterator

from pytest_splitaudit.rules.events import Event, Fit, Predict, Score, Split
from pytest_splitaudit.rules.names import role_of, words_of
from pytest_splitaudit.rules.provenance import Cut, Overlap, Span, Strand, overlap, own_cuts
from pytest_splitaudit.rules.rows import Label, Rows
from pytest_splitaudit.static.interpreter.columns import PART_WORDS
from pytest_splitaudit.static.interpreter.machine import Frame, Machine

MOST_NAMED = 40


def find_handmade_splits(m: Machine, earlier: list[Event]) -> None:
    known: set[Hashable] = set()
    for event in earlier + m.events:
        if isinstance(event, Split):
            strands = event.held_out.strands + (
                event.train.strands if event.kind in ("holdout", "folds", "tail") else ()
            )
            known.update(s.source if event.kind == "files" else s.cuts[-1].key for s in strands)
    for train, held_out, fit in _pairs(m):
        for held in held_out.strands:
            same = [strand for strand in train.strands if strand.source is held.source]
            if not same and held.source not in known and _is_other_file(train, held_out, held):
                known.add(held.source)
                _emit_files(m, train, held_out, held)
            for trained in same:
                cuts = _dividing_cuts(m, trained, held, named=held_out.label is not None)
                if (
                    cuts
                    and not _is_by_missing_values(cuts[1])
                    and not (_passes(train, cuts[1]) and _passes(held_out, cuts[0]))
                    and known.isdisjoint(cut.key for cut in own_cuts(held, trained))
                ):
                    known.add(cuts[1].key)
                    _emit_by_hand(m, trained, held, cuts, fit, held_out.label)


def _pairs(m: Machine) -> Iterator[tuple[Rows, Rows, Fit | None]]:
    """Rows that a model is trained on and scored on, or that are named as if it were."""
    scored = {event.prediction for event in m.events if isinstance(event, Score)}
    for event in list(m.events):
        if not isinstance(event, Predict) or _is_named(event.rows, "train"):
            continue
        if event.fits and (event in scored or event.rows.label):
            yield event.fits[-1].features, event.rows, event.fits[-1]
    by_frame: dict[Frame, dict[object, Rows]] = {}
    for frame, _, rows in m.labelled:
        by_frame.setdefault(frame, {})[rows.strands, _is_named(rows, "train")] = rows
    for named in by_frame.values():
        trains = [rows for rows in named.values() if _is_named(rows, "train")][:MOST_NAMED]
        others = [rows for rows in named.values() if not _is_named(rows, "train")][:MOST_NAMED]
        yield from ((train, held_out, None) for held_out in others for train in trains)


def _passes(rows: Rows, cut: Cut) -> bool:
    return any(cut.key in strand.keys for strand in rows.strands)


def _is_named(rows: Rows, role: str) -> bool:
    return rows.label is not None and rows.label.role == role


def _is_other_file(train: Rows, held_out: Rows, held: Strand) -> bool:
    apart = all(
        strand.source is not other.source for strand in train.strands for other in held_out.strands
    )
    return (
        apart
        and held.source.role in ("test", "validation")
        and not any(cut.may_miss for cut in held.cuts)
    )


def _dividing_cuts(
    m: Machine, trained: Strand, held: Strand, named: bool
) -> tuple[Cut, Cut] | None:
    ours, theirs = (
        [cut for cut in own_cuts(a, b) if cut in m.cut_rows and cut.kind != "key"]
        for a, b in ((trained, held), (held, trained))
    )
    for second in theirs:
        for first in ours:
            if first.axis == second.axis or second.flaw:
                return first, second
    two_draws = ours and theirs and ours[-1].kind == theirs[-1].kind == "random"
    alike = [cut.kind for cut in ours] == [cut.kind for cut in theirs]
    if (
        ours
        and theirs
        and (named or two_draws or (alike and overlap(trained, held) is not Overlap.YES))
    ):
        return ours[-1], theirs[-1]
    return None


def _emit_files(m: Machine, train: Rows, held_out: Rows, held: Strand) -> None:
    place = held.source.place or (held_out.label and held_out.label.place)
    if place:
        whole = held_out._replace(strands=(Strand(held.source),))
        trained = train._replace(strands=tuple(Strand(strand.source) for strand in train.strands))
        m.events.append(
            Split(
                place=place,
                kind="files",
                step="separate files",
                inputs=(train,),
                train=trained,
                held_out=whole,
            )
        )


def _emit_by_hand(
    m: Machine,
    trained: Strand,
    held: Strand,
    cuts: tuple[Cut, Cut],
    fit: Fit | None,
    label: Label | None,
) -> None:
    sides = [
        m.cut_rows[cut][1]._replace(
            strands=(strand._replace(cuts=strand.cuts[: strand.cuts.index(cut) + 1]),)
        )
        for strand, cut in zip((trained, held), cuts, strict=True)
    ]
    cut = cuts[1]
    split = Split(
        place=cut.place,
        kind="by-hand",
        step="the split",
        inputs=(m.cut_rows[cut][0],),
        train=sides[0],
        held_out=sides[1],
    )
    split.serial, split.in_test = max(each.serial for each in cuts), m.in_test
    split.scheme = (
        "random" if cut.kind == "random" else "blocks" if cut.kind == "position" else "unknown"
    )
    split.seeded = not cut.unseeded
    # The target is cut by a slice of its own, and its order before that is what counts.
    for twin in fit.target.strands[0].cuts if fit and fit.target else ():
        if twin.part == cuts[0].part and twin in m.cut_rows:
            split.target = m.cut_rows[twin][0]
    if (
        isinstance(cut.part, Span)
        and cut.part.start.share is not None
        and cut.part.stop.share is not None
    ):
        split.size = round(cut.part.stop.share - cut.part.start.share, 6)
    # Each of `test_files` or `held_out_patients` stands for an unknown number of rows.
    nouns = {word for word in words_of(label.name if label else "") if not role_of(word)}
    split.in_doubt = fit is None and bool(nouns) and nouns.isdisjoint(PART_WORDS)
    if cut.in_loop:
        split.repeats = None
    m.events.append(split)


def _is_by_missing_values(cut: Cut) -> bool:
    """Rows that lack the target cannot be scored, so nothing is held out."""
    return isinstance(cut.subject, tuple) and cut.subject[1:] == ("missing",)
