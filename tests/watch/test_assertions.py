"""The `splitaudit` fixture."""

import numpy as np
import pandas as pd
import polars as pl
import pytest
from sklearn.datasets import load_iris
from sklearn.model_selection import train_test_split

ROWS = np.random.default_rng(0).normal(size=(300, 4))
VISITS = pd.DataFrame(
    {
        "patient": [f"p{number // 10}" for number in range(300)],
        "day": pd.date_range("2024-01-01", periods=300),
        "dose": ROWS[:, 0],
    }
)


@pytest.mark.parametrize("container", [np.array, pd.DataFrame, pl.DataFrame, np.ndarray.tolist])
def test_one_shared_row_of_varied_data(splitaudit, container):
    splitaudit.assert_disjoint(*map(container, (ROWS[:100], ROWS[100:200], ROWS[200:])))
    with pytest.raises(AssertionError, match=r"^1 of the 101 rows of part 3 are in part 2$"):
        splitaudit.assert_disjoint(*map(container, (ROWS[:100], ROWS[100:200], ROWS[199:])))


def test_equal_rows_by_coincidence_pass(splitaudit):
    X, _ = load_iris(return_X_y=True)
    few = np.random.default_rng(0).integers(3, size=(1000, 4))
    for seed in range(30):
        splitaudit.assert_disjoint(*train_test_split(X, random_state=seed))
        splitaudit.assert_disjoint(*train_test_split(few, random_state=seed))
    with pytest.raises(AssertionError, match="of the 50 rows"):
        splitaudit.assert_disjoint(X[:120], X[100:])


def test_indices_and_reordered_columns(splitaudit):
    splitaudit.assert_disjoint(range(5), np.arange(5, 9))
    with pytest.raises(AssertionError, match="1 of the 2"):
        splitaudit.assert_disjoint([0, 1, 2], [2, 3])
    with pytest.raises(AssertionError, match="10 of the 110"):
        splitaudit.assert_disjoint(VISITS[:200], VISITS[190:][["dose", "day", "patient"]])


def test_groups(splitaudit):
    splitaudit.assert_groups_apart(VISITS[:200], VISITS[200:], column="patient")
    with pytest.raises(AssertionError, match=r"^parts 1 and 2 share 1 group in `patient`$"):
        splitaudit.assert_groups_apart(VISITS[:205], VISITS[205:], column="patient")
    with pytest.raises(AssertionError, match=r"share 2 groups$"):
        splitaudit.assert_groups_apart(["p1", "p2", None], VISITS["patient"])


@pytest.mark.splitaudit(time_columns="day")
def test_time(splitaudit):
    splitaudit.assert_time_order(VISITS[:100], VISITS[100:200], VISITS[200:])
    splitaudit.assert_time_order(["2024-01-31", "2024-02-01"], VISITS["day"][31:])
    with pytest.raises(AssertionError, match=r"^part 2 has 4 rows from before the end of part 1"):
        splitaudit.assert_time_order(VISITS[:205], VISITS[200:])


def test_size(splitaudit):
    splitaudit.assert_large_enough(ROWS[:100])
    splitaudit.assert_large_enough(range(30), min_rows=30)
    with pytest.raises(AssertionError, match=r"has 99 rows, under 100\. An accuracy"):
        splitaudit.assert_large_enough(VISITS[:99])


@pytest.mark.parametrize(
    ("method", "parts", "options", "words"),
    [
        ("assert_disjoint", [ROWS], {}, "at least two"),
        ("assert_disjoint", [ROWS, ROWS[:, :2]], {}, "different numbers of columns"),
        ("assert_disjoint", [ROWS, iter(ROWS)], {}, "part 2 is empty or not rows"),
        ("assert_groups_apart", [VISITS, VISITS], {}, "say which column"),
        ("assert_groups_apart", [VISITS, VISITS], {"column": "ward"}, "the column 'ward'"),
        ("assert_time_order", [["01/02/2024"], ["02/01/2024"]], {}, "ISO 8601"),
    ],
)
def test_what_cannot_be_checked_does_not_pass(splitaudit, method, parts, options, words):
    with pytest.raises(ValueError, match=words):
        getattr(splitaudit, method)(*parts, **options)
