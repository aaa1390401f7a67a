"""`splitaudit data`."""

import json
import tracemalloc

import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import load_breast_cancer, load_diabetes, load_digits, load_iris, load_wine
from sklearn.model_selection import train_test_split

from pytest_splitaudit.cli.main import main

ALL = ("--target", "outcome", "--group", "patient", "--time", "day")


@pytest.fixture
def visits():
    rng = np.random.default_rng(0)
    return pd.DataFrame(
        {
            "patient": [f"p{number // 5}" for number in range(1000)],
            "day": pd.date_range("2020-01-01", periods=1000),
            "dose": rng.normal(size=1000).round(4),
            "age": rng.integers(20, 90, size=1000),
            "outcome": rng.choice(["well", "ill"], size=1000),
        }
    )


@pytest.fixture
def data(folder, capsys):
    def run(train, test, *options, index=False):
        for name, frame in (("train.csv", train), ("test.csv", test)):
            frame.to_csv(name, index=index)
        status = main(["data", "train.csv", "test.csv", "--format", "json", *options])
        out, err = capsys.readouterr()
        if status == 2:
            return err
        found = {each["code"]: each["message"] for each in json.loads(out)["findings"]}
        assert status == bool(found)
        return found

    return run


def test_a_sound_split(data, visits, capsys):
    assert data(visits[:800], visits[800:], *ALL) == {}
    assert main(["data", "train.csv", "test.csv"]) == 0
    lines = capsys.readouterr().out.splitlines()
    assert lines[1].split()[:5] == ["test.csv:1:1", "two", "files", "800", "200"]
    assert lines[2].startswith("Not checked without --target")


@pytest.mark.parametrize(
    "load", [load_iris, load_wine, load_breast_cancer, load_digits, load_diabetes]
)
def test_real_data_sets_have_no_fault_but_their_size(data, load):
    table = load(as_frame=True).frame
    for seed in range(3):
        parts = train_test_split(table, random_state=seed)
        assert set(data(*parts, "--target", "target")) <= {"SA101"}


def test_size(data, visits):
    assert data(visits[:950], visits[950:]) == {"SA101": "only 50 of 1,000 rows are held out"}
    assert data(visits[:950], visits[950:], "--min-rows", "50") == {}


def test_a_rare_class(data, visits):
    visits["outcome"] = np.where(np.arange(1000) % 50, "well", "ill")
    found = data(visits[:800], visits[800:], *ALL)
    assert found == {"SA104": "the 200 held-out rows have 4 of the rarest class"}


@pytest.mark.parametrize("index", [False, True])
def test_shared_rows_whatever_the_index_and_the_column_order(data, visits, index):
    test = visits[770:].reset_index(drop=True).iloc[:, ::-1].astype({"age": float})
    found = data(visits[:800], test, index=index)
    assert found == {"SA208": "30 of the 230 held-out rows repeat a training row"}


def test_groups_and_time(data, visits, folder):
    expected = {
        "SA305": "1 value of the group column `patient` is on both sides",
        "SA306": "2 held-out rows are earlier in `day` than a training row",
    }
    train = visits.drop(index=[797, 798])[:798]
    test = visits.drop(index=train.index)
    assert data(train, test, *ALL) == expected
    assert data(train, test) == {}
    columns = 'group-columns = ["patient", "ward"]\ntime-columns = ["day"]'
    (folder / "pyproject.toml").write_text(f"[tool.splitaudit]\n{columns}")
    assert data(train, test) == expected


@pytest.mark.parametrize(
    ("leak", "words"),
    [
        (lambda ill, rng: np.where(ill, "ill", "well"), "is a copy of the target"),
        (lambda ill, rng: np.where(ill, "ward", "home"), "alone predicts"),
        (lambda ill, rng: ill * 10 + rng.normal(size=1000), "alone predicts"),
        (lambda ill, rng: np.where(ill, rng.normal(size=1000), np.nan), "alone predicts"),
    ],
)
@pytest.mark.parametrize("is_labelled", [True, False])
def test_a_feature_that_gives_the_class_away(data, visits, leak, words, is_labelled):
    visits["leak"] = leak(visits["outcome"] == "ill", np.random.default_rng(1))
    test = visits[800:] if is_labelled else visits[800:].drop(columns="outcome")
    assert f"the feature `leak` {words}" in data(visits[:800], test, *ALL)["SA206"]


