"""A row's own target, or a column computed from it, is among its features.

## Why

The model reads the answer off its input, and scores nearly perfectly until it is deployed. Lags and
trailing windows of the target, and a target encoding that is fitted on the training part, are fine.

## Measured cost

{cost}

## Bad

```python
from sklearn.datasets import load_diabetes
from sklearn.linear_model import Ridge

table = load_diabetes(as_frame=True).frame
X, y = table.drop(columns="sex"), table["target"]
Ridge().fit(X, y)
```

## Good

```python
from sklearn.datasets import load_diabetes
from sklearn.linear_model import Ridge

table = load_diabetes(as_frame=True).frame
X, y = table.drop(columns=["sex", "target"]), table["target"]
Ridge().fit(X, y)
```
"""

from collections.abc import Iterator

from pytest_splitaudit.rules.events import Fit, Split
from pytest_splitaudit.rules.findings import Finding, Place, Related
from pytest_splitaudit.rules.provenance import own_cuts
from pytest_splitaudit.rules.rows import Lag, Lesson, LookAhead, Origin, Rows
from pytest_splitaudit.rules.run import Run
from pytest_splitaudit.rules.wording import at, related, trail
from pytest_splitaudit.simulator.evidence import leak_cost


def cost() -> str:
    return leak_cost("target-in-features")


def check(run: Run) -> Iterator[Finding]:
    for fit in run.all(Fit):
        if fit.target and fit.sees_all_columns and _same_rows(fit.features, fit.target):
            for origin in _stands_for(fit.target):
                if found := _find(origin, fit):
                    place, message = found
                    fix = f"Leave `{origin.column}`, and what comes from it, out of the features."
                    if fit.features.has(Lag):
                        fix += " A window over it is fine after .shift(1)."
                    taken = Related(origin.place, "the target")
                    notes = related(place, taken, at(fit, "trained here"), trail(fit.features))
                    yield Finding(place, "error", message, cost(), fix, notes)
                    break
    for split in run.all(Split):
        if split.target_copy:
            fix = "Check that it is known before the target is. If it is not, leave it out."
            yield Finding(split.place, "error", split.target_copy, cost(), fix)


def _same_rows(features: Rows, target: Rows) -> bool:
    return any(
        a.source is b.source
        and all(
            cut.kind == "key" and cut.part == "member" for cut in own_cuts(a, b) + own_cuts(b, a)
        )
        for a in features.strands
        for b in target.strands
    )


def _stands_for(target: Rows) -> list[Origin]:
    """The target's column, and the one column that it is computed from, if there is just one."""
    marks = [mark for group in target.marks.values() for mark in group]
    origins = [mark for mark in marks if isinstance(mark, Origin)]
    own = [origin for origin in origins if origin.column == target.column][-1:]
    others = [origin for origin in origins if origin.column != target.column]
    further_back = {each for origin in others for each in origin.earlier}
    direct = [origin for origin in others if origin not in further_back]
    if len({origin.column for origin in direct}) != 1:
        return own
    # With a lag or a statistic in between, the one column no longer gives the target away.
    between = marks[marks.index(direct[0]) :]
    indirect = any(isinstance(mark, Lag | LookAhead | Lesson) for mark in between)
    made_up = target.strands[0].source.name in ("", "random numbers") and not target.column
    return own + direct[:1] if direct[0].column and not indirect and not made_up else own


def _find(origin: Origin, fit: Fit) -> tuple[Place, str] | None:
    features, name, columns = fit.features, origin.column, fit.features.columns
    unlisted = columns.rest is not None and columns.rest == origin.table
    unlisted &= fit.task == "regression" or not columns.numeric_only
    if name in columns.named or (unlisted and name not in columns.dropped):
        return (
            columns.place or origin.place,
            f"the features still hold `{name}`, which gives the target",
        )
    if fit.target and name != fit.target.column and fit.target.column:
        return None  # a weak label and a feature may well come from the same text
    for column, marks in features.marks.items():
        for mark in reversed(marks):
            # Another file's column of that name, such as a saved prediction, is not the target.
            if isinstance(mark, Origin) and mark.column == name and not _of_two_files(mark, origin):
                feature = f"the feature `{column}`" if column else "a feature"
                return mark.place, f"{feature} is computed from the same row's `{name}`, the target"
    return None


def _of_two_files(one: Origin, other: Origin) -> bool:
    return None not in (one.table, other.table) and one.table != other.table
