"""The optimism of picking among this many candidates on this many rows is large.

## Why

Each candidate is another chance to be lucky on the validation rows. With many candidates and few
rows, the winner's lead is mostly luck. This is reported from an expected three points of accuracy.

## Measured cost

{cost}

## Bad

```python
from sklearn.datasets import make_classification
from sklearn.model_selection import GridSearchCV
from sklearn.neighbors import KNeighborsClassifier

X, y = make_classification(n_samples=120, random_state=0)
GridSearchCV(KNeighborsClassifier(), {"n_neighbors": range(1, 41), "p": [1, 2]}).fit(X, y)
```

## Good

```python
from sklearn.datasets import make_classification
from sklearn.model_selection import GridSearchCV
from sklearn.neighbors import KNeighborsClassifier

X, y = make_classification(n_samples=120, random_state=0)
GridSearchCV(KNeighborsClassifier(), {"n_neighbors": [3, 9, 27]}).fit(X, y)
```
"""

from collections.abc import Iterator

from pytest_splitaudit.rules.events import Select
from pytest_splitaudit.rules.findings import Finding
from pytest_splitaudit.rules.run import Run
from pytest_splitaudit.rules.wording import related, size_origin
from pytest_splitaudit.simulator.evidence import leak_cost
from pytest_splitaudit.simulator.sizing import optimism

LARGE = 0.03


def cost() -> str:
    return leak_cost("best-of-m")


def check(run: Run) -> Iterator[Finding]:
    for choice in run.all(Select):
        rows, candidates = choice.rows.size.high, choice.candidates
        if rows and candidates and (luck := optimism(candidates, rows)) >= LARGE:
            yield Finding(
                choice.place,
                "note",
                f"the best of {candidates:,} candidates on {choice.rows.size} rows can lead by "
                f"{100 * luck:.0f} points of accuracy through luck alone",
                cost(),
                "Try fewer candidates, and judge the winner on rows that the search never saw.",
                related(choice.place, size_origin(choice.rows), choice.calls),
            )
