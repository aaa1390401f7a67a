"""A held-out part is known to have too few rows (under `min-rows`, 100 by default).

## Why

What a holdout can tell depends on its count, not on its share. Twenty percent of 150 rows is 30
rows, on which one row moves accuracy by three points and the wrong model often wins. Folds and
repeats count their distinct rows pooled. A part that is thrown away (`_`) does not count.

## Measured cost

{cost}

## Bad

```python
from sklearn.datasets import load_iris
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import train_test_split

X, y = load_iris(return_X_y=True)
X_train, X_test, y_train, y_test = train_test_split(X, y, test_size=0.2, random_state=0)
print(LogisticRegression(max_iter=500).fit(X_train, y_train).score(X_test, y_test))
```

## Good

```python
from sklearn.datasets import load_iris
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import StratifiedKFold, cross_val_score

X, y = load_iris(return_X_y=True)
folds = StratifiedKFold(5, shuffle=True, random_state=0)
print(cross_val_score(LogisticRegression(max_iter=500), X, y, cv=folds).mean())
```
"""

from collections.abc import Iterator

from pytest_splitaudit.rules.events import Split, Task
from pytest_splitaudit.rules.findings import Finding, Repair
from pytest_splitaudit.rules.rows import Size
from pytest_splitaudit.rules.run import Run
from pytest_splitaudit.rules.sizes import held_out_parts, loss_at, precision_at
from pytest_splitaudit.rules.structure import safe_splitter, task_of, unless_ordered
from pytest_splitaudit.rules.wording import related, size_origin
from pytest_splitaudit.simulator.sizing import holdout_rows


def cost(rows: int = 30, enough: int = 100, task: Task | None = None) -> str:
    return f"{precision_at(rows, task)} {loss_at(rows, enough)}"


def check(run: Run) -> Iterator[Finding]:
    enough = run.settings.min_rows
    reported = set()
    for split, part in held_out_parts(run):
        count, rows = part.size.high, (part.strands[0].source, part.strands[0].keys)
        if count and count < enough and rows not in reported:
            reported.add(rows)  # the same seeded split of a second array is the same fault
            place = split.size_place or split.place
            fix, repair = _advice(run, split)
            notes = related(place, size_origin(split.inputs[0]), split.calls)
            message = _message(split, part.size)
            yield Finding(
                place,
                "warning",
                message,
                cost(count, enough, task_of(run, split)),
                fix,
                notes,
                repair,
            )


def _message(split: Split, size: Size) -> str:
    whole = split.inputs[0].size
    origin = f" ({whole.origin})" if whole.origin else ""
    only = "only " if size.exact else ""
    if split.covers_all:
        return f"all the folds together hold out {only}{size} row{'s' * (size.high != 1)}{origin}"
    pooled = " over all repeats" if split.repeats != 1 else ""
    total = f" of {whole}" if whole.high not in (None, size.high) else ""
    message = f"{only}{size}{total} rows are held out{pooled}{origin}"
    if isinstance(split.size, int) and split.size == size.high:
        message += f"; an integer size is a count: {split.size} rows, not {split.size}%"
    return message


def _advice(run: Run, split: Split) -> tuple[str, Repair | None]:
    whole, enough = split.inputs[0].size, run.settings.min_rows
    folds = safe_splitter(run, split)
    percent = split.size if isinstance(split.size, int) and split.step == "train_test_split" else 0
    if percent and (whole.high is None or whole.high * percent >= 100 * enough):
        advice = (
            f"For {percent}%, write test_size={percent / 100:g}. Hold out at least {enough} rows."
        )
        count = whole.exact and holdout_rows(whole.exact, enough)
        return advice, Repair("set-count", split.place, (count,)) if count else None
    if whole.high is None:
        return f"Hold out at least {enough} rows. If the data cannot spare them, use {folds}.", None
    if split.covers_all:
        return "No split of so few rows is precise. Report the interval, or gather more rows.", None
    count = holdout_rows(whole.high, enough)
    if count is None:
        advice = f"The {whole.high:,} rows that are split here cannot spare {enough}. Use {folds}."
        return advice + unless_ordered(run, split), None
    if split.step == "train_test_split" and split.repeats == 1:
        repair = Repair("set-count", split.place, (count,)) if whole.exact else None
        return f"Give a count: test_size={count}.", repair
    return f"Hold out {count:,} rows, a share of {count / whole.high:.2f}.", None
