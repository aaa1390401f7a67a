"""On real data, a real share of the held-out rows repeat training rows.

## Why

A row that is in the data twice can land on both sides of a correct split. Equal rows also arise by
coincidence where there are few possible values, so this is reported only for data that is too
varied for that. It needs the data: `pytest --splitaudit` and `splitaudit data` report it.

## Measured cost

{cost}

## Bad

```python
import numpy as np
from sklearn.model_selection import train_test_split

rng = np.random.default_rng(0)
records = rng.normal(size=(600, 5))[rng.integers(600, size=1000)]
train, test = train_test_split(records, test_size=200, random_state=0)
```

## Good

```python
import numpy as np
from sklearn.model_selection import train_test_split

rng = np.random.default_rng(0)
records = rng.normal(size=(600, 5))[rng.integers(600, size=1000)]
train, test = train_test_split(np.unique(records, axis=0), test_size=200, random_state=0)
```
"""

from collections.abc import Iterator

from pytest_splitaudit.rules.findings import Finding
from pytest_splitaudit.rules.rows import Resampling
from pytest_splitaudit.rules.run import Run
from pytest_splitaudit.simulator.evidence import leak_cost

REAL_SHARE = 0.02
FEWEST = 3


def cost() -> str:
    return leak_cost("duplicates")


def check(run: Run) -> Iterator[Finding]:
    for split in run.splits:
        repeated, held_out = split.repeated_rows or 0, split.held_out.size.low
        resampled = any(rows.has(Resampling) for rows in split.inputs)
        if repeated >= max(FEWEST, REAL_SHARE * held_out) and not resampled:
            yield Finding(
                split.place,
                "warning",
                f"{repeated:,} of the {held_out:,} held-out rows repeat a training row",
                cost(),
                "Drop the duplicates before the split, or keep each set of them on one side.",
                split.calls,
            )
