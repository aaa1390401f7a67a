"""The cache file: a checksum, and then one line of JSON for each key. It holds plain data only."""

import json
import os
import re
import sys
import zlib
from typing import Any

import pytest_splitaudit

FOLDER = ".splitaudit_cache"
FILES_KEPT = 6
_OUR_FILE = re.compile(r"results-[0-9a-f]{8}(\.[0-9a-f]{12})?")


class Cache:
    """Lines are decoded only when asked for. With no root, nothing is read or written."""

    def __init__(self, root: str | None, settings: object) -> None:
        self._path = ""
        self._lines: dict[str, str] = {}
        self._changed = False
        if root:
            # A hook and a shell run different installs, and each keeps a file of its own.
            self._identity = zlib.crc32(
                ascii((root, settings, sys.version, _tool_version())).encode()
            )
            self._path = os.path.join(root, FOLDER, f"results-{self._identity:08x}")
            self._read(self._path)

    def _read(self, path: str) -> None:
        try:
            with open(path, "rb") as file:
                checksum, body = file.readline(), file.read()
            if int(checksum) == zlib.crc32(body, self._identity):
                self._lines = dict(line.split("\t", 1) for line in body.decode("ascii").split("\n"))
        except (OSError, ValueError):
            pass  # a missing or damaged cache is an empty one

    def get(self, key: str) -> Any:
        try:
            return json.loads(self._lines.get(json.dumps(key), "null"))
        except ValueError:
            return None

    def put(self, key: str, value: object) -> None:
        if self._path:
            line, quoted = json.dumps(value, separators=(",", ":")), json.dumps(key)
            self._changed |= self._lines.get(quoted) != line
            self._lines[quoted] = line

    def remove(self, key: str) -> None:
        self._lines.pop(json.dumps(key), None)

    def save(self) -> None:
        """Replaces the file at one stroke, so that two runs at once never read half of it."""
        if not (self._path and self._changed):
            return
        body = "\n".join(map("\t".join, self._lines.items())).encode("ascii")
        folder, scratch = os.path.dirname(self._path), f"{self._path}.{os.urandom(6).hex()}"
        try:
            if not os.path.isdir(folder):
                os.makedirs(folder, exist_ok=True)
                with open(os.path.join(folder, ".gitignore"), "w", encoding="ascii") as ignore:
                    ignore.write("*\n")
            with open(scratch, "xb") as file:
                file.write(b"%d\n%s" % (zlib.crc32(body, self._identity), body))
            os.replace(scratch, self._path)
            ours = (entry for entry in os.scandir(folder) if _OUR_FILE.fullmatch(entry.name))
            for entry in sorted(ours, key=lambda entry: entry.stat().st_mtime_ns)[:-FILES_KEPT]:
                os.remove(entry.path)
        except OSError:
            pass  # a read-only project is only slower


def _tool_version() -> list[tuple[str, int, int]]:
    """Installs from git share a version number, so the analyser's own files stand for it."""
    package = os.path.dirname(pytest_splitaudit.__file__)
    rules = sys.modules["pytest_splitaudit.rules"].__path__[0]
    folders = [rules, os.path.join(os.path.dirname(rules), "simulator")]
    folders += [
        os.path.join(package, *name.split())
        for name in (
            "library",
            "source",
            "static",
            "static syntax",
            "static interpreter",
            "static effects",
        )
    ]
    files = (
        entry
        for folder in folders
        for entry in os.scandir(folder)
        if entry.name != "__pycache__" and entry.is_file()
    )
    return sorted((entry.name, entry.stat().st_size, entry.stat().st_mtime_ns) for entry in files)
