"""Each metric in two steps: what to keep of a model's answers, and their error on sets of rows."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from ..estimates import Floats
from .columns import Array


class Scorer(NamedTuple):
    per_row: Callable[[Array, Array], Array]
    """From a model's answers and the target. Classes are codes from 0, in the target too."""
    errors: Callable[[Array, Array, Array], Floats]
    """From those values, the target and positions as (set, row): one error for each set."""
    wants: str = "labels"


def _wrong(labels: Array, y: Array) -> Array:
    return np.asarray(labels != y, float)


def _log_loss(chances: Array, y: Array) -> Array:
    return np.asarray(-np.log(np.maximum(chances[np.arange(len(y)), y], np.finfo(float).eps)))


def _brier(chances: Array, y: Array) -> Array:
    """Halved for two classes, as in scikit-learn."""
    classes = chances.shape[1]
    squares = ((chances - (y[:, None] == np.arange(classes))) ** 2).sum(axis=1)
    return np.asarray(squares / 2 if classes == 2 else squares)


def _mean(losses: Array, _: Array, sets: Array) -> Floats:
    return np.asarray(losses[sets].mean(axis=1))


def _root_mean(squares: Array, y: Array, sets: Array) -> Floats:
    return np.sqrt(_mean(squares, y, sets))


def _mean_by_class(losses: Array, y: Array, sets: Array) -> Floats:
    """Over the classes that a set has."""
    classes = int(y.max()) + 1
    bins = (y[sets] + classes * np.arange(len(sets))[:, None]).ravel()
    totals, sizes = (
        np.bincount(bins, weights, classes * len(sets)).reshape(-1, classes)
        for weights in (losses[sets].ravel(), None)
    )
    return np.asarray((totals / np.maximum(sizes, 1)).sum(axis=1) / (sizes > 0).sum(axis=1))


def _misordered(scores: Array, y: Array, sets: Array) -> Floats:
    """One minus the AUC of each class against the rest. A set with one class gives a half."""
    size, classes = sets.shape[1], scores.shape[1]
    errors, counted = np.zeros(len(sets)), np.zeros(len(sets))
    for label in [1] if classes == 2 else range(classes):
        is_member = y == label
        members = is_member[sets].sum(axis=1)
        pairs = members * (size - members)
        beaten = _rank_sums(scores[:, label], is_member, sets) - members * (members - 1) / 2
        errors += (pairs - beaten) / np.maximum(pairs, 1)
        counted += pairs > 0
    return np.where(counted, errors / np.maximum(counted, 1), 0.5)


def _rank_sums(scores: Array, is_member: Array, sets: Array) -> Floats:
    """Membership rides in the lowest bit of a rank, so that one plain sort orders a set."""
    ranks = 2 * np.unique(scores, return_inverse=True)[1].astype(np.int32)
    places = np.arange(sets.shape[1])
    # Putting members last among ties, and then first, averages to the ties' middle ranks.
    members_last, others_last = (
        (np.sort((ranks + bit)[sets]) & 1) @ places for bit in (is_member, ~is_member)
    )
    return np.asarray((members_last + places.sum() - others_last) / 2)


SCORERS = {
    "accuracy": Scorer(_wrong, _mean),
    "balanced-accuracy": Scorer(_wrong, _mean_by_class),
    "roc-auc": Scorer(lambda scores, _: scores, _misordered, wants="scores"),
    "log-loss": Scorer(_log_loss, _mean, wants="chances"),
    "brier": Scorer(_brier, _mean, wants="chances"),
    "rmse": Scorer(lambda amounts, y: (amounts - y) ** 2, _root_mean, wants="amounts"),
    "mae": Scorer(lambda amounts, y: np.abs(amounts - y), _mean, wants="amounts"),
}


def method_for(scorer: Scorer, model: Any) -> str:
    if scorer.wants == "scores" and not hasattr(model, "predict_proba"):
        return "decision_function"
    return "predict_proba" if scorer.wants in ("scores", "chances") else "predict"


def answers_of(scorer: Scorer, model: Any, X: Any, classes: Array) -> Array:
    """Amounts, class codes, or a column for each class of the whole sample."""
    method = method_for(scorer, model)
    answers = np.asarray(getattr(model, method)(X))
    if scorer.wants == "amounts":
        return answers.reshape(len(answers))
    if scorer.wants == "labels":
        matches = answers.reshape(len(answers), 1) == classes
        return np.where(matches.any(axis=1), matches.argmax(axis=1), -1)
    if answers.ndim == 1:
        answers = np.column_stack([-answers, answers])
    # A class that the training rows lacked gets no chance, and one constant score.
    columns = np.zeros((len(answers), len(classes)))
    columns[:, np.searchsorted(classes, model.classes_)] = answers
    return columns


def blind_error(scorer: Scorer, codes: Array) -> float:
    """Of giving every row the classes' shares as its chances."""
    chances = np.tile(np.bincount(codes) / len(codes), (len(codes), 1))
    return float(scorer.per_row(chances, codes).mean())
