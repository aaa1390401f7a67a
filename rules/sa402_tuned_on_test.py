"""The same rows steer a choice and are scored again as the result.

## Why

Early stopping, keeping the best checkpoint, a search and a tuned threshold all fit the rows that
they watch. With no untouched part left, the reported score includes that fit. If the code presents
those rows as validation, and so claims no test score, this is a note.

## Measured cost

{cost}

## Bad

```python
from sklearn.datasets import load_digits
from sklearn.model_selection import train_test_split
from sklearn.neighbors import KNeighborsClassifier

X, y = load_digits(return_X_y=True)
X_train, X_test, y_train, y_test = train_test_split(X, y, stratify=y, random_state=0)
models = [KNeighborsClassifier(k).fit(X_train, y_train) for k in (1, 3, 9)]
best = max(models, key=lambda model: model.score(X_test, y_test))
print(best.score(X_test, y_test))
```

## Good

```python
from sklearn.datasets import load_digits
from sklearn.model_selection import train_test_split
from sklearn.neighbors import KNeighborsClassifier

X, y = load_digits(return_X_y=True)
X_rest, X_test, y_rest, y_test = train_test_split(X, y, stratify=y, random_state=0)
X_train, X_val, y_train, y_val = train_test_split(X_rest, y_rest, stratify=y_rest, random_state=0)
models = [KNeighborsClassifier(k).fit(X_train, y_train) for k in (1, 3, 9)]
best = max(models, key=lambda model: model.score(X_val, y_val))
print(best.score(X_test, y_test))
```
"""

from collections.abc import Iterator

from pytest_splitaudit.rules.events import Score, Select
from pytest_splitaudit.rules.findings import Finding
from pytest_splitaudit.rules.provenance import own_cuts, shared
from pytest_splitaudit.rules.rows import Rows
from pytest_splitaudit.rules.run import Run, in_fold
from pytest_splitaudit.rules.wording import at, related
from pytest_splitaudit.simulator.evidence import leak_cost


def cost() -> str:
    return leak_cost("tuned-on-test")


def check(run: Run) -> Iterator[Finding]:
    compared = set()
    for choice in run.all(Select):
        if choice.search or (choice.scored_at and choice.scored_at in compared):
            continue
        again = [score for score in run.all(Score) if _scores_again(run, choice, score)]
        # A loop that keeps its best score reports that very score.
        kept = choice.by_hand and run.held_out_strands(choice.rows)
        if not again and not kept:
            continue
        compared.add(choice.scored_at)
        scored = [score.prediction.rows for score in again] + ([choice.rows] if kept else [])
        roles = {_role(rows) for rows in scored}
        roles |= {
            score.called.role for score in again if score.called and not score.prediction.rows.label
        }
        trained = choice.fit.features.strands if choice.fit else ()
        left = {_role(part) for part in run.untouched_parts(trained)}
        if left - {"validation"} or ("test" not in roles and (left or _test_follows(run, choice))):
            continue
        folds = all(in_fold(strand) for rows in scored for strand in rows.strands)
        as_validation = (folds and choice.pooled) or (
            "test" not in roles and ("validation" in roles or (folds and choice.by_hand))
        )
        yield Finding(
            choice.place,
            "note" if as_validation else "error",
            f"{choice.step} goes by the same rows that give the reported score",
            cost(),
            "Make the choice on a validation part, cut from the training rows, and score the test "
            "part once at the end.",
            related(
                choice.place,
                choice.calls,
                *(at(score, "scored again here") for score in again[-1:]),
            ),
        )


def _scores_again(run: Run, choice: Select, score: Score) -> bool:
    held_out = run.held_out_strands(score.prediction.rows)
    later = score.serial > choice.serial and not score.monitoring
    if choice.fit and score.prediction.fits and choice.fit not in score.prediction.fits:
        return False
    trained = (strand for fit in score.prediction.fits for strand in fit.features.strands)
    # Rows that were trained on are SA205's.
    pair = (
        shared(choice.rows.strands, held_out) if later and not shared(trained, held_out) else None
    )
    a_glimpse = pair and any(
        cut.kind != "key" and not cut.folds and run.holder(pair[0])
        for cut in own_cuts(pair[1], pair[0])
    )
    return bool(pair) and not a_glimpse and score.site not in choice.scored_at


def _test_follows(run: Run, choice: Select) -> bool:
    """Other rows are the test. If they steer a choice of their own, the fault is there."""
    return any(
        _role(other.rows) == "test" and not shared(other.rows.strands, choice.rows.strands)
        for other in run.all(Select)
    )


def _role(rows: Rows) -> str | None:
    return rows.label.role if rows.label else None
