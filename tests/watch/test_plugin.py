"""The run-time half, through real pytest."""

import json
from xml.etree import ElementTree

import pytest

HELPERS = """
def split(X=X, y=y, **options):
    return train_test_split(X, y, stratify=y, random_state=0, **options)

def scaled_first():
    return split(StandardScaler().fit_transform(X))

def assess(X_train, X_test, y_train, y_test):
    return GaussianNB().fit(X_train, y_train).score(X_test, y_test)
"""
LEAKY_AND_CLEAN = f"""{HELPERS}
def test_leaky():
    assess(*scaled_first())

def test_clean():
    assess(*split())
"""


def test_a_finding_fails_its_test_at_the_users_line(suite):
    suite.write(test_it=LEAKY_AND_CLEAN)
    result = suite.run()
    result.assert_outcomes(passed=1, failed=1)
    result.stdout.fnmatch_lines(
        [
            "*_ test_leaky _*",
            f"test_it.py:{suite.first_line + 4}:18  warning SA201 fit-before-split",
            "*splitaudit: watched tests*",
            "place * split * train * held out * classes* precision",
            "test_it.py:* train_test_split * 450 * 150 * ??/??% | ??/??% * accuracy +/-0.048",
            "  in test_it.py::test_leaky",
            "Watched 1 split: 1 warning.",
        ]
    )
    result.stdout.no_fnmatch_line("*traceback*")


def test_a_test_that_fails_by_itself_shows_both(suite):
    suite.write(test_it=f"{HELPERS}\ndef test_it():\n    assert assess(*scaled_first()) > 1")
    suite.run().stdout.fnmatch_lines(["E *assert*", "*Captured splitaudit call*", "*SA201*"])


def test_toy_splits_are_listed_and_pass(suite):
    suite.write(
        test_it=f"""{HELPERS}
def test_shapes():
    assert len(split(X[:40], y[:40])[1]) == 10

def test_scored():
    assess(*split(X[:60], y[:60]))

def test_scored_by_hand():
    X_train, X_test, y_train, y_test = split(X[:80], y[:80])
    assert np.mean(GaussianNB().fit(X_train, y_train).predict(X_test) == y_test) > 0
"""
    )
    assert suite.failed() == ["test_scored", "test_scored_by_hand"]


@pytest.mark.parametrize("scope", ["function", "class", "module", "package", "session"])
def test_a_fixture_counts_for_the_tests_that_use_it(suite, scope):
    suite.write(
        test_it=f"""{HELPERS}
@pytest.fixture(scope="{scope}")
def parts():
    return scaled_first()

@pytest.fixture(scope="{scope}")
def score(parts):
    return assess(*parts)

def test_first(parts): assess(*parts)
def test_apart(): assess(*split())
def test_second(score): assert score
def test_by_name(request): assess(*request.getfixturevalue("parts"))
"""
    )
    assert suite.failed() == ["test_by_name", "test_first", "test_second"]


def test_tests_that_share_a_split_and_a_model_stay_apart(suite):
    suite.write(
        test_it=f"""{HELPERS}
@pytest.fixture(scope="session")
def parts():
    return split()

@pytest.fixture(scope="session")
def model():
    return GaussianNB().fit(X, y)

def test_leaky(parts, model): model.score(parts[1], parts[3])
def test_refits(parts, model): model.fit(parts[0], parts[2]).score(parts[1], parts[3])
def test_after_the_refit(parts, model): model.score(parts[1], parts[3])
def test_scales_all(parts): StandardScaler().fit_transform(X)
def test_own_split(parts): assess(*train_test_split(X, y, random_state=1))
def test_training_score(): GaussianNB().fit(X, y).score(X, y)
"""
    )
    assert suite.failed() == ["test_leaky"]


def test_a_split_at_import_counts_for_the_tests_that_use_it(suite):
    suite.write(
        test_one=f"""{HELPERS}
PARTS = scaled_first()
SCORE = assess(*PARTS)

def score(): return assess(*PARTS)

def test_rows(): assert score()
def test_result(): assert SCORE
def test_unrelated(): assess(*train_test_split(X, y, random_state=1))
""",
        test_two=f"{HELPERS}\ndef test_same_data(): assess(*split())",
    )
    assert suite.failed() == ["test_result", "test_rows"]


@pytest.mark.parametrize("workers", ["0", "2"])
def test_a_fault_in_conftest_that_no_test_uses_fails_the_run(suite, workers):
    suite.write(conftest=f"{HELPERS}\nPARTS = scaled_first()", test_it="def test_it(): pass")
    result = suite.run("-n", workers, apart=workers != "0")
    result.assert_outcomes(passed=1)
    assert result.ret == pytest.ExitCode.TESTS_FAILED
    result.stdout.fnmatch_lines(["conftest.py:*SA201*", "  at import, in no test"])
    assert result.stdout.str().count("warning SA201") == 1


