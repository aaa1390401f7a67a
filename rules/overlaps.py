"""Finds held-out rows that a model was trained on, and tells how that came about."""

from collections.abc import Hashable, Iterator
from typing import Literal, NamedTuple

from pytest_splitaudit.rules.containment import within
from pytest_splitaudit.rules.events import Fit, Predict, Score, Split
from pytest_splitaudit.rules.findings import Place
from pytest_splitaudit.rules.provenance import Cut, Span, Strand, own_cuts, shared
from pytest_splitaudit.rules.rows import Lag
from pytest_splitaudit.rules.run import Run, in_fold

Cause = Literal[
    "flawed-cut",
    "carried-over",
    "redrawn",
    "mixed",
    "fit-on-all",
    "miswired",
    "scored-on-all",
    "miscalled",
    "training-only",
]


class SharedRows(NamedTuple):
    cause: Cause
    place: Place  # the line that commits the fault
    fit: Fit
    prediction: Predict
    cuts: tuple[Cut, ...]  # those that one side has and the other lacks, earliest first


def overlaps(run: Run) -> Iterator[SharedRows]:
    found = list(_held_out_and_trained_on(run))
    yield from found
    explained = {each.fit for each in found}
    for score in run.all(Score):
        prediction, called = score.prediction, score.called
        for fit in prediction.fits[-1:]:
            if fit in explained or score.monitoring or not _is_only_score(run, fit, prediction):
                continue
            drawn = [
                cut
                for cut in own_cuts(prediction.rows.strands[0], fit.features.strands[0])
                if cut.kind == "random"
            ]
            # A training loop draws from its own rows for many reasons.
            if (
                drawn
                and fit.target
                and not (called or prediction.rows.label or in_fold(prediction.rows.strands[0]))
            ):
                yield SharedRows("fit-on-all", fit.place, fit, prediction, tuple(drawn))
            elif called and called.role != "train" and not _may_differ_unseen(run, fit, prediction):
                yield SharedRows("miscalled", called.place, fit, prediction, tuple(drawn))
            elif not called and not prediction.rows.label and fit.target and not run.all(Split):
                yield SharedRows("training-only", score.place, fit, prediction, ())


def _is_only_score(run: Run, fit: Fit, prediction: Predict) -> bool:
    same_rows = not _is_cut_across(fit, prediction) and any(
        b.within(a) and shared([a], [b])
        for a in fit.features.strands
        for b in prediction.rows.strands
    )
    return same_rows and not _is_scored_elsewhere(run, fit)


def _held_out_and_trained_on(run: Run) -> Iterator[SharedRows]:
    judged = [score.prediction for score in run.all(Score)]
    judged += [event for event in run.all(Predict) if event.handed_over]
    for prediction in dict.fromkeys(judged):
        held_out = run.held_out_strands(prediction.rows)
        for fit in prediction.fits:
            pair = shared(_identified(fit.features.strands), held_out)
            if (
                pair
                and not _is_doubtful(prediction, *pair)
                and not _is_cut_across(fit, prediction)
                and not _may_differ_unseen(run, fit, prediction)
                and not _is_held_out_by_guess(run, prediction, *pair)
                and not _is_training_score(run, fit, prediction, pair[1])
            ):
                yield _explain(fit, prediction, *pair)
                break
            if not held_out and _scores_only_on_all(run, fit, prediction):
                yield SharedRows("scored-on-all", prediction.place, fit, prediction, ())
                break


def _identified(strands: tuple[Strand, ...]) -> list[Strand]:
    """Beside rows of known origin, a nameless value is only a setting or a filler."""
    return [each for each in strands if each.source.name or each.source.place] or list(strands)


def _is_held_out_by_guess(run: Run, prediction: Predict, trained: Strand, held: Strand) -> bool:
    """Another model's two groups, such as treated and untreated, hold nothing out from this one."""
    split = run.holder(held)
    is_guess = split is not None and split.kind == "by-hand" and split.scheme == "unknown"
    is_mixed = own_cuts(trained, held) and own_cuts(held, trained)
    is_range = is_mixed and all(isinstance(cut.part, Span) for cut in own_cuts(held, trained))
    return is_guess and not is_range and not prediction.rows.label


