import pytest
from interface.samples import UNSHUFFLED, notebook

from pytest_splitaudit.project.config import config_for
from pytest_splitaudit.rules.catalogue import finding_of
from pytest_splitaudit.rules.findings import Place
from pytest_splitaudit.triage.pipeline import Report

IMPORT = "from sklearn.model_selection import KFold\n"
IGNORE = "# splitaudit: ignore[SA301] shuffled upstream"


def codes(project, code, name="a.py"):
    project.write(name, code)
    return [each.split()[1] for each in project.found("--level", "note")]


@pytest.mark.parametrize(
    "code",
    [
        f"folds = KFold(5)  {IGNORE}",
        f"folds = [  {IGNORE}\n    KFold(5),\n]",
        f"folds = KFold(\n    5,  {IGNORE}\n)",
        f"folds = KFold(\n    5,\n)  {IGNORE}",
        f"{IGNORE}\n# for the reason above\nfolds = KFold(5)",
        "folds = KFold(5)  # noqa: E501  #splitaudit:ignore[ unshuffled-kfold ]",
        "folds = KFold(5)  # splitaudit: ignore[SA3]",
        "folds = KFold(5)  # splitaudit: ignore[SA301, SA201, SA002] seen when it runs",
        "folds = KFold(5)\n\n# splitaudit: ignore-file[SA301] all shuffled",
    ],
)
def test_silences(project, code):
    assert codes(project, IMPORT + code) == []
    assert project.json()["summary"]["ignored"] == 1


@pytest.mark.parametrize(
    ("code", "expected"),
    [
        (f"folds = KFold(5), '{IGNORE}'", ["SA301"]),
        (f"x = 1  {IGNORE}\nfolds = KFold(5)", ["SA002", "SA301"]),
        (f"{IGNORE}\n\nfolds = KFold(5)", ["SA002", "SA301"]),
        (f"if True:  {IGNORE}\n    folds = KFold(5)", ["SA002", "SA301"]),
        ("folds = KFold(5)  # splitaudit: ignore[SA201]", ["SA301", "SA002"]),
        ("folds = KFold(5)  # splitaudit: ignore[SA301, SA201]", ["SA002"]),
        ("x = 1  # splitaudit: ignore[SA]", ["SA002"]),
        ("# splitaudit: ignore-file[SA301]", ["SA002"]),
    ],
)
def test_does_not_reach_further(project, code, expected):
    assert codes(project, IMPORT + code) == expected


@pytest.mark.parametrize(
    ("comment", "reason"),
    [("ignore", "names no rule"), ("ignore[SA3011]", "did you mean 'SA301'?")],
)
def test_the_finding_says_why_a_miswritten_comment_failed(project, comment, reason):
    project.write("a.py", f"{IMPORT}folds = KFold(5)  # splitaudit: {comment}\n")
    [finding] = project.json()["findings"]
    assert reason in finding["related"][-1]["message"]


def test_in_a_notebook_only_the_file_form_leaves_its_cell(project):
    for form, expected in (("ignore", ["SA002", "SA301"]), ("ignore-file", [])):
        cells = f"x = 1\nx = 2  # splitaudit: {form}[SA301]", UNSHUFFLED
        assert codes(project, notebook(*cells), "a.ipynb") == expected


def test_a_comment_for_a_rule_that_is_off_is_not_called_unused(project):
    project.configure('ignore = ["SA301"]')
    assert codes(project, f"{IMPORT}folds = KFold(5)  {IGNORE}") == []


def test_a_file_that_does_not_parse_can_be_ignored(project):
    assert codes(project, f"{IMPORT}print 'a'  # splitaudit: ignore-file[SA001] kept as is") == []


def test_a_finding_that_knows_only_its_line(project):
    file = project.write("a.py", f"first = cut(\n    5,\n)  {IGNORE}\nsecond = cut(5)\n")
    places = [Place(str(file), None, line, 1, line, 1) for line in (1, 4, 99)]
    report = Report()
    report.add(
        [finding_of("SA301", at, "warning", "") for at in places], config_for(str(project.root))
    )
    assert [finding.place.line for finding in report.failing] == [4, 99]
