"""The results of `simulate`, for people."""

from __future__ import annotations

from itertools import groupby
from typing import TYPE_CHECKING

from pytest_splitaudit.simulation_output.terminal import Page
from pytest_splitaudit.simulator.evidence import ARTICLE_CANDIDATES, verdict
from pytest_splitaudit.simulator.experiments import LARGE_LOSS
from pytest_splitaudit.simulator.problems import NOISE

if TYPE_CHECKING:
    from pytest_splitaudit.simulator.article import ArticleResult, Comparison
    from pytest_splitaudit.simulator.estimates import Estimate
    from pytest_splitaudit.simulator.experiments import HoldoutResult, KFoldResult
    from pytest_splitaudit.simulator.leaks import LeakResult

LEGEND = (
    f"The article's problem, with its true function reconstructed, and its {ARTICLE_CANDIDATES} "
    f"candidates. Excess is true RMSE above the noise floor of {NOISE:.2f}. Selection loss is true "
    "RMSE above the best candidate's. Standard errors are in brackets."
)
# Each figure's label and format.
FIGURES = {
    "excess": ("Excess, as trained", ".5f"),
    "excess_refit": ("Excess, refitted", ".5f"),
    "selection_loss": ("Selection loss", ".5f"),
    "p99": ("Selection loss, p99", ".5f"),
    "hit_rate": ("Picks the true best", ".1%"),
    "large_loss_rate": (f"Loses over {LARGE_LOSS}", ".1%"),
    "excess_holdout": ("Excess, 80/20 split", ".5f"),
    "excess_kfold": ("Excess, k-fold", ".5f"),
    "gain": ("Gain from k-fold, paired", ".5f"),
    "wins": ("K-fold wins", ".1%"),
    "ties": ("Ties (same candidate)", ".1%"),
    "losses": ("K-fold loses", ".1%"),
}


def show_holdout(result: HoldoutResult) -> None:
    names = ("excess", "excess_refit", "hit_rate", "large_loss_rate", "selection_loss")
    rows = [_figure_row(result, name) for name in names]
    rows.append((FIGURES["p99"][0], f"{result.selection_loss.p99:.5f}"))
    _one_result(f"Choosing on {result.validation:,} of {result.rows:,} rows", rows)


def show_kfold(result: KFoldResult) -> None:
    names = ("excess_holdout", "excess_kfold", "gain", "wins", "ties", "losses")
    _one_result(
        f"{result.folds}-fold against a fixed split of {result.rows:,} rows, both refitted",
        [_figure_row(result, name) for name in names],
    )


def show_article(result: ArticleResult) -> None:
    page = Page()
    page.paragraph(LEGEND)
    for rows, sweep in groupby(result.shares, key=lambda each: each.rows):
        page.heading(f"The validation share, at {rows:,} rows")
        page.table(
            ("Share", "Count", "Excess", "Refitted", "Picks the best", "Loss p99"),
            [
                (
                    f"{each.validation / rows:.0%}",
                    str(each.validation),
                    _with_se(each.excess, ".4f"),
                    _with_se(each.excess_refit, ".4f"),
                    _with_se(each.hit_rate, ".1%"),
                    f"{each.selection_loss.p99:.4f}",
                )
                for each in sweep
            ],
            text=0,
        )

    page.heading("Count against ratio")
    page.table(
        ("Count", "Rows", "Share", "Selection loss", "Loss p99", FIGURES["large_loss_rate"][0]),
        [
            (
                str(each.validation),
                f"{each.rows:,}",
                f"{each.validation / each.rows:.1%}",
                _with_se(each.selection_loss, ".5f"),
                f"{each.selection_loss.p99:.4f}",
                _with_se(each.large_loss_rate, ".1%"),
            )
            for each in sorted(result.counts, key=lambda each: (each.validation, each.rows))
        ],
        text=0,
    )

    page.heading("K-fold against a fixed 80/20 split, on the same draws")
    page.table(
        ("Rows", "Folds", "Gain in excess", "Wins", "Ties", "Losses"),
        [
            (
                f"{each.rows:,}",
                str(each.folds),
                _with_se(each.gain, ".5f"),
                *(_with_se(rate, ".1%") for rate in (each.wins, each.ties, each.losses)),
            )
            for each in result.kfold
        ],
        text=0,
    )
    first = result.kfold[0].folds
    gaps = "; ".join(
        f"{_with_se(each.gap_to_first, '.5f')} at {each.rows:,} rows"
        for each in result.kfold
        if each.folds != first
    )
    page.paragraph(f"Excess with {result.kfold[-1].folds} folds minus that with {first}: {gaps}.")

    page.heading("Beside the article's own figures")
    page.table(
        ("Figure", "Rows", "Held out", "Article", "Ours"), map(_published_row, result.published)
    )


def show_leaks(results: list[LeakResult]) -> None:
    page = Page()
    page.heading("What each fault does to the reported score")
    page.table(
        ("Fault", "Score", "Reported", "True", "Gap (SE)", "Miss", ""),
        [
            (
                each.kind,
                each.metric,
                f"{each.reported.mean:.3f}",
                f"{each.true.mean:.3f}",
                f"{each.gap.mean:+.3f} ({each.gap.se:.3f})",
                f"{each.miss.mean:.3f}",
                verdict(each.gap.mean, each.gap.se, each.miss.mean) or "",
            )
            for each in results
        ],
        text=2,
    )
    page.paragraph(
        "True is the same model's score on fresh rows, or the same draw's with the fault repaired. "
        "The gap is paired. Miss is its mean size in one run, whatever its sign, and includes the "
        "test set's own noise; a fault marked noise adds that and no bias. Each figure holds for "
        "its set-up, not for all data:"
    )
    page.bullets(f"{each.kind}: {each.setup}" for each in results)


def _one_result(heading: str, rows: list[tuple[str, str]]) -> None:
    page = Page()
    page.heading(heading)
    page.table(("Figure", "Value"), rows)
    page.paragraph(LEGEND)


def _figure_row(result: HoldoutResult | KFoldResult, name: str) -> tuple[str, str]:
    label, form = FIGURES[name]
    return label, _with_se(getattr(result, name), form)


def _published_row(row: Comparison) -> tuple[str, ...]:
    within = f"Candidates {row.figure.replace('_', ' ')}", ".1f"
    label, form = FIGURES.get(row.figure, within)
    held_out = f"{row.folds} folds" if row.folds else f"{row.validation} rows"
    ours = f"{row.ours:{form}}" + ("" if row.se is None else f" ({row.se:{form}})")
    return label, f"{row.rows:,}", held_out, f"{row.article:{form.replace('5', '4')}}", ours


def _with_se(estimate: Estimate, form: str) -> str:
    return f"{estimate.mean:{form}} ({estimate.se:{form}})"
