"""The article's figures, each within three combined standard errors plus its rounding."""

import math

import pytest

from pytest_splitaudit.simulator.article import rerun_article
from pytest_splitaudit.simulator.runner import Run


@pytest.fixture(scope="module")
def rerun():
    return rerun_article(Run())


def held_out(rerun, rows, validation):
    results = [*rerun.shares, *rerun.counts]
    return next(each for each in results if (each.rows, each.validation) == (rows, validation))


def agrees(ours, published, their_se, rounding):
    return abs(ours.mean - published) <= 3 * math.hypot(ours.se, their_se) + rounding


@pytest.mark.parametrize(
    ("figure", "rows", "validation", "published", "se", "rounding"),
    [
        ("excess", 200, 10, 0.0152, 0.0005, 0.00005),
        ("excess", 200, 50, 0.0085, 0.0002, 0.00005),
        ("excess", 200, 100, 0.0101, 0.0001, 0.00005),
        ("excess_refit", 200, 60, 0.0075, 0.0002, 0.00005),
        ("excess_refit", 200, 100, 0.0072, 0.0001, 0.00005),
        ("hit_rate", 200, 10, 0.101, 0.007, 0.0005),
        ("hit_rate", 200, 100, 0.304, 0.010, 0.0005),
        ("selection_loss", 200, 25, 0.0053, 0.0003, 0.00005),
        ("selection_loss", 500, 25, 0.0052, 0.0003, 0.00005),
        ("selection_loss", 2000, 25, 0.0044, 0.0003, 0.00005),
        ("selection_loss", 2000, 100, 0.0008, 0.00005, 0.00005),
        ("selection_loss", 1000, 100, 0.0011, 0.00005, 0.00005),
        ("large_loss_rate", 1000, 100, 0.002, 0.001, 0.0005),
    ],
)
def test_holdout_figure(rerun, figure, rows, validation, published, se, rounding):
    assert agrees(getattr(held_out(rerun, rows, validation), figure), published, se, rounding)


@pytest.mark.parametrize(("validation", "published"), [(10, 0.0673), (100, 0.0176)])
def test_tail(rerun, validation, published):
    assert held_out(rerun, 200, validation).selection_loss.p99 == pytest.approx(published, rel=0.1)


@pytest.mark.parametrize(("gap", "published"), [(0.001, 5.1), (0.005, 13.8)])
def test_many_candidates_are_nearly_the_best(rerun, gap, published):
    assert agrees(held_out(rerun, 200, 40).close_candidates[gap], published, 0.1, 0.05)


# The article gives no ties or losses; those are from an independent run.
@pytest.mark.parametrize(
    ("rows", "fixed", "five", "ten", "wins", "ties", "losses"),
    [
        (60, 0.0336, 0.0235, 0.0242, 0.571, 0.16, 0.27),
        (200, 0.0087, 0.0065, 0.0065, 0.519, 0.18, 0.30),
        (1000, 0.0016, 0.0011, 0.0011, 0.585, 0.26, 0.17),
    ],
)
def test_kfold_figures(rerun, rows, fixed, five, ten, wins, ties, losses):
    by_five, by_ten = (each for each in rerun.kfold if each.rows == rows)
    for ours, published, rounding in [
        (by_five.excess_holdout, fixed, 0.00005),
        (by_five.excess_kfold, five, 0.00005),
        (by_ten.excess_kfold, ten, 0.00005),
        (by_five.wins, wins, 0.0005),
        (by_five.ties, ties, 0.005),
        (by_five.losses, losses, 0.005),
    ]:
        assert agrees(ours, published, ours.se, rounding), (ours, published)
    assert by_five.wins.mean + by_five.ties.mean + by_five.losses.mean == pytest.approx(1)
    assert agrees(by_ten.gap_to_first, 0, 0, 0.00005)


@pytest.mark.parametrize("rows", [60, 200, 1000])
def test_refitting_erases_the_valley(rerun, rows):
    sweep = [each for each in rerun.shares if each.rows == rows]
    assert 0.2 <= min(sweep, key=lambda each: each.excess.mean).validation / rows <= 0.3
    assert min(sweep, key=lambda each: each.excess_refit.mean).validation == rows / 2


def test_each_published_figure_stands_beside_its_own_measurement(rerun):
    assert len(rerun.published) == 29
    for row in rerun.published:
        assert row.ours == pytest.approx(row.article, rel=0.15, abs=0.0001), row
