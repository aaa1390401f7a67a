import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st
from interface.samples import CLEAN, LEAKY, SEEDED, SMALL, UNSEEDED, UNSHUFFLED, notebook

from pytest_splitaudit.project.config import load_config
from pytest_splitaudit.rules.catalogue import finding_of
from pytest_splitaudit.rules.findings import Place
from pytest_splitaudit.source.sources import Sources
from pytest_splitaudit.triage.baseline import entry_of, write_baseline
from pytest_splitaudit.triage.pipeline import Report

STORED = Path(__file__).with_name("baseline_version_1.json")
SMALL_WHEN_RUN = """\
from sklearn.datasets import load_digits
from sklearn.model_selection import train_test_split
from sklearn.naive_bayes import GaussianNB

def test_accuracy():
    X, y = load_digits(return_X_y=True)
    X_tr, X_te, y_tr, y_te = train_test_split(X[y < 2], y[y < 2], random_state=0)
    assert GaussianNB().fit(X_tr, y_tr).score(X_te, y_te) > 0.5
"""


@pytest.fixture
def legacy(project):
    project.write("src/folds.py", UNSHUFFLED + "folds = KFold(n_splits=5)\n")
    project.write("src/scale.py", LEAKY)
    project.write("études/iris.ipynb", notebook("# Iris", SMALL))
    project.configure('baseline = "baseline.json"')
    assert project.run("check", "--write-baseline", "baseline.json").status == 0
    return project


def test_format_1_is_written_and_read_as_it_was_released(legacy):
    def pytest_status(*options):
        command = [sys.executable, "-m", "pytest", "--splitaudit", *options]
        return subprocess.run(command, capture_output=True).returncode

    legacy.write("tests/test_model.py", SMALL_WHEN_RUN)
    assert pytest_status("--splitaudit-write-baseline=baseline.json") == 0
    assert Path("baseline.json").read_bytes() == STORED.read_bytes()
    assert legacy.found("--baseline", str(STORED)) == []
    assert pytest_status() == 0


def test_only_new_findings_block(legacy):
    result = legacy.run("check")
    assert result.status == 0
    assert result.out.endswith("no new findings (4 in the baseline).\n")
    legacy.write("src/new.py", UNSHUFFLED)
    assert legacy.found() == ["src/new.py SA301"]
    assert len(legacy.found("--no-baseline")) == 5


def test_it_holds_in_a_subfolder_and_in_another_checkout(legacy, monkeypatch):
    moved = legacy.root.rename(legacy.root.with_name("moved"))
    monkeypatch.chdir(moved / "src")
    assert legacy.found() == []


def test_an_accent_matches_in_either_unicode_form(legacy):
    os.rename("études", "e\N{COMBINING ACUTE ACCENT}tudes")
    document = legacy.json()
    assert document["findings"] == document["baseline_fixed"] == []


def test_moved_and_reformatted_code_stays_accepted(legacy):
    moved = "\n\ndef main():\n    folds = (\n        KFold(\n  n_splits = 5,  # five\n))\n"
    legacy.write("src/folds.py", UNSHUFFLED.replace("\nfolds", "\nif True: x = 1; folds") + moved)
    legacy.write("études/iris.ipynb", notebook(*SMALL.replace("0.2", ".20").splitlines()))
    document = legacy.json()
    assert document["findings"] == document["baseline_fixed"] == []


def test_following_another_rules_advice_keeps_a_finding_accepted(legacy):
    edited = SMALL.replace("stratify=y, random_state=0", "random_state=seeds(1, 2)[0]")
    legacy.write("études/iris.ipynb", notebook(edited))
    assert legacy.found() == []
    legacy.write("études/iris.ipynb", notebook(edited.replace("0.2", "0.1")))
    assert legacy.found() == ["études/iris.ipynb SA101"]


def test_one_more_repeat_is_new(legacy):
    legacy.write("src/folds.py", UNSHUFFLED + 2 * "folds = KFold(n_splits=5)\n")
    assert [each["line"] for each in legacy.json()["findings"]] == [4]


