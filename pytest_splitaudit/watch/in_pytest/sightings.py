"""What the watcher saw in each file's tests, in the terms of a baseline."""

import os
from collections.abc import Iterable, Mapping
from typing import Any

from pytest_splitaudit.project.config import Config
from pytest_splitaudit.rules.findings import Finding
from pytest_splitaudit.source.sources import Sources
from pytest_splitaudit.triage.baseline import Entry, watched_entry_of
from pytest_splitaudit.watch.in_pytest.tally import Key, key_of


class Sightings:
    def __init__(self, config: Config) -> None:
        self._config = config
        self._findings: dict[tuple[str, Key], Finding] = {}
        self._pending: dict[str, set[str]] = {}
        self._imported: set[str] = set()
        self._is_reliable = True

    def add(self, verdict: Mapping[str, Any], answered: Iterable[Key] = ()) -> None:
        skipped = set(answered)
        for finding in map(Finding.from_plain, verdict["acceptable"]):
            if key_of(finding) not in skipped:
                self._findings[verdict["file"], key_of(finding)] = finding

    def add_last_words(self, words: Mapping[str, Any]) -> None:
        """Under xdist every worker collects a test, and one of them runs it."""
        for path, ids in words["pending"].items():
            self._pending[path] = self._pending.get(path, set(ids)).intersection(ids)
        self._imported.update(verdict["file"] for verdict in words["imports"])
        self._is_reliable &= not words["faults"]

    @property
    def faults(self) -> set[Key]:
        return {key for _, key in self._findings}

    def entries(self) -> list[Entry]:
        sources = Sources()
        return [watched_entry_of(each, sources, file) for (file, _), each in self._findings.items()]

    def looked_at(self, entry: Entry) -> bool:
        """Whether this run would have seen the entry's finding, were it still there."""
        file = entry.watched_in
        if not (file and self._is_reliable and entry.code in self._config.enabled):
            return False
        if not (os.path.exists(file) and os.path.exists(entry.path)):
            return True
        return not self._pending[file] if file in self._pending else file in self._imported

    def gone(self, accepted: Iterable[Entry]) -> list[Entry]:
        """One entry for each finding that none of the files which showed it shows any more."""
        entries = list(accepted)
        standing = {each.key for each in self.entries()}
        standing.update(each.key for each in entries if not self.looked_at(each))
        return list({each.key: each for each in entries if each.key not in standing}.values())
