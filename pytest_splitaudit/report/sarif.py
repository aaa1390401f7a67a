"""The `sarif` format, version 2.1.0."""

import json
import os
from collections import Counter
from hashlib import sha256
from pathlib import Path
from typing import Any
from urllib.parse import quote

from pytest_splitaudit import __version__
from pytest_splitaudit.rules.catalogue import Rule, all_rules
from pytest_splitaudit.rules.findings import Place
from pytest_splitaudit.triage.fingerprints import statement_at
from pytest_splitaudit.triage.pipeline import Report

from .checkout import Checkout, has_columns
from .escaping import printable
from .words import paragraphs

_SCHEMA = (
    "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json"
)
_TOP = "%SRCROOT%"


def print_sarif(report: Report) -> None:
    checkout = Checkout()
    codes = sorted({finding.code for finding in report.shown})
    seen: Counter[str] = Counter()
    results = []
    for finding in report.shown:
        statement = statement_at(finding.place, report.sources)
        identity = ascii((checkout.path(finding.place), finding.code, statement.fingerprint))
        seen[identity] += 1
        fingerprint = f"{sha256(identity.encode()).hexdigest()[:32]}:{seen[identity]}"
        related = [
            {"id": number, **_location(place, checkout), "message": _message(printable(text))}
            for number, (place, text) in enumerate(finding.related, 1)
        ]
        results.append(
            {
                "ruleId": finding.code,
                "ruleIndex": codes.index(finding.code),
                "level": finding.level,
                "message": _message("\n".join(paragraphs(finding))),
                "locations": [_location(finding.place, checkout)],
                "relatedLocations": related,
                "partialFingerprints": {"splitaudit/v1": fingerprint},
            }
        )
    rules = [_descriptor(all_rules()[code]) for code in codes]
    run = {
        "tool": {"driver": {"name": "splitaudit", "version": __version__, "rules": rules}},
        "originalUriBaseIds": {_TOP: {"uri": Path(checkout.top).as_uri().removesuffix("/") + "/"}},
        "columnKind": "unicodeCodePoints",
        "results": results,
    }
    print(json.dumps({"$schema": _SCHEMA, "version": "2.1.0", "runs": [run]}, indent=1))


def _descriptor(rule: Rule) -> dict[str, Any]:
    page = rule.page
    return {
        "id": rule.code,
        "name": rule.name,
        "shortDescription": {"text": rule.summary},
        "fullDescription": {"text": " ".join(page.partition("\n## ")[0].split())},
        "help": {"text": page, "markdown": page},
    }


def _message(text: str) -> dict[str, str]:
    # SARIF reads `[text](target)` as a link, and `{0}` as a placeholder.
    if "](" in text:
        text = text.replace("\\", "\\\\").replace("[", "\\[").replace("]", "\\]")
    return {"text": text.replace("{", "{{").replace("}", "}}")}


def _location(place: Place, checkout: Checkout) -> dict[str, Any]:
    region = {"startLine": checkout.line(place)}
    if has_columns(place):
        region |= {
            "startColumn": place.column,
            "endLine": place.end_line,
            "endColumn": place.end_column,
        }
    artifact = {"uri": quote(os.fsencode(checkout.path(place))), "uriBaseId": _TOP}
    location: dict[str, Any] = {
        "physicalLocation": {"artifactLocation": artifact, "region": region}
    }
    if place.cell:
        location["properties"] = {"cell": place.cell, "line": place.line}
    return location
