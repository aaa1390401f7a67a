"""The `json` format."""

import json
from typing import Any

from pytest_splitaudit.rules.findings import Finding, Place
from pytest_splitaudit.triage.pipeline import Report

from .words import shown_path

VERSION = 1


def print_json(report: Report) -> None:
    print(json.dumps(json_document(report), indent=1))


def json_document(report: Report) -> dict[str, Any]:
    return {
        "version": VERSION,
        "findings": [_finding(finding) for finding in report.shown],
        "summary": {
            "files": report.files,
            "splits": report.splits,
            "hidden": len(report.hidden),
            "ignored": report.ignored,
            "baselined": len(report.baselined),
            "fixed": report.fixed or 0,
            "skipped": [shown_path(path) for path in report.skipped],
        },
        "baseline_fixed": [entry.with_paths(shown_path).as_json() for entry in report.gone],
    }


def _finding(finding: Finding) -> dict[str, Any]:
    return {
        "code": finding.code,
        "name": finding.name,
        "level": finding.level,
        **_place(finding.place),
        "message": finding.message,
        "evidence": finding.evidence,
        "fix": finding.fix,
        "related": [{**_place(place), "message": message} for place, message in finding.related],
    }


def _place(place: Place) -> dict[str, Any]:
    return place._replace(path=shown_path(place.path))._asdict()
