"""Rows that are sorted by target are cut by position, or with `shuffle=False`.

## Why

The held-out part then holds classes, or a range of values, that training never saw.

## Measured cost

{cost}

## Bad

```python
from sklearn.datasets import make_blobs
from sklearn.model_selection import train_test_split

X, y = make_blobs(n_samples=900, shuffle=False, random_state=0)
X_train, X_test, y_train, y_test = train_test_split(X, y, shuffle=False)
```

## Good

```python
from sklearn.datasets import make_blobs
from sklearn.model_selection import train_test_split

X, y = make_blobs(n_samples=900, shuffle=False, random_state=0)
X_train, X_test, y_train, y_test = train_test_split(X, y, stratify=y, random_state=0)
```
"""

from collections.abc import Iterator

from pytest_splitaudit.rules.findings import Finding
from pytest_splitaudit.rules.run import Run
from pytest_splitaudit.rules.structure import has_groups, sorted_by_target
from pytest_splitaudit.rules.wording import related, trail
from pytest_splitaudit.simulator.evidence import leak_cost


def cost() -> str:
    return leak_cost("tail-split")


def check(run: Run) -> Iterator[Finding]:
    for split in run.splits:
        by_position = split.kind in ("holdout", "by-hand") and split.scheme == "blocks"
        if by_position and (why := sorted_by_target(run, split)):
            how = "by group, with GroupShuffleSplit" if has_groups(run, split) else "at random"
            yield Finding(
                split.place,
                "error",
                "rows that are sorted by target are cut by position",
                cost(),
                f"Split {how}. If the rows are a time series, sort them by time instead.",
                related(split.place, why, split.calls, trail(split.inputs[0], since=why.place)),
            )
