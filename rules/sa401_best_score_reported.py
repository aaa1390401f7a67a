"""A search's best score is given as the result, and no untouched part exists.

## Why

The best of many scores owes part of its lead to luck, so it overstates what the winner will do on
new rows. Printing it is fine when a held-out part is scored too.

## Measured cost

{cost}

## Bad

```python
from sklearn.datasets import load_breast_cancer
from sklearn.model_selection import GridSearchCV
from sklearn.neighbors import KNeighborsClassifier

X, y = load_breast_cancer(return_X_y=True)
search = GridSearchCV(KNeighborsClassifier(), {"n_neighbors": [1, 5, 15]}).fit(X, y)
print("accuracy", search.best_score_)
```

## Good

```python
from sklearn.datasets import load_breast_cancer
from sklearn.model_selection import GridSearchCV, cross_val_score
from sklearn.neighbors import KNeighborsClassifier

X, y = load_breast_cancer(return_X_y=True)
search = GridSearchCV(KNeighborsClassifier(), {"n_neighbors": [1, 5, 15]})
print("accuracy", cross_val_score(search, X, y).mean())
```
"""

from collections.abc import Iterator

from pytest_splitaudit.rules.containment import within
from pytest_splitaudit.rules.events import BestScore, Score, Select, Split
from pytest_splitaudit.rules.findings import Finding
from pytest_splitaudit.rules.rows import Rows
from pytest_splitaudit.rules.run import Run, in_fold
from pytest_splitaudit.rules.wording import at, related
from pytest_splitaudit.simulator.evidence import leak_cost
from pytest_splitaudit.simulator.sizing import holdout_rows

NESTED = "use nested cross-validation: cross_val_score(search, X, y)"


def cost() -> str:
    return leak_cost("best-of-m")


def check(run: Run) -> Iterator[Finding]:
    reported = set()
    for best in run.all(BestScore):
        choice, rows = best.choice, best.choice.rows
        if choice in reported or best.in_test or _leaves_rows_aside(run, choice):
            continue
        reported.add(choice)
        small = rows.size.high and not holdout_rows(rows.size.high, run.settings.min_rows)
        yield Finding(
            best.place,
            "warning",
            f"the best score of {choice.step} is the result, and no untouched rows check it",
            cost(),
            f"{rows.size} rows cannot spare a test part, so {NESTED}."
            if small
            else f"Hold out a test part before the search and report its score, or {NESTED}.",
            related(best.place, at(choice, "chosen here")),
        )


def _leaves_rows_aside(run: Run, choice: Select) -> bool:
    rows = choice.rows
    if run.has_untouched_part(rows.strands) or _winner_is_scored(run, choice):
        return True
    if not choice.search:
        return any(strand.source.role in ("train", "validation") for strand in rows.strands)
    # Rows that the code calls training rows imply a test part, wherever it is kept.
    if (rows.label and rows.label.role == "train") or any(map(in_fold, rows.strands)):
        return True
    return any(
        within(rows, split.train)
        or (split.nests_a_search and within(split.inputs[0], rows))
        or (split.kind == "holdout" and _is_scored_after(run, split.held_out, choice))
        for split in run.all(Split)
        if split.inputs and not split.search
    )


def _is_scored_after(run: Run, rows: Rows, choice: Select) -> bool:
    """Then that score is the result, and its fault is SA205's or SA402's."""
    return any(score.serial > choice.serial for score in run.scores_on(rows))


def _winner_is_scored(run: Run, choice: Select) -> bool:
    """On rows from elsewhere, or, trained anew, on rows that the search saw, which is SA402's."""
    searched = {strand.source for strand in choice.rows.strands}
    for score in run.all(Score):
        is_winner = any(fit.place == choice.place for fit in score.prediction.fits)
        if is_winner and searched.isdisjoint(s.source for s in score.prediction.rows.strands):
            return True
    refits = {other.fit for other in run.all(Select) if other.place == choice.place}
    return any(
        fit in refits and run.held_out_strands(score.prediction.rows)
        for score in run.all(Score)
        for fit in score.prediction.fits
    )
