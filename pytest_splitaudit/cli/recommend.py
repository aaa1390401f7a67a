"""`splitaudit recommend`: counts for a number of rows, or measured on the user's table."""

from __future__ import annotations

import argparse
import difflib
import os
import sys
from contextlib import redirect_stdout
from dataclasses import asdict
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, Any

from pytest_splitaudit.errors import UsageError
from pytest_splitaudit.numerals import stray_text
from pytest_splitaudit.report.words import counted
from pytest_splitaudit.simulation_output import advice, plots, recommendation_text
from pytest_splitaudit.simulation_output.options import (
    add_output_arguments,
    as_usage_errors,
    check_plot,
)
from pytest_splitaudit.simulation_output.terminal import print_json, printable, progress_bar
from pytest_splitaudit.simulator import evidence, sizing, snippet
from pytest_splitaudit.simulator.metrics import METRICS, USUAL, Metric, metric_named
from pytest_splitaudit.tables import read_table, with_names

if TYPE_CHECKING:
    from pandas import DataFrame

    from pytest_splitaudit.simulator.own_data import DataRecommendation

# Each option of one mode: its type (None for a switch), its placeholder and its help.
ROWS_OPTIONS = {
    "--candidates": (int, "M", f"models to choose among (default: {evidence.ARTICLE_CANDIDATES})"),
    "--rare-share": (float, "P", "the rarest class's share of the rows, such as 0.02"),
    "--groups": (int, "G", "the number of patients, users or other groups of rows"),
    "--time-ordered": (None, None, "the model will predict later rows from earlier ones"),
    "--validation": (int, "V", "the validation rows needed, if you have measured that"),
    "--spread": (float, "S", "with --metric: the score's standard error on n rows, times sqrt(n)"),
}
DATA_OPTIONS = {
    "--target": (str, "COLUMN", "the column to predict"),
    "--models": (str, "MODULE:NAME", "your estimators or search object (default: a built-in set)"),
    "--group": (str, "COLUMN", "rows that share its value stay together"),
    "--time": (str, "COLUMN", "numbers or ISO dates that order the rows"),
    "--tolerance": (float, "T", "the acceptable mean selection loss, in the metric's unit"),
    "--halvings": (int, "H", "more give steadier figures, at one fit of each candidate apiece"),
    "--max-rows": (int, "N", "larger tables are sampled down to this"),
    "--seed": (int, "S", "default: 0"),
    "--workers": (int, "W", "processes for the fits (default: every core)"),
}
SHOWN_COLUMNS = 12


def add_arguments(parser: argparse.ArgumentParser) -> None:
    source = parser.add_mutually_exclusive_group(required=True)
    source.add_argument("--rows", type=int, metavar="N", help="plan for this many rows")
    source.add_argument("--data", type=Path, metavar="FILE", help="measure on CSV, TSV or Parquet")
    parser.add_argument(
        "--task",
        choices=("classification", "regression"),
        help="default: classification, or with --data what the models or the target imply",
    )
    parser.add_argument(
        "--metric", metavar="NAME", help=f"{', '.join(METRICS)} (default: accuracy or rmse)"
    )
    parser.add_argument(
        "--no-refit", action="store_true", help="the chosen model ships as it was trained"
    )
    parser.add_argument(
        "--accuracy",
        type=float,
        metavar="P",
        help=f"the accuracy you expect (default: {sizing.DEFAULT_ACCURACY}, or as measured)",
    )
    parser.add_argument(
        "--margin",
        type=float,
        metavar="E",
        help="the final score's 95%% half-width: 0.01 is one point, or 1%% of an RMSE or MAE",
    )
    add_output_arguments(parser)
    for title, table in (("with --rows", ROWS_OPTIONS), ("with --data", DATA_OPTIONS)):
        group = parser.add_argument_group(title)
        for flag, (kind, placeholder, summary) in table.items():
            if kind is None:
                group.add_argument(flag, action="store_true", default=None, help=summary)
            else:
                group.add_argument(flag, type=kind, metavar=placeholder, help=summary)


