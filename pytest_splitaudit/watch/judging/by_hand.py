"""Infers the splits that no watched call made, from what a model was trained and scored on."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from pytest_splitaudit.watch.judging.strands import Strands
from pytest_splitaudit.watch.records import UNKNOWN, Division, Draw, Scoring, Side, Training


def placed(scoring: Scoring, divisions: Sequence[Division], strands: Strands) -> Scoring:
    """Rows reworked beyond recognition are taken for a split's, if both sides have its sizes."""
    trainings = scoring.prediction.trainings
    if not trainings or scoring.prediction.within or strands.is_held_out(scoring.rows):
        return scoring
    trained = trainings[-1].rows
    if strands.members(scoring.rows) and scoring.rows.family is trained.family:
        return scoring
    for division in reversed(divisions):
        for train, held_out in reversed(division.draws) if not division.inside else ():
            sizes = len(train.positions), len(held_out.positions)
            if sizes == (len(trained), len(scoring.rows)):
                rows = held_out.rows
                if not strands.overlap(rows, trained):
                    return replace(scoring, rows=replace(rows, effects=scoring.rows.effects))
    return scoring


def inferred_divisions(
    scorings: Sequence[Scoring], observed: Sequence[Division], strands: Strands
) -> Iterator[Division]:
    by_model: dict[Training, list[Scoring]] = {}
    for scoring in scorings:
        if scoring.prediction.trainings and not scoring.prediction.within:
            by_model.setdefault(scoring.prediction.trainings[-1], []).append(scoring)
    for training, own in by_model.items():
        trained = training.rows
        loose = [each for each in own if not strands.is_held_out(each.rows)]
        if len(loose) < len(own):
            # Beside a real held-out part, rows of no known origin are a subgroup or a side test.
            loose = [each for each in loose if each.rows.family is trained.family]
        loose = [each for each in loose if strands.members(each.rows)]
        apart = [each for each in loose if not strands.overlap(each.rows, trained)]
        is_split = any(each.inputs[0].family is trained.family for each in observed)
        is_resampled = any(effect.topic is None for effect in trained.effects)
        if not (apart or is_split or is_resampled):
            apart = [each for each in loose if _straddles(each, training, strands)]
        if apart and strands.members(trained):
            yield _division(training, Side.whole(trained), apart)
        elif picked := [each for each in loose if _is_picked_by(observed, each, training)][:1]:
            others = np.flatnonzero(~np.isin(trained.ids, picked[0].rows.ids))
            yield _division(training, Side(trained, others), picked)


def _is_picked_by(observed: Sequence[Division], scoring: Scoring, training: Training) -> bool:
    """Row numbers were split, and they picked these rows from the table that was trained on."""
    whole, ids = training.rows, scoring.rows.ids
    return any(
        ((whole.ids[side.positions] == ids) | (ids == UNKNOWN)).all()
        for division in observed
        for _, side in (() if division.inside else division.draws)
        if (len(side.table), len(side.positions)) == (len(whole), len(ids))
    )


def _straddles(scoring: Scoring, training: Training, strands: Strands) -> bool:
    """Neither a score on some training rows, nor one on the whole data."""
    sides = strands.members(scoring.rows), strands.members(training.rows)
    return strands.overlap(scoring.rows, training.rows) not in sides


def _division(training: Training, train: Side, scorings: Sequence[Scoring]) -> Division:
    trained, site = training.rows, scorings[0].prediction.site
    parts = {id(each.rows.ids): each.rows for each in scorings}.values()
    # Several scores may be on bootstraps of one part, whose repeats have no identity to pool by.
    held_out = [
        Side(part, np.flatnonzero(part.ids != UNKNOWN)) if len(parts) > 1 else Side.whole(part)
        for part in parts
    ]
    return Division(
        site=site,
        serial=training.serial,
        kind="by-hand",
        inputs=(trained, *parts),
        facts={"step": "a cut by hand", "task": training.task},
        draws=[Draw(train, side) for side in held_out],
        drawn=1,
        cut_at=site.spot.spelling.cut_at,
    )
