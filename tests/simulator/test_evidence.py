import math
import subprocess
import sys
from itertools import pairwise

import pytest

from pytest_splitaudit.simulator import evidence, regenerate
from pytest_splitaudit.simulator.leaks import LEAKS

TABLE = evidence.table()


def flat(entry, path=()):
    if not isinstance(entry, dict | list):
        return {path: entry}
    items = entry.items() if isinstance(entry, dict) else enumerate(entry)
    return {at: value for key, item in items for at, value in flat(item, (*path, key)).items()}


def test_the_shipped_count_curve_is_what_the_code_measures():
    measured = regenerate.selection_section("regression", (30,))["30"]
    shipped = TABLE["selection_loss"]["regression"]["30"]
    assert flat(measured) == pytest.approx(flat(shipped), rel=1e-4)
    assert TABLE["counts"] == list(regenerate.COUNTS)


def test_the_shipped_kfold_entry_is_what_the_code_measures():
    shipped = evidence.kfold_gain(55)
    assert flat(regenerate.kfold_entry(60)) == pytest.approx(flat(shipped), rel=1e-4)


@pytest.mark.parametrize("kind", ["scaler", "tail-split", "look-ahead", "best-of-m"])
def test_a_shipped_leak_is_what_the_code_measures(kind):
    measured = regenerate.leaks_section(kind)[kind]
    # Another version of scikit-learn may move a few predictions.
    assert flat(measured) == pytest.approx(flat(TABLE["leaks"][kind]), abs=0.001)


def test_the_table_describes_todays_experiments():
    shipped = {kind: (leak["setup"], leak["metric"]) for kind, leak in TABLE["leaks"].items()}
    assert shipped == {kind: (leak.setup, leak.metric) for kind, leak in LEAKS.items()}


def test_every_leak_still_measures_near_its_shipped_gap(cli):
    measured = cli.json("simulate leaks --repeats 5 --seed 1 --workers 1")["leaks"]
    assert [leak["kind"] for leak in measured] == list(TABLE["leaks"])
    for leak in measured:
        shipped = TABLE["leaks"][leak["kind"]]["gap"]
        se_of_five = shipped["se"] * math.sqrt(100 / 5)
        assert leak["gap"]["mean"] == pytest.approx(shipped["mean"], abs=4 * se_of_five), leak


# From an independent run. Its 0.98 on iris is one set of folds; ours is the mean over shuffles.
@pytest.mark.parametrize(
    ("kind", "reported", "true", "within"),
    [
        ("scaler", 0.966, 0.965, 0.006),
        ("feature-selection", 0.79, 0.50, 0.02),
        ("sorted-folds", 0.0, 0.98, 0.025),
    ],
)
def test_leaks_agree_with_an_independent_run(kind, reported, true, within):
    leak = TABLE["leaks"][kind]
    found = leak["reported"]["mean"], leak["true"]["mean"]
    assert found == pytest.approx((reported, true), abs=within)


@pytest.mark.parametrize("kind", LEAKS)
def test_a_leaks_sentence_quotes_the_table(kind):
    sentence, leak = evidence.leak_cost(kind), TABLE["leaks"][kind]
    before, after = sentence.split(" against a true ")
    assert float(before.split()[-1]) == pytest.approx(leak["reported"]["mean"], abs=0.005)
    assert float(after.split()[0].rstrip(".:")) == pytest.approx(leak["true"]["mean"], abs=0.005)
    assert ("near zero" in sentence) == (
        kind in {"scaler", "imputer", "unstratified", "rare-class"}
    )


@pytest.mark.parametrize("task", ["regression", "classification"])
def test_loss_falls_with_rows_and_rises_with_candidates(task):
    counts = (1, 3, 30, 100, 101, 3200, 10**6)
    by_rows = [evidence.selection_loss(count, task=task) for count in counts]
    assert all(more > less > 0 for more, less in pairwise(by_rows))
    sizes = (2, 30, 31, 200, 1000)
    by_size = [evidence.selection_loss(100, candidates=size, task=task) for size in sizes]
    assert all(less < more for less, more in pairwise(by_size))
    assert evidence.selection_loss(100, candidates=10**6, task=task) == pytest.approx(by_size[-1])


def test_findings_can_quote_evidence_without_heavy_imports():
    code = (
        "import sys\n"
        "from pytest_splitaudit.simulator import evidence, sizing\n"
        "evidence.leak_cost('scaler'), sizing.plan_split(500), sizing.optimism(30, 100)\n"
        "print(sorted({'numpy', 'scipy', 'sklearn', 'rich', 'joblib'} & set(sys.modules)))"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "[]"
