"""Loaders and streams, and the trainers of Lightning and Hugging Face."""

from pytest_splitaudit.rules.findings import Related
from pytest_splitaudit.rules.provenance import Cut
from pytest_splitaudit.rules.rows import Columns
from pytest_splitaudit.static.effects.common import rows_given
from pytest_splitaudit.static.effects.stopping import TUNING, stopping_step, watch
from pytest_splitaudit.static.interpreter import scoring
from pytest_splitaudit.static.interpreter.arguments import Call
from pytest_splitaudit.static.interpreter.conversion import (
    as_data,
    holds_rows,
    narrowed,
    side_by_side,
)
from pytest_splitaudit.static.interpreter.machine import Machine, effect
from pytest_splitaudit.static.interpreter.naming import name_value
from pytest_splitaudit.static.interpreter.picking import keep_at
from pytest_splitaudit.static.interpreter.values import (
    NONE,
    Data,
    Estimator,
    Function,
    Instance,
    Items,
    Record,
    Value,
    constant,
)

LOADER_METHODS = ("train_dataloader", "val_dataloader", "test_dataloader")


@effect("loader")
def loader(m: Machine, call: Call) -> Value:
    dataset = rows_given(m, call)
    sampler, data = call.get("sampler") or call.get("batch_sampler"), dataset.like(form="table")
    if isinstance(sampler, Data) and sampler.form in ("positions", "table"):
        data = keep_at(m, data, sampler, call.place)
    elif sampler or (call.is_open and "**" in call.keywords and "shuffle" not in call.keywords):
        data.rows = narrowed(data.rows, Cut("opaque", data.born, None, call.place))
    data.rows = data.rows._replace(trail=(*data.rows.trail, Related(call.place, "put in a loader")))
    data.frame, data.whole, data.is_loader = False, dataset, True
    return data


@effect("stream")
def stream(m: Machine, call: Call) -> Value:
    given = call.first
    parts = [
        as_data(m, each, call.place)
        for each in (given.items if isinstance(given, Items) and given.is_tuple else [given])
    ] or [m.unknown()]
    data = side_by_side(parts, call.place)
    data = data.like(
        data.rows._replace(columns=Columns(), column=None, marks=parts[0].rows.marks), "table"
    )
    data.stream, data.frame, data.target = True, False, parts[1] if len(parts) > 1 else None
    return data


def loaders_of(m: Machine, module: Value | None, call: Call) -> dict[str, Value]:
    """What a Lightning data module serves."""
    found: dict[str, Value] = {}
    if isinstance(module, Instance):
        unknown = call.with_only()
        unknown.is_open = True
        for name in ("prepare_data", "setup", *LOADER_METHODS):
            method = module.of.member(name)
            if isinstance(method, Function) and (
                name in LOADER_METHODS or name not in module.prepared
            ):
                began, served = m.unknown().born, m.call_method(module, name, unknown)
                m.heap.set(module, prepared=(*module.prepared, name))
                if name in LOADER_METHODS and holds_rows(served):
                    outer, m.code = m.code, method.code
                    found[name] = name_value(m, served, name, method.node, began)
                    m.code = outer
    return found


@effect("run-trainer")
def run_trainer(m: Machine, call: Call) -> Value:
    trainer = call.positional[0]
    if isinstance(trainer, Estimator) and trainer.made_by.fact("style") == "hugging-face":
        return _hugging_face(m, trainer, call)
    return _lightning(m, trainer, call)


def _lightning(m: Machine, trainer: Value, call: Call) -> Value:
    action, given, named = call.entry.name, call.positional[1:], call.keywords
    if action not in ("fit", "test", "validate", "predict"):
        return m.unknown()
    model = named.get("model") or next(iter(given), None) or trainer
    modules = [named.get("datamodule"), *given[1:2], model]
    served = next(filter(None, (loaders_of(m, module, call) for module in modules)), {})
    first = next(
        (
            named[name]
            for name in ("train_dataloaders", "train_dataloader", "dataloaders")
            if name in named
        ),
        None,
    )
    first = first or next((each for each in given[1:2] if holds_rows(each)), None)
    if action != "fit":
        rows = first or served.get(
            "val_dataloader" if action == "validate" else f"{action}_dataloader"
        )
        return (
            scoring.score(m, model, as_data(m, rows, call.place), call.place)
            if rows
            else m.unknown()
        )
    train = as_data(m, first or served.get("train_dataloader"), call.place)
    validation = (
        named.get("val_dataloaders") or next(iter(given[2:3]), None) or served.get("val_dataloader")
    )
    scoring.train(m, model, train.rows, None, call.place, incremental=True)
    m.heap.set(trainer, fits=model.fits)
    step = stopping_step([trainer.made_by]) if isinstance(trainer, Estimator) else None
    watch(
        m,
        model,
        [as_data(m, validation, call.place)] if holds_rows(validation) else [],
        call.place,
        step,
        as_validation=True,
    )
    return NONE


def _hugging_face(m: Machine, trainer: Estimator, call: Call) -> Value:
    made, action = trainer.made_by, call.entry.name
    model, validation, options = (
        made.get("model") or trainer,
        made.get("eval_dataset"),
        made.get("args"),
    )
    if action in ("train", "hyperparameter_search"):
        scoring.train(
            m,
            model,
            as_data(m, made.get("train_dataset"), made.place).rows,
            None,
            made.place,
            incremental=True,
        )
        keeps_best = (
            isinstance(options, Record)
            and constant(options.fields.get("load_best_model_at_end")) is True
        )
        step = "load_best_model_at_end" if keeps_best else stopping_step([made])
        step, place = (step, made.place) if action == "train" else (TUNING, call.place)
        watch(
            m,
            model,
            [as_data(m, validation, made.place)] if validation else [],
            place,
            step,
            made.place_of("eval_dataset"),
            as_validation=True,
        )
        return m.unknown()
    rows = next(filter(holds_rows, call.values[1:]), validation if action == "evaluate" else None)
    if action not in ("evaluate", "predict") or rows is None:
        return m.unknown()
    return scoring.score(m, model, as_data(m, rows, call.place), call.place)
