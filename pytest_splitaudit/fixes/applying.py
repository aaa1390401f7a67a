"""Makes fixes, and checks again until none is left, since one fix can uncover another."""

from collections.abc import Callable, Sequence

from pytest_splitaudit.source.documents import Unreadable, read_bytes
from pytest_splitaudit.triage.pipeline import Report
from pytest_splitaudit.writing import write_atomically

from .planning import Change, plan_fixes

MOST_PASSES = 8

Writer = Callable[[str, bytes], None]


def fix_all(
    check: Callable[[], Report], project_files: Sequence[str], write: Writer = write_atomically
) -> tuple[Report, list[Change]]:
    """The report of what remains, and each file's change over all the passes."""
    report = check()
    made: dict[str, Change] = {}
    for _ in range(MOST_PASSES):
        changes, declined = plan_fixes(report.shown, project_files)
        has_written = False
        for change in changes:
            if obstacle := _write(change, write):
                declined.update(dict.fromkeys(change.findings, obstacle))
                continue
            has_written = True
            earlier = made.get(change.path, change._replace(findings=[]))
            findings = earlier.findings + change.findings
            made[change.path] = earlier._replace(after=change.after, findings=findings)
        if not has_written:
            report.declined = declined
            break
        report = check()
    report.fixed = sum(len(change.findings) for change in made.values())
    return report, list(made.values())


def _write(change: Change, write: Writer) -> str | None:
    try:
        if read_bytes(change.path) != change.before:
            return "the file has changed"
        write(change.path, change.after)
    except Unreadable as error:
        return error.reason
    except OSError as error:
        return f"the file cannot be written ({error.strerror})"
    return None