def test_a_feature_that_gives_an_amount_away(data, visits):
    noise = np.random.default_rng(1).normal(size=1000)
    for spread, codes in ((0.01, ["SA206"]), (0.3, [])):
        visits["outcome"] = 3 * visits["dose"] + 3 * spread * noise
        assert list(data(visits[:800], visits[800:], *ALL)) == codes


def test_other_spellings_of_the_same_values(data, visits):
    visits["town"] = "Z\u00fcrich"
    test = visits[795:].assign(
        town="Zu\u0308rich",
        patient=visits["patient"].str.upper(),
        day=visits["day"].dt.strftime("%Y/%m/%d"),
    )
    found = data(visits[:800], test, *ALL)
    assert list(found) == ["SA208", "SA305", "SA306"]
    assert found["SA208"].startswith("5 of the 205")


def test_what_may_be_a_slip_in_a_file_is_named(data, visits, capsys):
    test = visits[780:].assign(age=None)
    test.loc[999, "outcome"], test.loc[998, "outcome"] = None, "Well"
    assert "SA208" in data(visits[:800], test, *ALL)
    main(["data", "train.csv", "test.csv", *ALL, "--format", "concise"])
    assert capsys.readouterr().err.splitlines() == [
        "splitaudit: test.csv has 1 row whose `outcome` is not in train.csv. "
        "Each spelling counts as a class.",
        "splitaudit: Not compared, as only train.csv has values: `age`.",
        "splitaudit: test.csv has 1 row with no `outcome`.",
    ]


def test_parquet_against_text(folder, visits, capsys):
    visits["dose"] /= 7
    visits["single"] = visits["dose"].astype("float32")
    visits[:800].to_parquet("train.parquet")
    visits[780:].to_csv("test.csv", index=False)
    assert main(["data", "train.parquet", "test.csv", *ALL, "--format", "concise"]) == 1
    printed = capsys.readouterr().out
    assert "20 of the 220 held-out rows repeat" in printed
    assert "19 held-out rows are earlier" in printed


@pytest.mark.parametrize(
    ("change", "options", "words"),
    [
        (lambda test: test, ["--target", "outcom"], "no column 'outcom'; did you mean 'outcome'?"),
        (lambda test: test.drop(columns="patient"), ALL, "test.csv has no column 'patient'"),
        (lambda test: test.assign(day="01/02/2024"), ALL, "dates in ISO 8601 form"),
        (lambda test: test.assign(age="?"), [], "numbers in train.csv and text in test.csv"),
        (lambda test: test.add_prefix("x"), [], "no feature column in common"),
        (lambda test: test[:0], [], "it has no rows"),
        (lambda test: test, ["--min-rows", "0"], "a whole number above 0"),
    ],
)
def test_what_cannot_be_checked_is_a_usage_error(data, visits, change, options, words):
    assert words in data(visits[:800], change(visits[800:]), *options)


def test_names_match_whatever_their_case(data, visits):
    train, test = visits[:800], visits[700:]
    expected = data(train, test, *ALL)
    assert set(expected) == {"SA208", "SA305", "SA306"}
    assert data(train.rename(columns=str.title), test.rename(columns=str.upper), *ALL) == expected


def test_memory_stays_near_the_size_of_the_data(data):
    table = pd.DataFrame(np.random.default_rng(0).normal(size=(20_000, 3)), columns=list("aby"))
    data(table[:200], table[200:400], "--target", "y")  # for the imports
    tracemalloc.start()
    try:
        assert data(table[:16_000], table[16_000:], "--target", "y") == {}
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert peak < 40 * table.to_numpy().nbytes
