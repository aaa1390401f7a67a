"""How many distinct rows a split holds out, and what a count is worth."""

from collections.abc import Iterator
from math import ceil

from pytest_splitaudit.rules.events import Split, Task
from pytest_splitaudit.rules.rows import Rows, Size
from pytest_splitaudit.rules.run import Run
from pytest_splitaudit.simulator.evidence import selection_loss
from pytest_splitaudit.simulator.sizing import score_margin, wilson_interval

TYPICAL_ACCURACY = 0.9


def held_out_parts(run: Run) -> Iterator[tuple[Split, Rows]]:
    """Each part that serves as a holdout, with its size pooled over folds and repeats."""
    for split in run.splits:
        if split.kind == "files" or not split.inputs or run.is_toy(split):
            continue
        parts = [split.held_out._replace(size=_pooled(run, split))]
        if _divides_a_holdout(run, split):
            parts.append(split.train)
        yield from (
            (split, part)
            for part in parts
            if not _is_split_again(run, split, part) and (part.size.high or 0) >= 0
        )


def _divides_a_holdout(run: Run, split: Split) -> bool:
    if split.kind == "folds" or split.drops_train or run.fits_on(split):
        return False
    return any(run.holder(strand) not in (None, split) for strand in split.inputs[0].strands)


def _is_split_again(run: Run, split: Split, part: Rows) -> bool:
    return any(
        other.serial > split.serial and other.place != split.place
        for other in run.splits_of(part)
        if other.kind in ("holdout", "by-hand") and split.kind != "folds"
    )


def _pooled(run: Run, split: Split) -> Size:
    whole, once = split.inputs[0].size, split.held_out.size
    if split.covers_all or split.repeats is None:
        return whole
    if split.measured:  # counted over all the draws already
        return once
    axes = {
        other.held_out.strands[0].cuts[-1].axis
        for other in run.splits_of(split.inputs[0])
        if other.place == split.place and other.kind == "holdout" and other.inputs[0].size == whole
    }
    draws = split.repeats * max(1, len(axes))
    if draws == 1 or once.high is None:
        return once
    if not whole.high:
        return Size(once.low, once.high * draws)
    distinct = ceil(whole.high * (1 - (1 - once.high / whole.high) ** draws))
    return whole._replace(low=distinct if whole.exact else 0, high=distinct)


def precision_at(rows: int, task: Task | None) -> str:
    if task == "regression":
        return f"An RMSE on {rows:,} rows is known only within {score_margin(rows, task):.0%}."
    low, high = wilson_interval(TYPICAL_ACCURACY, rows)
    return (
        f"An accuracy of {TYPICAL_ACCURACY:.2f} on {rows:,} row{'s' * (rows != 1)} "
        f"could be anything from {low:.2f} to {high:.2f}."
    )


def loss_at(rows: int, enough: int) -> str:
    loss, least = selection_loss(rows), selection_loss(enough)
    return (
        f"Measured on the article's problem, not on your data, choosing a model on {rows:,} rows "
        f"lost {loss:.4f} in RMSE: {loss / least:.1f}x the loss on {enough:,}."
    )
