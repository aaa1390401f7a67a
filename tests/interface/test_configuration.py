import pytest
from interface.samples import CANCER, CLEAN, LEAKY, SMALL, UNSEEDED, UNSHUFFLED

CSV_SPLIT = """\
import pandas as pd
from sklearn.model_selection import train_test_split
table = pd.read_csv("s3://bucket/visits.csv")
train, test = train_test_split(table, test_size=0.2, random_state=0)
model.fit(train[["age", "day"]], train["sick"])
model.score(test[["age", "day"]], test["sick"])
print(table["patient"].nunique(), table["day"].max())
"""


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("", ["old/a.py SA301", "src/b.py SA201", "src/c.py SA101"]),
        ('paths = ["old", "src/c.py"]', ["old/a.py SA301", "src/c.py SA101"]),
        ('exclude = ["old", "c.*"]', ["src/b.py SA201"]),
        ('exclude = ["./src/*", "!src/c.py"]', ["old/a.py SA301", "src/c.py SA101"]),
        ('select = ["SA2", "small-holdout"]', ["src/b.py SA201", "src/c.py SA101"]),
        ('ignore = ["SA1", "SA2"]', ["old/a.py SA301"]),
        ('per-file-ignores = { "src/" = ["SA2"], "a.py" = ["ALL"] }', ["src/c.py SA101"]),
        ('levels = { SA201 = "error", SA = "note" }', ["src/b.py SA201"]),
        ('level = "error"', []),
        ("min-rows = 30", ["old/a.py SA301", "src/b.py SA201"]),
    ],
)
def test_keys_that_choose_findings(project, text, expected):
    project.write("old/a.py", UNSHUFFLED)
    project.write("src/b.py", LEAKY)
    project.write("src/c.py", SMALL)
    project.configure(text)
    assert [each for each in project.found() if "SA104" not in each] == expected


def test_levels_and_fail_on_decide_the_status(project):
    project.write("train.py", UNSEEDED)
    project.configure('levels = { unseeded-split = "warning" }')
    assert project.run("check").status == 1
    project.configure('levels = { unseeded-split = "warning" }\nfail-on = "error"')
    assert project.run("check").status == 0
    assert project.run("check", "--fail-on", "warning").status == 1


def test_options_override_the_selection(project):
    project.write("a.py", UNSHUFFLED)
    project.write("b.py", LEAKY)
    project.configure('ignore = ["SA301"]')
    assert project.found("--select", "SA301") == ["a.py SA301"]
    assert project.found("--ignore", "SA201") == []


@pytest.mark.parametrize(
    ("text", "code"),
    [
        ('rows = { "*/visits.csv" = 200 }', "SA101"),
        ('group-columns = ["patient"]', "SA305"),
        ('time-columns = ["day"]', "SA306"),
    ],
)
def test_facts_about_the_data(project, text, code):
    project.write("train.py", CSV_SPLIT)
    assert project.found() == []
    project.configure(text)
    assert project.found() == [f"train.py {code}"]


def test_wrappers(project):
    scaled = CANCER + "X = StandardScaler().fit_transform(X)\n"
    split = "from team.data import cut\na, b, c, d = cut(X, y, test_size=150, stratify=y)\n"
    project.write("train.py", scaled + split)
    assert project.found() == []
    project.configure(
        '[[tool.splitaudit.wrappers]]\nmodule = "team.data"\nnames = ["cut"]\neffect = "split"'
    )
    assert project.found() == ["train.py SA201"]


def test_it_holds_from_a_subfolder(project, monkeypatch):
    project.write("src/deep/a.py", UNSHUFFLED)
    project.write("src/deep/b.py", LEAKY)
    project.write("src/pyproject.toml", "[project]\nname = 'inner'\n")
    project.configure('exclude = ["src/deep/b.py"]')
    monkeypatch.chdir("src/deep")
    assert project.found() == ["a.py SA301"]


def test_an_exclusion_holds_for_a_named_file_and_says_so(project):
    project.write("old/deep/a.py", UNSHUFFLED)
    project.configure('exclude = ["old"]')
    result = project.run("check", "old/deep/a.py")
    assert result.status == 0
    assert "Skipped old/deep/a.py" in result.out


def test_a_nested_project_has_its_own_configuration(project):
    project.write("a.py", UNSHUFFLED)
    project.write("inner/a.py", UNSHUFFLED)
    project.write("inner/b.py", LEAKY)
    project.configure('ignore = ["SA201"]')
    project.configure('ignore = ["SA301"]', "inner")
    expected = ["a.py SA301", "inner/b.py SA201"]
    assert project.found() == project.found("a.py", "inner/a.py", "inner/b.py") == expected


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("exlude = []", "unknown key 'exlude'; did you mean 'exclude'?"),
        ("min_rows = 5", "did you mean 'min-rows'?"),
        ('select = ["SA2011"]', "select: unknown rule 'SA2011'; did you mean 'SA201'?"),
        ('ignore = "SA201"', "ignore: expected a list of strings, found 'SA201'"),
        ('per-file-ignores = { "a.py" = ["small-holdouts"] }', "did you mean 'small-holdout'?"),
        ('levels = { SA201 = "fatal" }', "levels: expected one of 'note', 'warning', 'error'"),
        ("fail-on = []", "fail-on: expected one of"),
        ("min-rows = true", "min-rows: expected a whole number"),
        ('rows = { "a.csv" = -1 }', "rows: expected a whole number"),
        ('paths = ["nowhere"]', "paths: nowhere is not in"),
        ('baseline = "none.json"', "splitaudit check --write-baseline none.json"),
        ('wrappers = [{ module = "a" }]', "wrappers: a wrapper needs `names`"),
        ("select = [", "pyproject.toml cannot be read"),
    ],
)
def test_a_mistake_is_one_line_and_status_2(project, text, message):
    project.write("train.py", CLEAN)
    project.configure(text)
    result = project.run("check")
    assert (result.status, result.out) == (2, "")
    assert message in result.err
    assert len(result.err.splitlines()) == 1
