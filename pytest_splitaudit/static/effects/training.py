"""Calls that fit, predict and score."""

from pytest_splitaudit.rules.provenance import shared
from pytest_splitaudit.static.effects.common import rows_given
from pytest_splitaudit.static.effects.estimators import (
    final_model,
    is_kind,
    transforms_only,
)
from pytest_splitaudit.static.effects.fitting import inputs_of, train_on
from pytest_splitaudit.static.effects.folds import fold_inside
from pytest_splitaudit.static.effects.searching import run_search
from pytest_splitaudit.static.effects.splits import split_off_tail
from pytest_splitaudit.static.effects.stopping import stopping_step, watch, watched_rows
from pytest_splitaudit.static.effects.transforming import learn, run_pipeline
from pytest_splitaudit.static.interpreter import scoring
from pytest_splitaudit.static.interpreter.arguments import Call
from pytest_splitaudit.static.interpreter.conversion import as_data
from pytest_splitaudit.static.interpreter.machine import Machine, effect
from pytest_splitaudit.static.interpreter.marks import Predicted, Scored
from pytest_splitaudit.static.interpreter.values import (
    NONE,
    Constant,
    Data,
    Estimator,
    Instance,
    Value,
    constant,
)

KERAS_KEYWORDS = {"epochs", "nb_epoch", "validation_data", "validation_split", "steps_per_epoch"}


def _is_incremental(model: Value, call: Call) -> bool:
    if isinstance(model, Estimator):
        return bool(
            model.made_by.fact("incremental")
            or call.fact("incremental")
            or model.made_by.option("warm_start") is True
        )
    is_network = isinstance(model, Instance) and model.of.is_network
    return bool(
        is_network or call.fact("incremental") or KERAS_KEYWORDS.intersection(call.keywords)
    )


@effect("fit")
def fit(m: Machine, call: Call) -> Value:
    model = call.positional[0]
    if (
        "train_dataloaders" in call.keywords
        or "datamodule" in call.keywords
        or (isinstance(model, Data) and call.receiver_name == "trainer")
    ):
        return m.apply(call.to(call.entry._replace(effect="run-trainer", parameters={})))
    if call.get("X") is None and not call.get("validation_split"):
        return model
    inputs = inputs_of(m, call)
    if transforms_only(model) or call.entry.name in ("adapt", "fit_on_texts"):
        learn(m, model, inputs[0], call)
        return model
    if not isinstance(model, Estimator | Instance):
        learn(m, model, inputs[0], call)  # it may be either
        if model.lessons:
            return model
    if isinstance(model, Estimator) and is_kind(model, "search"):
        run_search(m, model, inputs, call)
    elif isinstance(model, Estimator):
        fold_inside(m, model, inputs, call)
    watched, share = watched_rows(m, call), call.get("validation_split")
    if share and constant(share) != 0 and not watched:
        _, parts = split_off_tail(m, call, inputs, share)
        inputs, watched = [train for train, _ in parts], [parts[0][1]]
    if isinstance(model, Estimator) and model.made_by.fact("order") == "chain":
        prepared = run_pipeline(m, model, inputs[0], call, "fit_transform", but_last=True)
        inputs = [prepared] if model.entry.module.startswith("pyspark") else inputs
    train_on(m, model, inputs, call, _is_incremental(model, call))
    if (final := final_model(model)) is not model and not is_kind(model, "search"):
        m.heap.set(final, fits=model.fits)
    settings = [call, *([final.made_by] if isinstance(final, Estimator) else [])]
    watch(
        m,
        model,
        watched,
        call.place,
        stopping_step(settings),
        call.place_of("watched"),
        as_validation="validation_data" in call.keywords,
    )
    return (
        m.unknown()
        if _is_incremental(model, call)
        and not call.fact("incremental")
        and "warm_start" not in settings[-1].keywords
        else model
    )


@effect("train")
def train_booster(m: Machine, call: Call) -> Value:
    """`xgboost.train` and `lightgbm.train`."""
    booster = Estimator(call.entry._replace(effect="model", name="Booster"), call)
    train_on(m, booster, inputs_of(m, call), call)
    watched = watched_rows(m, call)
    if call.fact("watches") == "any":  # LightGBM passes over the training set
        watched.sort(
            key=lambda data: not shared(booster.fits[-1].features.strands, data.rows.strands)
        )
    watch(m, booster, watched, call.place, stopping_step([call]))
    return booster


@effect("model-with-data")
def model_with_data(m: Machine, call: Call) -> Value:
    model = Estimator(call.entry._replace(effect="model"), call)
    train_on(m, model, inputs_of(m, call), call)
    return model


@effect("labelled")
def labelled(m: Machine, call: Call) -> Value:
    data = rows_given(m, call).like(form="table")
    data.frame, data.target = (
        False,
        as_data(m, call.get("y"), call.place) if call.get("y") else None,
    )
    return data


@effect("predict")
def predict(m: Machine, call: Call) -> Value:
    model = call.positional[0]
    return scoring.predict(m, model, rows_given(m, call, "X"), call.place)


@effect("score")
def score(m: Machine, call: Call) -> Value:
    model, data = call.get("model") or NONE, rows_given(m, call, "X")
    if data.rows.has(Predicted) and data.rows.marks.keys() == {None} and not model.fits:
        return scoring.metric(m, call.values, call.place)  # an evaluator, given predictions
    return scoring.score(m, model, data, call.place, comparable=call.fact("comparable", True))


@effect("metric")
def metric(m: Machine, call: Call) -> Value:
    by_class = (
        isinstance(average := call.keywords.get("average"), Constant) and average.value is None
    )
    comparable, name = call.fact("comparable", True) and not by_class, call.entry.name
    result = scoring.metric(m, call.values, call.place, comparable)
    for mark in result.rows.marked(Scored):
        mark.is_result &= name != "roc_curve"
        if mark.place == call.place and name.endswith(("_score", "_error", "_loss")):
            mark.best = "min" if name.endswith(("_error", "_loss")) else "max"
    return result
