"""The models to choose among: the user's, or a built-in set."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from typing import Any, Literal

from sklearn import ensemble, linear_model, neighbors, tree
from sklearn.base import clone, is_classifier, is_regressor
from sklearn.model_selection import ParameterGrid, ParameterSampler
from sklearn.pipeline import Pipeline

from ..errors import InputError, require
from ..evidence import Task


@dataclass(frozen=True)
class Candidate:
    name: str
    estimator: Any
    takes: Literal["raw", "encoded", "scaled"]
    """The user's columns, those as numbers with no gaps, or those standardised too."""


def from_user(models: Any, param_grid: Any, seed: int) -> list[Candidate]:
    """From estimators in a list or by name, a search object, or estimators with a grid."""
    if isinstance(models, Mapping):
        named = [(str(name), model) for name, model in models.items()]
    else:
        several = isinstance(models, Iterable) and not hasattr(models, "fit")
        listed = list(models) if several else [models]
        named = [(_class_name(model), model) for model in listed]
        if len({name for name, _ in named}) < len(named):
            named = [(f"{name} #{n}", model) for n, (name, model) in enumerate(named, start=1)]
    candidates = [each for name, model in named for each in _expand(name, model, param_grid, seed)]
    require(len(candidates) >= 2, f"choosing needs at least 2 candidates, not {len(candidates)}")
    return candidates


def task_of(candidates: list[Candidate]) -> Task | None:
    classifiers = any(is_classifier(candidate.estimator) for candidate in candidates)
    regressors = any(is_regressor(candidate.estimator) for candidate in candidates)
    require(not (classifiers and regressors), "the candidates mix classifiers with regressors")
    return "classification" if classifiers else "regression" if regressors else None


def built_in(task: Task, training_rows: int, sparse: bool, seed: int) -> list[Candidate]:
    """Linear models, neighbours, trees, forests and boosting, each at a few settings."""
    kind = "Classifier" if task == "classification" else "Regressor"
    if task == "classification":
        linear = linear_model.LogisticRegression(max_iter=1000), {"C": [0.01, 0.1, 1.0]}
    else:
        linear = linear_model.Ridge(), {"alpha": [0.1, 10.0, 100.0]}
    neighbours = [k for k in (1, 5, 15, 45) if k <= training_rows][-3:]
    forest = getattr(ensemble, f"ExtraTrees{kind}")(n_estimators=16, max_features="sqrt")
    boosting = getattr(ensemble, f"HistGradientBoosting{kind}")(
        max_iter=20, learning_rate=0.2, max_bins=63, early_stopping=False
    )
    families = [
        linear,
        (getattr(neighbors, f"KNeighbors{kind}")(algorithm="brute"), {"n_neighbors": neighbours}),
        (getattr(tree, f"DecisionTree{kind}")(), {"max_depth": [3, 6]}),
        (forest, {"min_samples_leaf": [1, 5]}),
        *([] if sparse else [(boosting, {"max_depth": [2, 5]})]),
    ]
    return [
        replace(each, takes="scaled")
        for model, grid in families
        for each in _expand(_class_name(model), model, grid, seed)
    ]


def _expand(name: str, model: Any, param_grid: Any, seed: int) -> list[Candidate]:
    require(
        all(hasattr(model, method) for method in ("fit", "get_params"))
        and not isinstance(model, type),
        f"a candidate must be a scikit-learn estimator such as Ridge(), not a {_class_name(model)}",
    )
    try:
        model, settings = _settings(model, param_grid, seed)
        estimators = [clone(clone(model).set_params(**setting)) for setting in settings]
    except (TypeError, ValueError) as error:
        raise InputError(f"the grid does not fit {name}: {first_line(error)}") from error
    return [
        Candidate(_label(name, setting), _seeded(estimator, seed), _form_taken(estimator))
        for setting, estimator in zip(settings, estimators, strict=True)
    ]


def first_line(error: Exception) -> str:
    return str(error).strip().partition("\n")[0] or type(error).__name__


def _settings(model: Any, param_grid: Any, seed: int) -> tuple[Any, list[dict[str, Any]]]:
    if hasattr(model, "param_grid"):
        return model.estimator, list(ParameterGrid(model.param_grid))
    if hasattr(model, "param_distributions") and hasattr(model, "n_iter"):
        state = seed if model.random_state is None else model.random_state
        sampler = ParameterSampler(model.param_distributions, model.n_iter, random_state=state)
        return model.estimator, list(sampler)
    return model, list(ParameterGrid(param_grid or {}))


def _form_taken(estimator: Any) -> Literal["raw", "encoded"]:
    parts = estimator, *estimator.get_params().values()
    return "raw" if any(isinstance(part, Pipeline) for part in parts) else "encoded"


def _seeded(estimator: Any, seed: int) -> Any:
    unseeded = [
        name
        for name, value in estimator.get_params().items()
        if name.endswith("random_state") and value is None
    ]
    return estimator.set_params(**dict.fromkeys(unseeded, seed))


def _class_name(model: Any) -> str:
    if hasattr(model, "param_grid") or hasattr(model, "param_distributions"):
        model = model.estimator
    return type(model[-1] if isinstance(model, Pipeline) else model).__name__


def _label(name: str, setting: Mapping[str, Any]) -> str:
    values = ", ".join(f"{key}={value}" for key, value in setting.items())
    return f"{name}({values})" if values else name
