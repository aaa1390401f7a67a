"""Rows are oversampled, duplicated or augmented before a split or cross-validation.

## Why

Copies and near copies of a row land on both sides, so the model is scored on what it was trained
on. Undersampling shares no rows, but the held-out part no longer has the real class balance: that
is a warning. So is resampling ahead of a search whose result is scored on an untouched test part,
where only the choice suffers.

## Measured cost

{cost}

## Bad

```python
from imblearn.over_sampling import SMOTE
from sklearn.datasets import make_classification
from sklearn.model_selection import train_test_split

X, y = make_classification(n_samples=2000, weights=[0.9], random_state=0)
X, y = SMOTE(random_state=0).fit_resample(X, y)
X_train, X_test, y_train, y_test = train_test_split(X, y, stratify=y, random_state=0)
```

## Good

```python
from imblearn.over_sampling import SMOTE
from sklearn.datasets import make_classification
from sklearn.model_selection import train_test_split

X, y = make_classification(n_samples=2000, weights=[0.9], random_state=0)
X_train, X_test, y_train, y_test = train_test_split(X, y, stratify=y, random_state=0)
X_train, y_train = SMOTE(random_state=0).fit_resample(X_train, y_train)
```
"""

from collections.abc import Iterator

from pytest_splitaudit.rules.events import BestScore
from pytest_splitaudit.rules.findings import Finding, Level
from pytest_splitaudit.rules.rows import Resampling
from pytest_splitaudit.rules.run import Run
from pytest_splitaudit.rules.wording import related, split_here, trail
from pytest_splitaudit.simulator.evidence import leak_cost


def cost() -> str:
    return f"{leak_cost('oversampling')}\n\n{leak_cost('undersampling')}"


def check(run: Run) -> Iterator[Finding]:
    for split in run.splits:
        if split.kind == "files" or split.scheme == "groups" or not split.inputs:
            continue
        rows = split.inputs[0]
        for mark in rows.marked(Resampling):
            if split.kind == "by-hand" and split.scheme == "unknown":
                continue  # a filter on a column keeps a row's copies together
            level: Level = "error" if mark.adds else "warning"
            if split.kind in ("folds", "tail") and run.has_untouched_part(mark.strands):
                if not mark.adds:
                    continue
                level = "warning" if split.search and not run.all(BestScore) else "error"
            effect = (
                "puts rows and their near copies on both sides of the split"
                if mark.adds
                else "changes the class balance of the rows that are then held out"
            )
            yield Finding(
                mark.place,
                level,
                f"{mark.step} {effect}",
                leak_cost("oversampling" if mark.adds else "undersampling"),
                "Resample inside each fold, as imblearn.pipeline.Pipeline does."
                if split.kind == "folds"
                else "Split first, and resample or augment the training part alone.",
                related(mark.place, split_here(split), trail(rows, since=mark.place)),
            )
            break  # features and labels that are repeated side by side are one fault
