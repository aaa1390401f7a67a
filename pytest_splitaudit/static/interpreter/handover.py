"""Rows that leave our sight under the names of training and held-out rows will be used as such."""

import re

from pytest_splitaudit.rules.events import Fit, Predict
from pytest_splitaudit.rules.rows import Rows
from pytest_splitaudit.static.interpreter.machine import Frame, Machine
from pytest_splitaudit.static.interpreter.values import Data, Dictionary, Items, Value

HANDED_OVER = "handed over"


def hand_over_result(m: Machine, result: Value) -> None:
    values = [inner for value in _members(result) for inner in _members(value) or (value,)]
    tables = (value for value in values if isinstance(value, Data))
    _hand_over(
        m,
        [
            each.rows
            for each in tables
            if not each.is_digest and each.form not in ("element", "mask")
        ],
    )


def _members(value: Value) -> tuple[Value, ...]:
    if isinstance(value, Dictionary):
        return tuple(member for _, member in value.entries.values())
    return value.items if isinstance(value, Items) and value.exact else ()


def hand_over_loaders(m: Machine) -> None:
    loaders: dict[Frame, dict[str, Rows]] = {}
    for frame, data, rows in m.labelled:
        if data.is_loader and rows.label:
            loaders.setdefault(frame, {})[rows.label.name] = rows
    used = {event.rows.label for event in m.events if isinstance(event, Predict) and event.fits}
    for named in loaders.values():
        _hand_over(m, [rows for rows in named.values() if rows.label not in used])


def _hand_over(m: Machine, parts: list[Rows]) -> None:
    labelled = [(rows.label, rows) for rows in parts if rows.label]
    fits = tuple(
        m.emit(Fit(place=label.place, step=HANDED_OVER, features=rows))
        for label, rows in labelled
        if label.role == "train"
    )
    for label, rows in labelled if fits else ():
        # Scoring the training rows under the name `eval` is common, and says what it is.
        is_training_score = "eval" in label.name and any(
            rows.strands == fit.features.strands for fit in fits
        )
        if label.role != "train" and not is_training_score:
            # Training rows that are put together later are most likely for a final refit.
            earlier = tuple(fit for fit in fits if fit.place.row <= label.place.row) or fits
            if len({fit.features.strands for fit in earlier}) > 1:  # several schemes, by number
                earlier = tuple(fit for fit in earlier if _numbers(fit.features) == _numbers(rows))
            m.emit(Predict(place=label.place, rows=rows, fits=earlier, handed_over=True))


def _numbers(rows: Rows) -> list[str]:
    return re.findall(r"\d+", rows.label.name if rows.label else "")