def run(options: argparse.Namespace) -> int:
    foreign, other_mode = (ROWS_OPTIONS, "--rows") if options.data else (DATA_OPTIONS, "--data")
    for flag in foreign:
        if getattr(options, flag[2:].replace("-", "_")) is not None:
            raise UsageError(f"{flag} works only with {other_mode}")
    check_plot(options.plot)
    with as_usage_errors():
        (_for_data if options.data else _for_rows)(options)
    return 0


def _for_rows(options: argparse.Namespace) -> None:
    metric = _metric_for_rows(options)
    asked: dict[str, Any] = {
        "candidates": evidence.ARTICLE_CANDIDATES,
        "accuracy": sizing.DEFAULT_ACCURACY,
        "refit": not options.no_refit,
        "time_ordered": bool(options.time_ordered),
        **dict.fromkeys(("spread", "margin", "rare_share", "groups")),
    }
    asked |= _given(options, "candidates", "accuracy", "spread", "margin", "rare_share", "groups")
    plan = sizing.plan_split(options.rows, task=metric.task, validation=options.validation, **asked)
    request = advice.Request(
        rows=options.rows,
        metric=metric,
        own_count=options.validation is not None,
        **asked,
    )
    code = snippet.sklearn_code(
        plan,
        metric,
        refit=request.refit,
        rare_share=request.rare_share,
        groups=request.groups,
        time_ordered=request.time_ordered,
    )
    if options.plot:
        curve = [
            (count, *evidence.loss_and_tail(count, request.candidates, request.task))
            for count in evidence.table()["counts"]
        ]
        plots.plot_recommendation(
            plan, request, curve, sizing.tolerance(request.task), options.plot
        )
    if options.format == "json":
        print_json({**_plan_document(plan, request), "code": code})
    else:
        recommendation_text.show_plan(plan, request, code)


def _metric_for_rows(options: argparse.Namespace) -> Metric:
    metric = USUAL[options.task or "classification"]
    if options.metric is not None:
        metric = metric_named(options.metric, options.task)
    if options.accuracy is not None and metric.name != "accuracy":
        raise UsageError("--accuracy applies only to classification that is scored by it")
    if metric in USUAL.values():
        if options.spread is not None:
            raise UsageError("--spread applies only to a --metric other than accuracy and rmse")
    elif options.spread is None or (options.validation is None and options.candidates != 1):
        raise UsageError(
            f"the counts for {metric.label} depend on your data: measure them with --data, "
            "or give --validation and --spread"
        )
    return metric


def _for_data(options: argparse.Namespace) -> None:
    found = _measure(options)
    request = advice.Request(
        rows=found.rows,
        candidates=len(found.errors),
        metric=METRICS[found.metric],
        spread=found.spread,
        refit=not options.no_refit,
        accuracy=found.accuracy or sizing.DEFAULT_ACCURACY,
        margin=options.margin,
        rare_share=found.rare_share,
        groups=found.groups,
        time_ordered=options.time is not None,
        own_count=True,
    )
    command = _command_for_code(found.plan, request)
    if options.plot:
        curve = [(c.validation, c.selection_loss.mean, c.selection_loss.p99) for c in found.counts]
        plots.plot_recommendation(found.plan, request, curve, found.tolerance, options.plot)
    if options.format == "json":
        measured = {key: value for key, value in asdict(found).items() if key != "plan"}
        print_json({**_plan_document(found.plan, request), **measured, "command": command})
    else:
        recommendation_text.show_measured(found, request, command)


