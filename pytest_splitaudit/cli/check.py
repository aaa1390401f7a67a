"""`splitaudit check`."""

import argparse
import os
import sys
from collections.abc import Callable

from pytest_splitaudit.checking import check
from pytest_splitaudit.project.config import Config
from pytest_splitaudit.project.discovery import Project, discover
from pytest_splitaudit.report.formats import FORMATS
from pytest_splitaudit.report.words import counted, declined_lines, path_label
from pytest_splitaudit.triage.pipeline import Report

from .reporting import add_report_arguments, conclude, overridden


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "paths", nargs="*", metavar="PATH", help="default: the configured paths, or else ."
    )
    add_report_arguments(parser)
    baseline = parser.add_mutually_exclusive_group()
    baseline.add_argument("--baseline", metavar="FILE", help="report only findings not in FILE")
    baseline.add_argument("--no-baseline", action="store_true", help="report accepted ones too")
    action = parser.add_mutually_exclusive_group()
    action.add_argument("--write-baseline", metavar="FILE", help="accept today's findings in FILE")
    action.add_argument("--diff", action="store_true", help="show what --fix would change")
    action.add_argument("--fix", action="store_true", help="edit files; this moves your scores")
    parser.add_argument(
        "--only-discovered",
        action="store_true",
        help="skip named files that a run with no PATH would not check (for hooks)",
    )
    parser.add_argument("--no-cache", action="store_true", help="neither read nor write the cache")


def run(options: argparse.Namespace) -> int:
    found = discover(options.paths, default=os.getcwd(), only_discovered=options.only_discovered)
    projects = [each._replace(config=_configured(each.config, options)) for each in found.projects]
    files = [file for project in projects for file in project.files]

    def checked() -> Report:
        report = check(projects, cache=not options.no_cache)
        report.skipped = found.skipped
        return report

    if options.write_baseline is not None:
        return _write_baseline(options.write_baseline, checked, projects)
    if options.diff:
        return _show_diff(checked(), projects)
    if options.fix:
        from pytest_splitaudit.fixes.applying import fix_all

        return conclude(fix_all(checked, files)[0], options)
    report = checked()
    if FORMATS[options.format] == "terminal" and any(each.repair for each in report.shown):
        from pytest_splitaudit.fixes.counting import count_mendable

        report.mendable = count_mendable(report.shown, projects, use_cache=not options.no_cache)
    return conclude(report, options)


def _configured(config: Config, options: argparse.Namespace) -> Config:
    config = overridden(config, options)
    if options.no_baseline or options.write_baseline is not None:
        return config._replace(baseline=None)
    if options.baseline is not None:
        return config._replace(baseline=os.path.abspath(options.baseline))
    return config


def _write_baseline(name: str, checked: Callable[[], Report], projects: list[Project]) -> int:
    from pytest_splitaudit.triage.accepting import BaselineUpdate

    update = BaselineUpdate(os.path.abspath(name), projects[0].config.root)
    report = checked()
    update.accept_static(report, projects)
    update.write()
    seen, accepted = counted(report.files, "file"), counted(len(report.acceptable), "finding")
    closing = f"Checked {seen}, and accepted {accepted} in {path_label(update.path)}."
    print(closing, *update.advice(), sep="\n")
    return 0


def _show_diff(report: Report, projects: list[Project]) -> int:
    from pytest_splitaudit.fixes.diffs import diff_of
    from pytest_splitaudit.fixes.mirror import rehearse

    has_repairs = any(finding.repair for finding in report.shown)
    remaining, changes = rehearse(projects) if has_repairs else (report, [])
    sys.stdout.buffer.writelines(map(diff_of, changes))
    sys.stdout.buffer.flush()
    mended = counted(remaining.fixed or 0, "finding")
    closing = f"--fix would mend {mended}, and leave {len(remaining.shown):,}."
    print(*declined_lines(remaining.declined), closing, sep="\n", file=sys.stderr)
    return int(bool(report.failing))
