"""What `pytest --splitaudit --splitaudit-mode runtime` adds, in time and in memory.

    python benchmarks/watcher_speed.py [--repeats N]

Each figure is from whole pytest runs in fresh processes on one thread, watched and unwatched in
turn. Times are processor time, and the median of the repeats. Needs Linux or macOS.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path
from statistics import median

# Times each test from outside every other plugin, so that the watcher's verdict is included.
METER = """
import json, resource, sys, time
import pytest

seconds, peaks = [], []

@pytest.hookimpl(wrapper=True, tryfirst=True)
def pytest_runtest_protocol():
    start = time.process_time()
    try:
        return (yield)
    finally:
        seconds.append(time.process_time() - start)
        peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
        peaks.append(peak / (2**20 if sys.platform == "darwin" else 2**10))

def pytest_unconfigure():
    with open("meter.json", "w") as file:
        json.dump({"process": time.process_time(), "tests": sum(seconds), "peaks": peaks}, file)
"""
IMPORTS = """
import numpy as np
import pytest
from sklearn.datasets import make_classification
from sklearn.ensemble import HistGradientBoostingClassifier, RandomForestClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import f1_score, roc_auc_score
from sklearn.model_selection import GridSearchCV, StratifiedKFold, cross_val_score, train_test_split
from sklearn.naive_bayes import GaussianNB
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
"""
HARNESS = """
@pytest.fixture(scope="module")
def parts():
    X, y = make_classification(n_samples=10_000, n_features=20, n_informative=8, random_state=0)
    return train_test_split(X, y, stratify=y, random_state=0)

def test_search(parts):
    X_train, X_test, y_train, y_test = parts
    model = make_pipeline(StandardScaler(), LogisticRegression())
    search = GridSearchCV(model, {"logisticregression__C": [0.01, 0.1, 1, 10]})
    assert search.fit(X_train, y_train).score(X_test, y_test) > 0.6

def test_forest(parts):
    X_train, X_test, y_train, y_test = parts
    model = RandomForestClassifier(50, random_state=0).fit(X_train, y_train)
    assert roc_auc_score(y_test, model.predict_proba(X_test)[:, 1]) > 0.8

def test_boosting(parts):
    model = HistGradientBoostingClassifier(max_iter=40, random_state=0)
    assert cross_val_score(model, parts[0], parts[2]).mean() > 0.8

def test_folds(parts):
    X, y = parts[0], parts[2]
    for train, test in StratifiedKFold(5, shuffle=True, random_state=0).split(X, y):
        scaler = StandardScaler().fit(X[train])
        model = LogisticRegression().fit(scaler.transform(X[train]), y[train])
        assert f1_score(y[test], model.predict(scaler.transform(X[test]))) > 0.6
"""
LARGE_SPLIT = """
rng = np.random.default_rng(0)
X, y = rng.normal(size=(1_000_000, 20)), rng.integers(2, size=1_000_000)

@pytest.fixture
def parts():
    return train_test_split(X, y, test_size=0.2, random_state=0)

def test_split(parts):
    assert len(parts[1]) == 200_000
"""
MANY_TESTS = """
@pytest.mark.parametrize("seed", range(1000))
def test_model(seed):
    X, y = make_classification(n_samples=2000, random_state=seed)
    X_train, X_test, y_train, y_test = train_test_split(X, y, random_state=seed)
    assert GaussianNB().fit(X_train, y_train).score(X_test, y_test) > 0.5
"""
WATCH = ["--splitaudit", "--splitaudit-mode=runtime"]


def compare(tests, repeats):
    """The meter's readings for each unwatched run, and for each watched one."""
    environment = os.environ | {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}
    readings = [], []
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        (folder / "conftest.py").write_text(METER)
        (folder / "test_it.py").write_text(IMPORTS + tests)
        for _ in range(repeats):
            for options, own in zip(([], WATCH), readings, strict=True):
                command = [sys.executable, "-m", "pytest", "-q", *options]
                printed = subprocess.check_output(command, cwd=folder, env=environment, text=True)
                assert not options or ("Watched" in printed and "Not checked" not in printed)
                own.append(json.loads((folder / "meter.json").read_text()))
    return readings


def middle(readings, measure):
    return [median(map(measure, runs)) for runs in readings]


def main():
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("--repeats", type=int, default=7)
    repeats = parser.parse_args().repeats

    plain, watched = middle(compare(HARNESS, repeats), lambda run: run["process"])
    print(f"harness: {plain:.2f} s unwatched, {watched:.2f} s watched: {watched / plain - 1:+.1%}")

    readings = compare(LARGE_SPLIT, repeats)
    plain, watched = middle(readings, lambda run: run["tests"])
    low, high = middle(readings, lambda run: run["peaks"][-1])
    print(f"split of 1,000,000 x 20: {watched - plain:+.2f} s, {high - low:+.0f} MB at the peak")

    readings = compare(MANY_TESTS, 1)
    plain, watched = middle(readings, lambda run: run["tests"])
    low, high = middle(readings, lambda run: run["peaks"][-1] - run["peaks"][99])
    print(
        f"1,000 tests: {watched - plain:+.1f} ms each; from the 100th to the last, memory grows "
        f"{low:.1f} MB unwatched and {high:.1f} MB watched"
    )


if __name__ == "__main__":
    main()
