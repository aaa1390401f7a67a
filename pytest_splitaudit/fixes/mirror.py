"""Rehearses `--fix` in a temporary folder of links to the project, for the analyser to read."""

import errno
import os
from collections.abc import Sequence
from pathlib import Path
from tempfile import TemporaryDirectory

from pytest_splitaudit.checking import check
from pytest_splitaudit.errors import UsageError
from pytest_splitaudit.project.discovery import Project
from pytest_splitaudit.project.paths import is_within
from pytest_splitaudit.static.cache import FOLDER as CACHE_FOLDER
from pytest_splitaudit.triage.baseline import base_folder
from pytest_splitaudit.triage.pipeline import Report

from .applying import fix_all
from .permission import can_replace
from .planning import Change


def rehearse(projects: Sequence[Project]) -> tuple[Report, list[Change]]:
    """What `fix_all` would give. The changes and the declined findings name the real files."""
    with TemporaryDirectory(prefix="splitaudit-") as scratch:
        try:
            mirror = _Mirror(Path(scratch), projects)
        except OSError as error:
            raise UsageError(f"--diff cannot make links in a temporary folder: {error}") from error
        twins = [mirror.twin_of(project) for project in projects]
        files = [file for twin in twins for file in twin.files]
        report, changes = fix_all(lambda: check(twins), files, mirror.write)
    report.declined = {
        each._replace(place=each.place._replace(path=mirror.outward(each.place.path))): reason
        for each, reason in report.declined.items()
    }
    return report, sorted(each._replace(path=mirror.outward(each.path)) for each in changes)


class _Mirror:
    def __init__(self, scratch: Path, projects: Sequence[Project]) -> None:
        configs = (project.config for project in projects)
        tops = {base_folder(c.baseline, c.root) if c.baseline else c.root for c in configs}
        self._twins: dict[str, str] = {}
        for number, top in enumerate(sorted(tops, key=len)):
            if self.inward(top) == top:
                twin = scratch / str(number) / os.path.basename(top)  # imports may use its name
                _link_contents(Path(top), twin)
                self._twins[top] = str(twin)
        self._originals = {twin: top for top, twin in self._twins.items()}
        for project in projects:  # each gets a cache of its own
            self._unlink_folders(self.inward(project.config.root))

    def inward(self, path: str) -> str:
        return _moved(path, self._twins)

    def outward(self, path: str) -> str:
        return _moved(path, self._originals)

    def twin_of(self, project: Project) -> Project:
        config = project.config
        baseline = config.baseline and self.inward(config.baseline)
        return Project(
            config=config._replace(root=self.inward(config.root), baseline=baseline),
            scope=[*map(self.inward, project.scope)],
            targets=[*map(self.inward, project.targets)],
            files=[*map(self.inward, project.files)],
            nested_roots=[*map(self.inward, project.nested_roots)],
            unreadable=[(self.inward(folder), why) for folder, why in project.unreadable],
        )

    def write(self, path: str, content: bytes) -> None:
        if not can_replace(self.outward(path)):
            raise PermissionError(errno.EACCES, os.strerror(errno.EACCES), path)
        self._unlink_folders(os.path.dirname(path))
        os.remove(path)
        Path(path).write_bytes(content)

    def _unlink_folders(self, folder: str) -> None:
        """Puts real folders on the way to this one, so that nothing is written through a link."""
        if folder not in self._originals:
            self._unlink_folders(os.path.dirname(folder))
            if os.path.islink(folder):
                os.remove(folder)
                _link_contents(Path(self.outward(folder)), Path(folder))


def _moved(path: str, folders: dict[str, str]) -> str:
    for old, new in folders.items():
        if is_within(path, old):
            return os.path.normpath(os.path.join(new, os.path.relpath(path, old)))
    return path


def _link_contents(original: Path, folder: Path) -> None:
    entries = [entry for entry in original.iterdir() if entry.name != CACHE_FOLDER]
    folder.mkdir(parents=True)
    for entry in entries:
        (folder / entry.name).symlink_to(entry, os.path.isdir(entry))
