"""How a project's files reach one another: by imports, and by the data files that they share."""

import os
import sys
from collections.abc import Iterable, Mapping
from functools import cached_property

from pytest_splitaudit.static.survey import Survey

MOST_WRITERS = 3
TOO_COMMON = 100


class Layout:
    def __init__(
        self, root: str, surveys: Mapping[str, Survey], imports: dict[str, list[str]]
    ) -> None:
        """`imports` holds the files that each file imports, as far as those are already known."""
        self.root, self.surveys, self.imports = root, surveys, imports
        self._modules: dict[tuple[str, int, str], str | None] = {}
        for path in surveys.keys() - imports.keys():
            found = (self._imported(name, path) for name in surveys[path].imports)
            imports[path] = sorted(
                {each for group in found for each in group if each and each in surveys} - {path}
            )

    def _imported(self, dotted: str, importer: str) -> list[str | None]:
        name = dotted.lstrip(".")
        level, parts = len(dotted) - len(name), name.split(".")
        if not level and parts[0] not in self._homes:
            return []
        return [
            self.module_path(".".join(parts[:count]), level, importer)
            for count in range(1, len(parts) + 1)
        ]

    @cached_property
    def _folders(self) -> set[str]:
        folders: set[str] = set()
        for folder in {os.path.dirname(path) for path in self.surveys}:
            while folder not in folders and len(folder) > len(self.root):
                folders.add(folder)
                folder = os.path.dirname(folder)
        return folders

    @cached_property
    def _homes(self) -> dict[str, list[str]]:
        """For each name that could be imported, the folders that hold it."""
        homes: dict[str, list[str]] = {}
        for path in (*self._folders, *(path[:-3] for path in self.surveys if path.endswith(".py"))):
            folder, name = os.path.split(path)
            homes.setdefault(name, []).append(folder)
        return homes

    def module_path(self, name: str, level: int, importer: str) -> str | None:
        """A folder with no `__init__.py` is given as if it had one."""
        key = name, level, os.path.dirname(importer)
        if key not in self._modules:
            self._modules[key] = self._search(*key)
        return self._modules[key]

    def _search(self, name: str, level: int, folder: str) -> str | None:
        if level:
            for _ in range(level - 1):
                folder = os.path.dirname(folder)
            return self._under(folder, name)
        homes = self._homes.get(name.partition(".")[0], ())
        # A script's own folder, one above it, or one that is put on the path in some other way.
        outside_packages = [
            home
            for home in homes
            if home == folder
            or os.path.join(home, "__init__.py") not in self.surveys
            or home == self.root
        ]
        above = sorted(
            (home for home in outside_packages if (folder + os.sep).startswith(home + os.sep)),
            key=len,
            reverse=True,
        )
        for home in above:
            if path := self._under(home, name):
                return path
        elsewhere = {
            path for home in outside_packages if (path := self._under(home, name)) in self.surveys
        }
        if elsewhere or name.partition(".")[0] in sys.stdlib_module_names:
            return elsewhere.pop() if len(elsewhere) == 1 else None
        # A project's top folder often has an `__init__.py`, and is still where scripts are run.
        enclosing = sorted(home for home in homes if folder.startswith(home + os.sep))
        return self._under(enclosing[0], name) if enclosing else None

    def _under(self, folder: str, name: str) -> str | None:
        base = os.path.join(folder, *name.split(".")) if name else folder
        package = os.path.join(base, "__init__.py")
        if package in self.surveys or not name:
            return package
        return (
            base + ".py"
            if base + ".py" in self.surveys
            else package
            if base in self._folders
            else None
        )

    @cached_property
    def _importers(self) -> dict[str, list[str]]:
        importers: dict[str, list[str]] = {}
        for path, imported in self.imports.items():
            for each in imported:
                importers.setdefault(each, []).append(path)
        return importers

    @cached_property
    def _writers(self) -> dict[str, list[str]]:
        """By a data file's name, the scripts that may write it."""
        found: dict[str, set[str]] = {}
        for path, survey in self.surveys.items():
            for name in survey.unread_names:
                # The name, the call that saves and the call that starts it all may be in two files.
                importers = self._importers.get(path, [])
                scripts = (
                    [path, *importers]
                    if survey.saves
                    else [each for each in importers if self.surveys[each].saves]
                )
                found.setdefault(name, set()).update(scripts)
        return {
            name: sorted(scripts) for name, scripts in found.items() if len(scripts) <= TOO_COMMON
        }

    def writers(self, file_name: str, reader: str) -> list[str]:
        """Of the scripts that may write it, the few in the folders nearest to the reader."""
        scripts, folder = self._writers.get(file_name, ()), reader
        while scripts and len(folder) > len(self.root):
            folder = os.path.dirname(folder)
            if near := [
                each for each in scripts if each.startswith(folder + os.sep) and each != reader
            ]:
                return near if len(near) <= MOST_WRITERS else []
        return []

    @cached_property
    def _readers(self) -> dict[str, list[str]]:
        readers: dict[str, list[str]] = {}
        for path, survey in self.surveys.items():
            for name in survey.file_names:
                for writer in self.writers(name, path):
                    readers.setdefault(writer, []).append(path)
        return readers

    def reaching(self, paths: Iterable[str]) -> set[str]:
        """These files, and all whose analysis could run code in them."""
        found, waiting = set(), list(paths)
        while waiting:
            if (path := waiting.pop()) not in found:
                found.add(path)
                waiting += self._importers.get(path, ())
                waiting += self._readers.get(path, ())
        return found

    def worth_following(self) -> set[str]:
        """The files with ML in them, and those that could bring rows to it."""
        with_ml = {path for path, survey in self.surveys.items() if survey.has_ml}
        with_rows = (path for path, survey in self.surveys.items() if survey.has_rows)
        return with_ml | (self.reaching(with_ml) & self.reaching(with_rows))
