import runpy
from pathlib import Path

import pytest

# Every branch of the printed code: each way of choosing, for each task and kind of rows.
CALLS = [
    f"{size} {kind}"
    for size in (
        "--rows 120",
        "--rows 120 --candidates 1",
        "--rows 320",
        "--rows 3000",
        "--rows 3000 --no-refit",
        "--rows 3000 --candidates 1",
    )
    for kind in (
        "",
        "--task regression",
        "--groups 100",
        "--groups 100 --task regression",
        "--time-ordered",
        "--rare-share 0.2",
        "--groups 50 --time-ordered",
        "--metric roc-auc --validation 100 --spread 0.3",
    )
] + ["--rows 3000 --rare-share 0.02", "--rows 3000 --groups 3", "--rows 200 --rare-share 0.02"]


def test_one_point_at_ninety_percent_takes_3458_test_rows(cli):
    for rows in (10_000, 100_000):
        plan = cli.json(f"recommend --rows {rows} --accuracy 0.90 --margin 0.01")
        assert (plan["method"], plan["test"]) == ("holdout", 3458)
        assert plan["margin"] == pytest.approx(0.01, rel=0.001)


def test_sixty_rows_get_nested_kfold(cli):
    plan = cli.json("recommend --rows 60")
    assert (plan["method"], plan["folds"], plan["train"], plan["test"]) == ("kfold", 5, 60, 0)
    assert "nested 5-fold" in cli.text("recommend --rows 60")


@pytest.mark.parametrize("task", ["classification", "regression"])
def test_a_million_rows_stay_in_training(cli, task):
    assert cli.json(f"recommend --rows 1000000 --task {task} --candidates 1000")["train"] >= 960_000


def test_the_articles_own_case_gets_its_hundred_rows(cli):
    assert cli.json("recommend --rows 1000 --task regression")["validation"] == 100


def test_an_unreachable_margin_is_said_so(cli):
    line = "recommend --rows 4000 --accuracy 0.9 --margin 0.01"
    plan, text = cli.json(line), cli.text(line)
    assert plan["margin"] == pytest.approx(1.96 * (0.09 / plan["test"]) ** 0.5, rel=0.001)
    assert "cannot give the 1 point asked for: that takes 3,458 test rows" in text
    assert "Nested cross-validation" in text


def test_more_candidates_take_more_validation_rows(cli):
    few, many = (cli.json(f"recommend --rows 1000 --candidates {m}") for m in (30, 1000))
    assert many["validation"] > few["validation"]
    assert "measured up to 1,000" in cli.text("recommend --rows 1000 --candidates 5000")


def test_without_refitting_fewer_rows_can_be_spared(cli):
    assert cli.json("recommend --rows 400")["method"] == "holdout"
    assert cli.json("recommend --rows 400 --no-refit")["method"] == "kfold"


def test_rare_classes_and_groups_raise_the_counts(cli):
    assert cli.json("recommend --rows 100000 --rare-share 0.002")["validation"] == 10_000
    assert cli.json("recommend --rows 100000 --groups 200")["test"] == 10_000
    assert cli.json("recommend --rows 100000 --groups 30")["outer_folds"] == 5


@pytest.mark.parametrize("call", CALLS)
def test_printed_code_runs_and_makes_the_planned_parts(cli, call):
    plan = cli.json(f"recommend {call}")
    assert " ".join(plan["code"].split()) in cli.text(f"recommend {call}")
    Path("plan.py").write_text(plan["code"])
    made = runpy.run_path("plan.py")
    whole_group = len(made["y"]) // 100 + 1 if "--groups" in call else 0
    assert len(made.get("y_test", [])) == pytest.approx(plan["test"], abs=4 * whole_group)
    assert len(made.get("y_val", [])) == pytest.approx(plan["validation"], abs=whole_group)
    if plan["outer_folds"]:
        assert len(made["scores"]) == plan["outer_folds"]
        assert made["scores"].mean() > 0.5


def test_printed_code_keeps_groups_apart_in_time(cli):
    code = cli.json("recommend --rows 3000 --groups 217 --time-ordered")["code"]
    Path("plan.py").write_text(code)
    made = runpy.run_path("plan.py")
    train, validation, test = (made["groups"][made[part]] for part in ("train", "val", "test"))
    assert train.max() < validation.min() <= validation.max() < test.min()


@pytest.mark.parametrize("call", ["--rows 6", "--rows 9", "--rows 30 --time-ordered"])
def test_printed_code_runs_on_the_smallest_data(cli, call):
    Path("plan.py").write_text(cli.json(f"recommend {call}")["code"])
    assert 0 <= runpy.run_path("plan.py")["scores"].mean() <= 1


@pytest.mark.parametrize(
    "call", [*CALLS, "--rows 60", "--rows 1000000", "--rows 20000 --candidates 1000"]
)
def test_printed_code_passes_the_check(cli, call):
    Path("plan.py").write_text(cli.json(f"recommend {call}")["code"])
    report = cli.json("check plan.py --no-cache --level note")
    assert report["findings"] == []
    assert report["summary"]["splits"] >= 1


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        ("--rows 0", "too few rows"),
        ("--rows 500 --validation 500", "leave none of 500"),
        ("--rows 500 --accuracy 90", "between 0 and 1"),
        ("--rows 500 --accuracy nan", "between 0 and 1"),
        ("--rows 500 --margin 0", "margin is a share"),
        ("--rows 500 --candidates 0", "at least 1 candidate"),
        ("--rows 500 --groups 501", "cannot hold 501 groups"),
        ("--rows 500 --groups 2", "too few groups"),
        ("--rows 500 --rare-share 0.001", "too few rows of the rare class"),
        ("--rows 500 --rare-share 0.1 --task regression", "only to classification"),
        ("--rows 500 --accuracy 0.9 --task regression", "only to classification"),
        ("--rows 500 --groups 9 --time-ordered", "at least 40 groups"),
        ("--rows 500 --metric brier", "measure them with --data"),
        ("--rows 500 --metric f2", "no metric is called 'f2'; there are accuracy"),
        ("--rows 500 --metric mae --task classification", "MAE applies only to regression"),
        ("--rows 500 --spread 1", "--spread applies only"),
        ("--rows 5", "too few rows of each class"),
        ("--rows 20 --time-ordered", "at least 30 rows"),
        ("--rows 500 --target y", "--target works only with --data"),
    ],
)
def test_impossible_input(cli, call, cause):
    assert cause in cli.refusal(f"recommend {call}")
