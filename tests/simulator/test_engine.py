import tracemalloc

import numpy as np
import pytest
from sklearn.linear_model import Ridge
from sklearn.model_selection import KFold

from pytest_splitaudit.simulator import experiments, ridge
from pytest_splitaudit.simulator.estimates import Tally
from pytest_splitaudit.simulator.problems import PROBLEMS, REGRESSION, draws
from pytest_splitaudit.simulator.runner import Run

SETTINGS = [(degree, penalty) for penalty in (1e-6, 1e-4, 1e-2) for degree in range(1, 11)]
NODES, NODE_WEIGHTS = np.polynomial.legendre.leggauss(400)


def same_draws(rows, repeats, problem=REGRESSION):
    return next(draws(problem, np.random.default_rng(1), repeats, rows, batch=10**6))


def sklearn_fit(x, y, powers, penalty):
    model = Ridge(alpha=penalty * len(x), fit_intercept=False).fit(x[:, None] ** powers, y)
    return lambda at: model.predict(at[:, None] ** powers)


def fit_all(x, y):
    return [sklearn_fit(x, y, np.arange(degree + 1), penalty) for degree, penalty in SETTINGS]


def squared_errors(models, x, y):
    return np.array([((model(x) - y) ** 2).sum() for model in models])


def true_excess(models):
    truth = np.sin(3 * NODES) + 0.5 * NODES
    bias = np.array([NODE_WEIGHTS @ (model(NODES) - truth) ** 2 / 2 for model in models])
    return np.sqrt(bias + 0.09) - 0.3


@pytest.mark.parametrize(("rows", "validation"), [(200, 40), (12, 5)])
def test_holdout_matches_a_plain_ridge_loop(rows, validation):
    fast = experiments.holdout_trial(rows, [validation], 500, np.random.default_rng(1), 8)
    for repeat, (x, y) in enumerate(zip(*same_draws(rows, 8), strict=True)):
        models = fit_all(x[:-validation], y[:-validation])
        pick = squared_errors(models, x[-validation:], y[-validation:]).argmin()
        excess = true_excess(models)
        expected = {
            "excess": excess[pick],
            "selection_loss": excess[pick] - excess.min(),
            "excess_refit": true_excess(fit_all(x, y))[pick],
        }
        found = {name: fast[validation, name][repeat] for name in expected}
        assert found == pytest.approx(expected, abs=1e-8)


def test_kfold_matches_a_plain_ridge_loop():
    fast = experiments.kfold_trial(60, [5], 500, np.random.default_rng(1), 4)
    for repeat, (x, y) in enumerate(zip(*same_draws(60, 4), strict=True)):
        by_fold = [
            squared_errors(fit_all(x[train], y[train]), x[test], y[test])
            for train, test in KFold(5).split(x)
        ]
        excess = true_excess(fit_all(x, y))
        assert fast[5, "excess_kfold"][repeat] == pytest.approx(excess[sum(by_fold).argmin()])
        assert fast[5, "excess_holdout"][repeat] == pytest.approx(excess[by_fold[-1].argmin()])


def test_candidates_beyond_the_articles_match_ridge_on_their_own_powers():
    x, y = same_draws(300, 1)
    ladders = ridge.ladders(100)
    weights = ridge.fit(ridge.segment_sums(x, y, (0, 300))[0], ladders)[0]
    assert len(weights) == 100
    for index, fitted in enumerate(weights):
        ladder, rung = divmod(index, 10)
        powers = ladders.orders[ladder][: rung + 2]
        model = sklearn_fit(x[0], y[0], powers, ladders.penalties[ladder])
        np.testing.assert_allclose(np.polyval(fitted[::-1], NODES), model(NODES), atol=1e-7)


@pytest.mark.parametrize("task", PROBLEMS)
def test_true_error_is_what_fresh_rows_show(task):
    problem = PROBLEMS[task]
    x, y = same_draws(200_200, 1, problem)
    weights = ridge.fit(ridge.segment_sums(x, y, (0, 200))[0], ridge.ladders())
    few, many = problem.errors_by_count(weights, x[:, 200:], y[:, 200:], (50, 200_000))
    predicted = np.array([np.polyval(each[::-1], x[0, 200:250]) for each in weights[0]])
    if task == "regression":
        many, by_hand = np.sqrt(many), (predicted - y[0, 200:250]) ** 2
    else:
        by_hand = np.sign(predicted) != y[0, 200:250]
    np.testing.assert_allclose(few[0], by_hand.mean(axis=1))
    np.testing.assert_allclose(many, problem.true_error(weights), atol=0.004)


@pytest.mark.parametrize("change", [{"batch": 1}, {"batch": 777}, {"batch": 10**7}, {"workers": 2}])
def test_only_the_seed_changes_a_result(change):
    def results(**settings):
        run = Run(repeats=600, **settings)
        return (
            experiments.holdout(80, [20], run),
            experiments.kfold(30, [3], run),
            experiments.loss_by_count("classification", 40, [5, 20], [10], run),
        )

    assert results(seed=3, **change) == results(seed=3)
    assert results(seed=3) != results(seed=4)


def test_tally_agrees_with_numpy_on_all_the_values():
    values = np.random.default_rng(0).exponential(0.01, 20_000)
    tally = Tally()
    for block in np.split(values, [1, 700, 9000]):
        tally.add(block)
    loss = tally.loss()
    assert loss.mean == pytest.approx(values.mean())
    assert loss.se == pytest.approx(values.std(ddof=1) / len(values) ** 0.5)
    assert loss.p99 == pytest.approx(np.quantile(values, 0.99), rel=0.006)


def test_memory_does_not_grow_with_repetitions():
    def peak(repeats):
        tracemalloc.start()
        try:
            experiments.holdout(60, [12], Run(repeats=repeats))
            return tracemalloc.get_traced_memory()[1]
        finally:
            tracemalloc.stop()

    assert peak(40_000) < 1.03 * peak(2000)