def _measure(options: argparse.Namespace) -> DataRecommendation:
    if options.target is None:
        raise UsageError("--data needs --target, the column to predict")
    roles = _given(options, "target", "group", "time")
    frame = with_names(read_table(options.data), roles.values())
    if len(set(roles.values())) < len(roles):
        raise UsageError("--target, --group and --time must name different columns")
    columns = {role: _column(frame, name) for role, name in roles.items()}
    for name in frame:
        if name != options.group and (stray := stray_text(frame[name])):
            print(
                f"splitaudit: column {name!r} is not read as numbers, as it has text in "
                f"{counted(len(stray), 'cell')}, first in data row {stray[0] + 1}; "
                "leave missing values empty",
                file=sys.stderr,
            )

    from pytest_splitaudit.simulator.own_data import recommend_for_data

    with progress_bar() as progress:
        return recommend_for_data(
            frame.drop(columns=list(roles.values())),
            columns["target"],
            None if options.models is None else _load_models(options.models),
            groups=columns.get("group"),
            time=columns.get("time"),
            refit=not options.no_refit,
            n_jobs=-1 if options.workers is None else options.workers,
            progress=progress,
            **_given(options, "task", "metric", "tolerance", "accuracy", "margin"),
            **_given(options, "halvings", "max_rows", "seed"),
        )


def _given(options: argparse.Namespace, *names: str) -> dict[str, Any]:
    return {name: value for name in names if (value := getattr(options, name)) is not None}


def _column(frame: DataFrame, name: str) -> Any:
    if name in frame.columns:
        return frame[name]
    names = {str(column).lower(): column for column in frame.columns}
    if close := difflib.get_close_matches(name.lower(), names, n=1):
        raise UsageError(f"there is no column {name!r}; did you mean {names[close[0]]!r}?")
    listed = ", ".join(map(repr, frame.columns[:SHOWN_COLUMNS]))
    more = ", ..." if len(frame.columns) > SHOWN_COLUMNS else ""
    raise UsageError(f"there is no column {name!r}; the table has {listed}{more}")


def _load_models(reference: str) -> Any:
    """Imports the user's module, as `python -m` would find it, or by its path."""
    module, _, name = reference.rpartition(":")
    if not module or not name:
        raise UsageError(
            f"--models takes MODULE:NAME, such as models:CANDIDATES, not {reference!r}"
        )
    folder = os.getcwd()
    if module.endswith(".py"):
        folder, module = str(Path(module).resolve().parent), Path(module).stem
    # Left in place: worker processes need it to import the user's own classes.
    sys.path.insert(0, folder)
    try:
        # What the module prints as it loads must not end up inside JSON.
        with redirect_stdout(sys.stderr):
            models = getattr(import_module(module), name)
            return models() if callable(models) else models
    except Exception as error:
        cause = printable(f"{type(error).__name__}: {error}")
        raise UsageError(f"cannot load {reference!r}: {cause}") from error


def _plan_document(plan: sizing.Plan, request: advice.Request) -> dict[str, Any]:
    return {
        **plan._asdict(),
        "task": request.task,
        "metric": request.metric.name,
        "buys": advice.what_it_buys(plan, request),
        "assumptions": advice.assumptions(plan, request),
    }


def _command_for_code(plan: sizing.Plan, request: advice.Request) -> str:
    """The `--rows` call that arrives at the same plan."""
    rare_share = request.rare_share or 1
    scarce = rare_share * sizing.MINIMUM_ROWS < sizing.MINIMUM_RARE_ROWS
    values = {
        "--rows": request.rows,
        "--task": request.task,
        "--candidates": request.candidates,
        "--validation": min(plan.validation_needed, request.rows - 1),
        "--accuracy": request.accuracy if request.metric.name == "accuracy" else None,
        "--metric": request.metric.name if request.spread else None,
        "--spread": request.spread,
        "--margin": request.margin,
        "--rare-share": f"{rare_share:.6g}" if scarce else None,
        "--groups": request.groups,
    }
    words = [f"{flag} {value}" for flag, value in values.items() if value is not None]
    words += ["--time-ordered"] * request.time_ordered + ["--no-refit"] * (not request.refit)
    lines = [" ".join(words[start : start + 3]) for start in range(0, len(words), 3)]
    return "splitaudit recommend " + " \\\n    ".join(lines)