def _may_differ_unseen(run: Run, fit: Fit, prediction: Predict) -> bool:
    """Two parts look the same if the step that told them apart was one that we could not follow.

    So sameness counts only on a clear trail, or where the code itself says which part these are.
    """
    strands = prediction.rows.strands
    if strands[0].members is not None or _known(strands) != _known(fit.features.strands):
        return False
    if not any(
        strand.keys <= trained.keys for strand in strands for trained in fit.features.strands
    ):
        return False  # they are a part of the training rows, however that was taken
    holders = [run.holder(strand) for strand in strands]
    if all(split and split.kind not in ("by-hand", "files") for split in holders):
        return False
    is_plain = prediction.rows.in_plain_sight or all(s.source.role == "train" for s in strands)
    if is_plain and not any(map(run.is_held_out, strands)):
        return False
    cuts = (cut for strand in (*strands, *fit.features.strands) for cut in strand.cuts)
    return len(_known(strands)) > 1 or any(_is_guess(cut) and cut.part != "member" for cut in cuts)


def _known(strands: tuple[Strand, ...]) -> set[Hashable]:
    return {
        (strand.source, *(cut.key for cut in strand.cuts if not _is_guess(cut)))
        for strand in _identified(strands)
    }


def _is_guess(cut: Cut) -> bool:
    return cut.kind in ("opaque", "key")


def _is_cut_across(fit: Fit, prediction: Predict) -> bool:
    """A model reads the same features throughout, so other columns are other stretches of time."""
    ours, theirs = fit.features.columns.picked_by, prediction.rows.columns.picked_by
    return ours is not None and theirs is not None and ours != theirs


def _is_doubtful(prediction: Predict, trained: Strand, held: Strand) -> bool:
    ours, theirs = own_cuts(trained, held), own_cuts(held, trained)
    if any(cut.may_miss for cut in ours + theirs):
        return True
    # The first window of a held-out stretch of time has to reach back into the training rows.
    if prediction.rows.has(Lag) and theirs and all(cut.kind == "position" for cut in ours + theirs):
        return bool(ours)
    # Models and folds that are kept in lists cannot be paired up again with certainty.
    same_folds = {cut.folds for cut in ours} & {cut.folds for cut in theirs} - {None}
    return bool(same_folds) and held.members is None and not prediction.fits[-1].carried_over


def _is_training_score(run: Run, fit: Fit, prediction: Predict, held: Strand) -> bool:
    """A part that one split holds out can be another step's training part, scored as such."""
    label, split = prediction.rows.label, run.holder(held)
    if label and label.role == "train" and label.name:
        return True
    if len(run.held_out_strands(fit.features)) < len(fit.features.strands):
        return False
    if split is None or split.kind == "files":
        return True  # only a name says that these rows are held out, and the model trains on them
    others = (other for other in run.splits if other is not split)
    if any(
        within(prediction.rows, other.train) and other.serial > split.serial for other in others
    ):
        return not (label and label.role == "test")
    return _is_scored_elsewhere(run, fit) and not label


def _is_scored_elsewhere(run: Run, fit: Fit) -> bool:
    return any(
        fit in score.prediction.fits
        and not shared(fit.features.strands, score.prediction.rows.strands)
        for score in run.all(Score)
    )


def _scores_only_on_all(run: Run, fit: Fit, prediction: Predict) -> bool:
    """The rows were split, and then the only score is on both parts together."""
    label = prediction.rows.label
    if (label and label.role == "train") or prediction.handed_over:
        return False
    return not _is_scored_elsewhere(run, fit) and any(
        split.kind == "holdout"
        and within(fit.features, split.train)
        and within(split.held_out, prediction.rows)
        and shared(prediction.rows.strands, split.held_out.strands)
        and not run.scores_on(split.held_out)
        for split in run.splits
    )


def _explain(fit: Fit, prediction: Predict, trained: Strand, held: Strand) -> SharedRows:
    ours, theirs = own_cuts(trained, held), own_cuts(held, trained)
    cuts = tuple(sorted(ours + theirs, key=lambda cut: cut.serial))
    label = prediction.rows.label
    cause: Cause
    if flaw := next((cut.flaw for cut in cuts if cut.flaw), None):
        cause, place = "flawed-cut", flaw.place
    elif {cut.folds for cut in ours} & {cut.folds for cut in theirs} - {None}:
        latest = fit is prediction.fits[-1]
        cause, place = ("mixed", prediction.place) if latest else ("carried-over", fit.place)
    elif ours and theirs:
        apart = prediction.loaded and any(cut.unseeded for cut in cuts)
        cause, place = "redrawn" if apart else "mixed", cuts[-1].place
    elif (
        label
        and not theirs
        and len(fit.features.strands) <= len(prediction.rows.strands)
        and fit.features.label != label
    ):
        cause, place = "miswired", label.place
    else:
        cause, place = "fit-on-all", fit.place
    return SharedRows(cause, place, fit, prediction, cuts)
