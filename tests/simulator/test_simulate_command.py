import os
import subprocess
import sys
from pathlib import Path

import pytest

HOLDOUT = "simulate holdout --rows 200 --validation 50 --repeats 300"
KFOLD = "simulate kfold --rows 60 --folds 5 --repeats 300"
ARTICLE = "simulate article --repeats 20"
LEAKS = "simulate leaks scaler sorted-folds --repeats 10 --workers 1"


def test_holdout_reports_the_same_figures_as_text_and_json(cli):
    result, text = cli.json(HOLDOUT), cli.text(HOLDOUT)
    for key in ("excess", "excess_refit", "selection_loss"):
        assert f"{result[key]['mean']:.5f} ({result[key]['se']:.5f})" in text
    assert set(result["hit_rate"]) == {"mean", "se"}
    assert result["selection_loss"]["p99"] > result["selection_loss"]["mean"]
    assert cli.json(f"{HOLDOUT} --seed 1") != result


def test_kfold_reports_wins_ties_and_losses(cli):
    result, text = cli.json(KFOLD), cli.text(KFOLD)
    assert result["excess_kfold"]["mean"] < result["excess_holdout"]["mean"]
    for key in ("wins", "ties", "losses"):
        assert f"{result[key]['mean']:.1%} ({result[key]['se']:.1%})" in text


def test_article_prints_ours_beside_the_published_figures(cli):
    first = cli.json(ARTICLE)["published"][0]
    text = cli.text(ARTICLE)
    assert f"200 10 rows 0.0152 {first['ours']:.5f} ({first['se']:.5f})" in text
    assert "reconstructed" in text


def test_leaks_says_which_cost_is_near_zero(cli):
    scaler, sorted_folds = cli.text(LEAKS).split("sorted-folds accuracy")
    assert "near zero" in scaler
    assert sorted_folds.startswith(" 0.000 0.9")
    assert "near zero" not in sorted_folds


def test_workers_do_not_change_a_leaks_result(cli):
    line = "simulate leaks tail-split --repeats 20 --workers"
    assert cli.json(f"{line} 1") == cli.json(f"{line} 2")


@pytest.mark.parametrize(
    ("line", "title"),
    [
        (HOLDOUT, "The count and its tail"),
        (KFOLD, "Run by run"),
        (ARTICLE, "The valley, at 200 rows"),
        (LEAKS, "sorted-folds (accuracy)"),
        ("recommend --rows 5000", "test: 1,000"),
    ],
)
def test_plot(cli, line, title):
    assert cli.json(f"{line} --plot out.svg") == cli.json(line)
    assert title in Path("out.svg").read_text(encoding="utf-8")


@pytest.mark.skipif(sys.platform == "win32", reason="needs a pseudo-terminal")
def test_a_terminal_gets_a_progress_bar():
    screen, terminal = os.openpty()
    command = [sys.executable, "-m", "pytest_splitaudit", *HOLDOUT.split()]
    environment = os.environ | {"TERM": "xterm"}
    printed = subprocess.check_output(command, stderr=terminal, env=environment)
    drawn = os.read(screen, 100_000)
    os.close(screen)
    os.close(terminal)
    assert b"holdout, 200 rows" in drawn
    assert printed.startswith(b"Choosing on 50 of 200 rows")


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("holdout --rows 100 --validation 100", "leave none of 100 for training"),
        ("holdout --rows 100 --validation 0", "at least 1 row"),
        ("holdout --rows -5 --validation 1", "rows must be from 2"),
        ("holdout --rows 1000000000 --validation 1", "rows must be from 2"),
        ("kfold --rows 4 --folds 5", "4 rows cannot fill 5 folds"),
        ("kfold --rows 40 --folds 1", "folds must be from 2"),
        ("article --repeats 1", "at least 2 repeats"),
        ("article --seed -1", "negative"),
        ("article --workers 0", "workers cannot be 0"),
        ("article --plot out.txt", ".png"),
        ("article --plot nowhere/out.png", "no folder 'nowhere'"),
        ("leaks scalar", "no leak is called 'scalar'"),
    ],
)
def test_impossible_input(cli, line, cause):
    assert cause in cli.refusal(f"simulate {line}")


def test_plot_without_matplotlib_names_the_extra(cli, monkeypatch):
    monkeypatch.setitem(sys.modules, "matplotlib", None)
    assert "pytest-splitaudit[plot]" in cli.refusal(f"{KFOLD} --plot out.png")
