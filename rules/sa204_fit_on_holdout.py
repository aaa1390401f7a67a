"""A step that learns from rows is fitted on the held-out part, and its result reaches a model.

## Why

The model was trained on features in one scale, and now gets them in another, set by the very rows
that it is judged on. The score describes a system that cannot be deployed. A statistic computed by
hand on a separate file that is never scored is a warning, since no reported score rests on it.

## Measured cost

{cost}

## Bad

```python
from sklearn.datasets import load_digits
from sklearn.model_selection import train_test_split
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

X, y = load_digits(return_X_y=True)
X_train, X_test, y_train, y_test = train_test_split(X, y, stratify=y, random_state=0)
scaler = StandardScaler()
model = SVC().fit(scaler.fit_transform(X_train), y_train)
print(model.score(scaler.fit_transform(X_test), y_test))
```

## Good

```python
from sklearn.datasets import load_digits
from sklearn.model_selection import train_test_split
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

X, y = load_digits(return_X_y=True)
X_train, X_test, y_train, y_test = train_test_split(X, y, stratify=y, random_state=0)
scaler = StandardScaler()
model = SVC().fit(scaler.fit_transform(X_train), y_train)
print(model.score(scaler.transform(X_test), y_test))
```
"""

from collections.abc import Iterator

from pytest_splitaudit.rules.events import Predict, Score
from pytest_splitaudit.rules.findings import Finding, Related, Repair
from pytest_splitaudit.rules.provenance import shared
from pytest_splitaudit.rules.rows import Lesson
from pytest_splitaudit.rules.run import Run
from pytest_splitaudit.rules.wording import at, related, split_here, trail
from pytest_splitaudit.simulator.evidence import leak_cost


def cost() -> str:
    return leak_cost("fit-on-holdout")


def check(run: Run) -> Iterator[Finding]:
    scored = {score.prediction for score in run.all(Score)}
    for prediction in run.all(Predict):
        held_out = run.held_out_strands(prediction.rows)
        trained = [strand for fit in prediction.fits for strand in fit.features.strands]
        if not held_out or shared(held_out, trained):
            continue
        seen = set()
        is_judged = prediction in scored or prediction.handed_over
        for rows in (prediction.rows, *(fit.features for fit in prediction.fits if is_judged)):
            for lesson in rows.marked(Lesson):
                fault = (lesson.applied or lesson.place).row
                if (
                    fault in seen
                    or lesson.from_one_item
                    or not all(map(run.is_held_out, lesson.strands))
                ):
                    continue
                if not shared(lesson.strands, held_out) or shared(lesson.strands, trained):
                    continue
                seen.add(fault)
                split = run.holder(lesson.strands[0])
                # A separate file that is only predicted gives no score that could be wrong.
                for_submission = not is_judged and (split is None or split.kind == "files")
                from_training = lesson.refits and not all(map(run.is_held_out, lesson.refits))
                yield Finding(
                    lesson.place,
                    "warning"
                    if for_submission and lesson.step.endswith((")", "group"))
                    else "error",
                    f"{lesson.step} learns from the held-out rows themselves",
                    cost(),
                    "Learn from the training part, and only apply the result here"
                    + (": transform(), not fit_transform()." if lesson.refits else "."),
                    related(
                        lesson.place,
                        split_here(split) if split else None,
                        lesson.applied and Related(lesson.applied, "applied here"),
                        lesson.calls,
                        at(prediction, "used here"),
                        trail(rows, since=lesson.place),
                    ),
                    Repair("transform-only", lesson.place) if from_training else None,
                )
