"""Holds the library table against the installed scikit-learn and imbalanced-learn."""

import inspect

import numpy as np
import pytest
from imblearn.utils.testing import all_estimators as all_samplers
from sklearn import datasets, model_selection
from sklearn.base import ClassifierMixin
from sklearn.experimental import enable_halving_search_cv, enable_iterative_imputer  # noqa: F401
from sklearn.utils import all_estimators
from static.marked import check

from pytest_splitaudit.library.table import library_table, wrapper_entries
from pytest_splitaudit.rules.settings import Settings
from pytest_splitaudit.static import effects  # noqa: F401
from pytest_splitaudit.static.interpreter.machine import effect

TABLE = library_table()
CALLS = [
    (entry, getattr(module, entry.name))
    for entry in TABLE.entries
    for module in (model_selection, datasets)
    if entry.module == module.__name__ and entry.name in dir(module)
]


def test_every_effect_in_the_table_is_built():
    assert {entry.effect for entry in TABLE.entries} <= set(effect)


@pytest.mark.parametrize(("entry", "real"), CALLS, ids=[entry.name for entry, _ in CALLS])
def test_positions_and_defaults_are_scikit_learns(entry, real):
    signature = inspect.signature(real).parameters
    for name, (position, spellings) in entry.parameters.items():
        for spelling in set(spellings) & set(signature):
            assert position in (None, list(signature).index(spelling))
            assert (
                entry.defaults.get(name, signature[spelling].default) == signature[spelling].default
            )
    assert not entry.defaults or any(
        set(entry.parameters[name][1]) & set(signature) for name in entry.defaults
    )


def test_every_splitter_and_search_is_known():
    public = (
        name
        for name in dir(model_selection)
        if name[0].isupper() and not name.startswith(("Base", "Parameter"))
    )
    names = [
        name
        for name in public
        if hasattr(getattr(model_selection, name), "split") or "Search" in name
    ]
    assert {TABLE.find(f"sklearn.{name}").effect for name in names} == {"splitter", "search"}


def test_every_transformer_says_what_it_learns():
    entries = {name: TABLE.find(f"sklearn.{name}") for name, _ in all_estimators("transformer")}
    assert [
        name
        for name, entry in entries.items()
        if entry.effect != "pipeline" and "learns" not in entry.facts
    ] == []


def test_no_model_is_given_the_wrong_task():
    for name, kind in all_estimators(["classifier", "regressor"]):
        task = TABLE.find(f"sklearn.{name}").facts.get("task")
        assert task != ("regression" if issubclass(kind, ClassifierMixin) else "classification"), (
            name
        )


def test_every_sampler_is_known():
    for name, kind in all_samplers("sampler"):
        if name != "FunctionSampler":
            wanted = "undersampler" if "under_sampling" in kind.__module__ else "oversampler"
            assert TABLE.find(f"imblearn.{name}").effect == wanted


@pytest.mark.parametrize(
    "name",
    [
        "load_iris",
        "load_wine",
        "load_breast_cancer",
        "load_digits",
        "load_diabetes",
        "load_linnerud",
    ],
)
def test_bundled_data_sets_are_as_described(name):
    facts, (_, y) = TABLE.find(f"sklearn.{name}").facts, getattr(datasets, name)(return_X_y=True)
    assert facts["rows"] == len(y)
    if "classes" in facts:
        assert (facts["classes"], facts["rarest"]) == (
            len(set(y)),
            round(np.bincount(y).min() / len(y), 4),
        )
        assert (facts.get("order") == "sorted") == bool(np.all(np.diff(y) >= 0))


def test_a_team_declares_its_own_calls(tmp_path):
    wrappers = (
        {
            "module": "team.data",
            "names": ["divide"],
            "effect": "split",
            "parameters": ["rows", "test_size|share"],
        },
        {"module": "team.data", "names": ["whiten"], "effect": "learn-and-apply"},
    )
    code = "from team.data import divide, whiten\na, b = divide(whiten(table), share=30)\n"
    assert check(tmp_path, {"run.py": code}) == []
    found = check(tmp_path, settings=Settings(wrappers=wrappers))
    assert {each.code for each in found if each.level != "note"} == {"SA101", "SA201"}


def test_a_wrong_wrapper_is_refused_by_name():
    with pytest.raises(ValueError, match="`effect` is one of split"):
        wrapper_entries([{"module": "team", "names": ["divide"], "effect": "cut"}])
