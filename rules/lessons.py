"""Finds the steps that learned from rows which a split holds out."""

from collections.abc import Iterator
from typing import NamedTuple

from pytest_splitaudit.rules.events import Split
from pytest_splitaudit.rules.findings import Finding, Level, Place, Related, Repair
from pytest_splitaudit.rules.names import side_of
from pytest_splitaudit.rules.provenance import Overlap, Strand, contradict, overlap, shared
from pytest_splitaudit.rules.rows import BY_GROUP, GROUPED_BY, VOCABULARY, Lesson, Rows
from pytest_splitaudit.rules.run import Run, in_fold
from pytest_splitaudit.rules.wording import related, split_here, trail
from pytest_splitaudit.simulator.evidence import leak_cost

SUPERVISED_TOPICS = ("feature-selection", "target-encoding")


class Leak(NamedTuple):
    split: Split
    rows: Rows
    lessons: list[Lesson]  # applied together, as a mean and a standard deviation are
    supervised: bool
    in_target_alone: bool

    @property
    def first(self) -> Lesson:
        return self.lessons[0]

    def finding(
        self, level: Level, message: str, fix: str, repair: Repair | None = None
    ) -> Finding:
        place = self.first.place
        topic = self.first.topic
        if topic in SUPERVISED_TOPICS and not self.supervised:
            topic = "scaler"
        notes = related(
            place,
            split_here(self.split),
            self.first.calls,
            [Related(other.place, f"{other.step} does the same") for other in self.lessons],
            self.first.applied and Related(self.first.applied, "applied here"),
            trail(self.rows, since=self.first.applied or place),
        )
        if self.in_target_alone:  # a change of units, which the model and the score share
            level = "note"
        if topic == VOCABULARY:
            unmeasured = "It learns only which words exist. The cost of that was not measured."
            return Finding(place, "note", message, unmeasured, fix, notes)
        return Finding(place, level, message, leak_cost(topic), fix, notes, repair)


def leaks(run: Run, *, folds: bool) -> Iterator[Leak]:
    """Equal splits share their leaks, so one that was given the result goes before the others."""
    yield from sorted(
        _leaks(run, folds),
        key=lambda leak: not any(leak.first in rows.marked(Lesson) for rows in leak.split.inputs),
    )


def _leaks(run: Run, folds: bool) -> Iterator[Leak]:
    harmless = _placing_a_cut(run)
    for split in run.splits:
        if (split.kind == "folds") != folds:
            continue
        targets = run.target_columns(split)
        target_rows = [fit.target for fit in run.fits_on(split)]
        if split.kind != "holdout" or "target" in map(side_of, split.input_names[1:2]):
            target_rows += [split.target, *split.inputs[1:2]]
        seen: set[Lesson] = set()
        for rows in run.used_rows(split):
            together: dict[object, list[Lesson]] = {}
            for lesson in rows.marked(Lesson):
                if (
                    lesson not in seen
                    and lesson.place not in harmless
                    and _spans(lesson, split, rows)
                ):
                    together.setdefault((lesson.applied or lesson.place).row, []).append(lesson)
                seen.add(lesson)
            for lessons in together.values():
                lessons.sort(
                    key=lambda lesson: (not _supervised(lesson, targets), lesson.place.row)
                )
                yield Leak(
                    split,
                    rows,
                    lessons,
                    _supervised(lessons[0], targets),
                    any(rows is each for each in target_rows),
                )


def places_of(found: Iterator[Leak]) -> set[Place]:
    return {lesson.place for leak in found for lesson in leak.lessons}


def _supervised(lesson: Lesson, targets: set[str]) -> bool:
    return lesson.topic in SUPERVISED_TOPICS and (
        not lesson.columns
        or any(name.removeprefix(GROUPED_BY) in targets for name in lesson.columns)
    )


def _spans(lesson: Lesson, split: Split, rows: Rows) -> bool:
    """Whether the lesson saw both sides. One that saw the held-out side alone is SA204's."""
    of_a_group = any(cut.kind == "filter" and cut.in_loop for cut in lesson.strands[0].cuts)
    if split.scheme == "groups" and (of_a_group or lesson.step.endswith(BY_GROUP)):
        return False  # most likely by the very groups that the split keeps apart
    if split.kind == "by-hand" and split.scheme == "blocks" and _saw_one_piece(lesson, split):
        return False
    train, held_out = _sides(split, rows)
    own_folds = {cut.folds for strand in held_out for cut in strand.cuts}
    # What was learned out of fold, in an earlier cross-validation, never saw its own row.
    taught = [
        _without_guesses(strand, split)
        for strand in lesson.strands
        if not in_fold(strand) or all(cut.folds in own_folds for cut in strand.cuts if cut.folds)
    ]
    beyond = [strand for strand in taught if strand.members or not any(map(strand.within, train))]
    return bool(shared(beyond, held_out) and shared(taught, train))


def _placing_a_cut(run: Run) -> set[Place]:
    """Statistics that only say where to split, such as the date by which most rows have come."""
    by_hand = (split for split in run.splits if split.kind == "by-hand")
    parts = (part for split in by_hand for part in (split.train, split.held_out))
    return {place for part in parts for place in part.strands[0].cuts[-1].placed_by}


def _saw_one_piece(lesson: Lesson, split: Split) -> bool:
    """Where pieces of a table are stacked and sliced again, it is most likely at their seam."""
    return any(
        {overlap(piece, each) for each in lesson.strands if each.source is piece.source}
        == {Overlap.NO}
        and not piece.guards
        for piece in split.inputs[0].strands
    )


def _sides(split: Split, rows: Rows) -> tuple[list[Strand], list[Strand]]:
    """The split's two sides, also in the sources that were cut along with it, as `y` is."""
    train, held_out = list(split.train.strands), list(split.held_out.strands)
    sources = {strand.source for strand in train}
    branches = [each.guards for each in rows.strands if each.source in sources] or [frozenset()]
    for strand in rows.strands if split.kind != "files" else ():
        if strand.source not in sources and strand.members is None:
            kept, held = train[0].cuts[-1], held_out[0].cuts[-1]
            keys = [cut.key for cut in strand.cuts]
            if kept.key not in keys and strand.source.serial > kept.serial:
                continue  # made from one side, by steps that we could not follow
            if kept.key not in keys and all(contradict(strand.guards, each) for each in branches):
                continue  # in place of the split's rows, on another branch
            before = strand.cuts[: keys.index(kept.key)] if kept.key in keys else strand.cuts
            train.append(strand._replace(cuts=(*before, kept)))
            held_out.append(strand._replace(cuts=(*before, held)))
    return train, held_out


def _without_guesses(strand: Strand, split: Split) -> Strand:
    """Drops the filters and opaque steps that came before the split and have no bearing on it."""
    if split.kind == "files":
        return strand
    cuts = split.held_out.strands[0].cuts
    made, subjects = cuts[-1].serial, {cut.subject for cut in cuts}
    doubtful = ("key",) if cuts[-1].kind in ("opaque", "filter") else ("key", "opaque", "filter")
    return strand._replace(
        cuts=tuple(
            cut
            for cut in strand.cuts
            if cut.kind not in doubtful
            or (cut.serial > made and cut.kind != "key")
            or cut.subject in subjects
        )
    )
