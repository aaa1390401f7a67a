"""The file of accepted findings."""

import json
import os
from collections.abc import Iterable
from typing import Any, NamedTuple

from pytest_splitaudit.errors import UsageError
from pytest_splitaudit.project.paths import is_within, relative
from pytest_splitaudit.project.roots import marked_root
from pytest_splitaudit.rules.findings import Finding
from pytest_splitaudit.source.sources import Sources
from pytest_splitaudit.writing import write_atomically

from .fingerprints import statement_at

VERSION = 1


class Entry(NamedTuple):
    path: str  # absolute, except in the file
    code: str
    fingerprint: str
    repeats: int
    source: str

    @property
    def key(self) -> tuple[str, str, str]:
        return self.path, self.code, self.fingerprint


def entry_of(finding: Finding, sources: Sources) -> Entry:
    statement = statement_at(finding.place, sources)
    return Entry(finding.place.path, finding.code, statement.fingerprint, 1, statement.excerpt)


def merged(entries: Iterable[Entry]) -> dict[tuple[str, str, str], Entry]:
    """Adds up the repeats of each key."""
    totals: dict[tuple[str, str, str], Entry] = {}
    for entry in entries:
        known = totals.get(entry.key)
        totals[entry.key] = (
            known._replace(repeats=known.repeats + entry.repeats) if known else entry
        )
    return totals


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
        hint = f"create it with `splitaudit check --write-baseline {name}`"
        raise UsageError(f"the baseline {name} does not exist; {hint}") from error
    except OSError as error:
        raise UsageError(f"the baseline {name} cannot be read: {error.strerror}") from error
    except (KeyError, RecursionError, TypeError, ValueError) as error:
        reason = f"it has no {error}" if isinstance(error, KeyError) else error
        raise UsageError(f"{name} is not a splitaudit baseline ({reason})") from error


def _entry(record: Any, base: str) -> Entry:
    entry = Entry(*(record[field] for field in Entry._fields))
    if tuple(map(type, entry)) != (str, str, str, int, str) or entry.repeats < 1:
        raise ValueError(f"bad entry {record!r}")
    return entry._replace(path=os.path.normpath(os.path.join(base, entry.path)))


def write_baseline(path: str, base: str, entries: Iterable[Entry]) -> None:
    """One sorted line for each entry, with no line numbers, so that diffs stay small."""
    stored = sorted(
        entry._replace(path=relative(entry.path, base)) for entry in merged(entries).values()
    )
    lines = ",".join(f"\n    {json.dumps(entry._asdict(), ensure_ascii=False)}" for entry in stored)
    text = f'{{\n  "version": {VERSION},\n  "entries": [{lines}\n  ]\n}}\n'
    try:
        write_atomically(path, text.encode(errors="backslashreplace"))
    except OSError as error:
        name = relative(path, os.getcwd())
        raise UsageError(f"the baseline {name} cannot be written: {error.strerror}") from error
