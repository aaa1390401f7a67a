"""A file or cell could not be parsed, or the analysis ran out of budget.

## Why

Silence has to mean that the code was read and nothing was found. This warning names the code that
was not read, and the cause. Other files, and a notebook's other cells, are still checked.

## Measured cost

{cost}

## Bad

```python
print "accuracy", model.score(X_test, y_test)
```

## Good

```python
print("accuracy", model.score(X_test, y_test))
```
"""


def cost() -> str:
    return "Unknown: any fault could be in the code that was not read."
