"""The metrics of `recommend_for_data`, against scikit-learn's and against a known truth."""

import numpy as np
import pytest
from sklearn.datasets import make_classification
from sklearn.dummy import DummyClassifier
from sklearn.linear_model import LogisticRegression, RidgeClassifier
from sklearn.metrics import get_scorer
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

from pytest_splitaudit.simulator import recommend_for_data
from pytest_splitaudit.simulator.metrics import METRICS
from pytest_splitaudit.simulator.own_data.scoring import SCORERS, answers_of


def rows(count, classes=2, **options):
    return make_classification(
        count, 6, n_informative=4, n_classes=classes, random_state=0, **options
    )


@pytest.mark.parametrize("classes", [2, 3])
@pytest.mark.parametrize("metric", METRICS.values(), ids=METRICS)
def test_errors_equal_scikit_learns_on_sets_with_ties_and_repeats(metric, classes):
    X, y = rows(400, classes)
    tree = DecisionTreeRegressor if metric.task == "regression" else DecisionTreeClassifier
    model = tree(max_depth=4, random_state=0).fit(X[:200], y[:200])
    if metric.name == "brier" and classes == 3:  # older scikit-learn has it for two classes only

        def reference(model, X, y):
            return -((model.predict_proba(X) - np.eye(3)[y]) ** 2).sum(axis=1).mean()
    else:
        reference = get_scorer(metric.scoring)
    sets = np.random.default_rng(0).integers(400, size=(5, 90))
    scorer = SCORERS[metric.name]
    values = scorer.per_row(answers_of(scorer, model, X, np.arange(classes)), y)
    scores = np.array([reference(model, X[each], y[each]) for each in sets])
    expected = (metric.unit == "points") - scores
    assert scorer.errors(values, y, sets) == pytest.approx(expected)


def test_a_rare_class_separates_models_that_accuracy_cannot():
    X, y = rows(1000, weights=[0.96])
    models = {"blind": DummyClassifier(), "weighted": RidgeClassifier(class_weight="balanced")}
    best = {
        metric: recommend_for_data(X, y, models, metric=metric, halvings=2).errors[0][0]
        for metric in ("accuracy", "balanced_accuracy", "roc_auc")
    }
    assert best == {"accuracy": "blind", "balanced_accuracy": "weighted", "roc_auc": "weighted"}


@pytest.mark.parametrize("metric", ["roc-auc", "log-loss", "balanced-accuracy"])
def test_the_margin_matches_the_scatter_of_fresh_test_sets(metric):
    X, y = rows(62_000)
    models = [LogisticRegression(), DummyClassifier()]
    plan = recommend_for_data(X[:2000], y[:2000], models, metric=metric, halvings=4).plan
    model, score = models[0].fit(X[:1000], y[:1000]), get_scorer(METRICS[metric].scoring)
    fresh = np.arange(2000, 62_000).reshape(-1, plan.test)
    scatter = np.std([score(model, X[each], y[each]) for each in fresh])
    assert plan.margin == pytest.approx(1.96 * scatter, rel=0.2)
