import os
import signal
import subprocess
import sys

import pytest
from interface.samples import CLEAN, HEADLINES, LEAKY, SMALL, UNSEEDED, UNSHUFFLED, notebook

COMMAND = [sys.executable, "-m", "pytest_splitaudit", "check"]


@pytest.mark.parametrize("code", HEADLINES)
def test_flags_a_headline_pattern_and_not_its_twin(project, code):
    bad, good = HEADLINES[code]
    project.write("bad.py", bad)
    project.write("good.py", good)
    assert project.found() == [f"bad.py {code}"]
    assert project.spawn("check", "bad.py").status == 1
    assert project.spawn("check", "good.py").status == 0


def test_text_has_a_frame_with_related_places_and_a_fix(project):
    project.write("train.py", LEAKY)
    lines = project.run("check").out.splitlines()
    assert lines[0] == "train.py:5:5  warning SA201 fit-before-split"
    at = lines.index("  5 | X = StandardScaler().fit_transform(X)")
    assert lines[at + 1].startswith("    |     " + "^" * len("StandardScaler().fit_transform(X)"))
    assert any(line.startswith("  6 | ") for line in lines)
    assert any(line.startswith("  fix: ") for line in lines)
    assert lines[-1] == "Checked 1 file and 1 split: 1 warning."
    assert max(map(len, lines)) <= 80


def test_concise_has_one_line_for_each_finding(project):
    project.write("a.py", UNSHUFFLED)
    project.write("b.ipynb", notebook("# Title", UNSHUFFLED))
    first, second, *_ = project.run("check", "--format", "concise").out.splitlines()
    assert first.startswith("a.py:2:9  warning SA301 unshuffled-kfold: KFold")
    assert second.startswith("b.ipynb:cell 2:2:9  warning SA301")


def test_json_has_the_documented_keys(project):
    project.write("src/train.py", LEAKY)
    document = project.json()
    [finding] = document["findings"]
    assert document["version"] == 1
    assert document["summary"].items() >= {"files": 1, "splits": 1}.items()
    expected = {"code": "SA201", "name": "fit-before-split", "level": "warning"}
    expected |= {"path": "src/train.py", "cell": None, "line": 5, "column": 5}
    assert finding.items() >= expected.items()
    assert finding["message"] and finding["evidence"] and finding["fix"]
    assert ("src/train.py", 6) in [(each["path"], each["line"]) for each in finding["related"]]


@pytest.mark.parametrize(
    ("options", "codes"),
    [
        ("--select SA2", "SA201"),
        ("--select small-holdout,sa301", "SA101 SA301"),
        ("--select SA101 --select SA201", "SA101 SA201"),
        ("--ignore SA1,fit-before-split", "SA301"),
        ("--select SA201 --ignore SA2", "SA201"),
        ("--select SA201 --ignore SA201", ""),
        ("--level note --select SA307", "SA307"),
        ("--fail-on note --select SA307", "SA307"),
        ("--level error", ""),
    ],
)
def test_selection(project, options, codes):
    for number, source in enumerate((SMALL, LEAKY, UNSHUFFLED, UNSEEDED)):
        project.write(f"{number}.py", source)
    assert [each.split()[1] for each in project.found(*options.split())] == codes.split()


def test_a_selection_still_reports_what_was_not_checked(project):
    project.write("old.py", "import sklearn\nprint 'hello'\n")
    assert project.found("--select", "SA2") == ["old.py SA001"]
    assert project.found("--ignore", "SA001") == []


@pytest.mark.parametrize(
    ("source", "options", "status"),
    [
        (CLEAN, "", 0),
        (LEAKY, "", 1),
        (LEAKY, "--fail-on error", 0),
        (LEAKY, "--fail-on never", 0),
        (LEAKY, "--level error", 1),
        (UNSEEDED, "--level note", 0),
        (UNSEEDED, "--fail-on note", 1),
        (CLEAN, "missing.py", 2),
        (CLEAN, "--select SA999", 2),
        (CLEAN, "--select ,", 2),
        (CLEAN, "--fix --diff", 2),
        (CLEAN, "--format yaml", 2),
    ],
)
def test_exit_status(project, source, options, status):
    project.write("train.py", source)
    assert project.run("check", *options.split()).status == status


def test_notes_are_counted_in_one_line(project):
    project.write("train.py", UNSEEDED)
    assert project.run("check").out.splitlines() == [
        "1 note hidden. To see all: --level note",
        "Checked 1 file and 1 split: no findings.",
    ]


def test_colour_only_where_it_is_wanted(project):
    project.write("train.py", LEAKY)
    forced = os.environ | {"FORCE_COLOR": "1", "TERM": "xterm"}
    assert "\x1b[" in project.spawn("check", env=forced).out
    assert "\x1b" not in project.spawn("check").out
    assert "\x1b" not in project.spawn("check", env=forced | {"NO_COLOR": "1"}).out


def test_one_file_gets_what_the_whole_project_gives_it(project):
    project.write(
        "pkg/prepare.py",
        "from sklearn.preprocessing import StandardScaler\n"
        "def scaled(X):\n    return StandardScaler().fit_transform(X)\n",
    )
    caller = LEAKY.replace("StandardScaler().fit_transform", "scaled")
    project.write("train.py", "from pkg.prepare import scaled\n" + caller)
    whole = project.json("--no-cache")["findings"]
    assert [each["path"] for each in whole] == ["pkg/prepare.py"]
    assert project.json("--no-cache", "pkg/prepare.py")["findings"] == whole
    assert "  in train.py" in project.run("check").out.splitlines()


def test_no_cache_leaves_nothing_behind(project):
    project.write("train.py", LEAKY)
    project.run("check", "--no-cache")
    assert sorted(os.listdir()) == [".git", "train.py"]


def test_a_warm_run_imports_nothing_heavy(project):
    project.write("train.py", LEAKY)
    project.write(".gitignore", "*.py[cod]\nrain/\n")
    project.run("check")
    result = project.spawn("check", env=os.environ | {"PYTHONPROFILEIMPORTTIME": "1"})
    imported = {line.rpartition("|")[2].strip() for line in result.err.splitlines()}
    assert "argparse" in imported
    assert not imported & {"libcst", "numpy", "pathspec", "pytest", "rich", "sklearn", "tomllib"}


def test_a_closed_pipe_ends_quietly(project):
    project.write("train.py", LEAKY)
    reader, writer = os.pipe()
    os.close(reader)
    done = subprocess.run(COMMAND, stdout=writer, stderr=subprocess.PIPE)
    os.close(writer)
    assert (done.returncode, done.stderr) == (141, b"")


@pytest.mark.skipif(not hasattr(os, "mkfifo"), reason="needs a named pipe")
def test_ctrl_c_ends_quietly(project):
    project.write("train.py", LEAKY)
    os.mkfifo("baseline.json")
    process = subprocess.Popen([*COMMAND, "--baseline", "baseline.json"], stderr=subprocess.PIPE)
    with open("baseline.json", "w"):  # returns once the command waits for its baseline
        process.send_signal(signal.SIGINT)
        _, err = process.communicate()
    assert (process.returncode, err) == (130, b"")
