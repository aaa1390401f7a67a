"""100,000 or more rows are held out.

## Why

Precision grows with the square root of the count. Past some tens of thousands of rows, a larger
holdout buys almost nothing, and its rows would do more good in training.

## Measured cost

{cost}

## Bad

```python
from sklearn.datasets import make_regression
from sklearn.model_selection import train_test_split

X, y = make_regression(n_samples=1_000_000, n_features=2, random_state=0)
X_train, X_test, y_train, y_test = train_test_split(X, y, test_size=0.2, random_state=0)
```

## Good

```python
from sklearn.datasets import make_regression
from sklearn.model_selection import train_test_split

X, y = make_regression(n_samples=1_000_000, n_features=2, random_state=0)
X_train, X_test, y_train, y_test = train_test_split(X, y, test_size=10_000, random_state=0)
```
"""

from collections.abc import Iterator

from pytest_splitaudit.rules.findings import Finding
from pytest_splitaudit.rules.run import Run
from pytest_splitaudit.rules.sizes import TYPICAL_ACCURACY, held_out_parts
from pytest_splitaudit.rules.structure import rarest_share
from pytest_splitaudit.rules.wording import related, size_origin
from pytest_splitaudit.simulator.sizing import holdout_rows, score_margin

OVERSIZED = 100_000


def cost(rows: int = OVERSIZED, instead: int = 10_000) -> str:
    wide, narrow = (100 * score_margin(count, "classification") for count in (instead, rows))
    return (
        f"An accuracy of {TYPICAL_ACCURACY:.2f} is known within {narrow:.2f} points on {rows:,} "
        f"rows, and within {wide:.2f} on {instead:,}."
    )


def check(run: Run) -> Iterator[Finding]:
    for split, part in held_out_parts(run):
        count = part.size.low
        instead = holdout_rows(split.inputs[0].size.low or count, run.settings.min_rows)
        if count >= OVERSIZED and split.kind != "folds" and instead:
            rare = " More, if a class is rare." if (rarest_share(split) or 0) < 0.05 else ""
            place = split.size_place or split.place
            yield Finding(
                place,
                "note",
                f"{part.size} rows are held out",
                cost(count, instead),
                f"Hold out {instead:,} rows, and train on the rest.{rare}",
                related(place, size_origin(split.inputs[0])),
            )