def test_unittest_classes_and_teardown(suite):
    suite.write(
        test_it=f"""{HELPERS}
import unittest

class Model(unittest.TestCase):
    @classmethod
    def setUpClass(cls): cls.parts = scaled_first()
    def test_method(self): assess(*self.parts)

@pytest.fixture
def late():
    yield
    assess(*scaled_first())

def test_late(late): pass

@pytest.mark.xfail(strict=True)
def test_known(): assess(*scaled_first())
"""
    )
    suite.run().assert_outcomes(failed=1, passed=1, errors=1, xfailed=1)


@pytest.mark.parametrize(
    "setting",
    [
        'ignore = ["fit-before-split"]',
        'fail-on = "error"',
        'levels = { SA201 = "note" }',
        'per-file-ignores = { "test_*.py" = ["SA2"] }',
        'exclude = ["test_it.py"]',
    ],
)
def test_the_configuration_applies(suite, setting):
    suite.write(test_it=LEAKY_AND_CLEAN)
    suite.configure(setting)
    result = suite.run()
    result.assert_outcomes(passed=2)
    assert ("warning SA201" in result.stdout.str()) == setting.startswith("fail-on")


def test_an_ignore_comment_applies(suite):
    comment = "fit_transform(X))  # splitaudit: ignore[SA201] on purpose"
    suite.write(test_it=LEAKY_AND_CLEAN.replace("fit_transform(X))", comment))
    result = suite.run()
    result.assert_outcomes(passed=2)
    result.stdout.fnmatch_lines(["Watched 1 split: no findings (1 ignored or in the baseline)."])


def test_the_static_checks_baseline_applies(suite, pytester):
    from pytest_splitaudit.cli.main import main

    suite.write(test_it=LEAKY_AND_CLEAN)
    main(["check", "--no-cache", "--write-baseline", "accepted.json"])
    suite.configure('baseline = "accepted.json"')
    assert suite.failed(mode="both") == []
    (pytester.path / "accepted.json").unlink()
    assert suite.run().ret == pytest.ExitCode.USAGE_ERROR


def test_the_marker(suite):
    suite.write(
        test_it=f"""{HELPERS}
@pytest.fixture(scope="module")
def visits():
    table = pd.DataFrame(X).assign(patient=np.arange(600) // 6, day=np.arange(600))
    return split(table[[0, 1]])

AT_IMPORT = split(pd.DataFrame(X * 2).assign(ward=np.arange(600) % 7))

def test_undeclared(visits): assess(*visits)

@pytest.mark.splitaudit(group_columns="patient")
def test_groups(visits): assess(*visits)

@pytest.mark.splitaudit(group_columns=["ward"])
def test_groups_at_import(): assess(*AT_IMPORT)

@pytest.mark.splitaudit(time_columns=["day"])
def test_time(visits): assess(*visits)

@pytest.mark.splitaudit(time_columns=["dya"])
def test_misspelt(visits): assess(*visits)

@pytest.mark.splitaudit(min_rows=200)
class TestStricter:
    def test_small(self): assess(*split())

    @pytest.mark.splitaudit(min_rows=20)
    def test_nearest_wins(self): assess(*split(test_size=30))

    @pytest.mark.splitaudit(ignore=["SA1", "SA201"])
    def test_ignored(self): assess(*scaled_first())
"""
    )
    assert suite.failed() == ["test_groups", "test_groups_at_import", "test_small", "test_time"]
    suite.run().stdout.fnmatch_lines(["Not checked: no split showed the declared column `dya`*"])


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ("min_row=5", "unknown option 'min_row'; did you mean 'min_rows'?"),
        ("min_rows=0.2", "min_rows: expected a whole number*"),
        ('ignore="SA999"', "ignore: unknown rule 'SA999'*"),
        ('"SA101"', "give options by name*"),
    ],
)
def test_a_wrong_marker_is_an_error_of_its_test(suite, options, words):
    suite.write(test_it=f"@pytest.mark.splitaudit({options})\ndef test_a(): pass\ndef test_b(): 0")
    result = suite.run()
    result.assert_outcomes(errors=1, passed=1)
    result.stdout.fnmatch_lines([f"@pytest.mark.splitaudit on test_it.py::test_a: {words}"])


def test_the_marker_and_the_fixture_work_without_the_flag(suite, pytester):
    suite.configure("min-rows = 200")
    suite.write(
        test_it=f"""{HELPERS}
@pytest.mark.splitaudit(min_rows=150)
def test_enough(splitaudit): splitaudit.assert_large_enough(scaled_first()[1])
def test_too_few(splitaudit): splitaudit.assert_large_enough(split()[1])
"""
    )
    result = pytester.runpytest("--strict-markers")
    result.assert_outcomes(passed=1, failed=1)
    result.stdout.fnmatch_lines(["E * the holdout has 150 rows, under 200.*"])


