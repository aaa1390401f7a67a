"""Lists the scripts and notebooks under a folder."""

import os
from collections import deque
from typing import NamedTuple

from pytest_splitaudit.source.documents import is_code

from .config import Config
from .paths import is_within, relative, upwards
from .patterns import Patterns
from .roots import REPOSITORY_MARKERS, is_repository, starts_project

SKIPPED_FOLDERS = frozenset(
    {
        *REPOSITORY_MARKERS,
        *(".svn", ".eggs", ".nox", ".pixi", ".tox", ".venv", "venv", "site-packages"),
        *(".ipynb_checkpoints", ".virtual_documents", "__MACOSX", "node_modules"),
        *(".cache", ".mypy_cache", ".pytest_cache", ".ruff_cache", ".splitaudit_cache"),
        "__pycache__",
    }
)
_ENVIRONMENT_MARKERS = ("pyvenv.cfg", "conda-meta")
_PROJECT_MARKERS = (*REPOSITORY_MARKERS, "pyproject.toml")

# Each .gitignore that is in force, innermost first, with the folder that it is relative to.
_Ignores = tuple[tuple[str, Patterns], ...]


class Listing(NamedTuple):
    files: list[str]
    nested_roots: list[str]  # projects of their own, which were not entered
    unreadable: list[tuple[str, str]]  # (folder, why)


def walk(start: str, config: Config, most_entries: float = float("inf")) -> Listing:
    """Breadth first. Links to folders are not followed, so no loop can form."""
    found = Listing([], [], [])
    queue = deque([(start, _inherited_ignores(start, config.root))])
    while queue and most_entries > 0:
        folder, ignores = queue.popleft()
        try:
            with os.scandir(folder) as scan:
                entries = {entry.name: entry for entry in scan}
        except OSError as error:
            found.unreadable.append((folder, str(error.strerror)))
            continue
        most_entries -= len(entries)
        if folder != start:
            if any(marker in entries for marker in _ENVIRONMENT_MARKERS):
                continue
            if any(marker in entries for marker in _PROJECT_MARKERS) and starts_project(folder):
                found.nested_roots.append(folder)
                continue
        if ".gitignore" in entries or ".git" in entries:
            ignores = _ignores_in(folder) + ignores
        for name, entry in sorted(entries.items()):
            is_folder = entry.is_dir(follow_symlinks=False)
            wanted = name not in SKIPPED_FOLDERS if is_folder else _is_source(entry, config.root)
            if not wanted or config.excludes(entry.path, is_folder=is_folder):
                continue
            if _is_ignored(entry.path, ignores, is_folder=is_folder):
                continue
            if is_folder:
                queue.append((entry.path, ignores))
            else:
                found.files.append(entry.path)
    return found


def _is_source(entry: os.DirEntry[str], root: str) -> bool:
    # macOS keeps a file's metadata in "._name", and Emacs locks one with ".#name".
    if not is_code(entry.name) or entry.name.startswith(("._", ".#")):
        return False
    if not entry.is_symlink():
        return entry.is_file()
    if not os.path.exists(entry.path):
        return True  # to be reported as unreadable
    target = os.path.realpath(entry.path)
    is_listed_anyway = is_code(target) and is_within(target, os.path.realpath(root))
    return entry.is_file() and not is_listed_anyway


def _is_ignored(path: str, ignores: _Ignores, *, is_folder: bool) -> bool:
    for folder, patterns in ignores:
        verdict = patterns.verdict(relative(path, folder) + "/" * is_folder)
        if verdict is not None:
            return verdict
    return False


def _ignores_in(folder: str) -> _Ignores:
    lines: list[str] = []
    for name in (".git/info/exclude", ".gitignore"):
        path = os.path.join(folder, name)
        if os.path.isfile(path) and os.access(path, os.R_OK):
            with open(path, encoding="utf-8-sig", errors="surrogateescape") as file:
                lines += file.read().splitlines()
    return ((folder, patterns),) if (patterns := Patterns(lines)) else ()


def _inherited_ignores(start: str, root: str) -> _Ignores:
    top = next(filter(is_repository, upwards(start)), root)
    above = [folder for folder in upwards(start) if folder != start and is_within(folder, top)]
    ignores = tuple(pair for folder in above for pair in _ignores_in(folder))
    # A folder that the user names is checked, even if Git ignores it.
    return () if _is_ignored(start, ignores, is_folder=True) else ignores
