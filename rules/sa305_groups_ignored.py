"""`groups=` goes to a splitter that ignores it, or a group column is split by row.

## Why

When a patient or a speaker is on both sides, the model can score by recognising the individual.
scikit-learn accepts `groups=` with any splitter, and only the group splitters use it. A column
declared in `group-columns` is an error too; one whose name merely suggests groups is a note.

## Measured cost

{cost}

## Bad

```python
from sklearn.model_selection import cross_val_score


def assess(model, X, y, patients):
    return cross_val_score(model, X, y, groups=patients, cv=5)
```

## Good

```python
from sklearn.model_selection import GroupKFold, cross_val_score


def assess(model, X, y, patients):
    return cross_val_score(model, X, y, groups=patients, cv=GroupKFold(5))
```
"""

from collections.abc import Iterator

from pytest_splitaudit.rules.events import Split
from pytest_splitaudit.rules.findings import Finding, Level, Related
from pytest_splitaudit.rules.run import Run
from pytest_splitaudit.rules.structure import declared, group_like_columns
from pytest_splitaudit.rules.wording import related
from pytest_splitaudit.simulator.evidence import leak_cost


def cost() -> str:
    return leak_cost("groups")


def check(run: Run) -> Iterator[Finding]:
    for split in run.splits:
        if verdict := _verdict(run, split):
            place = split.groups_at or split.place
            splitter = (
                "GroupKFold or StratifiedGroupKFold" if split.covers_all else "GroupShuffleSplit"
            )
            made = split.made_at and Related(split.made_at, "the splitter")
            fix = f"Use {splitter}, and pass groups=."
            yield Finding(place, *verdict, cost(), fix, related(place, made, split.calls))


def _verdict(run: Run, split: Split) -> tuple[Level, str] | None:
    if split.shared_groups:
        column, count = split.shared_groups
        values, are = ("value", "is") if count == 1 else ("values", "are")
        return "error", f"{count:,} {values} of the group column `{column}` {are} on both sides"
    if split.scheme not in ("random", "blocks", "classes"):
        return None
    if split.groups_at:
        return "error", f"{split.step} ignores groups=, so a group's rows land on both sides"
    if split.measured:
        return None
    for column in declared(split, run.settings.group_columns):
        return "error", f"the rows are split one by one, across the group column `{column}`"
    for column in group_like_columns(split):
        return "note", f"the rows are split one by one, and `{column}` looks like a group"
    return None
