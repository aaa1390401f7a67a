"""Reads and validates `[tool.splitaudit]`."""

import os
from collections.abc import Callable, Mapping, Sequence
from typing import Any, Literal, NamedTuple

from pytest_splitaudit.errors import UsageError
from pytest_splitaudit.rules.catalogue import all_rules
from pytest_splitaudit.rules.findings import LEVELS, Level
from pytest_splitaudit.rules.settings import Settings

from .paths import relative
from .patterns import Patterns
from .roots import find_root, read_table
from .selectors import codes_of, codes_of_all, enabled_codes, nearest

Threshold = Level | Literal["never"]
THRESHOLDS: tuple[Threshold, ...] = (*LEVELS, "never")


def reaches(level: Threshold, threshold: Threshold) -> bool:
    return THRESHOLDS.index(level) >= THRESHOLDS.index(threshold)


class Config(NamedTuple):
    root: str
    paths: tuple[str, ...]  # absolute, like `baseline`
    exclude: Patterns
    enabled: frozenset[str]
    per_file_ignores: tuple[tuple[Patterns, frozenset[str]], ...]
    levels: Mapping[str, Level]
    level: Level | None
    fail_on: Threshold
    baseline: str | None
    settings: Settings

    @property
    def least_shown(self) -> Level:
        return self.level or ("note" if self.fail_on == "note" else "warning")

    def excludes(self, path: str, *, is_folder: bool = False) -> bool:
        if not self.exclude or path == self.root:
            return False
        return bool(self.exclude.verdict(relative(path, self.root) + "/" * is_folder))

    def reports(self, code: str, path: str) -> bool:
        return code in self.enabled and not any(
            code in codes and patterns.verdict(relative(path, self.root))
            for patterns, codes in self.per_file_ignores
        )


def config_for(folder: str) -> Config:
    """The configuration of the project that an absolute folder lies in."""
    return load_config(find_root(folder))


def load_config(root: str) -> Config:
    table = read_table(root)
    try:
        values = _validated({} if table is None else table)
    except UsageError as error:
        file = relative(os.path.join(root, "pyproject.toml"), os.getcwd())
        raise UsageError(f"{file}: [tool.splitaudit] {error}") from error

    def absolute(path: str) -> str:
        return os.path.normpath(os.path.join(root, path))

    settings = {name: values[name] for name in Settings._fields if name in values}
    return Config(
        root=root,
        paths=tuple(map(absolute, values.get("paths", ()))),
        exclude=values.get("exclude", Patterns(())),
        enabled=enabled_codes(
            frozenset(all_rules()), values.get("select"), values.get("ignore", ())
        ),
        per_file_ignores=values.get("per_file_ignores", ()),
        levels=values.get("levels", {}),
        level=values.get("level"),
        fail_on=values.get("fail_on", "warning"),
        baseline=absolute(values["baseline"]) if "baseline" in values else None,
        settings=Settings(**settings),
    )


def _validated(table: Any) -> dict[str, Any]:
    values = {}
    for key, value in _table(table).items():
        if key not in KEYS:
            raise UsageError(f"unknown key {key!r}{nearest(key, KEYS)}")
        try:
            values[key.replace("-", "_")] = KEYS[key](value)
        except UsageError as error:
            raise UsageError(f"{key}: {error}") from error
    return values


def _require(holds: object, wanted: str, value: Any) -> None:
    if not holds:
        raise UsageError(f"expected {wanted}, found {value!r}")


def _table(value: Any) -> dict[str, Any]:
    _require(isinstance(value, dict), "a table", value)
    return dict(value)


def _string(value: Any) -> str:
    _require(isinstance(value, str) and value.strip() and "\0" not in value, "a string", value)
    return str(value)


def _strings(value: Any) -> tuple[str, ...]:
    _require(isinstance(value, list), "a list of strings", value)
    return tuple(map(_string, value))


def _count(value: Any) -> int:
    _require(type(value) is int and value > 0, "a whole number above 0", value)
    return int(value)


def _choice(value: Any, choices: Sequence[str]) -> Any:
    _require(value in choices, f"one of {', '.join(map(repr, choices))}", value)
    return value


def _selectors(value: Any) -> tuple[str, ...]:
    codes_of_all(selectors := _strings(value))
    return selectors


def _patterns(value: Any) -> Patterns:
    return Patterns(line[1:] if line.startswith("./") else line for line in _strings(value))


def _per_file_ignores(value: Any) -> tuple[tuple[Patterns, frozenset[str]], ...]:
    return tuple(
        (_patterns([pattern]), codes_of_all(_strings(selectors)))
        for pattern, selectors in _table(value).items()
    )


def _levels(value: Any) -> dict[str, Level]:
    widest_first = sorted(_table(value), key=lambda selector: -len(codes_of(selector)))
    return {
        code: _choice(value[selector], LEVELS)
        for selector in widest_first
        for code in codes_of(selector)
    }


def _rows(value: Any) -> tuple[tuple[str, int], ...]:
    return tuple((pattern, _count(count)) for pattern, count in _table(value).items())


def _wrappers(value: Any) -> tuple[Mapping[str, Any], ...]:
    _require(isinstance(value, list), "[[tool.splitaudit.wrappers]] tables", value)
    wrappers = tuple(map(_table, value))
    if wrappers:
        from pytest_splitaudit.library.table import wrapper_entries

        try:
            wrapper_entries(wrappers)
        except ValueError as error:
            raise UsageError(str(error)) from error
    return wrappers


KEYS: dict[str, Callable[[Any], Any]] = {
    "paths": _strings,
    "exclude": _patterns,
    "select": _selectors,
    "ignore": _selectors,
    "per-file-ignores": _per_file_ignores,
    "levels": _levels,
    "level": lambda value: _choice(value, LEVELS),
    "fail-on": lambda value: _choice(value, THRESHOLDS),
    "baseline": _string,
    "min-rows": _count,
    "rows": _rows,
    "group-columns": _strings,
    "time-columns": _strings,
    "wrappers": _wrappers,
}
