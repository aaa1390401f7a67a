"""`KFold` cuts the rows into blocks as they come, and they are not known to be shuffled.

## Why

`KFold` does not shuffle unless asked to. Files are often sorted by class, date or site, and then
each fold holds out rows unlike those that it trains on. It is an error if the rows are known to be
sorted by target. `cv=5` is reported only where it means plain `KFold` (not for a classifier) and
the rows are known to be sorted. A splitter that a test makes for the project's code, and that is
never seen to get rows, is a note.

## Measured cost

{cost}

## Bad

```python
from sklearn.datasets import load_iris
from sklearn.model_selection import KFold, cross_val_score
from sklearn.naive_bayes import GaussianNB

X, y = load_iris(return_X_y=True)
print(cross_val_score(GaussianNB(), X, y, cv=KFold(3)).mean())
```

## Good

```python
from sklearn.datasets import load_iris
from sklearn.model_selection import KFold, cross_val_score
from sklearn.naive_bayes import GaussianNB

X, y = load_iris(return_X_y=True)
print(cross_val_score(GaussianNB(), X, y, cv=KFold(3, shuffle=True, random_state=0)).mean())
```
"""

from collections.abc import Iterator

from pytest_splitaudit.rules.findings import Finding, Repair
from pytest_splitaudit.rules.run import Run
from pytest_splitaudit.rules.structure import (
    is_plain,
    known_shuffled,
    safe_splitter,
    sorted_by_target,
    unless_ordered,
)
from pytest_splitaudit.rules.wording import related, split_here
from pytest_splitaudit.simulator.evidence import leak_cost


def cost() -> str:
    return leak_cost("sorted-folds")


def check(run: Run) -> Iterator[Finding]:
    for split in run.splits:
        if split.kind != "folds" or split.scheme != "blocks" or known_shuffled(split):
            continue
        why = sorted_by_target(run, split)
        if not why and (split.implicit or split.measured or split.groups_at):
            continue
        place = split.made_at or split.place
        rows = "are sorted by target" if why else "are not known to be shuffled"
        shuffles = not split.implicit and split.step == "KFold" and is_plain(run, split)
        yield Finding(
            place,
            "error" if why else "note" if split.in_doubt and not split.inputs else "warning",
            f"{split.step} cuts the rows into blocks as they come, and they {rows}",
            cost(),
            f"Use {safe_splitter(run, split)}.{unless_ordered(run, split)}",
            related(place, why, split_here(split)),
            Repair("shuffle-folds", place) if shuffles else None,
            unless=() if split.inputs else (f"folds-used:{place.row}",),
        )
