"""Sorts the paths of a run into projects, each with the files to check and the files to read."""

import os
from collections.abc import Sequence
from functools import cache
from typing import NamedTuple

from pytest_splitaudit.errors import UsageError
from pytest_splitaudit.source.documents import is_code

from .config import Config, load_config
from .paths import is_within, relative
from .roots import find_root, marked_root
from .walking import walk

# How far to look for imports and importers in a folder that may be no project at all.
MOST_ENTRIES_OUTSIDE_A_PROJECT = 2_000


class Project(NamedTuple):
    config: Config
    scope: list[str]  # the files and folders that the run covers
    targets: list[str]
    files: list[str]  # the targets, and all that they may import or be imported by
    nested_roots: list[str]
    unreadable: list[tuple[str, str]]

    def covers(self, path: str) -> bool:
        """Whether the run speaks for this file, which may no longer exist."""
        return any(is_within(path, part) for part in self.scope) and not any(
            is_within(path, root) for root in self.nested_roots
        )


class Discovery(NamedTuple):
    projects: list[Project]
    skipped: list[str]  # named, but excluded or not Python


def discover(paths: Sequence[str], *, default: str, only_discovered: bool = False) -> Discovery:
    """With no `paths`, takes the configured ones, or else the folder `default`."""
    root_of, config_of = cache(find_root), cache(load_config)
    named = [os.path.abspath(path) for path in paths]
    for path, spelling in zip(named, paths, strict=True):
        if not os.path.lexists(path):
            raise UsageError(f"{spelling}: no such file or folder")
    usable = [path for path in named if is_code(path) or os.path.isdir(path)]
    if named and not usable and not only_discovered:
        raise UsageError(f"{paths[0]} is not a .py file, an .ipynb file or a folder")

    scopes: dict[str, list[str]] = {}
    if not named:
        root = root_of(default)
        scopes[root] = _configured_paths(config_of(root)) or [default]
    for path in usable:
        root = root_of(path if os.path.isdir(path) else os.path.dirname(path))
        scopes.setdefault(root, []).append(path)

    projects = []
    while scopes:
        root = min(scopes, key=len)  # outer projects first, since they add the nested ones
        project = _project(config_of(root), scopes.pop(root), only_discovered)
        projects.append(project)
        for nested in project.nested_roots:
            scopes.setdefault(nested, []).extend(_configured_paths(config_of(nested)) or [nested])
    taken = {path for project in projects for path in project.scope}
    return Discovery(projects, [path for path in dict.fromkeys(named) if path not in taken])


def _configured_paths(config: Config) -> list[str]:
    for path in config.paths:
        if not os.path.exists(path):
            missing = relative(path, config.root)
            raise UsageError(f"[tool.splitaudit] paths: {missing} is not in {config.root}")
    return list(config.paths)


def _project(config: Config, scope: list[str], only_discovered: bool) -> Project:
    root = config.root
    listing = cache(lambda folder: walk(folder, config))
    scope = [path for path in scope if not config.excludes(path, is_folder=os.path.isdir(path))]
    if only_discovered:
        starts = _configured_paths(config) or [root]
        known = {file for start in starts if os.path.isdir(start) for file in listing(start).files}
        scope = [path for path in scope if path in known or path in starts or os.path.isdir(path)]

    named_files = {path for path in scope if not os.path.isdir(path)}
    listings = [listing(path) for path in dict.fromkeys(scope) if path not in named_files]
    targets = named_files.union(*(each.files for each in listings))
    files = set(targets)
    if targets and root not in scope:
        if root != os.path.expanduser("~") and marked_root(root):
            files.update(listing(root).files)
        else:
            for folder in {root, *map(os.path.dirname, named_files)}:
                files.update(walk(folder, config, MOST_ENTRIES_OUTSIDE_A_PROJECT).files)
    return Project(
        config,
        scope,
        sorted(targets),
        sorted(files),
        sorted({nested for each in listings for nested in each.nested_roots}),
        sorted({folder for each in listings for folder in each.unreadable}),
    )
