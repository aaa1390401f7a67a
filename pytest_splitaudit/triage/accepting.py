"""Writes a baseline: accepts a run's findings, and keeps the entries that it did not look at."""

import os
from collections.abc import Callable, Iterable, Iterator, Sequence

from pytest_splitaudit.project.config import load_config
from pytest_splitaudit.project.discovery import Project
from pytest_splitaudit.project.paths import relative
from pytest_splitaudit.report.escaping import printable
from pytest_splitaudit.report.words import path_label

from .baseline import Entry, base_folder, entry_of, merged, read_baseline, write_baseline
from .pipeline import Report


class BaselineUpdate:
    def __init__(self, path: str, root: str) -> None:
        self.path, self._root, self._base = path, root, base_folder(path, root)
        # Reading it first also stops a slip of the hand from overwriting another kind of file.
        is_new = not os.path.exists(path) or (os.path.isfile(path) and not os.path.getsize(path))
        self._entries = [] if is_new else read_baseline(path, self._base)

    def replace(self, was_looked_at: Callable[[Entry], bool], found: Iterable[Entry]) -> None:
        """An entry that the run saw only in part keeps the larger count."""
        kept = {(e.key, e.watched_in): e for e in merged(self._entries) if not was_looked_at(e)}
        for entry in merged(found):
            known = kept.get((entry.key, entry.watched_in), entry)
            kept[entry.key, entry.watched_in] = max(entry, known, key=lambda each: each.repeats)
        self._entries = list(kept.values())

    def accept_static(self, report: Report, projects: Sequence[Project]) -> None:
        def was_looked_at(entry: Entry) -> bool:
            return not entry.watched_in and any(
                project.covers(entry.path) and entry.code in project.config.enabled
                for project in projects
            )

        self.replace(was_looked_at, (entry_of(each, report.sources) for each in report.acceptable))

    def write(self) -> None:
        write_baseline(self.path, self._base, self._entries)

    def advice(self) -> Iterator[str]:
        """How to put the file to use, unless the configuration already does."""
        if load_config(self._root).baseline != self.path:
            configuration = path_label(os.path.join(self._root, "pyproject.toml"))
            yield f"To use it in every run, add to {configuration}:"
            yield f'\n[tool.splitaudit]\nbaseline = "{printable(relative(self.path, self._root))}"'
