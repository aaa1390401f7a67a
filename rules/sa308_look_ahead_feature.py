"""A feature is computed from later rows.

## Why

A negative shift or a centred window gives the model values that will not exist when it has to
predict. A negative shift that only builds the target is fine.

## Measured cost

{cost}

## Bad

```python
def train(model, sales):
    sales["trend"] = sales["visits"].rolling(7, center=True).mean()
    return model.fit(sales[["trend"]], sales["units"])
```

## Good

```python
def train(model, sales):
    sales["trend"] = sales["visits"].rolling(7).mean()
    return model.fit(sales[["trend"]], sales["units"])
```
"""

from collections.abc import Iterator

from pytest_splitaudit.rules.events import Fit
from pytest_splitaudit.rules.findings import Finding
from pytest_splitaudit.rules.rows import LookAhead
from pytest_splitaudit.rules.run import Run
from pytest_splitaudit.rules.wording import at, related
from pytest_splitaudit.simulator.evidence import leak_cost


def cost() -> str:
    return leak_cost("look-ahead")


def check(run: Run) -> Iterator[Finding]:
    for fit in run.all(Fit):
        for mark in fit.features.marked(LookAhead):
            if fit.target is None and "shift" in mark.step:
                continue  # one table holds the features and the target, and this may be the target
            yield Finding(
                mark.place,
                "error",
                f"{mark.step} reads later rows, and its result is a feature",
                cost(),
                "Use earlier rows alone: a positive shift, or a trailing window.",
                related(mark.place, at(fit, "trained on here")),
            )
