"""Where counts come from, and that they are rounded as each library rounds them."""

import json
import re

import numpy as np
import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st
from sklearn.model_selection import train_test_split
from static.marked import IMPORTS, check

from pytest_splitaudit.rules.settings import Settings
from pytest_splitaudit.static import data_files

SPLIT = "\ntrain_test_split(X, test_size=0.2)\n"


def held_out(folder, code, files=None, **options):
    """What SA101 says is held out, such as "30" or "at most 30"."""
    findings = check(folder, {"script.py": IMPORTS + code, **(files or {})}, **options)
    said = [
        re.search(r"(at most )?[\d,]+", each.message)[0]
        for each in findings
        if each.code == "SA101"
    ]
    assert len(said) <= 1
    return said[0] if said else None


@pytest.mark.parametrize(
    ("code", "expected"),
    [
        ("X = load_iris().data", "30"),
        ("X = load_iris(as_frame=True).frame", "30"),
        ("X, y = make_classification()", "20"),
        ("N = 40 * 5\nX, y = make_classification(n_samples=N)", "40"),
        ("X, y = make_classification(n_samples=5000)", None),
        ("X, y = make_classification(**options)", None),
        ("X = np.zeros((120, 4))", "24"),
        ("X = np.random.default_rng(0).normal(size=(120, 4))", "24"),
        ("X = np.random.randn(60, 4) * 2 + 1", "12"),
        ("X = np.arange(120).reshape(60, 2)", "12"),
        ("X = np.arange(120).reshape(-1, 2)", None),
        ("X = np.linspace(0, 1, 80)[:, None]", "16"),
        ("X = [[1, 2], [3, 4], [5, 6], [7, 8], [9, 0]]", "1"),
        ("X = pd.DataFrame({'a': range(50), 'b': [0, 1] * 25})", "10"),
        ("X = np.vstack([np.zeros((30, 2)), np.ones((20, 2))])", "10"),
        ("X = []\nfor row in rows:\n    X.append(row)", None),
        ("X = pd.read_csv('far.csv')", None),
        ("X = pd.read_csv('far.csv', nrows=200)", "at most 40"),
        ("X = pd.read_csv('far.csv').head(200)", "at most 40"),
        ("X = pd.read_csv('far.csv').sample(200)", "40"),
        ("X = pd.read_csv('far.csv')[100:300]", "at most 40"),
        ("X = pd.read_csv('far.csv')[-300:]", "at most 60"),
        ("X = pd.read_csv('far.csv')[:-300]", None),
        ("X = load_iris(as_frame=True).frame.sample(frac=0.35)", "11"),
        ("X = load_iris(as_frame=True).frame.dropna()", "at most 30"),
        ("X, y = load_iris(return_X_y=True)\nX = X[y != 2]", "at most 30"),
        ("X, y = load_iris(return_X_y=True)\nX = mystery(X)", None),
        ("X, _ = train_test_split(np.zeros((5000, 2)), train_size=300)", "60"),
        ("X = pd.read_csv('far.csv')\nif debug:\n    X = X.head(50)", None),
        ("X = pd.read_csv('far.csv')  # splitaudit: rows=300", "60"),
        ("# splitaudit: rows=300\nX, y = fetch(\n    'far'\n)", "60"),
        ("X = pd.read_csv('far.csv')  # splitaudit: rows=3,000", None),
        (
            "import argparse\nparser = argparse.ArgumentParser()\n"
            "parser.add_argument('-n', '--row-count', default=90)\n"
            "X = np.zeros((parser.parse_args().row_count, 2))",
            "18",
        ),
        (
            "import dataclasses\n@dataclasses.dataclass\nclass Job:\n    rows: int = 90\n"
            "X = np.zeros((Job().rows, 2))",
            "18",
        ),
    ],
)
def test_a_count_is_found_and_never_guessed(code, expected, tmp_path):
    assert held_out(tmp_path, code + SPLIT) == expected


