"""The options that the marker and the context manager lay over the project's configuration."""

from collections.abc import Mapping
from typing import Any

from pytest_splitaudit.errors import UsageError
from pytest_splitaudit.project.config import KEYS, Config
from pytest_splitaudit.project.selectors import enabled_codes, nearest

OPTIONS = ("ignore", "min_rows", "group_columns", "time_columns")


def with_options(config: Config, options: Mapping[str, Any]) -> Config:
    """Ignores add to those configured, and the others replace theirs."""
    values = {}
    for name, value in options.items():
        if name not in OPTIONS:
            hint = nearest(name, OPTIONS) or f"; the options are {', '.join(OPTIONS)}"
            raise UsageError(f"unknown option {name!r}{hint}")
        if name != "min_rows" and isinstance(value, str | tuple):
            value = [value] if isinstance(value, str) else list(value)
        try:
            values[name] = KEYS[name.replace("_", "-")](value)
        except UsageError as error:
            raise UsageError(f"{name}: {error}") from error
    enabled = enabled_codes(config.enabled, None, values.pop("ignore", ()))
    return config._replace(enabled=enabled, settings=config.settings._replace(**values))
