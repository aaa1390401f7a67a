import numpy as np
import pandas as pd
import polars as pl
import pytest
from joblib import parallel_config
from scipy.sparse import coo_matrix
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.dummy import DummyClassifier, DummyRegressor
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.linear_model import LogisticRegression, Ridge, RidgeClassifier
from sklearn.model_selection import GridSearchCV, RandomizedSearchCV
from sklearn.neighbors import KNeighborsRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import PolynomialFeatures
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

from pytest_splitaudit.simulator import InputError, recommend_for_data
from pytest_splitaudit.simulator.experiments import holdout
from pytest_splitaudit.simulator.runner import Run

RIDGES = [Ridge(alpha=0.1), Ridge(alpha=30)]
MARGINS = [RidgeClassifier(), RidgeClassifier(alpha=30)]


def linear(rows=200):
    rng = np.random.default_rng(0)
    X = rng.standard_normal((rows, 3))
    return X, X @ [1, 2, 3] + rng.standard_normal(rows)


def quick(*arguments, **options):
    return recommend_for_data(*arguments, **{"halvings": 2, **options})


def test_the_estimate_is_near_the_truth_on_the_articles_problem():
    rng = np.random.default_rng(0)
    x = rng.uniform(-1, 1, 2000)
    y = np.sin(3 * x) + 0.5 * x + rng.normal(0, 0.3, 2000)
    found = recommend_for_data(
        x[:, None],
        y,
        make_pipeline(PolynomialFeatures(), Ridge(fit_intercept=False)),
        param_grid={
            "polynomialfeatures__degree": range(1, 11),
            "ridge__alpha": [1000 * penalty for penalty in (1e-6, 1e-4, 1e-2)],
        },
    )
    estimated = {row.validation: row.selection_loss for row in found.counts}
    for truth in holdout(2000, [25, 50, 100], Run(repeats=6000)):
        assert 1 / 1.5 < estimated[truth.validation].mean / truth.selection_loss.mean < 1.5
    assert 0.04 < estimated[25].p99 < 0.08
    assert estimated[found.smallest_count].mean <= found.tolerance
    assert estimated[found.smallest_count // 2].mean > found.tolerance
    assert found.plan.validation == found.smallest_count
    assert found.fits == 30 * 60
    kfold = found.kfold
    assert kfold.loss_kfold.mean < kfold.loss_holdout.mean
    assert kfold.wins.mean + kfold.ties.mean + kfold.losses.mean == pytest.approx(1)


class Watchful(RegressorMixin, BaseEstimator):
    """Fails if the first column of a scored row breaks `rule` against the training rows."""

    def __init__(self, rule=None):
        self.rule = rule

    def fit(self, X, y):
        self.seen_ = X[:, 0]
        return self

    def predict(self, X):
        assert self.rule(self.seen_, X[:, 0])
        return np.zeros(len(X))


@pytest.mark.parametrize("max_rows", [10_000, 100])
@pytest.mark.parametrize(
    ("role", "rule"),
    [
        ("groups", lambda seen, scored: not set(seen) & set(scored)),
        ("time", lambda seen, scored: seen.max() < scored.min()),
    ],
)
def test_no_fit_is_scored_on_its_own_groups_or_its_past(role, rule, max_rows):
    X, y = linear(600)
    X[:, 0] = np.random.default_rng(0).integers(30, size=600)
    models = [Watchful(rule), Ridge()]
    found = quick(X, y, models, max_rows=max_rows, **{role: X[:, 0]})
    assert (found.rows, found.errors[0][0]) == (600, "Ridge")
    assert found.sampled_rows <= max_rows
    with pytest.raises(InputError, match="Watchful failed"):
        quick(X, y, models)


def test_groups_and_time_hold_together():
    X, y = linear(600)
    time = np.arange(600)
    X[:, 0] = groups = (time + np.random.default_rng(0).integers(20, size=600)) // 10
    apart = [Watchful(lambda seen, scored: not set(seen) & set(scored)), Ridge()]
    assert quick(X, y, apart, groups=groups, time=time).groups == len(set(groups))
    with pytest.raises(InputError, match="Watchful failed"):
        quick(X, y, apart, time=time)
    X[:, 0] = time
    ordered = [Watchful(lambda seen, scored: seen.max() < scored.min()), Ridge()]
    assert quick(X, y, ordered, groups=groups, time=time).errors[0][0] == "Ridge"


def test_rows_that_repeat_within_groups_are_worth_less():
    X, y = linear(150)
    models = [KNeighborsRegressor(50), Ridge(alpha=300), Ridge(alpha=100), Ridge(alpha=0.1)]
    groups = np.arange(150).repeat(10)
    grouped = recommend_for_data(X[groups], y[groups], models, groups=groups, halvings=4)
    independent = recommend_for_data(*linear(1500), models, halvings=4)
    assert grouped.counts[2].selection_loss.mean > 2 * independent.counts[2].selection_loss.mean


@pytest.mark.parametrize("container", [pd.DataFrame, pl.DataFrame, "rows"])
def test_text_gaps_and_dates_reach_a_plain_estimator(container):
    X, y = linear()
    columns = {
        "size": [None if row % 9 == 0 else value for row, value in enumerate(X[:, 0])],
        "sign": [None if row % 50 == 0 else f"{value > 0}" for row, value in enumerate(y)],
        "day": [f"2024-01-{1 + row % 28:02}" for row in range(200)],
    }
    table = list(zip(*columns.values(), strict=True)) if container == "rows" else container(columns)
    found = quick(table, y > 0, [DummyClassifier(), DecisionTreeClassifier(max_depth=2)])
    assert found.text_columns == ["1" if container == "rows" else "sign"]
    assert found.errors[0][1] < 0.05 < 0.4 < found.errors[1][1]


def test_a_pipeline_gets_the_raw_rows():
    texts = ["good fine day", "bad poor day"] * 40
    model = make_pipeline(CountVectorizer(), LogisticRegression())
    found = quick(texts, ["up", "down"] * 40, model, param_grid={"logisticregression__C": [1, 9]})
    assert found.errors[0] == ("LogisticRegression(logisticregression__C=1)", 0)
    assert found.smallest_count == 10


def test_the_built_in_set_takes_sparse_rows_and_finds_the_linear_model():
    X, y = linear(60)
    found = quick(coo_matrix(X), y)
    assert found.task == "regression"
    assert found.errors[0][0] == "Ridge(alpha=0.1)"


def test_a_class_that_first_appears_late_does_not_stop_the_fits():
    X, y = linear(120)
    late = (y > 0) & (np.arange(120) > 30)
    found = quick(X, late, [LogisticRegression(), DummyClassifier()], time=np.arange(120))
    assert found.errors[0][0] == "LogisticRegression"


def test_rows_without_a_target_are_counted_and_left_out():
    X, y = linear()
    found = quick(X, pd.Series(y, dtype="Float64").mask(np.arange(200) < 7), RIDGES)
    assert (found.rows, found.unlabelled_rows) == (193, 7)


@pytest.mark.parametrize(
    ("models", "names"),
    [
        (RIDGES, ["Ridge #1", "Ridge #2"]),
        ({"a": Ridge(), "b": DummyRegressor()}, ["a", "b"]),
        (GridSearchCV(Ridge(), {"alpha": [1, 900]}), ["Ridge(alpha=1)", "Ridge(alpha=900)"]),
        (
            RandomizedSearchCV(Ridge(), {"alpha": [1, 900]}, n_iter=2),
            ["Ridge(alpha=1)", "Ridge(alpha=900)"],
        ),
    ],
)
def test_ways_to_give_candidates(models, names):
    assert [name for name, _ in quick(*linear(), models).errors] == names


def test_an_unmet_tolerance_is_extrapolated_and_leads_to_kfold():
    found = quick(*linear(1000), [Ridge(alpha=1), Ridge(alpha=2)], tolerance=1e-9)
    assert found.smallest_count is None
    assert found.plan.method == "kfold"


def test_the_fits_spread_over_a_dask_cluster_with_the_same_result():
    from distributed import Client, LocalCluster

    X, y = linear()
    unseeded = [DecisionTreeRegressor(max_features=1), *RIDGES]
    with (
        LocalCluster(
            n_workers=2,
            threads_per_worker=1,
            host="127.0.0.1",
            dashboard_address=None,
            # Even with no dashboard, the scheduler would claim a fixed port for its health checks.
            scheduler_kwargs={"dashboard_address": "127.0.0.1:0"},
        ) as cluster,
        Client(cluster) as client,
        parallel_config(backend="dask"),
    ):
        spread = quick(X, y, unseeded, halvings=6)
        done = client.run(lambda dask_worker: dask_worker.state.executed_count)
    assert len(done) == 2
    assert all(done.values())
    assert spread == quick(X, y, unseeded, halvings=6)
    assert spread != quick(X, y, unseeded, halvings=6, seed=1)


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"y": np.ones(200)}, "only one class"),
        ({"y": np.arange(199)}, "199 values for 200 rows"),
        ({"y": np.ones((200, 2))}, "must be one column"),
        ({"y": ["a", "b"] * 100}, "numeric target"),
        ({"y": [np.inf, *range(199)]}, "infinite"),
        ({"y": [None] * 190 + [1, 2] * 5}, "only 10 rows have a target"),
        ({"y": [1] + [0] * 199, "models": None}, "rarest of the target's 2 classes has 1"),
        ({"models": [Ridge()]}, "at least 2 candidates"),
        ({"models": [Ridge, Ridge]}, "must be a scikit-learn estimator"),
        ({"models": [Ridge(), LogisticRegression()]}, "mix classifiers with regressors"),
        ({"models": [Ridge(), Ridge(alpha=-1)]}, "Ridge #2 failed on 100 training rows"),
        ({"param_grid": {"depth": [1]}}, "the grid does not fit"),
        ({"task": "classification"}, "not for classification"),
        ({"groups": np.arange(200) % 3}, "10 distinct groups, not 3"),
        ({"groups": [None, *range(199)]}, "group is missing in 1 of 200"),
        ({"time": ["01/02/2024"] * 200}, "ISO dates"),
        ({"time": range(200), "groups": np.arange(200) % 50}, "the groups last so long"),
        ({"metric": "roc_auc"}, "not for classification"),
        ({"metric": "mae", "accuracy": 0.9}, "only to classification"),
        ({"y": [0, 1] * 100, "models": MARGINS, "metric": "brier"}, "needs predict_proba"),
        (
            {"y": [1] * 9 + [0] * 191, "time": range(200), "models": None, "metric": "roc-auc"},
            "needs two classes",
        ),
        ({"tolerance": 0}, "above 0"),
    ],
)
def test_impossible_input(change, cause):
    X, y = linear()
    with pytest.raises(InputError, match=cause):
        quick(**{"X": X, "y": y, "models": RIDGES, **change})
