"""Finds held-out rows that a model was trained on, and tells how that came about."""

from collections.abc import Iterator
from typing import Literal, NamedTuple

from pytest_splitaudit.rules.events import Fit, Predict, Score
from pytest_splitaudit.rules.findings import Place
from pytest_splitaudit.rules.provenance import Cut, Strand, own_cuts, shared
from pytest_splitaudit.rules.run import Run, within

Cause = Literal[
    "flawed-cut", "carried-over", "redrawn", "mixed", "fit-on-all", "miswired", "scored-on-all"
]


class SharedRows(NamedTuple):
    cause: Cause
    place: Place  # the line that commits the fault
    fit: Fit
    prediction: Predict
    cuts: tuple[Cut, ...]  # those that one side has and the other lacks, earliest first


def overlaps(run: Run) -> Iterator[SharedRows]:
    judged = [score.prediction for score in run.all(Score)]
    judged += [event for event in run.all(Predict) if event.handed_over]
    for prediction in dict.fromkeys(judged):
        held_out = run.held_out_strands(prediction.rows)
        for fit in prediction.fits:
            pair = shared(fit.features.strands, held_out)
            if pair and not _is_training_score(run, fit, prediction, pair[1]):
                yield _explain(fit, prediction, *pair)
                break
            if not held_out and _scores_only_on_all(run, fit, prediction):
                yield SharedRows("scored-on-all", prediction.place, fit, prediction, ())
                break


def _is_training_score(run: Run, fit: Fit, prediction: Predict, held: Strand) -> bool:
    """A part that one split holds out can be another step's training part, scored as such."""
    label = prediction.rows.label
    if not all(map(run.is_held_out, fit.features.strands)):
        return False
    if label and label.role == "train":
        return True
    split = run.holder(held)
    subdivided = split is not None and held.cuts[-1:] != split.held_out.strands[0].cuts[-1:]
    if subdivided and any(
        within(prediction.rows, other.train) for other in run.splits if other is not split
    ):
        return not (label and label.role == "test")
    return _is_scored_elsewhere(run, fit)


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
    elif theirs or len(fit.features.strands) > len(prediction.rows.strands) or not label:
        cause, place = "fit-on-all", fit.place
    elif held.cuts and not prediction.handed_over and label.place.row < fit.place.row:
        cause, place = "fit-on-all", fit.place
    else:
        cause, place = "miswired", label.place
    return SharedRows(cause, place, fit, prediction, cuts)
