"""`splitaudit simulate`: experiments on problems whose truth is known."""

import argparse
from collections.abc import Callable
from dataclasses import asdict
from functools import partial
from typing import Any

from pytest_splitaudit.simulation_output import experiment_text, plots
from pytest_splitaudit.simulation_output.options import (
    add_output_arguments,
    as_usage_errors,
    check_plot,
)
from pytest_splitaudit.simulation_output.terminal import print_json, progress_bar
from pytest_splitaudit.simulator import article, experiments
from pytest_splitaudit.simulator.runner import Run
from pytest_splitaudit.simulator.sizing import FOLDS

# An experiment's result as JSON, and how to show it as text.
Outcome = tuple[dict[str, Any], Callable[[], None]]


def add_arguments(parser: argparse.ArgumentParser) -> None:
    choices = parser.add_subparsers(required=True, metavar="EXPERIMENT")
    parsers = {}
    for name, simulate, summary in (
        ("holdout", _holdout, "choose a model on one validation set"),
        ("kfold", _kfold, "compare k-fold with a fixed 80/20 split on the same draws"),
        ("article", _article, "rerun every experiment in the article"),
        ("leaks", _leaks, "measure what each kind of fault does to the reported score"),
    ):
        parsers[name] = choices.add_parser(name, help=summary, description=summary)
        parsers[name].set_defaults(simulate=simulate)
    for name in ("holdout", "kfold"):
        parsers[name].add_argument("--rows", type=int, required=True, metavar="N")
    parsers["holdout"].add_argument(
        "--validation", type=int, required=True, metavar="V", help="a count of rows"
    )
    parsers["kfold"].add_argument("--folds", type=int, default=FOLDS, metavar="K")
    parsers["leaks"].add_argument("kinds", nargs="*", metavar="KIND", help="default: all of them")
    for name, each in parsers.items():
        each.add_argument("--repeats", type=int, metavar="R", help="fresh draws of the data")
        each.add_argument("--seed", type=int, default=0, help="default: %(default)s")
        each.add_argument(
            "--workers",
            type=int,
            # The other experiments are over before worker processes would have started.
            default=-1 if name == "leaks" else 1,
            help="processes, or -1 for every core; never changes a result (default: %(default)s)",
        )
        add_output_arguments(each)


def run(options: argparse.Namespace) -> int:
    check_plot(options.plot)
    with as_usage_errors(), progress_bar() as progress:
        settings = Run(
            repeats=options.repeats, seed=options.seed, workers=options.workers, progress=progress
        )
        document, show = options.simulate(options, settings)
    if options.format == "json":
        print_json(document)
    else:
        show()
    return 0


def _holdout(options: argparse.Namespace, settings: Run) -> Outcome:
    (result,) = experiments.holdout(options.rows, [options.validation], settings)
    if options.plot:
        swept = {max(1, round(options.rows * share)) for share in article.SHARES}
        sweep = experiments.holdout(options.rows, sorted({options.validation, *swept}), settings)
        plots.plot_holdout(sweep, options.validation, options.plot)
    return asdict(result), partial(experiment_text.show_holdout, result)


def _kfold(options: argparse.Namespace, settings: Run) -> Outcome:
    (result,) = experiments.kfold(options.rows, [options.folds], settings)
    if options.plot:
        plots.plot_kfold(result, options.plot)
    return asdict(result), partial(experiment_text.show_kfold, result)


def _article(options: argparse.Namespace, settings: Run) -> Outcome:
    result = article.rerun_article(settings)
    if options.plot:
        plots.plot_article(result, options.plot)
    return asdict(result), partial(experiment_text.show_article, result)


def _leaks(options: argparse.Namespace, settings: Run) -> Outcome:
    from pytest_splitaudit.simulator.leaks import measure_leaks  # Only this one needs sklearn.

    results = measure_leaks(settings, options.kinds)
    if options.plot:
        plots.plot_leaks(results, options.plot)
    document = {"leaks": [asdict(result) for result in results]}
    return document, partial(experiment_text.show_leaks, results)
