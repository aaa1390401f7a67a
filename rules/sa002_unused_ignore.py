"""An ignore comment silences nothing.

The statement under `# splitaudit: ignore[CODE]`, or the file under `ignore-file[CODE]`, has no
such finding, or the comment names no known rule. A comment that is there for a finding of the
run-time watcher can list SA002 beside its own code.

## Why

A comment that outlives its fault tells readers of a risk that is gone, and will hide the next
fault of that kind without anyone having judged it.

## Measured cost

{cost}

## Bad

```python
from sklearn.model_selection import KFold

folds = KFold(5, shuffle=True, random_state=0)  # splitaudit: ignore[SA301] rows are shuffled
```

## Good

```python
from sklearn.model_selection import KFold

folds = KFold(5, shuffle=True, random_state=0)
```
"""


def cost() -> str:
    return "None of its own: the cost is that of whichever fault the comment comes to hide."
