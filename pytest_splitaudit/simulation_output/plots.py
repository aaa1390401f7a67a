"""The pictures behind `--plot`. Matplotlib is an extra, and loads only when one is drawn."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from itertools import groupby
from pathlib import Path
from typing import TYPE_CHECKING, Any

from pytest_splitaudit.errors import UsageError
from pytest_splitaudit.simulation_output import advice

if TYPE_CHECKING:
    from matplotlib.axes import Axes

    from pytest_splitaudit.simulator.article import ArticleResult
    from pytest_splitaudit.simulator.experiments import HoldoutResult, KFoldResult
    from pytest_splitaudit.simulator.leaks import LeakResult
    from pytest_splitaudit.simulator.sizing import Plan

# Okabe and Ito's palette, which colour-blind readers can tell apart.
BLUE, ORANGE, GREEN, RED, GREY = "#0072B2", "#E69F00", "#009E73", "#D55E00", "#777777"
VALLEY_ROWS = 200
# A count, its mean selection loss and its 99th percentile.
Curve = Sequence[tuple[int, float, float]]


def plot_article(result: ArticleResult, file: Path) -> None:
    with _figure(file, (11, 3.6), ncols=3) as (valley, by_share, by_count):
        _valley(valley, [each for each in result.shares if each.rows == VALLEY_ROWS])
        by_count.sharey(by_share)
        sizes = groupby(result.counts, key=lambda each: each.rows)
        for (rows, group), colour in zip(sizes, (BLUE, GREEN, ORANGE, RED), strict=False):
            counts, means, tails = zip(*_curve(list(group)), strict=True)
            shares = [count / rows for count in counts]
            by_share.plot(shares, means, "o-", color=colour, label=f"{rows:,} rows")
            by_count.plot(counts, means, "o-", color=colour)
            by_count.plot(counts, tails, ":", color=colour)
        by_count.plot([], [], "o-", color=GREY, label="mean")
        by_count.plot([], [], ":", color=GREY, label="99th percentile")
        _loss_axes(by_share, "Same share, different losses", "validation share", "RMSE")
        _loss_axes(by_count, "Same count, similar loss", "validation rows", "RMSE")
        by_share.xaxis.set_major_formatter(_percent)


def plot_holdout(sweep: Sequence[HoldoutResult], validation: int, file: Path) -> None:
    with _figure(file, (9, 3.6), ncols=2) as (valley, by_count):
        _valley(valley, sweep)
        valley.axvline(validation / sweep[0].rows, color=GREY, linestyle="--")
        _count_curve(by_count, _curve(sweep), validation, f"{validation:,} rows")
        _loss_axes(by_count, "The count and its tail", "validation rows", "RMSE")


def plot_kfold(result: KFoldResult, file: Path) -> None:
    with _figure(file, (8, 3.2), ncols=2) as (excess, outcomes):
        both = result.excess_holdout, result.excess_kfold
        excess.bar(
            ["80/20 split", f"{result.folds}-fold"],
            [each.mean for each in both],
            yerr=[each.se for each in both],
            color=[GREY, BLUE],
        )
        excess.set(title=f"On average, at {result.rows:,} rows", ylabel="RMSE above the noise")
        rates = [each.mean for each in (result.wins, result.ties, result.losses)]
        outcomes.bar(["k-fold wins", "ties", "loses"], rates, color=[BLUE, GREY, RED])
        outcomes.set(title="Run by run")
        outcomes.yaxis.set_major_formatter(_percent)


def plot_leaks(results: Sequence[LeakResult], file: Path) -> None:
    ordered = sorted(results, key=lambda each: each.gap.mean)
    with _figure(file, (7, 1.3 + 0.25 * len(ordered))) as (axes,):
        names = [f"{each.kind} ({each.metric})" for each in ordered]
        true = [each.true.mean for each in ordered]
        reported = [each.reported.mean for each in ordered]
        axes.hlines(names, true, reported, color=GREY)
        axes.plot(true, names, "o", color=BLUE, markersize=8, label="true")
        axes.plot(reported, names, "o", color=RED, label="reported")
        axes.set(title="Not every leak costs the same", xlabel="score")
        axes.legend()


def plot_recommendation(
    plan: Plan, request: advice.Request, curve: Curve, tolerance: float, file: Path
) -> None:
    with _figure(file, (7.5, 5), nrows=2, height_ratios=(1, 7)) as (split, by_count):
        start = 0
        for name, rows in advice.parts(plan).items():
            colour = {"validation": ORANGE, "test": GREEN}.get(name, BLUE)
            split.barh(0, rows, left=start, color=colour, label=f"{name}: {rows:,}")
            start += rows
        split.set(title=advice.headline(plan, request), xlim=(0, start))
        split.set_axis_off()
        split.legend(ncols=3, loc="upper center", bbox_to_anchor=(0.5, 0))

        count = plan.validation or plan.validation_needed
        _count_curve(by_count, curve, count, "advised" if plan.validation else "needed")
        by_count.axhline(tolerance, color=GREY, linewidth=1, label="tolerance")
        _loss_axes(by_count, "", "validation rows", request.metric.error_label)


@contextmanager
def _figure(file: Path, size: tuple[float, float], **grid: Any) -> Iterator[list[Axes]]:
    from matplotlib import rc_context
    from matplotlib.figure import Figure

    style: Any = {
        "axes.spines.top": False,
        "axes.spines.right": False,
        "legend.frameon": False,
        "lines.markersize": 4,
    }
    with rc_context(style):
        figure = Figure(figsize=size, layout="constrained")
        figure.subplots(**grid)
        yield figure.axes
        try:
            figure.savefig(file, dpi=100)
        except OSError as error:
            raise UsageError(f"cannot write {str(file)!r}: {error.strerror}") from error


def _percent(share: float, _position: float) -> str:
    return f"{100 * share:g}%"


def _curve(results: Sequence[HoldoutResult]) -> Curve:
    return [(r.validation, r.selection_loss.mean, r.selection_loss.p99) for r in results]


def _valley(axes: Axes, sweep: Sequence[HoldoutResult]) -> None:
    shares = [each.validation / each.rows for each in sweep]
    for label, colour, estimates in (
        ("shipped as trained", "black", [each.excess for each in sweep]),
        ("refitted on all rows", GREY, [each.excess_refit for each in sweep]),
    ):
        means, errors = [each.mean for each in estimates], [each.se for each in estimates]
        axes.errorbar(shares, means, errors, fmt="o-", color=colour, label=label)
    axes.set(
        title=f"The valley, at {sweep[0].rows:,} rows",
        xlabel="validation share",
        ylabel="RMSE above the noise",
    )
    axes.xaxis.set_major_formatter(_percent)
    axes.legend()


def _count_curve(axes: Axes, curve: Curve, marked: int, label: str) -> None:
    counts, means, tails = zip(*curve, strict=True)
    axes.plot(counts, means, "o-", color=BLUE, label="mean")
    axes.plot(counts, tails, "o:", color=RED, label="99th percentile")
    if marked:
        axes.axvline(marked, color=GREY, linestyle="--", label=label)


def _loss_axes(axes: Axes, title: str, across: str, unit: str) -> None:
    axes.set(title=title, xlabel=across, ylabel=f"selection loss ({unit})", xscale="log")
    axes.set_yscale("log", nonpositive="mask")
    axes.locator_params(subs=(1, 2, 5))
    for axis in (axes.xaxis, axes.yaxis):
        axis.set_major_formatter("{x:,g}")
        axis.set_minor_formatter("")
    axes.legend()
