"""Rows in time order are split at random.

## Why

With lags, rolling or sliding windows, neighbouring rows share most of their values. A random split
puts a held-out row's neighbours, later ones included, in training, so the score measures filling
gaps and not forecasting. A column declared in `time-columns` counts as evidence too.

## Measured cost

{cost}

## Bad

```python
from sklearn.model_selection import train_test_split


def split(sales):
    sales["last_week"] = sales["units"].shift(7)
    return train_test_split(sales.dropna(), test_size=200, random_state=0)
```

## Good

```python
from sklearn.model_selection import train_test_split


def split(sales):
    sales["last_week"] = sales["units"].shift(7)
    return train_test_split(sales.dropna(), test_size=200, shuffle=False)
```
"""

from collections.abc import Iterator

from pytest_splitaudit.rules.events import Split
from pytest_splitaudit.rules.findings import Finding
from pytest_splitaudit.rules.run import Run
from pytest_splitaudit.rules.structure import known_shuffled, lag_evidence
from pytest_splitaudit.rules.wording import related
from pytest_splitaudit.simulator.evidence import leak_cost


def cost() -> str:
    return leak_cost("shuffled-time")


def check(run: Run) -> Iterator[Finding]:
    reported: set[object] = set()
    for split in run.splits:
        at_random = split.scheme == "random" or (split.scheme == "blocks" and _was_shuffled(split))
        why = lag_evidence(run, split) if at_random and not split.measured else None
        if split.time_overlap:
            column, count = split.time_overlap
            message = f"{count:,} held-out rows are earlier in `{column}` than a training row"
        elif why and not any(cut.key in reported for cut in split.inputs[0].strands[0].cuts):
            message = "rows in time order are split at random"
        else:
            continue
        # Splitting a part of these rows again is the same fault.
        reported.update(cut.key for strand in split.train.strands for cut in strand.cuts[-1:])
        reported.update(cut.key for strand in split.held_out.strands for cut in strand.cuts[-1:])
        fix = (
            "Use TimeSeriesSplit."
            if split.kind == "folds"
            else "Hold out the latest rows: shuffle=False."
        )
        place = split.made_at or split.place
        yield Finding(place, "warning", message, cost(), fix, related(place, why, split.calls))


def _was_shuffled(split: Split) -> bool:
    """Generated rows count as shuffled too, but no step has upset their order."""
    return known_shuffled(split) and (split.measured or split.inputs[0].order.axis is not None)
