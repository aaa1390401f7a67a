"""The results of `recommend`, for people."""

from __future__ import annotations

from typing import TYPE_CHECKING

from pytest_splitaudit.simulation_output import advice
from pytest_splitaudit.simulation_output.terminal import Page

if TYPE_CHECKING:
    from pytest_splitaudit.simulator.own_data import DataRecommendation
    from pytest_splitaudit.simulator.sizing import Plan

SHOWN_CANDIDATES = 5
SHOWN_COLUMNS = 10


def show_plan(plan: Plan, request: advice.Request, code: str) -> None:
    page = Page()
    _plan(page, plan, request)
    page.heading("With scikit-learn")
    page.verbatim(code)


def show_measured(found: DataRecommendation, request: advice.Request, command: str) -> None:
    page = Page()
    label = request.metric.error_label
    metric = label[0].upper() + label[1:]
    page.heading(f"{found.task.capitalize()}: {len(found.errors)} candidates, {found.fits:,} fits")
    page.bullets(_reading_notes(found))
    best = found.errors[:SHOWN_CANDIDATES]
    page.table(("Best candidates", metric), [(name, f"{error:.4g}") for name, error in best])

    page.heading(f"Selection loss in {request.metric.label}, by validation rows")
    page.table(
        ("Rows", "Mean", "SE", "99th percentile", ""),
        [
            (
                f"{row.validation:,}",
                *(f"{value:.3g}" for value in vars(row.selection_loss).values()),
                "enough" if row.validation == found.smallest_count else "",
            )
            for row in found.counts
        ],
        text=0,
    )
    within = f"the mean loss within {advice.loss_text(found.tolerance, request.metric)}"
    page.paragraph(
        f"{found.smallest_count:,} rows is the smallest measured count that keeps {within}."
        if found.smallest_count
        else f"No measured count keeps {within}, so the count needed is extrapolated."
    )
    kfold = found.kfold
    page.paragraph(
        f"On {kfold.rows:,} rows, choosing by {kfold.folds}-fold lost {kfold.loss_kfold.mean:.3g}, "
        f"and by one fixed split {kfold.loss_holdout.mean:.3g}: a paired gain of "
        f"{kfold.gain.mean:.2g} (SE {kfold.gain.se:.2g}). K-fold won {kfold.wins.mean:.0%}, tied "
        f"{kfold.ties.mean:.0%} and lost {kfold.losses.mean:.0%}."
    )
    _plan(page, found.plan, request)
    page.heading("For scikit-learn code with these counts")
    page.verbatim(command)


def _reading_notes(found: DataRecommendation) -> list[str]:
    notes = []
    if found.unlabelled_rows:
        notes.append(f"Rows left out for having no target: {found.unlabelled_rows:,}.")
    if found.sampled_rows < found.rows:
        notes.append(f"Measured on {found.sampled_rows:,} of the rows (--max-rows).")
    if found.text_columns:
        names = ", ".join(map(repr, found.text_columns[:SHOWN_COLUMNS]))
        more = len(found.text_columns) - SHOWN_COLUMNS
        rest = f" and {more:,} more" if more > 0 else ""
        notes.append(f"Read as categories, as they hold text: {names}{rest}.")
    return notes


def _plan(page: Page, plan: Plan, request: advice.Request) -> None:
    page.heading(advice.headline(plan, request))
    parts = advice.parts(plan).items()
    page.table(
        ("Part", "Rows", "Share"),
        [(name, f"{rows:,}", f"{rows / request.rows:.1%}") for name, rows in parts],
    )
    page.heading("What that buys")
    page.bullets(advice.what_it_buys(plan, request))
    page.heading("Assumptions")
    page.bullets(advice.assumptions(plan, request))
