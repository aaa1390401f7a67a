"""A split for classification is not stratified.

## Why

The class balance of the held-out part is then left to chance. With common classes that adds a
little noise, and this is a note. If a class is known to be rare (under 10%, and under half of an
even share), the holdout may get few of its rows or none, and this is a warning.

## Measured cost

{cost}

## Bad

```python
from sklearn.datasets import make_classification
from sklearn.model_selection import train_test_split

X, y = make_classification(n_samples=4000, weights=[0.96], random_state=0)
X_train, X_test, y_train, y_test = train_test_split(X, y, random_state=0)
```

## Good

```python
from sklearn.datasets import make_classification
from sklearn.model_selection import train_test_split

X, y = make_classification(n_samples=4000, weights=[0.96], random_state=0)
X_train, X_test, y_train, y_test = train_test_split(X, y, stratify=y, random_state=0)
```
"""

from collections.abc import Iterator

from pytest_splitaudit.rules.findings import Finding, Repair
from pytest_splitaudit.rules.run import Run, sources_of
from pytest_splitaudit.rules.structure import is_plain, rarest_share, task_of
from pytest_splitaudit.rules.wording import related
from pytest_splitaudit.simulator.evidence import leak_cost

RARE = 0.1


def cost() -> str:
    return leak_cost("unstratified")


def check(run: Run) -> Iterator[Finding]:
    for split in run.splits:
        if split.stratified is not False or split.scheme != "random" or run.is_toy(split):
            continue
        if task_of(run, split) != "classification" or not is_plain(run, split):
            continue
        share = rarest_share(split) or 1.0
        classes = max((source.class_count or 2 for source in sources_of(split)), default=2)
        rare = share < min(RARE, 0.5 / classes)
        place = split.made_at or split.place
        direct = split.step == "train_test_split"
        yield Finding(
            place,
            "warning" if rare else "note",
            "the split is not stratified" + f", and one class is {share:.1%} of the rows" * rare,
            cost(),
            "Pass stratify=y." if direct else "Use the stratified form of this split.",
            related(place, split.calls),
            Repair("stratify", place, (1,)) if direct and len(split.inputs) == 2 else None,
        )
