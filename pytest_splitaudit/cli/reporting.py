"""The options and the ending that every command with findings shares."""

import argparse

from pytest_splitaudit.project.config import THRESHOLDS, Config
from pytest_splitaudit.project.selectors import enabled_codes
from pytest_splitaudit.report.formats import FORMATS, print_report
from pytest_splitaudit.rules.findings import LEVELS
from pytest_splitaudit.triage.pipeline import Report


def add_report_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--format", choices=FORMATS, default="text", help="default: text")
    for option, summary in (
        ("--select", "only these rules: codes, prefixes or names, with commas"),
        ("--ignore", "not these rules"),
    ):
        parser.add_argument(option, metavar="CODES", type=_words, action="extend", help=summary)
    parser.add_argument("--level", choices=LEVELS, help="least level shown (default: warning)")
    parser.add_argument(
        "--fail-on", choices=THRESHOLDS, help="least level that exits with 1 (default: warning)"
    )


def overridden(config: Config, options: argparse.Namespace) -> Config:
    return config._replace(
        enabled=enabled_codes(config.enabled, options.select, options.ignore or ()),
        level=options.level or config.level,
        fail_on=options.fail_on or config.fail_on,
    )


def conclude(report: Report, options: argparse.Namespace) -> int:
    """Prints the report, and gives the exit status."""
    print_report(report, options.format)
    return int(bool(report.failing))


def _words(text: str) -> list[str]:
    if words := text.replace(",", " ").split():
        return words
    raise argparse.ArgumentTypeError("name at least one rule")
