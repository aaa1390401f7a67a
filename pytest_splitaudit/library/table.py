"""Loads the library table, and looks calls up in it."""

import os
import tomllib
from collections.abc import Iterable, Iterator, Mapping
from fnmatch import fnmatchcase
from functools import cache
from typing import Any, NamedTuple

# Methods are listed under these, since the class of their receiver is seldom known.
ROWS, MODEL = "<rows>", "<model>"
SAME_LIBRARY = {"tensorflow.keras": "keras", "tf_keras": "keras", "pytorch_lightning": "lightning",
                "cupy": "numpy", "jax.numpy": "numpy", "cuml": "sklearn", "cudf": "pandas",
                "modin.pandas": "pandas", "dask.dataframe": "pandas", "dask_ml": "sklearn",
                "tensorflow.python.keras": "keras", "tensorflow.compat.v1": "tensorflow",
                "keras_preprocessing": "keras", "pandas.np": "numpy"}  # fmt: skip
# What a team can declare about its own calls, and the entry that each starts from.
WRAPPER_EFFECTS = {
    "split": "sklearn.model_selection.train_test_split",
    "transformer": "sklearn.preprocessing.StandardScaler",
    "learn-and-apply": "sklearn.preprocessing.scale",
    "model": "sklearn.pipeline.AnyModel",
    "oversampler": "imblearn.over_sampling.SMOTE",
    "undersampler": "imblearn.under_sampling.RandomUnderSampler",
    "shuffle": "sklearn.utils.shuffle",
    "read": "pandas.read_parquet",
    "keep": "numpy.copy",
}
LEARNS = ("nothing", "categories", "statistics", "target")


class Entry(NamedTuple):
    """One callable. `parameters` maps what an effect asks for to (position, keywords)."""

    module: str
    name: str
    effect: str
    parameters: Mapping[str, tuple[int | None, tuple[str, ...]]]
    defaults: Mapping[str, Any]
    facts: Mapping[str, Any]


class Table:
    def __init__(self, entries: Iterable[Entry]) -> None:
        self.entries = list(entries)
        # Libraries move names between their modules, so only the package and the name must match.
        self._exact: dict[tuple[str, str], Entry] = {}
        self._patterns: dict[str, list[Entry]] = {}
        self._found: dict[str, Entry | None] = {}
        self._packages: set[str] = set()
        for entry in self.entries:
            package = entry.module.partition(".")[0]
            self._packages.add(package)
            if "*" in entry.name or entry.facts.get("exact_module"):
                self._patterns.setdefault(package, []).append(entry)
            else:
                self._exact.setdefault((package, entry.name), entry)

    def find(self, qualified_name: str) -> Entry | None:
        if qualified_name not in self._found:
            self._found[qualified_name] = self._search(canonical(qualified_name))
        return self._found[qualified_name]

    def _search(self, qualified_name: str) -> Entry | None:
        package, name = qualified_name.partition(".")[0], qualified_name.rpartition(".")[2]
        matches = [
            entry
            for entry in self._patterns.get(package, ())
            if qualified_name.startswith(entry.module + ".") and fnmatchcase(name, entry.name)
        ]
        first = [entry for entry in matches if entry.facts.get("exact_module")]
        found = first[0] if first else self._exact.get((package, name)) or next(iter(matches), None)
        return found and found._replace(name=name)

    def knows(self, package: str) -> bool:
        return package in self._packages

    def lists(self, qualified_name: str) -> bool:
        """Whether the name itself is known, for a star import, which could bring in any name."""
        package, name = (
            canonical(qualified_name).partition(".")[0],
            qualified_name.rpartition(".")[2],
        )
        suffixes = (
            entry.name for entry in self._patterns.get(package, ()) if entry.name[1:].isalpha()
        )
        is_metric = (
            name.endswith(("_score", "_error", "_report", "_matrix"))
            and "metrics" in qualified_name
        )
        return (
            (package, name) in self._exact
            or is_metric
            or any(fnmatchcase(name, each) for each in suffixes)
        )

    def method(self, receiver: str, name: str) -> Entry | None:
        return self._exact.get((receiver, name))

    def package_of(self, name: str) -> str | None:
        """For a name that is used with no import in sight, as in a snippet."""
        found = (p for p in ("sklearn", "imblearn", "keras") if (p, name) in self._exact)
        return next(found, None)


def canonical(qualified_name: str) -> str:
    for alias, package in SAME_LIBRARY.items():
        if qualified_name.startswith(alias + "."):
            return canonical(package + qualified_name[len(alias) :])
    return qualified_name


@cache
def library_table() -> Table:
    folder = os.path.dirname(__file__)
    entries: list[Entry] = []
    for file in sorted(os.listdir(folder)):
        if file.endswith(".toml"):
            with open(os.path.join(folder, file), "rb") as stream:
                for record in tomllib.load(stream)["call"]:
                    entries += _entries(record)
    return Table(entries)


def wrapper_entries(wrappers: Iterable[Mapping[str, Any]]) -> dict[str, Entry]:
    """The team's own calls by qualified name. Raises ValueError in words for the user."""
    found = {}
    for record in wrappers:
        _check_wrapper(record)
        model = library_table().find(WRAPPER_EFFECTS[record["effect"]])
        assert model
        for entry in _entries(record):
            found[f"{entry.module}.{entry.name}"] = entry._replace(
                parameters=entry.parameters or model.parameters,
                defaults={**model.defaults, **entry.defaults},
                facts={**model.facts, **entry.facts},
            )
    return found


def _check_wrapper(record: Mapping[str, Any]) -> None:
    types = {
        "module": str,
        "names": list,
        "effect": str,
        "parameters": list,
        "defaults": dict,
        "learns": str,
    }
    for key in ("module", "names", "effect"):
        if key not in record:
            raise ValueError(f"a wrapper needs `{key}`")
    for key, value in record.items():
        if key not in types:
            raise ValueError(f"a wrapper has no key `{key}`; the keys are {', '.join(types)}")
        items = value if isinstance(value, list) else ()
        if not isinstance(value, types[key]) or not all(isinstance(item, str) for item in items):
            kind = {str: "a string", list: "a list of strings", dict: "a table"}[types[key]]
            raise ValueError(f"a wrapper's `{key}` must be {kind}")
    for key, choices in (("effect", tuple(WRAPPER_EFFECTS)), ("learns", LEARNS)):
        if record.get(key, choices[0]) not in choices:
            raise ValueError(
                f"a wrapper's `{key}` is one of {', '.join(choices)}, not `{record[key]}`"
            )


def _entries(record: Mapping[str, Any]) -> Iterator[Entry]:
    facts = dict(record)
    modules, names, effect = facts.pop("module"), facts.pop("names"), facts.pop("effect")
    parameters, defaults = _parameters(facts.pop("parameters", "")), facts.pop("defaults", {})
    for module in _words(modules):
        for name in _words(names):
            yield Entry(module, name, effect, parameters, defaults, facts)


def _parameters(listed: str | list[str]) -> dict[str, tuple[int | None, tuple[str, ...]]]:
    """In order; those after `*` are keywords only. `seed|random_state` gives other spellings."""
    found: dict[str, tuple[int | None, tuple[str, ...]]] = {}
    positional = True
    for position, word in enumerate(_words(listed)):
        positional = positional and word != "*"
        spellings = tuple(word.split("|"))
        found[spellings[0]] = position if positional else None, spellings
    return found


def _words(listed: str | list[str]) -> list[str]:
    return listed.split() if isinstance(listed, str) else listed
