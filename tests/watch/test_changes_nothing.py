"""A watched program behaves as an unwatched one, and the watcher holds on to nothing."""

import gc
import json
import subprocess
import sys
import tracemalloc
import weakref
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from joblib import parallel_config
from sklearn.datasets import make_classification
from sklearn.model_selection import KFold, cross_val_score, train_test_split
from sklearn.naive_bayes import GaussianNB
from sklearn.preprocessing import StandardScaler

from pytest_splitaudit import watching
from pytest_splitaudit.rules.provenance import Cut


def observe(when):
    command = [sys.executable, Path(__file__).with_name("observable.py"), when]
    return json.loads(subprocess.run(command, stdout=subprocess.PIPE, check=True).stdout)


@pytest.fixture(scope="module")
def unwatched():
    return observe("unwatched")["observed"]


@pytest.mark.parametrize("when", ["before", "after"])
def test_nothing_observable_differs(when, unwatched, folder):
    watched = observe(when)
    assert watched["faults"] == []
    assert {"train_test_split", "KFold", "cv=5"} <= set(watched["steps"])
    assert len(unwatched["warnings_and_where_they_point"]) >= 4
    assert watched["observed"] == unwatched


def test_keras_and_torch_give_the_same_results(folder):
    keras, torch = map(pytest.importorskip, ("keras", "torch"))
    X, y = make_classification(n_samples=200, random_state=0)

    class Noisy(torch.utils.data.Dataset):
        def __len__(self):
            return 200

        def __getitem__(self, position):
            return torch.rand(1)

    def run():
        keras.utils.set_random_seed(0)
        torch.manual_seed(0)
        model = keras.Sequential([keras.layers.Dense(1)])
        model.compile("sgd", "mse")
        history = model.fit(X, y, validation_split=0.5, verbose=0).history
        part = torch.utils.data.random_split(Noisy(), [0.5, 0.5])[1]
        batch = next(iter(torch.utils.data.DataLoader(part, batch_size=4, shuffle=True)))
        return history, part.indices, batch.tolist(), np.random.rand()

    plain = run()
    with watching(quiet=True) as audit:
        assert run() == plain
    assert [split.step for split in audit.splits] == ["validation_split", "random_split"]


def test_a_fault_in_the_watcher_is_reported_and_the_call_goes_on(folder):
    class Hostile(pd.DataFrame):
        @property
        def dtypes(self):
            if sys._getframe(1).f_globals["__name__"].startswith("pytest_splitaudit"):
                raise RuntimeError("a value from the data")
            return super().dtypes

    with watching(quiet=True) as audit:
        train, test = train_test_split(Hostile(np.eye(8)), random_state=0)
        train_test_split(np.eye(400), random_state=0)
    assert (len(train), len(test)) == (6, 2)
    (fault,) = audit.faults
    assert fault.startswith("train_test_split: RuntimeError at watch/")
    assert "fault in the watcher" in audit.text
    assert "a value from the data" not in audit.text
    assert len(audit.splits) == 1


def test_a_scorer_in_a_thread_is_the_librarys_own_call(folder):
    X, y = make_classification(n_samples=200, random_state=0)

    def scorer(model, X, y):
        return model.score(train_test_split(X, test_size=2, shuffle=False)[1], y[-2:])

    with watching(quiet=True) as audit, parallel_config(backend="threading"):
        cross_val_score(GaussianNB(), X, y, scoring=scorer, n_jobs=2)
    assert [split.step for split in audit.splits] == ["cv=5"]


@pytest.mark.parametrize("container", [np.array, pd.DataFrame])
@pytest.mark.parametrize("columns", [[], ["patient"]])
def test_no_array_and_no_model_is_kept_alive(container, columns, folder):
    X, y = make_classification(n_samples=500, random_state=0)
    with watching(quiet=True, group_columns=columns) as audit:
        rows = container(X)
        scaled = StandardScaler().fit_transform(rows)
        X_train, X_test, y_train, y_test = train_test_split(scaled, y, random_state=0)
        model = GaussianNB().fit(X_train, y_train)
        model.score(X_test, y_test)
        cross_val_score(model, rows, y)
        list(KFold().split(rows, y))
        alive = [weakref.ref(each) for each in (rows, scaled, X_train, X_test, y_test, y, model)]
        del rows, scaled, X_train, X_test, y_train, y_test, y, model
        gc.collect()
        assert [each() for each in alive] == [None] * len(alive)
    assert [finding.code for finding in audit.findings] == ["SA201"]


def test_looking_for_a_declared_column_leaves_eval_its_variables(folder):
    X, y = make_classification(random_state=0)  # noqa: RUF059
    with watching(quiet=True, group_columns="patient"):
        assert eval("GaussianNB().fit(X, y).score(X, y)") > 0.5


def test_what_a_test_recorded_goes_with_it(suite):
    suite.write(
        test_it="""
import gc
from pytest_splitaudit.watch.records import Seen

@pytest.fixture(scope="module")
def parts():
    return train_test_split(X, y, random_state=0)

counts = []

@pytest.mark.parametrize("seed", range(4))
def test_it(parts, seed):
    gc.collect()
    counts.append(sum(type(each) is Seen for each in gc.get_objects()))
    assert counts[-1] == counts[0] > 0
    model = GaussianNB().fit(StandardScaler().fit_transform(parts[0] + seed), parts[2])
    model.score(parts[1], parts[3])
"""
    )
    suite.run(apart=True).assert_outcomes(passed=4)


def test_a_long_loop_does_not_grow(folder):
    X, y = make_classification(n_samples=2000, random_state=0)
    sizes = []
    with watching(quiet=True):
        tracemalloc.start()
        for seed in range(160):
            train_test_split(X, y, random_state=seed)
            sizes.append(tracemalloc.get_traced_memory()[0])
        tracemalloc.stop()
    assert sizes[-1] - sizes[60] < 0.1 * (sizes[40] - sizes[0])


def test_nothing_about_a_split_outlives_its_verdict(watch):
    def cuts_alive():
        gc.collect()
        return {id(each) for each in gc.get_objects() if type(each) is Cut}

    before = cuts_alive()
    audit = watch("a, b, c, d = train_test_split(X, y)\nGaussianNB().fit(X, y).score(b, d)")
    assert audit.codes == ["SA205"]
    assert cuts_alive() <= before
