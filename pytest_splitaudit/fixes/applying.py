"""Writes fixes, and checks again until none is left, since one fix can uncover another."""

from collections.abc import Callable, Sequence

from pytest_splitaudit.source.documents import Unreadable, read_bytes
from pytest_splitaudit.triage.pipeline import Report
from pytest_splitaudit.writing import write_atomically

from .planning import Change, plan_fixes

MOST_PASSES = 8


def fix_all(check: Callable[[], Report], project_files: Sequence[str]) -> Report:
    """The report of what remains."""
    report, fixed = check(), 0
    for _ in range(MOST_PASSES):
        changes, declined = plan_fixes(report.shown, project_files)
        fixed_before = fixed
        for change in changes:
            if obstacle := _write(change):
                declined.update(dict.fromkeys(change.findings, obstacle))
            else:
                fixed += len(change.findings)
        if fixed == fixed_before:
            report.declined = declined
            break
        report = check()
    report.fixed = fixed
    return report


def _write(change: Change) -> str | None:
    try:
        if read_bytes(change.path) != change.before:
            return "the file has changed"
        write_atomically(change.path, change.after)
    except Unreadable as error:
        return error.reason
    except OSError as error:
        return f"the file cannot be written ({error.strerror})"
    return None
