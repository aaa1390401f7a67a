"""Keras' `validation_split` takes the last rows, and they are not known to be shuffled.

## Why

`fit(validation_split=...)` cuts off the tail first, and `shuffle=True` then shuffles only the
training rows. If the data is sorted by class, validation holds classes that training lacks: an
error. Rows in time order are fine, since there the tail is the right part to hold out.

## Measured cost

{cost}

## Bad

```python
def train(model, X, y):
    return model.fit(X, y, epochs=10, validation_split=0.2)
```

## Good

```python
from sklearn.model_selection import train_test_split


def train(model, X, y):
    X_train, X_val, y_train, y_val = train_test_split(X, y, test_size=500, random_state=0)
    return model.fit(X_train, y_train, epochs=10, validation_data=(X_val, y_val))
```
"""

from collections.abc import Iterator

from pytest_splitaudit.rules.findings import Finding
from pytest_splitaudit.rules.run import Run
from pytest_splitaudit.rules.structure import (
    has_groups,
    in_time_order,
    known_shuffled,
    sorted_by_target,
)
from pytest_splitaudit.rules.wording import related, trail
from pytest_splitaudit.simulator.evidence import leak_cost


def cost() -> str:
    return leak_cost("tail-split")


def check(run: Run) -> Iterator[Finding]:
    for split in run.splits:
        if split.kind != "tail" or known_shuffled(split) or in_time_order(run, split):
            continue
        why = sorted_by_target(run, split)
        if not why and split.measured:
            continue
        place = split.size_place or split.place
        rows = "are sorted by target" if why else "are not known to be shuffled"
        fix = (
            "Split with GroupShuffleSplit, and pass validation_data=."
            if has_groups(run, split)
            else "Split with train_test_split, and pass validation_data=. If the rows are in time "
            "order, the tail is right; if they come in groups, use GroupShuffleSplit."
        )
        yield Finding(
            place,
            "error" if why else "warning",
            f"validation_split takes the last rows, before any shuffling, and the rows {rows}",
            cost(),
            fix,
            related(place, why, split.calls, why and trail(split.inputs[0], since=why.place)),
        )
