"""`--diff` and `--fix`, from the analysis to code that runs."""

import os
import subprocess
import sys

import pytest
from interface.samples import (
    CANCER,
    CLEAN,
    IMPORTS,
    LEAKY,
    NOTEBOOK_STYLES,
    SPLIT,
    UNSHUFFLED,
    code_of,
    notebook,
)

SHUFFLED = UNSHUFFLED.replace("=5", "=5, shuffle=True, random_state=0")
SCORE = """\
from sklearn.naive_bayes import GaussianNB
score = GaussianNB().fit(X_tr, y_tr).score(X_te, y_te)
"""
REFIT = (
    "step = StandardScaler()\nX_tr = step.fit_transform(X_tr)\nX_te = step.fit_transform(X_te)\n"
)
SEVERAL_FAULTS = """\
X = StandardScaler().fit_transform(X)
X_tr, y_tr, X_te, y_te = train_test_split(X, y, test_size=0.1, random_state=0)
"""
IS_SCALED_ON_TRAINING_ROWS = "abs(X_tr.mean(0)).max() < 1e-9 < abs(X_te.mean(0)).max() < 1"

# For each rule, a faulty script and what holds only once it is fixed.
FAULTS = {
    "SA101": (CANCER + SPLIT.format(0.1) + SCORE, "len(X_te) >= 100"),
    "SA201": (LEAKY + SCORE, IS_SCALED_ON_TRAINING_ROWS),
    "SA204": (CLEAN + REFIT + SCORE, IS_SCALED_ON_TRAINING_ROWS),
    "SA207": (CLEAN.replace("X_te, y_tr", "y_tr, X_te"), "X_te.shape == (150, 30)"),
    "SA301": (UNSHUFFLED, "folds.shuffle and folds.random_state == 0"),
    "SA304": (CLEAN.replace(" stratify=y,", "") + SCORE, "abs(y_te.mean() - y.mean()) < 0.004"),
}


def holds(file, claim):
    names = {}
    exec(code_of(file), names)
    return bool(eval(claim, names))


@pytest.mark.parametrize("kind", ["py", "ipynb"])
@pytest.mark.parametrize("code", FAULTS)
def test_the_fixed_code_runs_and_is_right(project, code, kind):
    source, claim = FAULTS[code]
    file = project.write(f"a.{kind}", source if kind == "py" else notebook(*source.splitlines()))
    options = ("--level", "note", "--select", code)
    assert project.found(*options) == [f"a.{kind} {code}"]
    assert not holds(file, claim)

    assert project.json("--fix", *options)["summary"]["fixed"] == 1
    assert holds(file, claim)
    assert project.found(*options) == []
    fixed = file.read_bytes()
    assert project.run("check", "--fix", *options).status == 0
    assert file.read_bytes() == fixed


def test_several_fixes_in_one_statement(project):
    file = project.write("a.py", CANCER + SEVERAL_FAULTS + SCORE)
    assert project.run("check", "--fix", "--level", "note").status == 0
    assert holds(file, f"{IS_SCALED_ON_TRAINING_ROWS} and len(X_te) >= 100 and score > 0.8")


def test_a_scaler_that_is_fitted_and_applied_in_two_statements(project):
    scaling = "step = StandardScaler()\nstep.fit(X)\nscaled = step.transform(X)"
    split = SPLIT.format(150).replace("(X,", "(scaled,")
    file = project.write("a.ipynb", notebook(CANCER, scaling, split, SCORE))
    assert project.run("check", "--fix").status == 0
    assert holds(file, IS_SCALED_ON_TRAINING_ROWS)


def test_nothing_is_written_without_fix(project):
    file = project.write("a.py", UNSHUFFLED)
    assert "--fix can mend 1 finding" in project.run("check").out
    assert project.run("check", "--diff").status == 1
    assert file.read_text() == UNSHUFFLED


def test_the_diff_of_a_script_is_a_patch_that_equals_the_fix(project):
    content = ("# coding: latin-1\n" + LEAKY + "# é").replace("\n", "\r\n").encode("latin-1")
    patched, fixed = project.write("a.py", content), project.write("b.py", content)
    patch = subprocess.run(
        [sys.executable, "-m", "pytest_splitaudit", "check", "--diff", "a.py"], capture_output=True
    ).stdout
    subprocess.run(["git", "apply", "--whitespace=nowarn"], input=patch, check=True)
    project.run("check", "--fix", "b.py")
    assert patched.read_bytes() == fixed.read_bytes() != content


