"""A share of the rows is held out, and the row count cannot be found.

## Why

A share is only as good as the count behind it. This note says below which number of rows the share
is too small. State the count with `# splitaudit: rows=N` on the line that loads the data, or in
the configuration, and SA101 decides instead.

## Measured cost

{cost}

## Bad

```python
from sklearn.model_selection import train_test_split


def split(X, y):
    return train_test_split(X, y, test_size=0.1, random_state=0)
```

## Good

```python
from sklearn.model_selection import train_test_split


def split(X, y):
    return train_test_split(X, y, test_size=500, random_state=0)
```
"""

from collections.abc import Iterator
from math import floor

from pytest_splitaudit.rules.findings import Finding
from pytest_splitaudit.rules.run import Run
from pytest_splitaudit.rules.sizes import held_out_parts, loss_at


def cost(enough: int = 100) -> str:
    return loss_at(max(1, enough // 4), enough)


def check(run: Run) -> Iterator[Finding]:
    enough = run.settings.min_rows
    for split, part in held_out_parts(run):
        share, in_doubt = split.size, part.size.high is None and part.size.low < enough
        if isinstance(share, float) and 0 < share < 1 and in_doubt and not split.covers_all:
            least = floor((enough - 1) / share + 1e-9) + 1
            yield Finding(
                split.size_place or split.place,
                "note",
                f"a share of {share:g} holds out under {enough} rows if there are fewer than "
                f"{least:,}, and the row count is unknown",
                cost(enough),
                "Give a count, or state the rows where they are loaded: `# splitaudit: rows=N`.",
            )
