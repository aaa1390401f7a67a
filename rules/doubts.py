"""Why an overlap that the flow shows may not be real."""

from collections.abc import Hashable

from pytest_splitaudit.rules.events import Fit, Predict
from pytest_splitaudit.rules.provenance import Cut, Span, Strand, own_cuts
from pytest_splitaudit.rules.rows import Lag
from pytest_splitaudit.rules.run import Run


def is_doubtful(run: Run, fit: Fit, prediction: Predict, trained: Strand, held: Strand) -> bool:
    return (
        _is_lost_in_the_cuts(prediction, trained, held)
        or is_cut_across(fit, prediction)
        or may_differ_unseen(run, fit, prediction)
        or _is_held_out_by_guess(run, prediction, trained, held)
    )


def identified(strands: tuple[Strand, ...]) -> list[Strand]:
    """Beside rows of known origin, a nameless value is only a setting or a filler."""
    known = [s for s in strands if s.source.name or s.source.place or s.members is not None]
    return known or list(strands)


def _is_held_out_by_guess(run: Run, prediction: Predict, trained: Strand, held: Strand) -> bool:
    """Another model's two groups, such as treated and untreated, hold nothing out from this one."""
    split = run.holder(held)
    is_guess = split is not None and split.kind == "by-hand" and split.scheme == "unknown"
    ours, theirs = own_cuts(trained, held), own_cuts(held, trained)
    is_range = ours and theirs and all(isinstance(cut.part, Span) for cut in theirs)
    return is_guess and not is_range and not prediction.rows.label and held.members is None


def may_differ_unseen(run: Run, fit: Fit, prediction: Predict) -> bool:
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
        for strand in identified(strands)
    }


def _is_guess(cut: Cut) -> bool:
    return cut.kind in ("opaque", "key")


def is_cut_across(fit: Fit, prediction: Predict) -> bool:
    """A model reads the same features throughout, so other columns are other stretches of time."""
    ours, theirs = fit.features.columns.picked_by, prediction.rows.columns.picked_by
    return ours is not None and theirs is not None and ours != theirs


def _is_lost_in_the_cuts(prediction: Predict, trained: Strand, held: Strand) -> bool:
    ours, theirs = own_cuts(trained, held), own_cuts(held, trained)
    if any(cut.may_miss for cut in ours + theirs):
        return True
    # The first window of a held-out stretch of time has to reach back into the training rows.
    if prediction.rows.has(Lag) and theirs and all(cut.kind == "position" for cut in ours + theirs):
        return bool(ours)
    # Models and folds that are kept in lists cannot be paired up again with certainty.
    same_folds = {cut.folds for cut in ours} & {cut.folds for cut in theirs} - {None}
    return bool(same_folds) and held.members is None and not prediction.fits[-1].carried_over
