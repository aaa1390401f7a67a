"""Picks a format, and imports only that one."""

from importlib import import_module

from pytest_splitaudit.triage.pipeline import Report

# Each format's module, which has a function `print_<format>(report)`.
FORMATS = {
    "text": "terminal",
    "concise": "terminal",
    "json": "json_format",
    "sarif": "sarif",
    "github": "github",
}


def print_report(report: Report, format_name: str) -> None:
    module = import_module(f".{FORMATS[format_name]}", __package__)
    getattr(module, f"print_{format_name}")(report)
