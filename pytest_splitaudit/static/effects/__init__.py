"""What each effect in the library table does. Importing a module registers its effects."""

from pytest_splitaudit.static.effects import (
    arrays,
    builtins,
    containers,
    estimators,
    files,
    folds,
    frames,
    groups,
    options,
    rearranging,
    sampling,
    sources,
    splits,
    statistics,
    trainers,
    training,
)

__all__ = [
    "arrays",
    "builtins",
    "containers",
    "estimators",
    "files",
    "folds",
    "frames",
    "groups",
    "options",
    "rearranging",
    "sampling",
    "sources",
    "splits",
    "statistics",
    "trainers",
    "training",
]
