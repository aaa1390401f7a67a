"""Cached, uncached, parallel and one-file runs agree."""

import json
import os
import subprocess
import sys

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from static.marked import check, samples, save

from pytest_splitaudit.rules.settings import Settings
from pytest_splitaudit.static import snapshot, workers

SPLIT = "from sklearn.model_selection import *\nimport pandas as pd\n"
# Each file's versions. None removes it.
VERSIONS = {
    "steps.py": [
        None,
        "def prepare(table):\n    return table\n",
        "def prepare(table):\n    return table - table.mean()\n",
        "def prepare(table):\n    return table.sample(frac=1)\n",
        "def prepare(table:\n",
    ],
    "steps/__init__.py": [None, "def prepare(table):\n    return table / table.std()\n"],
    "folds.py": [
        None,
        SPLIT + "def assess(X):\n    return cross_val_score(model, X, cv=KFold())\n",
    ],
    "run.py": [
        None,
        SPLIT + "from steps import prepare\ntrain_test_split(prepare(pd.read_csv('plots.csv')))\n",
        "import folds, steps\nfolds.assess(steps.prepare(table))\n",
        SPLIT + "train_test_split(pd.read_csv('clean.csv'))\n",
    ],
    "clean.py": [
        None,
        "import pandas as pd\nt = pd.read_csv('plots.csv')\n"
        "t.fillna(t.mean()).to_csv('clean.csv')\n",
        "import pandas as pd\npd.read_csv('plots.csv').head(40).to_csv('clean.csv')\n",
    ],
    "plots.csv": [None, "a,b\n" + "1,2\n" * 90, "a,b\n" + "1,2\n" * 900],
}
EDITS = st.sampled_from([(name, text) for name, versions in VERSIONS.items() for text in versions])
LEAKY = {"steps.py": VERSIONS["steps.py"][2], "run.py": VERSIONS["run.py"][1]}


@settings(max_examples=40, derandomize=True, deadline=None)
@given(st.lists(st.tuples(EDITS, st.sampled_from([20, 100])), min_size=4, max_size=12))
def test_all_ways_to_run_agree_after_random_edits(tmp_path_factory, edits):
    folder = tmp_path_factory.mktemp("project")
    for (name, text), min_rows in edits:
        if text is None:
            (folder / name).unlink(missing_ok=True)
        else:
            save(folder, {name: text})
        configured = Settings(min_rows=min_rows)
        whole = check(folder, settings=configured)
        assert check(folder, settings=configured, cache=True) == whole
    for path in folder.rglob("*.py"):
        alone = check(folder, settings=configured, targets=[path], cache=True)
        assert alone == [each for each in whole if each.place.path == str(path)]
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(workers, "WORTH_A_WORKER", 1)
        patch.setattr(workers, "BATCH", 1)
        assert check(folder, settings=configured) == whole


@pytest.mark.parametrize(
    "sample", [each for each in samples() if len(each.files) > 1], ids=lambda each: each.title
)
def test_one_file_gets_what_the_whole_project_gives_it(sample, tmp_path):
    whole = check(tmp_path, sample.files)
    assert [
        each for name in sorted(sample.files) for each in check(tmp_path, targets=[name])
    ] == whole


def test_an_unchanged_project_is_not_checked_again(tmp_path, monkeypatch):
    monkeypatch.setattr(snapshot, "SETTLED_NANOSECONDS", 0)
    first = check(tmp_path, LEAKY, cache=True)
    monkeypatch.delattr(workers, "check_all")
    assert first and check(tmp_path, cache=True) == first


def test_an_edit_that_keeps_size_and_time_is_noticed(tmp_path, monkeypatch):
    monkeypatch.setattr(snapshot, "SETTLED_NANOSECONDS", 0)
    assert "SA201" in {each.code for each in check(tmp_path, LEAKY, cache=True)}
    before = (tmp_path / "steps.py").stat()
    save(tmp_path, {"steps.py": LEAKY["steps.py"].replace("mean", "copy")})
    os.utime(tmp_path / "steps.py", ns=(before.st_atime_ns, before.st_mtime_ns))
    assert "SA201" not in {each.code for each in check(tmp_path, cache=True)}


def test_another_version_of_the_tool_does_not_use_the_cache(tmp_path, monkeypatch):
    check(tmp_path, LEAKY, cache=True)
    monkeypatch.setattr("pytest_splitaudit.static.cache._tool_version", lambda: "newer")
    monkeypatch.delattr(workers, "check_all")
    with pytest.raises(ImportError):
        check(tmp_path, cache=True)


@pytest.mark.parametrize(
    "damage",
    [
        lambda _: b"",
        lambda old: old[:-40],
        lambda old: old.replace(b"SA201", b"SA999"),
        lambda _: b"\xff\x00",
    ],
)
def test_a_damaged_cache_is_an_empty_one(damage, tmp_path):
    first, stored = (
        check(tmp_path, LEAKY, cache=True),
        next(tmp_path.glob(".splitaudit_cache/results-*")),
    )
    stored.write_bytes(damage(stored.read_bytes()))
    assert check(tmp_path, cache=True) == first


def test_the_cache_is_plain_json(tmp_path):
    check(tmp_path, LEAKY, cache=True)
    _, *lines = (next(tmp_path.glob(".splitaudit_cache/results-*"))).read_text().split("\n")
    assert all(isinstance(json.loads(line.split("\t")[1]), list | dict) for line in lines)


def test_a_cache_that_cannot_be_written_is_done_without(tmp_path):
    (tmp_path / ".splitaudit_cache").write_text("in the way")
    assert check(tmp_path, LEAKY, cache=True) == check(tmp_path)


def test_runs_at_once_agree(tmp_path):
    save(tmp_path, LEAKY)
    command = [sys.executable, "-m", "pytest_splitaudit", "check", "--format", "concise"]
    runs = [subprocess.Popen(command, cwd=tmp_path, stdout=subprocess.PIPE) for _ in range(3)]
    outputs = {run.communicate()[0] for run in runs}
    assert outputs == {subprocess.run(command, cwd=tmp_path, stdout=subprocess.PIPE).stdout}
    assert b"SA201" in outputs.pop()
