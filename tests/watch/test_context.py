import json
import subprocess
import sys

import numpy as np
import pandas as pd
import polars as pl
import pytest
from scipy import sparse
from sklearn.dummy import DummyClassifier
from sklearn.model_selection import train_test_split
from sklearn.utils import _safe_indexing

from pytest_splitaudit import watching
from pytest_splitaudit.errors import UsageError

ROWS = np.random.default_rng(0).normal(size=(200, 4))


def test_it_reports_when_the_block_ends(folder, capsys):
    with watching() as audit:
        train_test_split(ROWS, random_state=0)
    train_test_split(ROWS, test_size=5)
    assert audit.failed
    assert [(split.train, split.held_out) for split in audit.splits] == [(150, 50)]
    printed = capsys.readouterr()
    assert printed.out == ""
    assert "only 50 of 200 rows are held out" in printed.err
    assert printed.err.endswith("splitaudit saw 1 split: 1 warning.\n")


def test_it_can_fail(folder):
    with pytest.raises(AssertionError, match="SA101"), watching(fail=True):
        train_test_split(ROWS)
    with watching(fail=True, min_rows=50) as audit:
        train_test_split(ROWS)
    assert audit.text.endswith("no findings.")


def test_the_blocks_own_error_comes_first(folder):
    with pytest.raises(ZeroDivisionError), watching(fail=True) as audit:
        raise ZeroDivisionError(len(train_test_split(ROWS)))
    assert audit.failed


def test_the_innermost_watch_takes_the_calls(folder):
    with watching(quiet=True) as outer, watching(quiet=True) as inner:
        train_test_split(ROWS)
    assert (len(inner.splits), outer.text) == (1, "splitaudit saw no split: no findings.")


def test_a_wrong_option(folder):
    with pytest.raises(UsageError, match="did you mean 'ignore'"), watching(ignores=["SA101"]):
        pass


def test_code_with_no_source_file(folder):
    code = """
import json, pytest_splitaudit
from sklearn.model_selection import train_test_split as cut
with pytest_splitaudit.watching() as audit:
    cut(range(40))
print(json.dumps([(each.code, each.place.line) for each in audit.findings]))
"""
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, check=True)
    assert json.loads(done.stdout) == [["SA101", 5]]


def test_a_declared_wrapper_class_learns_what_the_configuration_says(watch, folder):
    code = """
    class Marker(TransformerMixin, BaseEstimator):
        __module__ = "team"
        def fit(self, X, y): return self
        def transform(self, X): return X + 1
    train_test_split(Marker().fit_transform(X, y), y, stratify=y, random_state=0)
    """
    assert watch(code).codes == []
    wrapper = 'module = "team"\nnames = ["Marker"]\neffect = "transformer"'
    (folder / "pyproject.toml").write_text(f"[[tool.splitaudit.wrappers]]\n{wrapper}")
    assert watch(code).codes == ["SA201"]


def test_correct_iris_splits_are_quiet_though_many_share_a_row(watch):
    audit = watch(
        """
        X, y = load_iris(return_X_y=True)
        shared = 0
        for seed in range(40):
            X_train, X_test, y_train, y_test = train_test_split(X, y, random_state=seed)
            shared += bool({*map(tuple, X_train)} & {*map(tuple, X_test)})
            GaussianNB().fit(*shuffle(X_train, y_train, random_state=0)).score(X_test, y_test)
        assert shared > 10
        """
    )
    assert audit.codes == []


def mixed_frame():
    return pd.DataFrame(
        {
            "number": ROWS[:, 0],
            "text": [None, *map(str, ROWS[1:, 1])],
            "kind": pd.Categorical(np.where(ROWS[:, 2] > 0, "a", "b")),
            "count": pd.array([None, *range(199)], dtype="Int64"),
            "when": pd.date_range("2020-01-01", periods=200, tz="UTC"),
            "span": pd.to_timedelta(np.arange(200), unit="D"),
            "month": pd.period_range("2000-01", periods=200, freq="M"),
            "tags": [[number] for number in range(200)],
        }
    )


TEXTS = [f"a sentence about the number {row[0]}" for row in ROWS]
CONTAINERS = {
    "float32": lambda: ROWS.astype("float32"),
    "column-major": lambda: np.asfortranarray(ROWS),
    "images": lambda: ROWS.reshape(200, 2, 2),
    "missing values": lambda: np.where(ROWS > 2, np.nan, ROWS),
    "masked": lambda: np.ma.masked_greater(ROWS, 2),
    "objects": lambda: ROWS.astype(object),
    "lists": ROWS.tolist,
    "list of arrays": lambda: list(ROWS),
    "texts": lambda: TEXTS,
    "text array": lambda: np.array(TEXTS),
    "text series": lambda: pd.Series(TEXTS),
    "tokens": lambda: [
        [*text.split()[: 6 - number % 2], text] for number, text in enumerate(TEXTS)
    ],
    "dicts": lambda: [dict(enumerate(row)) for row in ROWS.tolist()],
    "csr": lambda: sparse.csr_matrix(ROWS),
    "coo": lambda: sparse.coo_array(ROWS),
    "mixed frame": mixed_frame,
    "polars": lambda: pl.DataFrame({"a": ROWS[:, 0], "b": TEXTS, "c": ROWS[:, :2].tolist()}),
}


@pytest.mark.parametrize("container", CONTAINERS)
def test_rows_are_followed_in_every_container(container, folder):
    rows, y = CONTAINERS[container](), np.arange(200) // 100
    with watching(quiet=True) as audit:
        first, second, y_first, y_second = train_test_split(rows, y, test_size=100, random_state=0)
        DummyClassifier().fit(first, y_first).score(second, y_second)
        DummyClassifier().fit(rows, y).score(second, y_second)
    assert audit.faults == []
    assert [finding.code for finding in audit.findings] == ["SA205"]


@pytest.mark.parametrize("container", sorted(CONTAINERS.keys() - {"tokens", "dicts"}))
def test_duplicates_are_found_in_tables_and_texts(container, folder):
    rows = CONTAINERS[container]()
    twice = _safe_indexing(rows.tocsr() if sparse.issparse(rows) else rows, np.arange(400) % 200)
    for data, expected in ((rows, []), (twice, ["SA208"])):
        with watching(quiet=True) as audit:
            train_test_split(data, test_size=100, random_state=0)
        assert audit.faults == []
        assert [finding.code for finding in audit.findings] == expected
