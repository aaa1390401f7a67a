"""Rows that are scored as held out were trained on.

## Why

The score then measures memory. It comes about by fitting on all the rows, mixing the parts of two
different splits, wiring in the wrong part, carrying one model across folds, or cutting a stream
that is shuffled anew on each pass. A training score that is taken as such, and a refit on all rows
after the evaluation, are fine. Code that never splits and scores on its training rows gets a note.

## Measured cost

{cost}

## Bad

```python
from sklearn.datasets import load_digits
from sklearn.model_selection import train_test_split
from sklearn.tree import DecisionTreeClassifier

X, y = load_digits(return_X_y=True)
X_train, X_test, y_train, y_test = train_test_split(X, y, stratify=y, random_state=0)
print(DecisionTreeClassifier().fit(X, y).score(X_test, y_test))
```

## Good

```python
from sklearn.datasets import load_digits
from sklearn.model_selection import train_test_split
from sklearn.tree import DecisionTreeClassifier

X, y = load_digits(return_X_y=True)
X_train, X_test, y_train, y_test = train_test_split(X, y, stratify=y, random_state=0)
print(DecisionTreeClassifier().fit(X_train, y_train).score(X_test, y_test))
```
"""

from collections.abc import Iterator

from pytest_splitaudit.rules.events import Fit
from pytest_splitaudit.rules.findings import Finding, Related
from pytest_splitaudit.rules.overlaps import overlaps
from pytest_splitaudit.rules.run import Run, is_made_up
from pytest_splitaudit.rules.wording import at, related, trail
from pytest_splitaudit.simulator.evidence import leak_cost

WORDS = {
    "fit-on-all": (
        "the model is trained on rows that are then scored as held out",
        "Train on the training part alone, until the last score has been taken.",
    ),
    "mixed": (
        "the training and the held-out rows come from different cuts of the same data, and overlap",
        "Split once, and take both parts from that one split.",
    ),
    "carried-over": (
        "the model keeps what it learned in earlier folds, which include this fold's held-out rows",
        "Build a new model inside the loop, for each fold.",
    ),
    "miswired": (
        "these rows serve as held out, but they are rows that the model trains on",
        "Wire in the held-out part here.",
    ),
    "miscalled": (
        "this score is presented as held out, but it is on the rows that the model trained on",
        "Score on rows that were held out of training.",
    ),
    "training-only": (
        "the model's only score is on the rows that it trained on",
        "Hold rows out, or cross-validate. If a training score is all you want, name it so.",
    ),
    "scored-on-all": (
        "the only score is on all the rows, the training part included",
        "Score on the held-out part alone.",
    ),
}


def cost() -> str:
    return leak_cost("overlap")


def check(run: Run) -> Iterator[Finding]:
    for found in overlaps(run):
        # A test of the plumbing gives the same made-up rows to every parameter.
        by_name = found.cause in ("miswired", "miscalled", "training-only")
        if found.cause == "redrawn" or (by_name and found.fit.in_test and _is_made_up(found.fit)):
            continue
        flaw = next((cut.flaw for cut in found.cuts if cut.flaw), None)
        message, fix = (flaw.message, flaw.fix) if flaw else WORDS[found.cause]
        notes = related(
            found.place,
            at(found.fit, "the training rows"),
            at(found.prediction, "the rows that serve as held out"),
            [Related(cut.place, "cut here") for cut in found.cuts],
            trail(found.prediction.rows),
            trail(found.fit.features),
        )
        yield Finding(
            found.place,
            "note" if found.cause == "training-only" else "error",
            message,
            cost(),
            fix,
            notes,
        )


def _is_made_up(fit: Fit) -> bool:
    strand = fit.features.strands[0]
    return not strand.cuts and is_made_up(strand.source)
