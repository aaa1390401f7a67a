"""The file of accepted findings."""

import json
import os
from collections.abc import Callable, Iterable
from typing import Any, NamedTuple
from unicodedata import normalize

from pytest_splitaudit.errors import UsageError
from pytest_splitaudit.project.paths import is_within, relative
from pytest_splitaudit.project.roots import marked_root
from pytest_splitaudit.rules.findings import Finding
from pytest_splitaudit.source.sources import Sources
from pytest_splitaudit.writing import write_atomically

from .fingerprints import statement_at, within_definitions

VERSION = 1

Key = tuple[str, str, str]


class Entry(NamedTuple):
    path: str  # absolute, except in the file
    code: str
    fingerprint: str
    repeats: int
    source: str
    watched_in: str = ""  # the file whose tests or import showed it; empty for the static check

    @property
    def key(self) -> Key:
        return (*subject(self.path, self.code), self.fingerprint)

    def with_paths(self, convert: Callable[[str], str]) -> "Entry":
        watched_in = self.watched_in and convert(self.watched_in)
        return self._replace(path=convert(self.path), watched_in=watched_in)

    def as_json(self) -> dict[str, Any]:
        record = self._asdict()
        if not self.watched_in:
            del record["watched_in"]
        return record


def subject(path: str, code: str) -> tuple[str, str]:
    """macOS may spell an accent in a file's name in another way than Linux and Git do."""
    return normalize("NFC", path), code


def entry_of(finding: Finding, sources: Sources) -> Entry:
    statement = statement_at(finding.place, sources)
    return Entry(finding.place.path, finding.code, statement.fingerprint, 1, statement.excerpt)


def watched_entry_of(finding: Finding, sources: Sources, watched_in: str = "") -> Entry:
    """Each test is judged alone, so counting repeats would not notice a copy in a new test."""
    entry = entry_of(finding, sources)
    fingerprint = within_definitions(entry.fingerprint, finding.place, sources)
    return entry._replace(fingerprint=fingerprint, watched_in=watched_in)


def merged(entries: Iterable[Entry]) -> list[Entry]:
    """Adds up the repeats of equal entries."""
    totals: dict[tuple[Key, str], Entry] = {}
    for entry in entries:
        known = totals.get((entry.key, entry.watched_in))
        totals[entry.key, entry.watched_in] = (
            known._replace(repeats=known.repeats + entry.repeats) if known else entry
        )
    return list(totals.values())


def base_folder(baseline: str, root: str) -> str:
    """What its paths are relative to: the project, or an outer one that keeps the baseline."""
    folder = os.path.dirname(baseline)
    outer = marked_root(folder)
    return outer if outer and is_within(root, outer) else root


def read_baseline(path: str, base: str) -> list[Entry]:
    name = relative(path, os.getcwd())
    try:
        with open(path, "rb") as file:
            document = json.loads(file.read())
        if document["version"] != VERSION:
            raise UsageError(
                f"the baseline {name} has format {document['version']!r}, "
                f"and this version of splitaudit reads format {VERSION}"
            )
        return [_entry(record, base) for record in document["entries"]]
    except FileNotFoundError as error:
        hint = (
            f"create it with `splitaudit check --write-baseline {name}` "
            f"or `pytest --splitaudit --splitaudit-write-baseline={name}`"
        )
        raise UsageError(f"the baseline {name} does not exist; {hint}") from error
    except OSError as error:
        raise UsageError(f"the baseline {name} cannot be read: {error.strerror}") from error
    except (KeyError, RecursionError, TypeError, ValueError) as error:
        reason = f"it has no {error}" if isinstance(error, KeyError) else error
        raise UsageError(f"{name} is not a splitaudit baseline ({reason})") from error


def _entry(record: Any, base: str) -> Entry:
    fields = {**Entry._field_defaults, **record}
    entry = Entry(*(fields[name] for name in Entry._fields))
    if tuple(map(type, entry)) != (str, str, str, int, str, str) or entry.repeats < 1:
        raise ValueError(f"bad entry {record!r}")
    return entry.with_paths(lambda path: os.path.normpath(os.path.join(base, path)))


def write_baseline(path: str, base: str, entries: Iterable[Entry]) -> None:
    """One sorted line for each entry, with no line numbers, so that diffs stay small."""
    stored = sorted(each.with_paths(lambda path: relative(path, base)) for each in merged(entries))
    lines = ",".join(f"\n    {json.dumps(entry.as_json(), ensure_ascii=False)}" for entry in stored)
    text = f'{{\n  "version": {VERSION},\n  "entries": [{lines}\n  ]\n}}\n'
    try:
        write_atomically(path, text.encode(errors="backslashreplace"))
    except OSError as error:
        name = relative(path, os.getcwd())
        raise UsageError(f"the baseline {name} cannot be written: {error.strerror}") from error