@pytest.mark.parametrize(
    ("code", "expected"),
    [
        ("train_test_split(np.zeros(150))", "38"),
        ("train_test_split(X, test_size=0.2)  # splitaudit: rows=300", "60"),
        (
            "def run(X):  # splitaudit: rows=300\n    return train_test_split(X, test_size=0.2)",
            "60",
        ),
        ("keras.Sequential().fit(np.random.rand(90, 2), y, validation_split=0.3)", "28"),
        ("random_split(TensorDataset(torch.zeros(103, 2)), [0.8, 0.2])", "20"),
        ("random_split(shells, [950, 50])", "50"),
        ("from sklearn.model_selection import *\nTimeSeriesSplit(5).split(np.zeros(90))", "75"),
        ("keras.utils.split_dataset(np.random.rand(10, 2), right_size=0.25)", "2"),
        ("a, _ = train_test_split(np.zeros(150))", None),
        ("cross_val_score(Ridge(), *make_classification(90))", "90"),
        ("cross_val_score(Ridge(), *make_classification(150))", None),
        ("for seed in range(30):\n    train_test_split(np.zeros(150), random_state=seed)", None),
        (
            "X = np.zeros(150)\nfor seed in (1, 2):\n"
            "    train_test_split(X, test_size=0.2, random_state=seed)",
            "54",
        ),
        ("for turn in range(30):\n    train_test_split(np.zeros(150), random_state=0)", "38"),
        (
            "a, b = train_test_split(np.zeros(1000), test_size=0.15)\n"
            "c, d = train_test_split(b, test_size=0.7)",
            "45",
        ),
        ("X = np.random.rand(200, 3)\nRidge().fit(X[:160], y).score(X[160:], y)", "40"),
    ],
)
def test_each_kind_of_split_counts_its_own_way(code, expected, tmp_path):
    assert held_out(tmp_path, code) == expected


@settings(max_examples=60, derandomize=True, deadline=None)
@given(st.integers(10, 400), st.sampled_from(["test_size", "train_size"]), st.integers(5, 95))
def test_rounding_agrees_with_scikit_learn(tmp_path_factory, rows, keyword, percent):
    assume(rows * min(percent, 100 - percent) >= 200)
    share = percent / 100
    _, real = train_test_split(np.zeros(rows), **{keyword: share})
    code = f"train_test_split(np.zeros({rows}), {keyword}={share})"
    assert held_out(tmp_path_factory.mktemp("split"), code, settings=Settings(min_rows=500)) == str(
        len(real)
    )


def test_toy_data_in_a_test_is_quiet_until_it_is_scored(tmp_path):
    test = (
        IMPORTS + "import pytest\n@pytest.fixture\ndef parts():\n"
        "    return train_test_split(np.zeros((20, 2)))\n"
    )
    assert "SA101" not in {each.code for each in check(tmp_path, {"test_it.py": test})}
    test += "def test_score(parts):\n    assert Ridge().fit(parts[0], y).score(parts[1], y)\n"
    assert "SA101" in {each.code for each in check(tmp_path, {"test_it.py": test})}


RECORDS = "".join(f"{row},{row / 2}\n" for row in range(100))


@pytest.mark.parametrize(
    ("text", "arguments", "expected"),
    [
        ("a,b\n" + RECORDS, "", "20"),
        ("\ufeffa,b\r\n" + RECORDS.replace("\n", "\r\n").rstrip(), "", "20"),
        ("a,b\n\n" + RECORDS.replace("\n", "\n\n") + ",\n", "", "20"),
        ("a,b\n" + '1,"two\nlines, here"\n' * 100, "", "20"),
        ("a;b\n" + '1,5;"two\nlines"\n' * 100, ", sep=';'", "20"),
        ("a;b\n" + '1,5;"two\nlines"\n' * 100, "", "20"),
        ("a\tb\n" + RECORDS.replace(",", "\t"), ", sep='\\t'", "20"),
        ("a\n" + "1\n" * 100, "", "20"),
        (",a\n" + RECORDS, "", "20"),
        (RECORDS + "1,2\n", ", header=None", "21"),
        (RECORDS + "1,2\n", ", names=['a', 'b']", "21"),
        ("Yield by plot\na,b\n" + RECORDS, ", skiprows=1", "20"),
        ("Yield by plot\na,b\n" + RECORDS, "", None),
        ("Yield by plot,\na,b\n" + RECORDS, "", None),
        ("a,b\n" + RECORDS, ", chunksize=10", None),
        ("a,b\n" + RECORDS, ", nrows=50", "10"),
        ("a,b\n", "", None),
        ("version https://git-lfs.github.com/spec/v1\noid sha256:0\nsize 99999\n", "", None),
    ],
)
def test_a_table_in_the_project_is_counted_by_records(text, arguments, expected, tmp_path):
    code = f"X = pd.read_csv('data/plots.csv'{arguments})" + SPLIT
    assert held_out(tmp_path, code, {"data/plots.csv": text}) == expected


