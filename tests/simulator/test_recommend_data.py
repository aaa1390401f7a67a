import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from pytest_splitaudit.simulator.metrics import METRICS

MEASURE = "recommend --data shop.csv --halvings 2 --workers 1"
MODELS = """
from sklearn.tree import DecisionTreeClassifier

print("loading")
TREES = {
    "[bold]\\x1b[2Jstump": DecisionTreeClassifier(max_depth=1),
    "deep": DecisionTreeClassifier(),
}

def trees():
    return TREES
"""


@pytest.fixture(autouse=True)
def shop(cli):
    rng = np.random.default_rng(0)
    spend = rng.normal(50, 10, 900).round(2)
    table = pd.DataFrame(
        {
            "spend": np.where(rng.random(900) < 0.05, np.nan, spend),
            "town": rng.choice(["Secretville", "Privateburg"], 900),
            "customer": rng.integers(200, size=900),
            "day": pd.date_range("2024-01-01", periods=900),
            "country": "NO",
            "churn": np.where(spend + rng.normal(0, 3, 900) > 60, "left", "stayed"),
        }
    )
    table.to_csv("shop.csv", index=False, sep=";", decimal=",")
    Path("shop_models.py").write_text(MODELS)
    yield
    sys.modules.pop("shop_models", None)


def test_built_in_models_on_a_mixed_table(cli):
    text = cli.text(f"{MEASURE} --target churn --max-rows 300 --plot out.svg")
    assert "Classification: 12 candidates" in text
    assert "Read as categories, as they hold text: 'town', 'country'." in text
    assert "Measured on 300 of the rows" in text
    assert "Secretville" not in text
    assert "tolerance" in Path("out.svg").read_text(encoding="utf-8")


@pytest.mark.parametrize("rows", ["", "--group customer", "--time day", "--no-refit --margin 0.03"])
def test_the_printed_command_arrives_at_the_same_plan(cli, rows):
    found = cli.json(f"{MEASURE} --target churn --models shop_models:TREES {rows}")
    assert found["errors"][0][1] < 0.15
    again = cli.json(found["command"].removeprefix("splitaudit ").replace("\\\n", ""))
    for key in ("method", "train", "validation", "test", "folds", "margin"):
        assert again[key] == found[key]
    assert ("Group" in again["code"]) == ("--group" in rows)


@pytest.mark.parametrize("metric", ["balanced-accuracy", "roc-auc", "log-loss", "brier", "mae"])
def test_each_metric_leads_to_a_plan_and_to_code_that_scores_by_it(cli, metric):
    pd.read_csv("shop.csv", sep=";", decimal=",").dropna().to_csv("shop.csv", index=False)
    target = "spend" if metric == "mae" else "churn"
    call = f"{MEASURE} --target {target} --metric {metric} --max-rows 200"
    found = cli.json(call)
    again = cli.json(found["command"].removeprefix("splitaudit ").replace("\\\n", ""))
    for key in ("metric", "method", "train", "validation", "test", "margin", "assumptions"):
        assert again[key] == found[key]
    assert f'get_scorer("{METRICS[metric].scoring}")' in again["code"]


def test_a_spreadsheets_spelling_gives_the_same_result(cli):
    call = f"{MEASURE} --target churn --time day --models shop_models:TREES"
    expected = cli.json(call)
    table = pd.read_csv("shop.csv", sep=";", decimal=",", parse_dates=["day"])
    table.rename(columns=str.upper).to_csv("shop.csv", index=False, date_format="%Y/%m/%d")
    found = cli.json(call)
    assert (found["errors"], found["counts"]) == (expected["errors"], expected["counts"])


def test_a_word_among_numbers_is_pointed_out(cli):
    table = pd.read_csv("shop.csv", sep=";", decimal=",").astype(object)
    table.loc[6, "spend"] = "Secret"
    table.to_csv("shop.csv", index=False)
    err = cli.run(f"{MEASURE} --target churn --models shop_models:TREES").err
    assert "'spend' is not read as numbers, as it has text in 1 cell, first in data row 7" in err
    assert "Secret" not in err


def test_a_models_name_stays_text(cli):
    output = cli.run(f"{MEASURE} --target churn --models shop_models.py:trees")
    assert output.status == 0
    assert "[bold]\\x1b[2Jstump" in output.out
    assert "\x1b" not in output.out


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        ("", "needs --target"),
        ("--target churm", "no column 'churm'; did you mean 'churn'?"),
        ("--target churn --group zzz", "no column 'zzz'; the table has 'spend', 'town'"),
        ("--target country", "only one class"),
        ("--target churn --time churn", "different columns"),
        ("--target churn --time town", "ISO dates"),
        ("--target spend --accuracy 0.9", "only to classification"),
        ("--target churn --candidates 5", "only with --rows"),
        ("--target churn --models shop_models", "MODULE:NAME"),
        ("--target churn --models absent:TREES", "No module named 'absent'"),
        ("--target churn --models os:sep", "must be a scikit-learn estimator"),
    ],
)
def test_impossible_input(cli, call, cause):
    assert cause in cli.refusal(f"{MEASURE} {call}")


def test_a_file_that_reads_as_one_column(cli):
    Path("spaces.csv").write_text("a b y\n1 2 0\n3 4 1\n")
    assert "reads as one column" in cli.refusal("recommend --data spaces.csv --target y")
