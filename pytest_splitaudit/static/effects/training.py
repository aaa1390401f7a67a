"""Fitting, predicting and scoring, with early stopping, searches and cross-validation."""

from math import prod

from pytest_splitaudit.rules.events import Select
from pytest_splitaudit.rules.findings import Place
from pytest_splitaudit.rules.provenance import shared
from pytest_splitaudit.rules.rows import Label, Lesson
from pytest_splitaudit.static.effects.common import rows_given
from pytest_splitaudit.static.effects.estimators import (
    final_model,
    is_kind,
    learn,
    note_borrowed_choice,
    run_pipeline,
    sees_all_columns,
    task_of,
    transforms_only,
)
from pytest_splitaudit.static.effects.files import saved_at, spelled_path
from pytest_splitaudit.static.effects.folds import fold_inside, make_folds
from pytest_splitaudit.static.effects.splits import split_off_tail
from pytest_splitaudit.static.interpreter import scoring
from pytest_splitaudit.static.interpreter.arguments import Call
from pytest_splitaudit.static.interpreter.conversion import as_data, digest, holds_rows
from pytest_splitaudit.static.interpreter.machine import Machine, effect
from pytest_splitaudit.static.interpreter.marks import Chosen, Predicted, Scored, marks_in
from pytest_splitaudit.static.interpreter.numbers import count_in
from pytest_splitaudit.static.interpreter.values import (
    NONE,
    Constant,
    Data,
    Dictionary,
    Either,
    Estimator,
    Instance,
    Items,
    Range,
    Value,
    constant,
)

RECENT_EVENTS = 100
TUNING = "the search"  # which steers later models too, unlike early stopping
KERAS_KEYWORDS = {"epochs", "nb_epoch", "validation_data", "validation_split", "steps_per_epoch"}
STOPPING_KEYWORDS = (
    "early_stopping_rounds",
    "early_stopping_round",
    "early_stopping",
    "n_iter_no_change",
    "od_wait",
)


def _inputs(m: Machine, call: Call) -> list[Data]:
    features = rows_given(m, call, "X")
    target = (
        as_data(m, call.get("y"), call.place)
        if holds_rows(call.get("y")) or isinstance(call.get("y"), Items)
        else features.target
    )
    return [features, target] if target else [features]


def _train(
    m: Machine, model: Value, inputs: list[Data], call: Call, incremental: bool = False
) -> None:
    final = final_model(model)
    name = (
        final.entry.name
        if isinstance(final, Estimator) and final.entry.name[0].isupper()
        else "the model"
    )
    target = inputs[1].rows if len(inputs) > 1 else None
    features = inputs[0].rows.with_marks(*_built_in_lessons(model))
    scoring.train(
        m,
        model,
        features,
        target,
        call.place,
        name,
        task=task_of(model),
        incremental=incremental,
        sees_all_columns=sees_all_columns(model),
    )
    note_borrowed_choice(m, model)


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
    inputs = _inputs(m, call)
    if transforms_only(model) or call.entry.name in ("adapt", "fit_on_texts"):
        learn(m, model, inputs[0], call)
        return model
    if not isinstance(model, Estimator | Instance):
        learn(m, model, inputs[0], call)  # it may be either
        if model.lessons:
            return model
    if isinstance(model, Estimator) and is_kind(model, "search"):
        _search(m, model, inputs, call)
    elif isinstance(model, Estimator):
        fold_inside(m, model, inputs, call)
    watched, share = _watched(m, call), call.get("validation_split")
    if share and constant(share) != 0 and not watched:
        _, parts = split_off_tail(m, call, inputs, share)
        inputs, watched = [train for train, _ in parts], [parts[0][1]]
    if isinstance(model, Estimator) and model.made_by.fact("order") == "chain":
        run_pipeline(m, model, inputs[0], call, "fit_transform", but_last=True)
    _train(m, model, inputs, call, _is_incremental(model, call))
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


def _watched(m: Machine, call: Call) -> list[Data]:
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


@effect("train")
def train_booster(m: Machine, call: Call) -> Value:
    """`xgboost.train` and `lightgbm.train`."""
    booster = Estimator(call.entry._replace(effect="model", name="Booster"), call)
    _train(m, booster, _inputs(m, call), call)
    watched = _watched(m, call)
    if call.fact("watches") == "any":  # LightGBM passes over the training set
        watched.sort(
            key=lambda data: not shared(booster.fits[-1].features.strands, data.rows.strands)
        )
    watch(m, booster, watched, call.place, stopping_step([call]))
    return booster


@effect("model-with-data")
def model_with_data(m: Machine, call: Call) -> Value:
    model = Estimator(call.entry._replace(effect="model"), call)
    _train(m, model, _inputs(m, call), call)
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
    return scoring.metric(
        m, call.values, call.place, call.fact("comparable", True) and not by_class
    )