def test_json_lines_and_npy_are_counted(tmp_path):
    np.save(tmp_path / "plots.npy", np.zeros((75, 3)))
    beside = "from pathlib import Path\nX = np.load(Path(__file__).resolve().parent / 'plots.npy')"
    assert held_out(tmp_path, beside + SPLIT) == "15"
    lines = {"plots.jsonl": '{"a": 1}\n\n' * 55}
    assert held_out(tmp_path, "X = pd.read_json('plots.jsonl', lines=True)" + SPLIT, lines) == "11"


def test_a_file_outside_the_project_is_not_opened(tmp_path):
    (tmp_path / "plots.csv").write_text("a,b\n" + RECORDS)
    assert held_out(tmp_path / "project", "X = pd.read_csv('../plots.csv')" + SPLIT) is None


def test_a_configured_count_stands_for_data_that_lives_elsewhere(tmp_path):
    configured = Settings(rows=(("s3://plots/*.parquet", 300),))
    assert (
        held_out(
            tmp_path, "X = pd.read_parquet('s3://plots/2024.parquet')" + SPLIT, settings=configured
        )
        == "60"
    )


@pytest.mark.parametrize(("record", "exact"), [("1,2\n", True), ('1,"2"\n', False)])
def test_a_large_file_gets_its_count_or_a_lower_bound(record, exact, tmp_path):
    (tmp_path / "large.csv").write_text("a,b\n" + record * 400_000)
    found = data_files.describe(str(tmp_path / "large.csv"), data_files.Layout("csv"))
    assert (
        (found.low, found.high) == (400_000, 400_000)
        if exact
        else 100_000 < found.low < 400_000 and found.high is None
    )


def notebook(*cells):
    """Each cell is its source, or its source and its saved output."""
    pairs = [(cell, "") if isinstance(cell, str) else cell for cell in cells]
    outputs = [[{"output_type": "stream", "name": "stdout", "text": text}] for _, text in pairs]
    return json.dumps(
        {
            "nbformat": 4,
            "cells": [
                {"cell_type": "code", "source": pair[0], "outputs": output}
                for pair, output in zip(pairs, outputs, strict=True)
            ],
        }
    )


LOAD = IMPORTS + "df = pd.read_csv('far.csv')\nX = df.drop(columns='rent')"


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        ([("df.shape", "(300, 12)"), SPLIT], "60"),
        ([SPLIT, ("print('rows', df.shape)", "rows (300, 12)\n")], "60"),
        ([("print(f'{other.shape} {df.shape}')", "(9, 2) (300, 12)"), SPLIT], "60"),
        ([("len(df)", "300"), SPLIT], "60"),
        ([("df.info()", "RangeIndex: 300 entries, 0 to 299\n"), SPLIT], "60"),
        ([("df", "...\n[300 rows x 12 columns]"), SPLIT], "60"),
        ([("a, b = train_test_split(X)\na.shape, b.shape", "((225, 11), (75, 11))")], "75"),
        ([("df.head().shape", "(5, 12)"), SPLIT], None),
        ([("df[df.rent > 9].shape", "(30, 12)"), SPLIT], None),
        ([("report()\ndf.shape", "(1, 2)\n(300, 12)"), SPLIT], None),
    ],
)
def test_a_shape_in_saved_output_is_a_count(cells, expected, tmp_path):
    assert held_out(tmp_path, "", {"look.ipynb": notebook(LOAD, *cells)}) == expected


@pytest.mark.parametrize(
    ("marked", "expected"),
    [
        ("def test_it(self=None):", "38"),
        ("@pytest.mark.splitaudit(min_rows=30)\ndef test_it():", None),
        ("@pytest.mark.splitaudit(ignore=['small-holdout'])\ndef test_it():", None),
        ("@pytest.mark.splitaudit(ignore='SA2')\ndef test_it():", "38"),
        ("pytestmark = [pytest.mark.splitaudit(ignore='SA1')]\ndef test_it():", None),
        ("@pytest.mark.splitaudit(min_rows=30)\nclass TestIt:\n  def test_it(self):", None),
    ],
)
def test_a_marker_holds_for_the_test_that_it_is_on(marked, expected, tmp_path):
    body = "\n    a, b = train_test_split(np.zeros(150))\n    Ridge().fit(a, y).score(b, y)\n"
    assert (
        held_out(tmp_path, "", {"test_it.py": f"{IMPORTS}import pytest\n{marked}{body}"})
        == expected
    )
