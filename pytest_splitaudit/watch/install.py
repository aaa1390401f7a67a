"""Hooks each library as it is imported, or at once if it already is. Imports none of them."""

import sys
from collections.abc import Callable, Iterator, Sequence
from functools import cache
from importlib.machinery import ModuleSpec
from types import FunctionType, ModuleType
from typing import Any
from weakref import WeakSet

from pytest_splitaudit.library.table import MODEL, library_table
from pytest_splitaudit.watch.dispatch import watchers
from pytest_splitaudit.watch.hooks import hook_function, hook_method

FUNCTION_EFFECTS = (
    "split",
    "split-lengths",
    "cross-validate",
    "metric",
    "learn-and-apply",
    "resample",
)
METHOD_EFFECTS = ("fit", "fit-transform", "transform", "fit-resample", "predict", "score")
# The modules whose functions are looked up in the table, by how their names start.
FUNCTION_HOMES = (
    "sklearn.model_selection._",
    "sklearn.metrics._",
    "sklearn.metrics.cluster._supervised",
    "sklearn.preprocessing._data",
    "sklearn.utils._indexing",
    "imblearn.metrics._",
    "torch.utils.data.dataset",
)

_hooked_classes: WeakSet[type] = WeakSet()


def install() -> None:
    # Tools that restore `sys.meta_path`, as pytester does, take the finder away again.
    if any(isinstance(finder, _Finder) for finder in sys.meta_path):
        return
    sys.meta_path.insert(0, _Finder())
    for name, module in list(sys.modules.items()):
        if module is not None and _is_wanted(name):
            _hook(name, module)


def _is_wanted(name: str) -> bool:
    return name in _CLASS_HOOKS or name.startswith(FUNCTION_HOMES) or name == "sklearn.utils"


def _hook(name: str, module: ModuleType) -> None:
    try:
        _hook_functions(name, module)
        if name in _CLASS_HOOKS:
            _CLASS_HOOKS[name](module)
    except Exception as error:  # the user's import must go on
        for watcher in watchers:
            watcher.note_fault(f"import {name}", error)


def _hook_functions(home: str, module: ModuleType) -> None:
    for name, function in list(vars(module).items()):
        if isinstance(function, FunctionType) and function.__module__ == home and name[0] != "_":
            entry = library_table().find(f"{home}.{name}")
            effect = entry.effect if entry else None
            if effect in FUNCTION_EFFECTS and (effect != "metric" or _takes_the_truth(function)):
                hook_function(function, f"{home}.{name}")


def _takes_the_truth(metric: Any) -> bool:
    """`auc(x, y)` and `check_scoring(estimator)` share their modules with the metrics."""
    while hasattr(metric, "__wrapped__"):
        metric = metric.__wrapped__
    return str(metric.__code__.co_varnames[:1]).startswith(("('y", "('labels_true"))


@cache
def _model_methods() -> tuple[str, ...]:
    methods = (entry for entry in library_table().entries if entry.module == MODEL)
    return tuple(entry.name for entry in methods if entry.effect in METHOD_EFFECTS)


def _hook_class(kind: type, methods: Sequence[str]) -> None:
    for owner in kind.__mro__[:-1]:
        if owner not in _hooked_classes:
            _hooked_classes.add(owner)
            for name in methods:
                hook_method(owner, name)


def _hook_family(base: Any, methods: Sequence[str]) -> None:
    """The class, its subclasses, and those that are defined later."""
    for kind in _with_subclasses(base):
        _hook_class(kind, methods)
    own = vars(base).get("__init_subclass__")

    def __init_subclass__(kind: type, /, **options: Any) -> None:
        (own.__get__(None, kind) if own else super(base, kind).__init_subclass__)(**options)
        _hook_class(kind, methods)

    base.__init_subclass__ = classmethod(__init_subclass__)


def _with_subclasses(base: type) -> Iterator[type]:
    yield base
    kinds: list[type] = base.__subclasses__()
    for kind in kinds:
        yield from _with_subclasses(kind)


def _hook_splitters(module: ModuleType) -> None:
    for base in (module.BaseCrossValidator, module.BaseShuffleSplit, module._RepeatedSplits):
        _hook_family(base, ["__init__", "split"])


def _hook_displays(metrics: ModuleType) -> None:
    for name, kind in list(vars(metrics).items()):
        if name.endswith("Display"):
            hook_method(kind, "from_estimator")
            hook_method(kind, "from_predictions")


def _hook_keras(keras: ModuleType) -> None:
    _hook_class(keras.Model, _model_methods())
    for layer in (keras.layers.Normalization, keras.layers.Discretization):
        hook_method(layer, "adapt")


_CLASS_HOOKS: dict[str, Callable[[ModuleType], None]] = {
    "sklearn.base": lambda module: _hook_family(module.BaseEstimator, _model_methods()),
    "sklearn.model_selection._split": _hook_splitters,
    "sklearn.metrics._scorer": lambda module: hook_method(module._BaseScorer, "__call__"),
    "sklearn.metrics": _hook_displays,
    "keras": _hook_keras,
    "torch.nn.modules.module": lambda module: hook_method(module.Module, "eval"),
    "torch.utils.data.dataloader": lambda module: hook_method(module.DataLoader, "__iter__"),
}


class _Finder:
    """Leaves finding and loading to the others, and only adds a step after loading."""

    def find_spec(self, name: str, path: Any = None, target: Any = None) -> ModuleSpec | None:
        if not _is_wanted(name):
            return None
        others = (each for each in sys.meta_path if each is not self and hasattr(each, "find_spec"))
        spec = next(filter(None, (each.find_spec(name, path, target) for each in others)), None)
        if spec and spec.loader:
            spec.loader = _Loader(spec.loader)  # type: ignore[assignment]
        return spec


class _Loader:
    def __init__(self, loader: Any) -> None:
        self._loader = loader

    def __getattr__(self, name: str) -> Any:
        return getattr(self._loader, name)

    def exec_module(self, module: Any) -> None:
        module.__loader__ = module.__spec__.loader = self._loader
        self._loader.exec_module(module)
        _hook(module.__name__, module)
