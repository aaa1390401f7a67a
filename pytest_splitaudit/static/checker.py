"""Checks one file, noting all that the result rests on."""

import gc
import os
import sys
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from functools import lru_cache
from symtable import symtable
from typing import TYPE_CHECKING

from pytest_splitaudit.rules.catalogue import finding_of
from pytest_splitaudit.rules.findings import Finding, Place
from pytest_splitaudit.source.documents import Unreadable, cells_of, read_bytes
from pytest_splitaudit.source.limits import check_limits
from pytest_splitaudit.source.magics import as_python
from pytest_splitaudit.static import data_files
from pytest_splitaudit.static.results import Result
from pytest_splitaudit.static.snapshot import Snapshot, digest_of, stamp_of

if TYPE_CHECKING:
    from pytest_splitaudit.static.syntax.program import Program

DEEPEST_RECURSION = 20_000
PROGRAMS_KEPT = 300


class Checker:
    """Serves the interpreter as its project."""

    result: Result

    def __init__(self, snapshot: Snapshot) -> None:
        self.snapshot, self.layout = snapshot, snapshot.layout
        self._parsed = lru_cache(PROGRAMS_KEPT)(_parse)
        self._described = lru_cache(None)(data_files.describe)

    def check(self, path: str, follow: bool) -> Result:
        self.result = result = Result([], [], [], follow, {}, [], [], {})
        try:
            if follow or not self._is_valid_python(path):
                with _room_to_work():
                    self._analyse(path, follow)
        except Exception as error:  # a fault of ours must not cost the other files
            problem = Unreadable(f"splitaudit failed on it ({type(error).__name__}: {error})")
            result.findings.append(
                not_checked(path, None, problem, "Please report this, with the file.")
            )
        return result._replace(modules=list(dict.fromkeys(result.modules)))

    def _is_valid_python(self, path: str) -> bool:
        """A file with no ML is only screened. The parser has the last word on any that fail."""
        try:
            content = read_bytes(path)
            self.result.files[path] = digest_of(content)
            with warnings.catch_warnings(action="ignore"):
                for cell in cells_of(path, content):
                    check_limits(code := as_python(cell.text))
                    symtable(code, path, "exec")
        except (Unreadable, SyntaxError, ValueError, RecursionError, MemoryError):
            return False
        return True

    def _analyse(self, path: str, follow: bool) -> None:
        self.result.findings.extend(
            not_checked(path, *problem) for problem in self.program(path).problems
        )
        if not follow:
            return
        from pytest_splitaudit.static.interpreter.roots import run_file

        outcome = run_file(self, path, self.snapshot.settings)
        self.result.findings.extend(outcome.findings)
        self.result.facts.extend(outcome.facts)
        self.result.splits.extend(dict.fromkeys(outcome.splits))
        for place in outcome.unfinished:
            problem = Unreadable(
                "following it takes more steps than the analysis allows", place.line
            )
            self.result.findings.append(
                not_checked(
                    path, place.cell, problem, "Split it into smaller parts, or exclude it."
                )
            )
        gc.collect(0)  # a third of the cost now, while the garbage is in the CPU's cache

    def program(self, path: str) -> "Program":
        digest, program = self._parsed(path)
        if path in self.snapshot.digests:
            self.result.files[path] = digest
        return program

    def module_path(self, name: str, level: int, importer: str) -> str | None:
        path = self.layout.module_path(name, level, importer)
        self.result.modules.append((name, level, importer, path))
        return path

    def writers(self, file_name: str, reader: str) -> list[str]:
        # A name that no text spells is one that the layout cannot link to its readers.
        for path in (reader, *self.result.files):
            if file_name in self.layout.surveys[path].file_names:
                scripts = self.layout.writers(file_name, path)
                self.result.writers.append((file_name, path, scripts))
                return scripts
        return []

    def data_file(
        self, spelled: str, reader: str, layout: data_files.Layout
    ) -> data_files.DataFile | None:
        """A script is run from its own folder or from the root. If both fit, they have to agree."""
        root, found = self.layout.root, set()
        for path in {
            os.path.normpath(os.path.join(folder, spelled))
            for folder in (os.path.dirname(reader), root)
        }:
            if path.startswith(os.path.join(root, "")):
                self.result.data[path] = stamp_of(path)
                if os.path.isfile(path):
                    found.add(self._described(path, layout))
        return found.pop() if len(found) == 1 else None


def _parse(path: str) -> tuple[str, "Program"]:
    from pytest_splitaudit.static.syntax.program import Program, parse_program

    content = None
    try:
        content = read_bytes(path)
        return digest_of(content), parse_program(path, cells_of(path, content))
    except Unreadable as problem:
        return "" if content is None else digest_of(content), Program([], [(None, problem)])


def not_checked(
    path: str, cell: int | None, problem: Unreadable, fix: str = "Mend it, or exclude the file."
) -> Finding:
    place = Place(path, cell, problem.line, problem.column, problem.line, problem.column)
    return finding_of(
        "SA001",
        place,
        "warning",
        f"this {'cell' if cell else 'file'} was not checked: {problem.reason}",
        fix,
    )


@contextmanager
def _room_to_work() -> Iterator[None]:
    """Trees are deep. Python's own compiler must not get this limit: it would overflow."""
    limit = sys.getrecursionlimit()
    sys.setrecursionlimit(max(limit, DEEPEST_RECURSION))
    try:
        yield
    finally:
        sys.setrecursionlimit(limit)