def test_the_diff_holds_every_round_and_touches_nothing(project):
    project.write("src/data/rows.csv", "x,y\n" + "".join(f"{n},{n % 2}\n" for n in range(600)))
    project.write("src/loading.py", "import pandas as pd\ntable = pd.read_csv('data/rows.csv')\n")
    loaded = IMPORTS + "from loading import table\nX, y = table[['x']], table['y']\n"
    accepted = project.write("src/accepted.py", UNSHUFFLED)
    project.configure('baseline = "b.json"')
    project.run("check", "--write-baseline", "b.json")
    source = loaded + SEVERAL_FAULTS + "KFold(5)  # splitaudit: ignore[SA301]\n"
    file = project.write("src/a.py", source)

    assert "--fix can mend at least 2 findings" in project.run("check").out
    diff = project.run("check", "--diff")
    assert diff.err == "--fix would mend 3 findings, and leave 0.\n"
    assert file.read_text() == source
    assert project.json("--fix")["summary"]["fixed"] == 3
    assert "scaler.transform(X_te)" in file.read_text()
    subprocess.run(["git", "apply", "--reverse"], input=diff.out, text=True, check=True)
    assert (file.read_text(), accepted.read_text()) == (source, UNSHUFFLED)


def test_the_diff_honours_the_baseline_of_an_outer_project(project):
    project.configure('baseline = "../b.json"', "inner")
    project.write("inner/old.py", UNSHUFFLED)
    project.run("check", "--write-baseline", "b.json")
    project.write("inner/new.py", UNSHUFFLED)
    lines = project.run("check", "--diff", "inner").out.splitlines()
    assert [line for line in lines if line.startswith("+++")] == ["+++ b/inner/new.py"]


def test_the_count_leaves_out_what_the_fixer_declines(project):
    project.write("declined.py", LEAKY + "print(X.shape)\n")
    assert "--fix" not in project.run("check").out
    project.write("scaled.py", LEAKY)
    assert "--fix can mend 1 finding;" in project.run("check").out
    warm = project.spawn("check", env=os.environ | {"PYTHONPROFILEIMPORTTIME": "1"})
    assert "--fix can mend 1 finding;" in warm.out
    assert "pytest_splitaudit.checking" in warm.err
    assert "libcst" not in warm.err
    project.write("user.py", "from scaled import X\n")
    assert "--fix" not in project.run("check").out
    assert "declined.py:5:5  SA201  `X` is used elsewhere" in project.run("check", "--diff").err


def test_the_diff_of_a_notebook_shows_the_cell_as_text(project):
    project.write("a.ipynb", notebook("# Title", "x = '\x1b[2J'\n" + UNSHUFFLED, style="kaggle"))
    lines = project.run("check", "--diff").out.splitlines()
    assert lines[0] == "--- a/a.ipynb:cell 2"
    assert " x = '\\x1b[2J'" in lines
    assert "+" + SHUFFLED.splitlines()[1] in lines


@pytest.mark.parametrize("style", NOTEBOOK_STYLES)
def test_every_other_byte_of_a_notebook_stays(project, style):
    def text(code):
        return notebook("# é > 😀", "%time 1 > 0\n" + code, style=style).encode()

    file = project.write("a.ipynb", text(UNSHUFFLED))
    project.run("check", "--fix")
    assert file.read_bytes() == text(SHUFFLED)


def test_the_mode_and_a_link_stay(project, tmp_path):
    real = tmp_path / "real.py"
    real.write_text(UNSHUFFLED)
    real.chmod(0o751)
    os.symlink(real, "a.py")
    project.run("check", "--fix")
    assert os.path.islink("a.py")
    assert (real.read_text(), real.stat().st_mode & 0o777) == (SHUFFLED, 0o751)


def test_a_failed_write_leaves_the_file_whole(project, monkeypatch):
    def full_disk(*_):
        raise OSError(28, "No space left on device")

    file = project.write("a.py", UNSHUFFLED)
    monkeypatch.setattr(os, "replace", full_disk)
    result = project.run("check", "--fix", "--no-cache")
    assert result.status == 1
    assert "the file cannot be written (No space left on device)" in result.out
    assert file.read_text() == UNSHUFFLED
    assert sorted(os.listdir()) == [".git", "a.py"]


def test_only_what_is_shown_is_fixed(project):
    sources = {
        "accepted.py": UNSHUFFLED,
        "ignored.py": UNSHUFFLED + "# splitaudit: ignore-file[SA301]\n",
        "note.py": FAULTS["SA304"][0],
    }
    files = {project.write(name, source): source for name, source in sources.items()}
    project.run("check", "--write-baseline", "b.json")
    assert "Nothing was fixed." in project.run("check", "--fix", "--baseline", "b.json").out
    assert all(file.read_text() == source for file, source in files.items())


@pytest.mark.parametrize(
    ("evidence", "groups"),
    [("table['lag'] = table['y'].shift(1)", ""), ("", ", groups=table['patient']")],
)
def test_folds_over_time_or_groups_are_never_shuffled(project, evidence, groups):
    source = (
        "import pandas as pd\nfrom sklearn.model_selection import KFold, cross_val_score\n"
        f"table = pd.read_csv('a.csv')\n{evidence}\n"
        f"cross_val_score(model, table[['lag']], table['y'], cv=KFold(5){groups})\n"
    )
    file = project.write("a.py", source)
    project.run("check", "--fix", "--level", "note")
    assert file.read_text() == source


def test_it_says_why_it_declined(project):
    project.write("a.py", LEAKY + "print(X.shape)\n")
    result = project.run("check", "--fix")
    assert result.status == 1
    assert "a.py:5:5  SA201  `X` is used elsewhere too" in result.out
