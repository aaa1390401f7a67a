"""Rows that training watches, and the early stopping or checkpoint that they steer."""

from pytest_splitaudit.rules.events import Select
from pytest_splitaudit.rules.findings import Place
from pytest_splitaudit.rules.provenance import shared
from pytest_splitaudit.rules.rows import Label
from pytest_splitaudit.static.effects.estimators import (
    is_kind,
)
from pytest_splitaudit.static.interpreter import scoring
from pytest_splitaudit.static.interpreter.arguments import Call
from pytest_splitaudit.static.interpreter.conversion import as_data, holds_rows
from pytest_splitaudit.static.interpreter.machine import Machine
from pytest_splitaudit.static.interpreter.values import (
    Data,
    Dictionary,
    Either,
    Estimator,
    Items,
    Value,
    constant,
)

TUNING = "the search"  # which steers later models too, unlike early stopping
STOPPING_KEYWORDS = (
    "early_stopping_rounds",
    "early_stopping_round",
    "early_stopping",
    "n_iter_no_change",
    "od_wait",
)


def watched_rows(m: Machine, call: Call) -> list[Data]:
    """`(X, y)`, `[(X, y), ...]`, `[(matrix, "name"), ...]` or one data set."""
    given = call.get("watched")
    if not isinstance(given, Items):
        return [as_data(m, given, call.place)] if holds_rows(given) else []
    several = not given.is_tuple and ("validation_data" not in call.keywords)
    firsts = [
        each.items[0] if isinstance(each, Items) and each.is_tuple and each.items else each
        for each in given.items
    ]
    return [as_data(m, each, call.place) for each in (firsts if several else given.items[:1])]


def stopping_step(settings: list[Call]) -> str | None:
    """How the watched rows decide which model is kept, if they do."""
    for call in settings:
        options = dict(call.keywords)
        if isinstance(params := call.get("params"), Dictionary):
            options.update(
                {name: value for name in STOPPING_KEYWORDS if (value := params.get(name))}
            )
        if any(name in options and constant(options[name], True) for name in STOPPING_KEYWORDS):
            return "early stopping"
        if call.fact("tunes"):
            return TUNING
        if call.fact("picks_best") and all(
            constant(each.keywords.get("use_best_model")) is not False for each in settings
        ):
            return "CatBoost's choice of the best iteration"
        for callback in _callbacks(options.get("callbacks")):
            made = callback.made_by
            monitor = made.option("monitor")
            on_training = isinstance(monitor, str) and (
                monitor in ("loss", "acc", "accuracy") or monitor.startswith("train")
            )
            if not on_training and ("when" not in made.entry.parameters or made.option("when")):
                return str(made.fact("step"))
    return None


def _callbacks(value: Value | None) -> list[Estimator]:
    if isinstance(value, Items | Either):
        inner = value.items if isinstance(value, Items) else [each for _, each in value.options]
        return [found for each in inner if each is not value for found in _callbacks(each)]
    return [value] if isinstance(value, Estimator) and is_kind(value, "callback") else []


def watch(
    m: Machine,
    model: Value,
    watched: list[Data],
    place: Place,
    step: str | None,
    given_at: Place | None = None,
    *,
    as_validation: bool = False,
) -> None:
    """Training scores these rows as it goes. The last of them steers it, if anything does."""
    for data in watched:
        rows = data.rows
        is_training = any(shared(fit.features.strands, rows.strands) for fit in model.fits[-1:])
        steers = data is watched[-1] and step is not None
        if (as_validation or (steers and len(watched) == 1)) and (
            rows.label is None or (is_training and rows.label.role == "train")
        ):
            data = data.like(rows._replace(label=Label("validation", "", given_at or place)))
        scoring.score(m, model, data, place, monitoring=True)
        if steers and step:
            m.emit(
                Select(
                    place=place,
                    step=step,
                    rows=m.here(rows),
                    fit=None if step == TUNING else model.fits[-1],
                )
            )
