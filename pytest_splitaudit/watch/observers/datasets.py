"""PyTorch's `random_split`. A dataset is never indexed, since that may load files or draw."""

import sys
from typing import Any

import numpy as np

from pytest_splitaudit.rules.names import role_of
from pytest_splitaudit.watch.dispatch import Observation
from pytest_splitaudit.watch.observers.call import Call
from pytest_splitaudit.watch.observers.splitting import add_draw
from pytest_splitaudit.watch.observers.steps import descends_from, state_of
from pytest_splitaudit.watch.records import Division, Prediction, Scoring, Seen, unrelated


def observe_random_split(call: Call) -> Observation:
    subsets = yield
    parts = [np.asarray(subset.indices, np.int32) for subset in subsets]
    rows = _rows_of(call, call["rows"]) or unrelated(sum(map(len, parts)))
    roles = [role_of(name) for name in call.site.spot.spelling.outputs[: len(parts)]]
    train = roles.index("train") if "train" in roles else int(np.argmax(list(map(len, parts))))
    for number, (subset, positions) in enumerate(zip(subsets, parts, strict=True)):
        division = None
        if number != train and len(positions) and len(parts[train]):
            division = Division(
                site=call.site,
                kind="holdout",
                inputs=(rows,),
                facts={"step": call.entry.name, "scheme": "random"},
                outputs=(slice(train, train + 1), slice(number, number + 1)),
            )
            add_draw(division, rows, parts[train], positions)
            call.record(division)
        call.watcher.subsets.set(subset, (division, rows.take(positions)))
    return None


def _rows_of(call: Call, dataset: Any) -> Seen | None:
    if note := call.watcher.subsets.get(dataset):
        return note[1]
    tensors = state_of(dataset).get("tensors") if descends_from(dataset, "TensorDataset") else None
    return call.see(*tensors[:2]) if tensors else None


def observe_eval(call: Call) -> Observation:
    """A hand-written loop computes its own score. That a model is put in eval mode shows one."""
    yield
    for ledger in call.ledgers:
        for record in list(ledger.records):
            if isinstance(record, Division) and record.facts["step"] == "random_split":
                _record_score(call, record)
    return None


def observe_loader(call: Call) -> Observation:
    """So does a pass over a held-out part with gradients off."""
    torch = sys.modules["torch"]

    note = call.watcher.subsets.get(state_of(call.args[0]).get("dataset"))
    yield
    if note and note[0] and not torch.is_grad_enabled():
        _record_score(call, note[0])
    return None


def _record_score(call: Call, division: Division) -> None:
    rows = division.draws[0].held_out.rows
    prediction = Prediction(site=call.site, rows=rows, trainings=())
    call.record(Scoring(site=call.site, prediction=prediction, rows=rows))
