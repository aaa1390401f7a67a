"""The `github` format: workflow commands that annotate a pull request."""

from pytest_splitaudit.rules.findings import Finding
from pytest_splitaudit.triage.pipeline import Report

from .checkout import Checkout, has_columns
from .escaping import printable
from .words import closing_line, paragraphs, place_label, remarks

_COMMANDS = {"error": "error", "warning": "warning", "note": "notice"}
_IN_MESSAGE = {ord(character): f"%{ord(character):02X}" for character in "%\r\n"}
_IN_PROPERTY = _IN_MESSAGE | {ord(":"): "%3A", ord(","): "%2C"}


def print_github(report: Report) -> None:
    checkout = Checkout()
    for finding in report.shown:
        print(_annotation(finding, checkout))
    print(*remarks(report), closing_line(report), sep="\n")


def _annotation(finding: Finding, checkout: Checkout) -> str:
    place = finding.place
    properties: dict[str, object] = {"file": checkout.path(place), "line": checkout.line(place)}
    if has_columns(place):
        properties["endLine"] = place.end_line
        if place.end_line == place.line:  # GitHub takes columns only within one line
            properties |= {"col": place.column, "endColumn": place.end_column}
    properties["title"] = f"{finding.code} {finding.name}"
    listed = ",".join(
        f"{key}={printable(str(value).translate(_IN_PROPERTY))}"
        for key, value in properties.items()
    )
    # The log shows only the message, so it has to name the place again.
    lines = [place_label(place), *paragraphs(finding)]
    lines += [f"{place_label(where)}: {printable(text)}" for where, text in finding.related]
    message = "\n".join(lines).translate(_IN_MESSAGE)
    return f"::{_COMMANDS[finding.level]} {listed}::{message}"
