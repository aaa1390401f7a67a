"""A step that learns from rows saw rows that are later held out.

## Why

A scaler, an imputer, a selector, or a mean computed by hand carries something of the held-out rows
into training. It is an error if the step learned how features relate to the target (selection,
target encoding), since that can make noise look like signal. Otherwise it is a warning: the cost is
often small, and the habit is what hurts. A plain vocabulary, and a step that only changes
the units of the target, are notes. Label, one-hot and
ordinal encoders, row-wise arithmetic, and statistics that only feed a plot are not reported.

## Measured cost

{cost}

## Bad

```python
from sklearn.datasets import load_digits
from sklearn.model_selection import train_test_split
from sklearn.preprocessing import StandardScaler

X, y = load_digits(return_X_y=True)
X = StandardScaler().fit_transform(X)
X_train, X_test, y_train, y_test = train_test_split(X, y, stratify=y, random_state=0)
```

## Good

```python
from sklearn.datasets import load_digits
from sklearn.model_selection import train_test_split
from sklearn.preprocessing import StandardScaler

X, y = load_digits(return_X_y=True)
X_train, X_test, y_train, y_test = train_test_split(X, y, stratify=y, random_state=0)
scaler = StandardScaler()
X_train, X_test = scaler.fit_transform(X_train), scaler.transform(X_test)
```
"""

from collections.abc import Iterator

from pytest_splitaudit.rules.findings import Finding, Level, Repair
from pytest_splitaudit.rules.lessons import leaks
from pytest_splitaudit.rules.run import Run
from pytest_splitaudit.simulator.evidence import leak_cost


def cost() -> str:
    return "\n\n".join(
        map(leak_cost, ("scaler", "imputer", "feature-selection", "target-encoding"))
    )


def check(run: Run) -> Iterator[Finding]:
    for leak in leaks(run, folds=False):
        lesson, split = leak.first, leak.split
        level: Level = "error" if leak.supervised else "warning"
        # Only Keras' own progress figures are touched, and the result comes from other rows.
        if split.kind == "tail" and run.has_untouched_part(lesson.strands):
            level = "note"
        movable = split.step == "train_test_split" and lesson.topic == "scaler"
        yield leak.finding(
            level,
            f"{lesson.step} learns {'about the target ' * leak.supervised}"
            "from rows that are held out",
            "Split first. Learn from the training part alone, and apply the result to both parts.",
            Repair("move-behind", lesson.place, other=split.place) if movable else None,
        )