@effect("cross-validate")
def cross_validate(m: Machine, call: Call) -> Value:
    model = (call.get("estimator") or m.unknown()).copy()
    (fold,) = make_folds(
        m,
        call,
        call.get("cv"),
        _inputs(m, call),
        task_of(model),
        nests_a_search=is_kind(model, "search"),
    )
    _train(m, model, [train for train, _ in fold], call)
    if call.fact("gives") == "scores":
        return scoring.score(m, model, fold[0][1], call.place)
    predicted = scoring.predict(m, model, fold[0][1], call.place)
    return Data(
        rows_given(m, call, "X").rows._replace(
            marks={None: tuple(predicted.rows.marked(Predicted))},
            columns=predicted.rows.columns,
            column=None,
        )
    )


def _search(m: Machine, search: Estimator, inputs: list[Data], call: Call) -> None:
    made = search.made_by
    asked = call.with_only()
    asked.entry, asked.keywords, asked.is_open = (
        call.entry._replace(facts=made.entry.facts),
        call.keywords,
        made.is_open,
    )
    asked.skipped = call.skipped
    (fold,) = make_folds(m, asked, made.get("cv"), inputs, task_of(search), search=True)
    _train(m, search.copy(), [train for train, _ in fold], call)
    choice = Select(
        place=call.place,
        step=search.entry.name,
        rows=m.here(inputs[0].rows),
        candidates=_candidates(made),
        search=True,
    )
    m.heap.set(search, choice=m.emit(choice))


def _candidates(made: Call) -> int | None:
    grid, draws = made.get("grid"), count_in(made.get("n_iter"))
    sizes = [_grid_size(each) for each in (grid.items if isinstance(grid, Items) else [grid])]
    total = None if None in sizes else sum(size or 0 for size in sizes)
    if "n_iter" not in made.entry.parameters:
        return total
    return min(draws, total) if draws and total else draws


def _grid_size(grid: Value | None) -> int | None:
    if not isinstance(grid, Dictionary) or not grid.exact:
        return None
    lengths = [_length(values) for _, values in grid.entries.values()]
    return None if None in lengths else prod(length or 0 for length in lengths)


def _length(values: Value) -> int | None:
    if isinstance(values, Range):
        return values.length
    return (
        values.length
        if isinstance(values, Items)
        else values.rows.size.exact
        if isinstance(values, Data)
        else None
    )


@effect("optimize")
def optimize(m: Machine, call: Call) -> Value:
    """Whatever the objective scores acts as validation data."""
    objective = call.get("objective") or NONE
    scores = [
        mark
        for mark in marks_in(m.call(objective, call.with_only(m.unknown())))
        if isinstance(mark, Scored)
    ]
    study = call.get("model")
    choice = scoring.choose(m, scores, call.place, "the search", count_in(call.get("n_trials")))
    if choice is None:
        return m.unknown()
    choice.by_hand = False
    if isinstance(study, Estimator):
        m.heap.set(study, choice=choice)
    return digest(m, [Chosen(choice)])


@effect("set-weights")
def set_weights(m: Machine, call: Call) -> Value:
    model, given = call.positional[0], call.get("weights")
    weights = (
        saved_at(m, spelled_path(given), call) if isinstance(given, Constant) else given
    ) or NONE
    from_file = isinstance(given, Constant) or weights.loaded
    # A checkpoint that we cannot trace is most likely this very model's.
    if weights.fits or not from_file or not model.fits:
        m.heap.set(
            model, fits=weights.fits, loaded=weights.loaded or (from_file and not weights.fits)
        )
    elif any(cut.folds for fit in model.fits for cut in fit.features.strands[0].cuts):
        m.heap.set(model, fits=())
    return model


@effect("backward")
def backward(m: Machine, call: Call) -> Value:
    losses = [
        mark for mark in marks_in(call.given("rows") or call.first) if isinstance(mark, Scored)
    ]
    # A loss that is trained on is no score.
    trained_on = {event for mark in losses for event in (mark.event, mark.event.prediction)}
    m.events[-RECENT_EVENTS:] = [
        each for each in m.events[-RECENT_EVENTS:] if each not in trained_on
    ]
    m.gradients = [(mark.model, mark.event.prediction.rows) for mark in losses[-3:]] or m.gradients
    if call.fact("applies"):
        scoring.apply_gradients(m, call.place)
    return NONE


@effect("step")
def step(m: Machine, call: Call) -> Value:
    if not any(map(marks_in, call.values[1:])) and "sched" not in call.receiver_name:
        scoring.apply_gradients(m, call.place)
    return NONE


def _built_in_lessons(model: Value) -> list[Lesson]:
    """What a network's preprocessing layers were adapted to."""
    if not isinstance(model, Estimator) or model.entry.module != "keras":
        return []
    given = [*model.made_by.values, *model.steps]
    layers = [
        layer for each in given for layer in (each.items if isinstance(each, Items) else (each,))
    ]
    return [
        mark
        for layer in layers
        for mark in (*layer.lessons, *marks_in(layer))
        if isinstance(mark, Lesson)
    ]
