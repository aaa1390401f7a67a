"""The holdout is large enough, but has under 20 rows of its rarest class.

## Why

Recall, precision and F1 for a class rest on that class's rows alone. Two thousand test rows with
ten positives measure recall on ten rows.

## Measured cost

{cost}

## Bad

```python
from sklearn.datasets import make_classification
from sklearn.model_selection import train_test_split

X, y = make_classification(n_samples=5000, weights=[0.99], flip_y=0, random_state=0)
X_train, X_test, y_train, y_test = train_test_split(X, y, test_size=0.2, stratify=y, random_state=0)
```

## Good

```python
from sklearn.datasets import make_classification
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import StratifiedKFold, cross_val_predict

X, y = make_classification(n_samples=5000, weights=[0.99], flip_y=0, random_state=0)
folds = StratifiedKFold(5, shuffle=True, random_state=0)
predicted = cross_val_predict(LogisticRegression(), X, y, cv=folds)
```
"""

from collections.abc import Iterator

from pytest_splitaudit.rules.findings import Finding
from pytest_splitaudit.rules.run import Run
from pytest_splitaudit.rules.sizes import held_out_parts
from pytest_splitaudit.rules.structure import rarest_share, safe_splitter
from pytest_splitaudit.rules.wording import related, size_origin
from pytest_splitaudit.simulator.evidence import leak_cost
from pytest_splitaudit.simulator.sizing import MINIMUM_ROWS, wilson_interval

FEWEST = 20
TYPICAL_RECALL = 0.8


def cost() -> str:
    return leak_cost("rare-class")


def check(run: Run) -> Iterator[Finding]:
    for split, part in held_out_parts(run):
        share, count, rare = rarest_share(split), part.size.high, split.rarest_held_out
        if rare is None and share and count:
            rare = round(share * count)
        # Whoever lowers `min-rows` has accepted smaller classes too.
        fewest = FEWEST * min(1, run.settings.min_rows / MINIMUM_ROWS)
        if rare is None or rare >= fewest or part.size.low < run.settings.min_rows:
            continue
        low, high = wilson_interval(TYPICAL_RECALL, max(rare, 1))
        pool = f"pool the predictions of {safe_splitter(run, split)}"
        yield Finding(
            split.place,
            "warning",
            f"the {part.size} held-out rows have {'' if split.measured else 'about '}{rare} of the "
            "rarest class",
            f"A recall of {TYPICAL_RECALL:.2f} on so few could be anything from {low:.2f} to "
            f"{high:.2f}. {cost()}",
            "Report the interval, or gather more rows of that class."
            if split.covers_all
            else f"Hold out at least {FEWEST} rows of that class, or {pool}.",
            related(split.place, size_origin(split.inputs[0]), split.calls),
        )
