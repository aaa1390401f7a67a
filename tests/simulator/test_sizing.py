import math

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.stats import binomtest

from pytest_splitaudit.simulator import sizing


@pytest.mark.parametrize(("right", "rows"), [(27, 30), (0, 5), (100, 100), (1, 1)])
def test_wilson_interval_matches_scipy(right, rows):
    expected = binomtest(right, rows).proportion_ci(method="wilson")
    assert sizing.wilson_interval(right / rows, rows) == pytest.approx(tuple(expected), abs=1e-6)


@pytest.mark.parametrize(("rows", "points"), [(100_000, 0.14), (10_000, 0.43)])
def test_margin_matches_the_articles_worked_example(rows, points):
    assert round(100 * sizing.score_margin(rows, "classification", 0.95), 2) == points


def test_optimism_is_the_expected_maximum_and_below_the_articles_bound():
    se = math.sqrt(0.88 * 0.12 / 2000)
    bound = se * math.sqrt(2 * math.log(300))
    assert sizing.optimism(300, 2000, 0.88) / se == pytest.approx(2.88, abs=0.005)
    assert sizing.optimism(300, 2000, 0.88) < bound == pytest.approx(0.025, abs=0.0005)
    assert sizing.optimism(2, 2000, 0.88) / se == pytest.approx(1 / math.sqrt(math.pi), rel=1e-3)
    assert sizing.optimism(1, 2000) == pytest.approx(0, abs=1e-12)
    assert sizing.optimism(1000, 5) == pytest.approx(0.1)


@pytest.mark.parametrize(
    ("rows", "minimum", "advised"),
    [(0, 100, None), (150, 100, None), (300, 100, 100), (2000, 100, 400), (10**7, 100, 3458),
     (150, 40, 40), (1000, 500, None)],
)  # fmt: skip
def test_holdout_rows(rows, minimum, advised):
    assert sizing.holdout_rows(rows, minimum) == advised


@settings(derandomize=True, deadline=None, database=None)
@given(
    rows=st.integers(6, 2000) | st.integers(6, 10**9),
    candidates=st.integers(1, 5000),
    task=st.sampled_from(["classification", "regression"]),
    refit=st.booleans(),
    margin=st.none() | st.floats(0.0001, 0.5),
)
def test_every_plan_is_possible(rows, candidates, task, refit, margin):
    plan = sizing.plan_split(rows, candidates=candidates, task=task, refit=refit, margin=margin)
    assert plan.train + plan.validation + plan.test == rows
    assert plan.train > max(plan.validation, plan.test)
    assert all(part == 0 or part >= 100 for part in (plan.validation, plan.test))
    assert (plan.method == "kfold") == (plan.folds is not None)
    assert (plan.test == 0) == (plan.outer_folds is not None)
    if margin and plan.test >= plan.test_needed:
        assert plan.margin <= margin * (1 + 1e-9)
    if task == "classification" and margin is None:
        assert plan.test == (sizing.holdout_rows(rows) or 0)
