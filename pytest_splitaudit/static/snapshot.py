"""The state of a project's files at the start of a run."""

import os
import time
from collections.abc import Iterable
from importlib.util import source_hash
from typing import Any

from pytest_splitaudit.rules.settings import Settings
from pytest_splitaudit.source.documents import Unreadable, read_bytes
from pytest_splitaudit.static.cache import Cache
from pytest_splitaudit.static.layout import Layout
from pytest_splitaudit.static.survey import Survey, survey

# A file could change again within its clock's tick, and keep its stamp.
SETTLED_NANOSECONDS = 2 * 10**9


def stamp_of(path: str) -> list[int] | None:
    """Stays the same while the file does. Too fresh a file gets one that matches nothing."""
    try:
        status = os.stat(path)
    except (OSError, ValueError):
        return None
    now = time.time_ns()
    fresh = now - status.st_ctime_ns < SETTLED_NANOSECONDS
    return [status.st_size, status.st_mtime_ns, status.st_ctime_ns, now if fresh else status.st_ino]


def digest_of(content: bytes) -> str:
    return f"{len(content)}:{source_hash(content).hex()}"  # the hash that .pyc files are checked by


class Snapshot:
    def __init__(self, root: str, paths: Iterable[str], settings: Settings, cache: Cache) -> None:
        self.settings = settings
        self.digests: dict[str, str] = {}
        before: dict[str, Any] = cache.get("files") or {}
        records, surveys, imports = {}, {}, {}
        for path in paths:
            stamp, record = stamp_of(path), before.get(path)
            if not (record and stamp and record[0] == stamp):
                record = self._read(path, stamp, record)
            records[path], self.digests[path], surveys[path] = record, record[1], Survey(*record[2])
        if records.keys() == before.keys():  # or else an import may now lead elsewhere
            imports = {path: record[3] for path, record in records.items() if record[3] is not None}
        self.layout = Layout(root, surveys, imports)
        for path in before.keys() - records.keys():
            cache.remove(path)
        records = {path: [*record[:3], imports[path]] for path, record in records.items()}
        if records != before:
            cache.put("files", records)

    def _read(self, path: str, stamp: list[int] | None, record: list[Any] | None) -> list[Any]:
        try:
            content = read_bytes(path)
        except Unreadable:
            return [None, "", Survey(), None]
        digest = digest_of(content)
        if record and record[1] == digest:
            return [stamp, *record[1:]]
        return [stamp, digest, survey(path, content, self.settings), None]
