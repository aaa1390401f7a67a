"""`splitaudit data`: checks a split that is saved as two files."""

import argparse
import json
import os
import sys

from pytest_splitaudit.cli.reporting import add_report_arguments, conclude, overridden
from pytest_splitaudit.errors import UsageError
from pytest_splitaudit.project.config import config_for
from pytest_splitaudit.report.escaping import printable
from pytest_splitaudit.report.json_format import json_document
from pytest_splitaudit.triage.pipeline import Report
from pytest_splitaudit.watch.file_pairs import Table, caveats
from pytest_splitaudit.watch.files import audit_files
from pytest_splitaudit.watch.options import with_options
from pytest_splitaudit.watch.overview import table_of


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("train", metavar="TRAIN", help="the training rows: CSV, TSV or Parquet")
    parser.add_argument("test", metavar="TEST", help="the held-out rows")
    parser.add_argument("--target", metavar="COLUMN", help="what is to be predicted")
    for option, summary in (
        ("--group", "no value of it may be in both files"),
        ("--time", "no test row may be earlier in it than a training row"),
    ):
        parser.add_argument(option, metavar="COLUMN", action="append", help=summary)
    parser.add_argument("--min-rows", type=int, metavar="N", help="default: 100")
    add_report_arguments(parser)


def run(options: argparse.Namespace) -> int:
    config = overridden(config_for(os.getcwd()), options)
    settings = config.settings
    named = [
        *filter(None, [options.target]),
        *(options.group or settings.group_columns),
        *(options.time or settings.time_columns),
    ]
    train = Table.read(options.train, named)
    test = Table.read(options.test, train.names)
    if options.target is not None:
        train.require(options.target)
    is_labelled = options.target in test.frame and test.frame[options.target].notna().any()
    if not is_labelled:
        test = test._replace(frame=test.frame.drop(columns=[options.target], errors="ignore"))
    groups = _columns(options.group, settings.group_columns, train, test)
    times = _columns(options.time, settings.time_columns, train, test)
    if options.target in (*groups, *times):
        raise UsageError(f"{options.target!r} cannot be the target and a group or time column")
    enough = settings.min_rows if options.min_rows is None else options.min_rows
    config = with_options(
        config, {"group_columns": groups, "time_columns": times, "min_rows": enough}
    )
    findings, split = audit_files(train, test, options.target, config.settings)
    report = Report(files=2, splits=1)
    report.add(findings, config)

    is_classes = split.task == "classification"
    remarks = list(caveats(train, test, options.target, config.settings, is_classes))
    if options.format == "json":
        document = {**json_document(report), "splits": [split.as_json()], "remarks": remarks}
        print(json.dumps(document, indent=1))
        return int(bool(report.failing))
    if options.format == "text":
        print(*table_of([split]), *map(printable, remarks), "", sep="\n")
    else:
        sys.stderr.writelines(f"splitaudit: {printable(remark)}\n" for remark in remarks)
    return conclude(report, options)


def _columns(named: list[str] | None, configured: tuple[str, ...], *tables: Table) -> list[str]:
    """The configuration speaks for a whole project, so its columns need not be in these files."""
    names = named or [name for name in configured if any(name in each.frame for each in tables)]
    for name in names:
        for table in tables:
            table.require(name)
    return names
