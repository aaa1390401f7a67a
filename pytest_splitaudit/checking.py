"""The static check, as the command line and pytest both run it."""

from collections.abc import Iterable

from pytest_splitaudit.project.discovery import Project
from pytest_splitaudit.rules.catalogue import finding_of
from pytest_splitaudit.rules.findings import Finding, Place
from pytest_splitaudit.static.analysis import analyse
from pytest_splitaudit.triage.pipeline import Report


def check(projects: Iterable[Project], *, cache: bool = True) -> Report:
    report = Report()
    for project in projects:
        config = project.config
        findings = [_unreadable(*folder) for folder in project.unreadable]
        annotated: list[str] = []
        if project.targets:
            analysis = analyse(
                config.root, project.targets, project.files, config.settings, cache=cache
            )
            findings += analysis.findings
            annotated = analysis.annotated
            report.files += len(project.targets)
            report.splits += analysis.splits
        report.add(findings, config, annotated=annotated, covers=project.covers)
    return report


def _unreadable(folder: str, reason: str) -> Finding:
    message = f"this folder cannot be read ({reason})"
    fix = "Make it readable, or add it to `exclude`."
    return finding_of("SA001", Place(folder, None, 1, 1, 1, 1), "warning", message, fix)
