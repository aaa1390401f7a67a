"""Prints what a program can observe of the libraries, unwatched or under a watch.

The argument is `unwatched`, or says whether the watch starts `before` or `after` the imports.
"""

# ruff: noqa: E402
import contextlib
import functools
import hashlib
import inspect
import json
import pickle
import random
import sys
import warnings

from pytest_splitaudit import watching

stack = contextlib.ExitStack()
if sys.argv[1] == "before":
    audit = stack.enter_context(watching(quiet=True))

import numpy as np
import pandas as pd
import sklearn
from sklearn import metrics, model_selection
from sklearn.base import BaseEstimator, TransformerMixin, clone
from sklearn.cluster import KMeans
from sklearn.datasets import make_classification
from sklearn.ensemble import AdaBoostClassifier, RandomForestClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV, KFold, cross_validate, train_test_split
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils import all_estimators

early_alias = functools.partial(train_test_split, test_size=120)
if sys.argv[1] == "after":
    audit = stack.enter_context(watching(quiet=True))

METHODS = ("fit", "fit_transform", "transform", "predict", "predict_proba", "score", "partial_fit")
np.random.seed(0)
random.seed(0)
X, y = make_classification(n_samples=300, n_features=5)


def digest(value):
    return hashlib.sha256(pickle.dumps(value)).hexdigest()


def results():
    X_train, X_test, y_train, y_test = early_alias(X, y)
    model = RandomForestClassifier(5).fit(X_train, y_train)
    return digest((X_test, model.predict_proba(X_test), model.score(X_test, y_test), X, y))


def random_state():
    return digest((np.random.get_state(), random.getstate()))


def iterators():
    state = np.random.RandomState(0)
    folds = model_selection.ShuffleSplit(3, random_state=state).split(X)
    untouched = digest(state.get_state())
    first, after_one = next(folds), digest(state.get_state())
    folds.close()
    from sklearn.feature_extraction.text import CountVectorizer

    texts = CountVectorizer().fit_transform(f"word{number} same" for number in range(30))
    scores = cross_validate(LogisticRegression(), X, y, cv=KFold(3).split(X))["test_score"]
    seen = type(folds).__name__, folds.__qualname__, list(folds), texts.shape, list(scores)
    return untouched, digest(first), after_one, seen


def signatures():
    functions = [train_test_split, cross_validate, metrics.f1_score, KFold, KFold.split]
    for _, kind in all_estimators():
        functions += [inspect.getattr_static(kind, name, None) for name in METHODS]
    described = [
        (each.__qualname__, each.__doc__, list(inspect.signature(each).parameters))
        for each in functions
        if callable(each)
    ]
    return len(described), hashlib.sha256(repr(described).encode()).hexdigest()


def attributes():
    found = []
    for name, kind in all_estimators():
        with contextlib.suppress(TypeError):  # it needs arguments
            estimator = kind()
            found.append((name, [hasattr(estimator, each) for each in METHODS], digest(estimator)))
    return found


def warnings_and_where_they_point():
    class Loud(BaseEstimator):
        def fit(self, X):
            warnings.warn("at the caller", stacklevel=2)

    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        Loud().fit(X * np.inf)
        train_test_split(X * 1e300, y)
        KMeans(3, n_init=1).fit(np.zeros((20, 2)))
        metrics.precision_score([0, 1], [0, 0])
        AdaBoostClassifier(n_estimators=2).fit(X, y[:, None])
    return [(str(each.message), each.filename, each.lineno) for each in caught]


def errors():
    found = []
    for call in (
        lambda: train_test_split(X, y[:5]),
        lambda: list(KFold(400).split(X)),
        KFold().split,
    ):
        try:
            call()
        except (TypeError, ValueError) as error:
            found.append(repr(error))
    return found


def clones_and_pickles():
    model = make_pipeline(StandardScaler(), LogisticRegression()).fit(X, y)
    same = pickle.loads(pickle.dumps(train_test_split)) is train_test_split
    return digest(model), digest(clone(model)), digest(model.predict), digest(KFold(3)), same


def set_output():
    class Own(TransformerMixin, BaseEstimator):
        def fit(self, X, y=None):
            return self

        def transform(self, X):
            return np.asarray(X)

        def get_feature_names_out(self, names=None):
            return list("vwxyz")

    frame = pd.DataFrame(X, columns=list("abcde"))
    steps = (StandardScaler(), Own())
    return [list(step.set_output(transform="pandas").fit_transform(frame)) for step in steps]


def metadata_routing():
    with sklearn.config_context(enable_metadata_routing=True):
        model = LogisticRegression().set_fit_request(sample_weight=True)
        model.set_score_request(sample_weight=False)
        scores = cross_validate(model, X, y, params={"sample_weight": y + 1})["test_score"]
        return repr(model.get_metadata_routing()), list(scores)


def two_jobs():
    class Local(LogisticRegression):
        def fit(self, X, y):
            return super().fit(X, y)

    search = GridSearchCV(Local(), {"C": [0.01, 1]}, n_jobs=2).fit(X, y)
    return list(search.cv_results_["mean_test_score"])


def arrays_can_be_resized():
    rows = X.copy()
    StandardScaler().fit(rows)
    rows.resize((2, 2))  # refused if anything refers to it, even weakly
    return rows.shape


CHECKS = (
    *(results, iterators, signatures, attributes, warnings_and_where_they_point, errors),
    *(clones_and_pickles, set_output, metadata_routing, two_jobs, arrays_can_be_resized),
    random_state,
)
observed = {check.__name__: check() for check in CHECKS}
stack.close()
watched = sys.argv[1] != "unwatched"
steps = sorted({split.step for split in audit.splits}) if watched else []
print(json.dumps({"observed": observed, "steps": steps, "faults": watched and audit.faults}))
