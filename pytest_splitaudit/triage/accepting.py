"""`--write-baseline`: accepts a run's findings, and keeps the entries that it did not look at."""

import os
from collections.abc import Sequence

from pytest_splitaudit.project.config import reaches
from pytest_splitaudit.project.discovery import Project

from .baseline import Entry, base_folder, entry_of, read_baseline, write_baseline
from .pipeline import Report


def accept_all(path: str, report: Report, projects: Sequence[Project]) -> int:
    """Gives the number of findings accepted."""
    root = min((project.config.root for project in projects), key=len)
    base = base_folder(path, root)
    # Reading it first also stops a slip of the hand from overwriting another kind of file.
    is_new = not os.path.exists(path) or (os.path.isfile(path) and not os.path.getsize(path))
    earlier = [] if is_new else read_baseline(path, base)

    def was_looked_at(entry: Entry) -> bool:
        return any(
            project.covers(entry.path) and entry.code in project.config.enabled
            for project in projects
        )

    warnings = (finding for finding in report.hidden if reaches(finding.level, "warning"))
    findings = dict.fromkeys((*report.shown, *report.failing, *warnings))
    entries = [entry_of(finding, report.sources) for finding in findings]
    write_baseline(path, base, entries + [each for each in earlier if not was_looked_at(each)])
    return len(entries)