@pytest.mark.parametrize("workers", ["0", "2"])
def test_reports_hold_a_fault_of_both_halves_once(suite, workers):
    suite.write(test_it=f"{LEAKY_AND_CLEAN}\ndef test_again(): assess(*scaled_first())")
    files = "--splitaudit-json=out/report.json", "--junitxml=junit.xml"
    result = suite.run("-n", workers, *files, mode="both", apart=workers != "0")
    result.assert_outcomes(passed=1, failed=3)
    summary = result.stdout.str().partition("static check =")[2].partition("short test summary")[0]
    assert summary.count("SA201") == 1
    assert "and 1 more; the static check found it too" in summary

    document = json.loads((suite.path / "out/report.json").read_text())
    (finding,) = document["findings"]
    assert (finding["code"], finding["seen_by"]) == ("SA201", ["static", "runtime"])
    assert finding["tests"] == ["test_it.py::test_again", "test_it.py::test_leaky"]
    assert [(each["train"], each["held_out"]) for each in document["splits"]] == [(450, 150)]

    case = ElementTree.parse(suite.path / "junit.xml").find(".//testcase[@name='test_leaky']")
    assert "SA201" in case.find("failure").get("message")
    assert "warning SA201" in case.find("properties/property").get("value")


def test_a_tolerated_fault_of_both_halves_is_shown_once(suite):
    suite.write(test_it=LEAKY_AND_CLEAN)
    suite.configure('fail-on = "never"')
    assert suite.run(mode="both").stdout.str().count("SA201") == 1


def test_each_half_alone(suite):
    suite.write(test_it=LEAKY_AND_CLEAN)
    assert suite.failed(mode="runtime") == ["test_leaky"]
    assert suite.failed("--splitaudit-json=report.json", mode="static") == ["splitaudit"]
    (finding,) = json.loads((suite.path / "report.json").read_text())["findings"]
    assert finding["seen_by"] == ["static"]


def test_a_json_report_that_cannot_be_written(suite, pytester):
    assert suite.run("--splitaudit-json=.").ret == pytest.ExitCode.USAGE_ERROR
    assert pytester.runpytest("--splitaudit-json=report.json").ret == pytest.ExitCode.USAGE_ERROR


def test_with_no_split_it_says_so_and_imports_no_numpy(suite):
    test = "import sys\ndef test_it(): assert not {'numpy', 'sklearn'} & set(sys.modules)"
    (suite.path / "test_it.py").write_text(test)
    result = suite.run(apart=True)
    result.assert_outcomes(passed=1)
    result.stdout.fnmatch_lines(["Saw no split in the running tests*"])


def test_values_of_the_data_are_never_printed(suite):
    suite.configure('group-columns = ["patient"]\nlevel = "note"')
    suite.write(
        test_it="""
def test_it():
    names = np.array([f"{'se'}cret{number // 6}" for number in range(600)])
    table = pd.DataFrame(X + 31_337).assign(patient=names)
    table, labels = pd.concat([table, table]), np.tile(names[6 * y], 2)
    X_train, X_test, y_train, y_test = train_test_split(table, labels, test_size=90, random_state=0)
    GaussianNB().fit(X_train[[0, 1]], y_train).score(X_test[[0, 1]], y_test)
"""
    )
    printed = suite.run("--splitaudit-json=report.json", "--junitxml=junit.xml").stdout.str()
    assert all(code in printed for code in ("SA101", "SA208", "SA305"))
    for text in (printed, *((suite.path / n).read_text() for n in ("report.json", "junit.xml"))):
        assert "secret" not in text
        assert "3133" not in text.replace(str(suite.path), "")


def test_a_torch_split_counts_once_a_model_is_evaluated(suite):
    pytest.importorskip("torch")
    suite.write(
        test_it="""
import torch
from torch.utils.data import DataLoader, TensorDataset, random_split

@pytest.fixture
def held_out():
    data = TensorDataset(torch.tensor(X).float(), torch.tensor(y))
    return random_split(data, [0.9, 0.1], generator=torch.Generator().manual_seed(0))[1]

def test_shapes(held_out):
    assert len(next(iter(DataLoader(held_out, batch_size=4)))[0]) == 4

def test_eval_mode(held_out):
    torch.nn.Linear(6, 2).eval()(held_out[:][0])

def test_no_gradients(held_out):
    with torch.no_grad():
        assert [torch.nn.Linear(6, 2)(rows) for rows, _ in DataLoader(held_out, batch_size=32)]
"""
    )
    assert suite.failed(apart=True) == ["test_eval_mode", "test_no_gradients"]


def test_installed_tests_take_the_configuration_of_the_root(suite, tmp_path_factory, monkeypatch):
    suite.write(installed_checks=LEAKY_AND_CLEAN)
    elsewhere = tmp_path_factory.mktemp("site")
    (suite.path / "installed_checks.py").rename(elsewhere / "installed_checks.py")
    monkeypatch.syspath_prepend(elsewhere)
    options = "--rootdir", str(suite.path), "--pyargs", "installed_checks"
    suite.run(*options).assert_outcomes(passed=1, failed=1)
    suite.configure('fail-on = "never"')
    suite.run(*options).assert_outcomes(passed=2)
