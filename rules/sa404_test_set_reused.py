"""Several models or settings are scored on the same held-out rows, and no untouched part is left.

## Why

The code makes no choice, but its reader will, and the best of the printed scores is optimistic.
Where the code itself chooses, SA402 is reported instead.

## Measured cost

{cost}

## Bad

```python
from sklearn.datasets import load_digits
from sklearn.model_selection import train_test_split
from sklearn.neighbors import KNeighborsClassifier

X, y = load_digits(return_X_y=True)
X_train, X_test, y_train, y_test = train_test_split(X, y, stratify=y, random_state=0)
for k in (1, 3, 9):
    print(k, KNeighborsClassifier(k).fit(X_train, y_train).score(X_test, y_test))
```

## Good

```python
from sklearn.datasets import load_digits
from sklearn.model_selection import cross_val_score, train_test_split
from sklearn.neighbors import KNeighborsClassifier

X, y = load_digits(return_X_y=True)
X_train, X_test, y_train, y_test = train_test_split(X, y, stratify=y, random_state=0)
for k in (1, 3, 9):
    print(k, cross_val_score(KNeighborsClassifier(k), X_train, y_train).mean())
```
"""

from collections.abc import Iterator

from pytest_splitaudit.rules.events import Fit, Score, Select
from pytest_splitaudit.rules.findings import Finding
from pytest_splitaudit.rules.provenance import contradict, shared
from pytest_splitaudit.rules.run import Run
from pytest_splitaudit.rules.wording import at, related, split_here
from pytest_splitaudit.simulator.evidence import leak_cost


def cost() -> str:
    return leak_cost("best-of-m")


def check(run: Run) -> Iterator[Finding]:
    for split in run.splits:
        held_out = split.held_out.strands
        if split.kind in ("folds", "tail") or split.repeats != 1:
            continue
        by_model = _first_scores(run.scores_on(split.held_out))
        looped = any(fit.repeated and not fit.carried_over for fit in by_model)
        if len(by_model) < 2 and not looped:
            continue
        chosen = any(
            shared(choice.rows.strands, held_out) for choice in run.all(Select) if not choice.search
        )
        if not chosen and not run.has_untouched_part(held_out):
            *earlier, last = by_model.values()
            yield Finding(
                last.place,
                "note",
                "several models are scored on the same held-out rows, and none are left untouched",
                cost(),
                "Compare them on a validation part or by cross-validation, and score only the "
                "winner on the test part.",
                related(
                    last.place,
                    split_here(split),
                    *(at(score, "scored here too") for score in earlier[:3]),
                ),
            )


def _first_scores(scores: list[Score]) -> dict[Fit, Score]:
    """Of each model that is scored in one and the same run."""
    found: dict[Fit, Score] = {}
    for score in scores:
        guards = score.prediction.rows.strands[0].guards
        rivals = (other.prediction.rows.strands[0].guards for other in found.values())
        if not score.monitoring and not any(contradict(guards, each) for each in rivals):
            for fit in score.prediction.fits[-1:]:
                if not fit.step.startswith("Dummy"):
                    found.setdefault(fit, score)
    return found
