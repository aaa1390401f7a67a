"""Finds held-out rows that a model was trained on, and tells how that came about."""

from collections.abc import Iterator
from typing import Literal, NamedTuple

from pytest_splitaudit.rules.containment import within
from pytest_splitaudit.rules.doubts import identified, is_cut_across, is_doubtful, may_differ_unseen
from pytest_splitaudit.rules.events import Fit, Predict, Score, Split
from pytest_splitaudit.rules.findings import Place
from pytest_splitaudit.rules.provenance import Cut, Strand, own_cuts, shared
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
            elif called and called.role != "train" and not may_differ_unseen(run, fit, prediction):
                yield SharedRows("miscalled", called.place, fit, prediction, tuple(drawn))
            elif not called and not prediction.rows.label and fit.target and not run.all(Split):
                yield SharedRows("training-only", score.place, fit, prediction, ())


def _is_only_score(run: Run, fit: Fit, prediction: Predict) -> bool:
    same_rows = not is_cut_across(fit, prediction) and any(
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
            pair = shared(identified(fit.features.strands), held_out)
            if (
                pair
                and not is_doubtful(run, fit, prediction, *pair)
                and not _is_training_score(run, fit, prediction, pair[1])
            ):
                yield _explain(fit, prediction, *pair)
                break
            if not held_out and _scores_only_on_all(run, fit, prediction):
                yield SharedRows("scored-on-all", prediction.place, fit, prediction, ())
                break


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
