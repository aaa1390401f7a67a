"""A split's outputs are unpacked in an order that their names contradict.

## Why

`train_test_split` returns the training and the held-out part of each input in turn. In any other
order the model trains on the small part, or takes features for labels. Validation and test may come
in either order.

## Measured cost

{cost}

## Bad

```python
from sklearn.datasets import load_digits
from sklearn.model_selection import train_test_split

X, y = load_digits(return_X_y=True)
X_train, y_train, X_test, y_test = train_test_split(X, y, stratify=y, random_state=0)
```

## Good

```python
from sklearn.datasets import load_digits
from sklearn.model_selection import train_test_split

X, y = load_digits(return_X_y=True)
X_train, X_test, y_train, y_test = train_test_split(X, y, stratify=y, random_state=0)
```
"""

from collections.abc import Iterator

from pytest_splitaudit.rules.events import Split
from pytest_splitaudit.rules.findings import Finding, Repair
from pytest_splitaudit.rules.names import role_of, side_of
from pytest_splitaudit.rules.run import Run


def cost() -> str:
    return "Not measured: the code crashes, or trains and scores on other parts than it names."


def check(run: Run) -> Iterator[Finding]:
    for split in run.all(Split):
        names = split.output_names
        problem = _swapped_sides(split) or _swapped_parts(split)
        if problem:
            order = _right_order(split)
            place = split.unpacked_at or split.place
            fix = "Unpack the training and then the held-out part, for each input in turn"
            fix += f": {', '.join(names[index] for index in order)}." if order else "."
            repair = (
                Repair("reorder", split.place, order) if order and split.kind != "folds" else None
            )
            yield Finding(place, "error", problem, cost(), fix, repair=repair)


def _swapped_parts(split: Split) -> str | None:
    names = split.output_names
    for first, second in zip(names[::2], names[1::2], strict=True):
        ours, theirs = role_of(first), role_of(second)
        if theirs == "train" and (ours is not None):
            if ours != "train" and isinstance(split.size, float) and split.size > 0.5:
                continue  # the larger part is asked for as the second, and trained on
            if ours != "train" or side_of(first) != side_of(second):
                return f"`{second}` gets the held-out rows, and `{first}` the training rows"
    return None


def _swapped_sides(split: Split) -> str | None:
    names, given = split.output_names, [side_of(name) for name in split.input_names]
    inputs_are_named = set(given) == {"features", "target"} and len(names) == 4
    for index, (first, second) in enumerate(zip(names[::2], names[1::2], strict=True)):
        side = side_of(first)
        if side and side_of(second) not in (None, side):
            return f"`{second}` gets the held-out part of the same input as `{first}`"
        if side and inputs_are_named and side != given[index]:
            return f"`{first}` gets part of `{split.input_names[index]}`"
    return None


def _right_order(split: Split) -> tuple[int, ...]:
    kinds = [(side_of(name), role_of(name) == "train") for name in split.output_names]
    sides = [side_of(name) for name in split.input_names]
    if len(kinds) == 2:
        return (1, 0) if kinds[1][1] and not kinds[0][1] else ()
    if set(sides) != {"features", "target"}:
        sides = ["features", "target"]
    wanted = [(side, trains) for side in sides for trains in (True, False)]
    return tuple(map(kinds.index, wanted)) if len(kinds) == 4 and set(kinds) == set(wanted) else ()
