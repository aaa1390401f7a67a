"""`train_test_split` and the splitters."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np

from pytest_splitaudit.watch.data import cells
from pytest_splitaudit.watch.data.cells import Positions
from pytest_splitaudit.watch.data.declared import declared_in
from pytest_splitaudit.watch.data.fingerprints import MOST_ROWS_BY_COLUMN, NO_COLUMNS, column_hashes
from pytest_splitaudit.watch.dispatch import Folds, Observation, thread
from pytest_splitaudit.watch.observers.call import Call
from pytest_splitaudit.watch.observers.steps import entry_of, name_of, state_of
from pytest_splitaudit.watch.records import Division, Draw, Seen, Side, unrelated
from pytest_splitaudit.watch.watcher import MOST_PASSES


def observe_holdout(call: Call) -> Observation:
    folds: list[Any] = []
    thread.on_inner_split = lambda _: folds.append
    parts = yield
    arrays, stratify = call.args, call["stratify"]
    sizes = [part.shape[0] if hasattr(part, "shape") else len(part) for part in parts[:2]]
    is_random = bool(folds)
    sides = folds.pop() if is_random else np.split(np.arange(sum(sizes)), sizes[:1])
    train, held_out = map(_positions, sides)
    del sides  # twice the size of the positions

    rows = call.see(arrays[0], arrays[1] if len(arrays) > 1 else stratify)
    rows = rows or unrelated(int(max(train.max(), held_out.max())) + 1)
    for other in (*arrays[2:], stratify) if call.watcher.columns != set() else ():
        if (data := cells.readable(other)) is not None:
            rows = replace(
                rows, declared={**rows.declared, **declared_in(data, call.watcher.columns)}
            )
    tables = [rows, *(call.see_beside(rows, other) for other in arrays[1:])]
    for table, train_part, held_part in zip(tables, parts[::2], parts[1::2], strict=True):
        if table is not None:
            add_part(call, table, train, train_part, address=id(train_part))
            add_part(call, table, held_out, held_part, address=id(held_part))

    facts = {
        "step": call.entry.name,
        "scheme": "random" if is_random else "blocks",
        "stratified": stratify is not None,
        "size": _plain(call["test_size"]),
    }
    division = Division(
        site=call.site,
        kind="holdout",
        inputs=tuple(table for table in tables if table is not None),
        facts=facts,
        size_keywords=("test_size", "train_size"),
        outputs=(slice(0, None, 2), slice(1, None, 2)),
    )
    add_draw(division, rows, train, held_out)
    call.record(division)
    return None


def observe_folds(call: Call) -> Observation:
    yield
    splitter, features, target = call["model"], call["X"], call["y"]
    rows = call.see(features, target)
    if rows is None:
        return None
    division = folds_of(call, rows, splitter)
    division.has_groups = call["groups"] is not None
    call.record(division)
    beside = [(rows, features), (call.see_beside(rows, target), target)]
    call.frame = None

    def hear(fold: Any) -> None:
        train, held_out = map(_positions, fold)
        if add_draw(division, rows, train, held_out):
            for table, data in beside:
                for positions in (train, held_out):
                    if table is not None and len(positions):
                        add_part(
                            call, table, positions, cells.take(cells.readable(data), positions)
                        )

    return hear


def listen_for_folds(call: Call, rows: Seen) -> Callable[[], Division]:
    """For a call that cross-validates inside. The result gives the folds once it has returned."""
    heard: list[Division] = []

    def listener_for(splitter: Any) -> Folds:
        division = folds_of(call, rows, splitter)
        heard.append(division)

        def hear(fold: Any) -> None:
            add_draw(division, rows, *map(_positions, fold))

        return hear

    def result() -> Division:
        if not heard or not heard[0].draws:
            # A splitter that is not scikit-learn's: all that counts is that every row takes part.
            heard[:] = [folds_of(call, rows, None)]
            even, odd = (np.arange(start, len(rows), 2) for start in (0, 1))
            add_draw(heard[0], Seen(rows.family, rows.ids, effects=rows.effects), even, odd)
            heard[0].held_anywhere = np.ones(len(rows), bool)
        division = heard[0]
        division.inside = True
        return _drawn_by_the_user(call, division) or division

    thread.on_inner_split = listener_for
    return result


def _drawn_by_the_user(call: Call, division: Division) -> Division | None:
    """As with cv=splitter.split(X, y, groups), where the user's own call is the split."""
    if division.facts["step"] != "cv":
        return None
    first = division.draws[0].held_out.positions
    records = (record for ledger in call.ledgers for record in reversed(ledger.records))
    same = (
        other
        for other in records
        if isinstance(other, Division) and other.kind == "folds" and not other.inside
        if other.draws and other.inputs[0].family is division.inputs[0].family
        if np.array_equal(other.draws[0].held_out.positions, first)
    )
    return next(same, None)


def folds_of(call: Call, rows: Seen, splitter: Any) -> Division:
    entry, state = entry_of(call.watcher, splitter), state_of(splitter)
    known = entry.facts if entry and entry.name == name_of(splitter) else {}
    scheme = known.get("scheme", "unknown")
    is_named = splitter is not None and not name_of(splitter).startswith("_")
    facts = {
        "step": name_of(splitter) if is_named else "cv",
        "scheme": "random" if state.get("shuffle") and scheme != "groups" else scheme,
        "stratified": known.get("stratified"),
        "size": _plain(state.get("test_size")) if scheme != "groups" else None,
    }
    made_at = call.watcher.splitters.get(splitter)
    return Division(
        site=call.site,
        kind="folds",
        inputs=(rows,),
        facts=facts,
        made_at=made_at,
        size_keywords=("test_size", "train_size"),
    )


def observe_splitter(call: Call) -> Observation:
    yield
    call.watcher.splitters.set(call.args[0], call.site)
    return None


def add_draw(division: Division, rows: Seen, train: Positions, held_out: Positions) -> bool:
    """False for a draw that is only counted."""
    if division.held_anywhere is None:
        division.held_anywhere = np.zeros(len(rows), bool)
    division.held_anywhere[held_out] = True
    division.drawn += 1
    if is_kept := len(division.draws) < MOST_PASSES and len(train) > 0 and len(held_out) > 0:
        division.draws.append(Draw(Side(rows, train), Side(rows, held_out)))
    return is_kept


def add_part(
    call: Call, table: Seen, positions: Positions, part: Any, address: int | None = None
) -> None:
    data = cells.readable(part)
    columns = NO_COLUMNS if data is None else column_hashes(data)
    taken = replace(table, labels=None, made_in=call.ledger.token).take(positions, columns)
    # A long target is known by its column alone, without gathering the hashes of its rows.
    is_target = table.labels is None and columns.telling.tolist() == [True] and not table.effects
    if is_target and len(taken) > MOST_ROWS_BY_COLUMN:
        call.tables.add_columns(taken)
    else:
        call.tables.add(taken, address=address)


def _positions(side: Any) -> Positions:
    indices = np.asarray(side)
    return (np.flatnonzero(indices) if indices.dtype == bool else indices).astype(np.int32)


def _plain(size: Any) -> Any:
    return size.item() if isinstance(size, np.generic) else size
