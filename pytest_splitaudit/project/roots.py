"""Decides which project a path belongs to."""

import os
from typing import Any

from pytest_splitaudit.errors import UsageError

from .paths import is_within, upwards

REPOSITORY_MARKERS = (".git", ".hg")
_PACKAGE_MARKERS = ("pyproject.toml", "setup.py", "setup.cfg")


def read_table(folder: str) -> Any:
    """The folder's `[tool.splitaudit]` as written, or None."""
    path = os.path.join(folder, "pyproject.toml")
    if not os.path.isfile(path):
        return None
    try:
        with open(path, "rb") as file:
            content = file.read()
        if b"splitaudit" not in content:
            return None
        import tomllib

        tools = tomllib.loads(content.decode("utf-8-sig")).get("tool")
    except (OSError, ValueError) as error:
        raise UsageError(f"{path} cannot be read: {error}") from error
    return tools.get("splitaudit") if isinstance(tools, dict) else None


def is_repository(folder: str) -> bool:
    return _has_any(folder, REPOSITORY_MARKERS)


def starts_project(folder: str) -> bool:
    return is_repository(folder) or read_table(folder) is not None


def marked_root(folder: str) -> str | None:
    """The nearest configuration or repository, or else the nearest Python package."""
    folders = list(upwards(folder))
    packages = (above for above in folders if _has_any(above, _PACKAGE_MARKERS))
    return next(filter(starts_project, folders), None) or next(packages, None)


def find_root(folder: str) -> str:
    here = os.getcwd()
    return marked_root(folder) or (here if is_within(folder, here) else folder)


def _has_any(folder: str, names: tuple[str, ...]) -> bool:
    return any(os.path.exists(os.path.join(folder, name)) for name in names)
