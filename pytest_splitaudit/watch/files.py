"""The events of a split that is saved as two tables."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np

from pytest_splitaudit.rules.events import Split
from pytest_splitaudit.rules.findings import Finding, Related
from pytest_splitaudit.rules.settings import Settings
from pytest_splitaudit.watch.data import cells
from pytest_splitaudit.watch.data.declared import declared_in
from pytest_splitaudit.watch.data.fingerprints import fingerprint
from pytest_splitaudit.watch.data.labels import Labels, labels_of
from pytest_splitaudit.watch.data.target_copies import copy_of_target, predicts_almost_perfectly
from pytest_splitaudit.watch.file_pairs import MOST_NAMED, Table, align, compared_columns
from pytest_splitaudit.watch.judging.story import Story
from pytest_splitaudit.watch.overview import SplitSeen
from pytest_splitaudit.watch.records import Division, Draw, Seen, Side, unrelated
from pytest_splitaudit.watch.watcher import Ledger

if TYPE_CHECKING:
    from pandas import DataFrame


def audit_files(
    train: Table, test: Table, target: str | None, settings: Settings
) -> tuple[list[Finding], SplitSeen]:
    """Both tables have the columns that `settings` declares. The test table may lack the target."""
    align(train, test, settings)
    features = compared_columns(train, test, target)
    sides = [_seen(table, features, target, settings) for table in (train, test)]
    ledger = Ledger()
    ledger.records.append(
        Division(
            site=test.site,
            kind="by-hand",
            inputs=tuple(sides),
            facts={"step": "two files", "scheme": "unknown"},
            draws=[Draw(*map(Side.whole, sides))],
            drawn=1,
        )
    )
    story = Story([ledger], settings, in_test=False)
    (split,), (seen,) = story.events, story.splits
    assert isinstance(split, Split)
    if target is not None:
        split.target_copy = _giveaway(train, test, target, seen.task == "classification")
    other_file = Related(train.site.place, "the training rows")
    found = [each._replace(related=(other_file,)) for each in story.findings()]
    return found, seen


def _seen(table: Table, features: list[str], target: str | None, settings: Settings) -> Seen:
    frame = table.frame
    return replace(
        unrelated(len(frame)),
        fingerprint=fingerprint(frame[features]),
        names=cells.names_of(frame),
        declared=declared_in(frame, {*settings.group_columns, *settings.time_columns}),
        labels=labels_of(frame[target]) if target is not None and target in frame else None,
    )


def _giveaway(train: Table, test: Table, target: str, is_classes: bool) -> str | None:
    names = [name for name in train.names if name != target]
    labels = labels_of(train.frame[target])
    assert labels
    position = copy_of_target(train.frame[names], labels, np.zeros(len(names), bool))
    if position is not None:
        return f"the feature `{names[position]}` is a copy of the target `{target}`"
    found = [f"`{name}`" for name in _predictors(train, test, target, names, labels, is_classes)]
    if not found:
        return None
    others = f", and so do{'es' * (len(found) == 2)} {', '.join(found[1:MOST_NAMED])}"
    message = f"the feature {found[0]} alone predicts `{target}` almost perfectly"
    return message + others * (len(found) > 1)


def _predictors(
    train: Table, test: Table, target: str, names: Sequence[str], labels: Labels, is_classes: bool
) -> Iterator[str]:
    """Judged on the test rows, or on every other training row if the test file cannot say."""
    if labels.nominal and not is_classes:
        return
    for name in names:
        parts = [train.frame, test.frame]
        if name not in test.frame or target not in test.frame:
            parts = [train.frame.iloc[start::2] for start in (0, 1)]
        known, asked = ((_floats(part, name), _floats(part, target)) for part in parts)
        if predicts_almost_perfectly(known, asked, classes=is_classes):
            yield name


def _floats(frame: DataFrame, name: str) -> cells.Floats:
    return np.asarray(cells.numbers(frame[name]), np.float64)
