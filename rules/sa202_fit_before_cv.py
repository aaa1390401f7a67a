"""A step that learns from rows is fitted once, ahead of cross-validation or a search.

## Why

Every fold's held-out rows have then shaped the features. It is an error if the step learned how
features relate to the target, and a warning otherwise. If an untouched test part exists, the final
score is still honest, and this is a note.

## Measured cost

{cost}

## Bad

```python
from sklearn.datasets import load_breast_cancer
from sklearn.feature_selection import SelectKBest
from sklearn.model_selection import cross_val_score
from sklearn.naive_bayes import GaussianNB

X, y = load_breast_cancer(return_X_y=True)
best = SelectKBest(k=5).fit_transform(X, y)
print(cross_val_score(GaussianNB(), best, y).mean())
```

## Good

```python
from sklearn.datasets import load_breast_cancer
from sklearn.feature_selection import SelectKBest
from sklearn.model_selection import cross_val_score
from sklearn.naive_bayes import GaussianNB
from sklearn.pipeline import make_pipeline

X, y = load_breast_cancer(return_X_y=True)
print(cross_val_score(make_pipeline(SelectKBest(k=5), GaussianNB()), X, y).mean())
```
"""

from collections.abc import Iterator

from pytest_splitaudit.rules.findings import Finding, Level
from pytest_splitaudit.rules.lessons import leaks, places_of
from pytest_splitaudit.rules.run import Run
from pytest_splitaudit.simulator.evidence import leak_cost


def cost() -> str:
    return "\n\n".join(map(leak_cost, ("scaler", "feature-selection")))


def check(run: Run) -> Iterator[Finding]:
    found = list(leaks(run, folds=True))
    before_a_split = places_of(leaks(run, folds=False)) if found else set()
    for leak in found:
        if leak.first.place in before_a_split:
            continue
        level: Level = "error" if leak.supervised else "warning"
        named_train = leak.rows.label and leak.rows.label.role == "train" and leak.split.search
        if named_train or run.has_untouched_part(leak.first.strands):
            level = "note"
        yield leak.finding(
            level,
            f"{leak.first.step} learns {'about the target ' * leak.supervised}from all the rows "
            "that the folds then hold out",
            "Learn it in each fold, from that fold's training rows, as a step in a Pipeline does.",
        )
