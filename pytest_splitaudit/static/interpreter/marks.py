"""The marks that only the interpreter reads, and how marks pass from one value to another."""

from collections.abc import Iterable, Sequence

from pytest_splitaudit.rules.events import Predict, Score, Select
from pytest_splitaudit.rules.findings import Place
from pytest_splitaudit.rules.rows import NO_MARKS, Lesson, M, Mark, Marks, Rows
from pytest_splitaudit.static.interpreter.values import Data, Dictionary, Items, Value, strings

MOST_MARKS = 60


class Predicted(Mark):
    __slots__ = ("event", "model")

    def __init__(self, event: Predict, model: Value) -> None:
        self.place, self.event, self.model = event.place, event, model


class Scored(Mark):
    """`comparable` unless it is a table of counts, whose entries say nothing about a choice."""

    __slots__ = ("best", "columns", "comparable", "event", "is_result", "model")

    def __init__(self, event: Score, model: Value, comparable: bool = True) -> None:
        self.place, self.event, self.model, self.comparable = event.place, event, model, comparable
        self.is_result = True  # unlike the rates of a ROC curve, which only give a threshold
        self.best: str | None = None  # "max" or "min", where we know which way is better
        self.columns: frozenset[str] = frozenset()  # its names in a table of scores

    def changed(self, best: str | None, *columns: str) -> "Scored":
        twin = Scored(self.event, self.model, self.comparable)
        twin.best, twin.columns, twin.is_result = best, self.columns.union(columns), self.is_result
        return twin


class Chosen(Mark):
    """The parameters or the estimator that a search picked."""

    __slots__ = ("choice",)

    def __init__(self, choice: Select) -> None:
        self.place, self.choice = choice.place, choice


class Tabled(Chosen):
    """A search's `cv_results_`, or its column of scores."""

    __slots__ = ()


class Ranked(Mark):
    """Sorted by score, so that taking the first or the last is a choice."""

    __slots__ = ("by",)

    def __init__(self, place: Place, by: Sequence[str]) -> None:
        self.place, self.by = place, by


def scores_under(names: Sequence[str], marks: Iterable[M]) -> tuple[M, ...]:
    """Drops the scores in other columns of a table of scores, if these columns are known."""
    every = tuple(marks)
    others = [m for m in every if isinstance(m, Scored) and m.columns.isdisjoint(names)]
    is_known = len(others) < sum(isinstance(m, Scored) for m in every)
    return tuple(m for m in every if m not in others) if is_known else every


def unique(marks: Iterable[Mark]) -> tuple[Mark, ...]:
    return tuple(dict.fromkeys(marks))[-MOST_MARKS:]


def flat(rows: Rows) -> tuple[Mark, ...]:
    marks = rows.marks
    if len(marks) == 1 and None in marks:
        return marks[None]
    return tuple(dict.fromkeys(mark for group in marks.values() for mark in group))


def as_whole(marks: Iterable[Mark]) -> Marks:
    found = unique(marks)
    return {None: found} if found else NO_MARKS


def lasting(rows: Rows) -> Marks:
    """What survives a step that may have dropped or mixed any of the columns."""
    return as_whole(mark for mark in flat(rows) if not mark.needs_its_column)


def without(marks: Marks, *kinds: type[Mark]) -> Marks:
    return {
        column: tuple(m for m in group if not isinstance(m, kinds))
        for column, group in marks.items()
    }


def merged(some: Marks, others: Marks) -> Marks:
    if not others or others is some:
        return some
    changed = {
        c: unique(some.get(c, ()) + group)
        for c, group in others.items()
        if group is not some.get(c)
    }
    return {**some, **changed}


def marks_in(value: Value | None, depth: int = 3) -> tuple[Mark, ...]:
    """Looks inside lists and dictionaries too."""
    if isinstance(value, Data):
        return flat(value.rows)
    if isinstance(value, Items) and depth:
        return tuple(mark for item in value.items for mark in marks_in(item, depth - 1))
    if isinstance(value, Dictionary) and depth:
        return tuple(
            mark for _, item in value.entries.values() for mark in marks_in(item, depth - 1)
        )
    return ()


def results_in(values: Iterable[Value | None]) -> list[Mark]:
    """Predictions, scores and choices stay what they are through any call."""
    return [
        m for value in values for m in marks_in(value) if isinstance(m, Predicted | Scored | Chosen)
    ]


def results_by_name(value: Value, depth: int = 3) -> list[Mark]:
    """As a table is made of dictionaries, each score remembers the keys that it was under."""
    if isinstance(value, Items) and depth:
        return [mark for item in value.items for mark in results_by_name(item, depth - 1)]
    if not (isinstance(value, Dictionary) and depth):
        return results_in([value])
    return [
        mark.changed(mark.best, *strings(key) or ()) if isinstance(mark, Scored) else mark
        for key, item in value.entries.values()
        for mark in results_by_name(item, depth - 1)
    ]


def selections_in(value: Value | None) -> list[Mark]:
    """What was learned in choosing these columns."""
    return [
        m
        for m in marks_in(value)
        if isinstance(m, Lesson) and m.topic == "feature-selection" and not m.applied
    ]


def applied(marks: Iterable[Mark], place: Place, topic: str | None = None) -> tuple[Mark, ...]:
    """The marks as they are once a statistic has gone into rows at `place`."""
    return tuple(
        m.changed(applied=place, topic=topic if topic and m.topic == "scaler" else m.topic)
        if isinstance(m, Lesson) and m.applied is None
        else m
        for m in marks
    )


def without_row_lessons(marks: Marks) -> Marks:
    """Once items are gathered as rows, what a step learned from each by itself is no leak."""
    return {
        column: tuple(m for m in group if not (isinstance(m, Lesson) and m.from_one_item))
        for column, group in marks.items()
    }
