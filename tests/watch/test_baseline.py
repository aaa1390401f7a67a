"""Accepting the watcher's findings, through real pytest."""

import json

import pytest

from pytest_splitaudit.cli.main import main

WRITE = "--splitaudit-write-baseline=accepted.json"
# Only a run shows how many rows this gives.
HELPERS = """
def rows(count):
    kept = rng.permutation(600) < count
    return X[kept], y[kept]

def assess(X_train, X_test, y_train, y_test):
    return GaussianNB().fit(X_train, y_train).score(X_test, y_test)
"""
SMALL = """
def test_{name}():
    assess(*train_test_split(*rows({count}), random_state=0))
"""
SIZES = """
class TestSizes:
    @pytest.mark.parametrize("count", [600, {count}])
    def test_size(self, count):
        {first}
        assess(*train_test_split(*rows(count), random_state=0))

def test_nothing(): pass
"""


def sizes(count=200, first="pass"):
    return HELPERS + SIZES.format(count=count, first=first)


def entries(suite):
    document = json.loads((suite.path / "accepted.json").read_text())
    return [(each["path"], each["code"], each.get("watched_in")) for each in document["entries"]]


@pytest.fixture
def legacy(suite):
    suite.write(
        test_one=HELPERS + SMALL.format(name="one", count=200),
        test_sizes=sizes(),
        test_import=HELPERS + "assess(*train_test_split(*rows(80)))\ndef test_it(): pass",
        script="folds = KFold(5)",
    )
    suite.configure('baseline = "accepted.json"')
    return suite


ALL = [
    ("script.py", "SA301", None),
    ("test_import.py", "SA101", "test_import.py"),
    ("test_one.py", "SA101", "test_one.py"),
    ("test_sizes.py", "SA101", "test_sizes.py"),
]


@pytest.mark.parametrize("options", [(), ("-n", "2")], ids=["alone", "xdist"])
def test_one_run_accepts_both_halves_and_a_later_one_drops_what_is_fixed(legacy, options):
    def run(*more):
        result = legacy.run(*options, *more, mode="both", apart=bool(options))
        assert result.ret == pytest.ExitCode.OK
        return result.stdout

    run(WRITE).fnmatch_lines(["Accepted 1 static finding and 3 watched findings in accepted.json."])
    assert entries(legacy) == ALL
    legacy.write(test_sizes=sizes(count=500))
    run().fnmatch_lines(["Fixed since the baseline: 1 finding.*", "  test_sizes.py  SA101 *"])
    run(WRITE)
    assert entries(legacy) == ALL[:3]


def test_a_copy_of_an_accepted_statement_in_a_new_test_fails(legacy):
    legacy.run(WRITE)
    tests = (SMALL.format(name=name, count=200) for name in ("new", "one"))
    legacy.write(test_one=HELPERS + "".join(tests))
    assert legacy.failed() == ["test_new"]


def test_check_keeps_the_watchers_entries_and_does_not_call_them_fixed(legacy, capsys):
    legacy.run(WRITE)
    assert main(["check", "--write-baseline", "accepted.json"]) == 0
    assert entries(legacy) == ALL
    assert main(["check"]) == 0
    assert "Fixed" not in capsys.readouterr().out


@pytest.mark.parametrize(
    ("options", "first"),
    [
        (["test_one.py"], "pass"),
        (["test_sizes.py::test_nothing"], "pass"),
        (["test_sizes.py::TestSizes::test_size[600]"], "pass"),
        (["-k", "600"], "pass"),
        (["--collect-only"], "pass"),
        (["--setup-only"], "pass"),
        (["--splitaudit-mode=static"], "pass"),
        ([], "count == 600 or pytest.skip()"),
        (["-x"], "assert count != 600"),
        (["--lf"], "assert count != 600"),
        ([], "syntax error"),
    ],
)
def test_a_partial_run_loses_nothing(legacy, options, first):
    legacy.run(WRITE, mode="both")
    legacy.write(test_sizes=sizes(first=first))
    legacy.run(*options).stdout.no_fnmatch_line("Fixed since*")
    legacy.run(WRITE, *options)
    assert entries(legacy) == ALL


def test_a_shared_fixture_stays_accepted_until_its_last_user_is_gone(suite):
    fixture = "@pytest.fixture\ndef score(): return assess(*train_test_split(*rows(200)))"
    suite.write(conftest=HELPERS + fixture, test_a="def test_a(score): pass")
    suite.run(WRITE).stdout.fnmatch_lines(['baseline = "accepted.json"'])
    suite.configure('baseline = "accepted.json"')
    suite.write(test_b="def test_b(score): pass")
    assert suite.failed() == []
    (suite.path / "test_a.py").unlink()
    suite.run(WRITE)
    assert entries(suite) == [("conftest.py", "SA101", "test_b.py")]


@pytest.mark.parametrize("name", ["pyproject.toml", "no/folder.json"])
def test_a_file_that_cannot_be_the_baseline_is_a_usage_error(legacy, name):
    before = (legacy.path / "pyproject.toml").read_text()
    assert legacy.run(f"--splitaudit-write-baseline={name}").ret == pytest.ExitCode.USAGE_ERROR
    assert (legacy.path / "pyproject.toml").read_text() == before
