"""Training, predicting, scoring and choosing: the events that any kind of model gives rise to."""

from collections.abc import Iterable, Sequence

from pytest_splitaudit.rules.events import Fit, Predict, Score, Select, Task
from pytest_splitaudit.rules.findings import Place
from pytest_splitaudit.rules.provenance import own_cuts
from pytest_splitaudit.rules.rows import Columns, Lesson, Mark, Resampling, Rows
from pytest_splitaudit.static.interpreter.conversion import digest, narrowed
from pytest_splitaudit.static.interpreter.machine import Machine
from pytest_splitaudit.static.interpreter.marks import (
    Predicted,
    Ranked,
    Scored,
    as_whole,
    marks_in,
    results_in,
    scores_under,
)
from pytest_splitaudit.static.interpreter.values import Data, Items, Value, constant

MOST_FITS = 12


def train(
    m: Machine,
    model: Value,
    features: Rows,
    target: Rows | None,
    place: Place,
    step: str = "fit",
    *,
    task: Task | None = None,
    incremental: bool = False,
    sees_all_columns: bool = False,
) -> Fit:
    earlier = model.fits[-MOST_FITS:] if incremental else ()
    fit = Fit(place=place, step=step, features=m.here(features), target=target, task=task)
    fit.sees_all_columns, fit.carried_over = sees_all_columns, bool(earlier)
    fit.repeated = any(not incremental or loop.serial < model.born for loop in m.loops)
    m.heap.set(model, fits=(*earlier, m.emit(fit)), loaded=False)
    return fit


def predict(m: Machine, model: Value, data: Data, place: Place) -> Data:
    event = m.emit(
        Predict(place=place, rows=m.here(data.rows), fits=model.fits, loaded=model.loaded)
    )
    # One network's output is often the next one's input, and the loss trains both.
    marks: list[Mark] = [*data.rows.marked(Predicted)] if data.form == "element" else []
    marks.append(Predicted(event, model))
    for fit in model.fits[-1:]:
        about = frozenset([fit.target.column or "?"] if fit.target else ["?"])
        marks.append(
            Lesson(fit.place, fit.step, fit.features.strands, "target-encoding", about, place)
        )
    rows = data.rows._replace(marks=as_whole(marks), columns=Columns(), column=None)
    return Data(rows, "element" if data.form == "element" else "table")


def scores_of(
    m: Machine,
    values: Iterable[Value | None],
    place: Place,
    *,
    comparable: bool = True,
    monitoring: bool = False,
) -> list[Scored]:
    """Compares every prediction among the values with the truth."""
    predictions = {
        mark: value for value in values for mark in marks_in(value) if isinstance(mark, Predicted)
    }
    scores = []
    for mark, value in predictions.items():
        event = Score(
            place=place, prediction=_part_scored(m, mark.event, value), monitoring=monitoring
        )
        scores.append(Scored(m.emit(event), mark.model, comparable))
    return scores


def _part_scored(m: Machine, prediction: Predict, value: Value | None) -> Predict:
    """A model may predict every row, and then be scored on some: `output[test_mask]`."""
    whole = prediction.rows.strands[0]
    if not isinstance(value, Data) or value.is_digest or not value.rows.strands[0].within(whole):
        return prediction
    added = [cut for cut in own_cuts(value.rows.strands[0], whole) if cut.kind != "key"]
    if not added:
        return prediction
    rows = narrowed(prediction.rows, *added)._replace(label=value.rows.label, size=value.rows.size)
    return m.emit(
        Predict(place=prediction.place, rows=rows, fits=prediction.fits, loaded=prediction.loaded)
    )


def metric(m: Machine, values: Sequence[Value], place: Place, comparable: bool = True) -> Data:
    earlier = [mark for mark in results_in(values) if isinstance(mark, Scored)]
    # A bootstrap of one set of predictions gives a spread, and no candidates.
    comparable &= not any(
        isinstance(value, Data)
        and value.rows.has(Predicted)
        and (
            value.rows.has(Resampling)
            or (value.rows.strands[0].cuts[-1:] and value.rows.strands[0].cuts[-1].kind == "opaque")
        )
        for value in values
    )
    return digest(m, scores_of(m, values, place, comparable=comparable) + earlier)


def score(
    m: Machine,
    model: Value,
    data: Data,
    place: Place,
    *,
    monitoring: bool = False,
    comparable: bool = True,
) -> Data:
    predicted = predict(m, model, data, place)
    return digest(m, scores_of(m, [predicted], place, comparable=comparable, monitoring=monitoring))


def comparable_scores(value: Value | None) -> list[Scored]:
    """The scores that a value sums up. One error for each row is no score of a model."""
    if isinstance(value, Data) and value.form not in ("summary", "filler"):
        return []
    return [mark for mark in marks_in(value) if isinstance(mark, Scored) and mark.comparable]


def choose(
    m: Machine, scores: Sequence[Scored], place: Place, step: str, candidates: int | None = None
) -> Select | None:
    """Records that these scores decide something."""
    if m.drawing:  # the lowest score may well set the limit of an axis
        return None
    if (
        len({mark.event.prediction.rows.strands[0].source for mark in scores}) > 1
        and len({mark.place for mark in scores}) == 1
    ):
        return None  # one model on several data sets
    sites = tuple(mark.event.site for mark in scores)
    choice = None
    by_rows = {
        tuple((s.source, s.keys) for s in mark.event.prediction.rows.strands): mark
        for mark in scores
    }
    for mark in by_rows.values():
        rows = mark.event.prediction.rows
        choice = m.emit(
            Select(
                place=place,
                step=step,
                rows=rows,
                candidates=candidates,
                by_hand=mark.is_result,
                pooled=len(by_rows) > 1,
                scored_at=sites,
            )
        )
    return choice


def apply_gradients(m: Machine, place: Place) -> None:
    """An optimiser's step trains each network on the rows that its loss came from."""
    pending, m.gradients = m.gradients, []
    for model, rows in pending:
        train(m, model, rows, None, place, "the training loop", incremental=True)
        if rows.label and rows.label.role != "train":  # the loss of that phase is its score
            score(m, model, Data(rows), place)


def note_top_pick(m: Machine, ranking: Value, key: Value, place: Place) -> None:
    is_table = isinstance(ranking, Data) and ranking.is_digest and ranking.rows.has(Ranked)
    if (is_table or (isinstance(ranking, Items) and ranking.ranked)) and constant(key) in (0, -1):
        sorts = [mark.by for mark in marks_in(ranking) if isinstance(mark, Ranked)]
        scores = scores_under(sorts[-1] if sorts else (), comparable_scores(ranking))
        choose(m, scores, place, "the choice of the best score")


def take_best(m: Machine, scores: Sequence[Scored], place: Place, function: str) -> None:
    """A bare `max` or `min`. Over repeated splits, that only gives the range of one model."""
    scores = [mark for mark in scores if mark.best in (None, function[-3:])]  # not the worst
    rows = [mark.event.prediction.rows for mark in scores]
    if not any(cut.in_loop or cut.folds for each in rows for cut in each.strands[0].cuts[-1:]):
        choose(m, scores, place, "the choice of the best score")