def test_it_names_the_entries_that_are_fixed(legacy):
    legacy.write("src/scale.py", CLEAN)
    os.remove("études/iris.ipynb")
    result = legacy.run("check")
    assert result.status == 0
    assert "Fixed since the baseline: 2 findings." in result.out
    assert "src/scale.py  SA201  X = StandardScaler().fit_transform(X)" in result.out


@pytest.mark.parametrize("options", [["src/folds.py"], ["--select", "SA301"]])
def test_a_partial_run_leaves_the_other_entries_alone(legacy, options):
    legacy.write("baseline.json", STORED.read_bytes())
    assert legacy.json(*options)["baseline_fixed"] == []
    legacy.run("check", "--write-baseline", "baseline.json", *options)
    assert Path("baseline.json").read_bytes() == STORED.read_bytes()


def test_a_file_that_stopped_parsing_is_not_called_fixed(legacy):
    legacy.write("src/scale.py", LEAKY + "def (")
    assert legacy.json()["baseline_fixed"] == []


def test_a_fix_takes_one_line_out(legacy):
    legacy.write("baseline.json", STORED.read_bytes())
    legacy.write("src/scale.py", CLEAN)
    legacy.run("check", "--write-baseline", "baseline.json")
    lines = STORED.read_bytes().splitlines()
    assert Path("baseline.json").read_bytes().splitlines() == [
        line for line in lines if b"scale.py" not in line
    ]


def test_notes_go_in_only_when_they_are_shown(project):
    project.write("a.py", UNSEEDED)
    for options, count in (([], 0), (["--level", "note"], 1)):
        project.run("check", "--write-baseline", "b.json", *options)
        assert len(json.loads(Path("b.json").read_text())["entries"]) == count


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ('{"version": 2}', "has format 2"),
        ("<<<<<<< HEAD", "not a splitaudit baseline"),
        ("[]", "not a splitaudit baseline"),
        ('{"version": 1, "entries": [{"path": "a.py"}]}', "it has no 'code'"),
    ],
)
@pytest.mark.parametrize("option", ["--baseline", "--write-baseline"])
def test_another_kind_of_file_is_refused_and_kept(project, content, message, option):
    file = project.write("other.json", content)
    result = project.run("check", option, "other.json")
    assert result.status == 2
    assert message in result.err
    assert file.read_text() == content


statements = st.tuples(st.sampled_from("abc"), st.sampled_from([0.25, 0.5]), st.sampled_from("xy"))
LAYOUTS = (
    "{} = cut({}, '{}')",
    '{}=cut( {}0,"{}" )  # kept',
    "{} = (\n\tcut(\n{},  # share\n u'{}',\n)\n)",
    "\n\n{} = \\\n  cut({}, '''{}''')",
)


def findings_in(file, calls, layouts):
    text, findings = "", []
    for call, layout in zip(calls, layouts, strict=False):
        text += layout.format(*call) + "\n"
        line = text.count("\n")
        place = Place(str(file), None, line, 1, line, 1)
        findings.append(finding_of("SA101", place, "warning", ""))
    file.write_text(text)
    return findings


@SEEDED
@given(st.lists(statements, max_size=6), st.lists(statements, max_size=6), st.randoms())
def test_exactly_the_added_statements_are_new_however_they_are_laid_out(old, new, random):
    with tempfile.TemporaryDirectory() as root:
        file, baseline = Path(root, "a.py"), os.path.join(root, "b.json")
        accepted = findings_in(file, old, random.choices(LAYOUTS, k=6))
        write_baseline(baseline, root, [entry_of(each, Sources()) for each in accepted])
        report = Report()
        findings = findings_in(file, new, random.choices(LAYOUTS, k=6))
        report.add(findings, load_config(root)._replace(baseline=baseline), covers=bool)
    common = sum(min(old.count(call), new.count(call)) for call in set(old))
    assert len(report.shown) == len(new) - common
    assert sum(entry.repeats for entry in report.gone) == len(old) - common
