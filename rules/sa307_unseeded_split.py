"""A random split has no seed, local or global.

## Why

Each run holds out other rows, so two results cannot be compared: a note. It is an error when one
script trains on one draw and another scores the saved model on a new one, since most of the new
held-out rows were then trained on.

## Measured cost

{cost}

## Bad

```python
from sklearn.datasets import load_digits
from sklearn.model_selection import train_test_split

X, y = load_digits(return_X_y=True)
X_train, X_test, y_train, y_test = train_test_split(X, y, stratify=y)
```

## Good

```python
from sklearn.datasets import load_digits
from sklearn.model_selection import train_test_split

X, y = load_digits(return_X_y=True)
X_train, X_test, y_train, y_test = train_test_split(X, y, stratify=y, random_state=0)
```
"""

from collections.abc import Iterator

from pytest_splitaudit.rules.events import Split
from pytest_splitaudit.rules.findings import Finding, Related
from pytest_splitaudit.rules.overlaps import overlaps
from pytest_splitaudit.rules.provenance import contradict
from pytest_splitaudit.rules.run import Run
from pytest_splitaudit.rules.wording import at, related
from pytest_splitaudit.simulator.evidence import leak_cost

REDRAWN = "the saved model was trained on another draw of this unseeded split"
FIX = "Pass a seed, or save the split and load it in both places."


def cost() -> str:
    return leak_cost("redrawn-split")


def check(run: Run) -> Iterator[Finding]:
    unseeded = [split for split in run.all(Split) if not split.seeded and not run.is_toy(split)]
    for found in overlaps(run) if unseeded else ():
        if found.cause == "redrawn":
            cuts = [Related(cut.place, "split here") for cut in found.cuts]
            steps = at(found.fit, "trained here") + at(found.prediction, "scored here")
            yield Finding(
                found.place, "error", REDRAWN, cost(), FIX, related(found.place, steps, cuts)
            )
    for split in unseeded:
        place = split.made_at or split.place
        if split.repeats == 1 or split.kind == "folds":
            message = "the split has no seed, so each run holds out other rows"
            yield Finding(place, "note", message, cost(), "Give the split a seed.")
        for score in run.scores_on(split.held_out):
            guards = score.prediction.rows.strands[0].guards
            trains_too = any(
                not contradict(fit.features.strands[0].guards, guards) for fit in run.fits_on(split)
            )
            if score.prediction.loaded and not score.prediction.fits and not trains_too:
                notes = related(place, at(score, "scored here"), split.calls)
                trained = (f"trained-on:{split.place.row}",)
                yield Finding(place, "error", REDRAWN, cost(), FIX, notes, only_if=trained)
