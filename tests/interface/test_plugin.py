from xml.etree import ElementTree

import pytest
from interface.samples import CLEAN, LEAKY, UNSHUFFLED, notebook

STATIC = ("--splitaudit", "--splitaudit-mode", "static")


@pytest.fixture
def harness(pytester):
    pytester.makepyprojecttoml('[tool.pytest.ini_options]\ntestpaths = ["tests"]')
    pytester.makepyfile(
        **{"src/train": LEAKY, "src/clean": CLEAN, "tests/test_ok": "def test_ok(): pass"}
    )
    pytester.makefile(".ipynb", folds=notebook(UNSHUFFLED))
    return pytester


def configure(pytester, text):
    with open(pytester.path / "pyproject.toml", "a") as file:
        file.write(f"\n[tool.splitaudit]\n{text}\n")


def test_checks_the_source_as_test_items(harness):
    result = harness.runpytest(*STATIC)
    result.assert_outcomes(passed=3, failed=2)
    result.stdout.fnmatch_lines(
        [
            "collected 5 items",
            "src/train.py:5:5  warning SA201 fit-before-split",
            "  5 | X = StandardScaler().fit_transform(X)",
            "Checked 4 files and * splits: 2 warnings.",
            "FAILED src/train.py::splitaudit*SA201*",
        ]
    )


@pytest.mark.parametrize(
    ("options", "outcomes"),
    [
        (["-k", "train"], {"failed": 1, "deselected": 4}),
        (["-m", "not splitaudit", "--strict-markers"], {"passed": 1, "deselected": 4}),
        (["-x"], {"passed": 1, "failed": 1}),
        (["tests/test_ok.py::test_ok"], {"passed": 3, "failed": 2}),
        (["--deselect", "src/train.py"], {"passed": 3, "failed": 1, "deselected": 1}),
        (["--splitaudit-mode", "runtime"], {"passed": 1}),
    ],
)
def test_pytests_own_options(harness, options, outcomes):
    harness.runpytest(*STATIC, *options).assert_outcomes(**outcomes)


def test_only_the_failed_items_run_again(harness):
    harness.runpytest(*STATIC)
    assert harness.runpytest(*STATIC, "--last-failed").parseoutcomes().get("passed") is None


@pytest.mark.parametrize("path", ["src/train.py", "folds.ipynb"])
def test_an_item_runs_alone_by_its_id_and_its_file_is_not_imported(harness, path):
    harness.makepyfile(**{"src/train": LEAKY + "open('ran', 'w').close()"})
    result = harness.runpytest(*STATIC, f"{path}::splitaudit")
    result.assert_outcomes(failed=1)
    assert not (harness.path / "ran").exists()


def test_xdist_and_junit(harness):
    result = harness.runpytest_subprocess(*STATIC, "-n", "2", "--junitxml", "out.xml")
    result.assert_outcomes(passed=3, failed=2)
    result.stdout.fnmatch_lines(["Checked 4 files*"])
    cases = ElementTree.parse(harness.path / "out.xml").iter("testcase")
    failures = {case.get("classname"): case.findtext("failure") for case in cases}
    assert "SA201" in failures["src.train"]
    assert failures["src.clean"] is None


def test_it_honours_the_configuration_from_a_subfolder(harness, monkeypatch):
    configure(harness, 'exclude = ["*.ipynb"]\nfail-on = "error"')
    monkeypatch.chdir("tests")
    result = harness.runpytest(*STATIC)
    result.assert_outcomes(passed=4)
    result.stdout.fnmatch_lines(["../src/train.py:5:5  warning SA201*"])


def test_bad_configuration_is_a_usage_error(harness):
    configure(harness, "selct = []")
    result = harness.runpytest(*STATIC)
    assert result.ret == pytest.ExitCode.USAGE_ERROR
    result.stderr.fnmatch_lines(["*did you mean 'select'?"])


def test_without_the_flag_it_loads_and_changes_nothing(harness):
    harness.makepyfile(
        **{
            "tests/test_ok": """
            import sys
            def test_modules():
                ours = {name for name in sys.modules if name.startswith("pytest_splitaudit.")}
                assert ours == {"pytest_splitaudit.plugin"}
                assert not {"libcst", "numpy", "rich", "sklearn"} & set(sys.modules)
            """
        }
    )
    harness.runpytest_subprocess().assert_outcomes(passed=1)
    assert not (harness.path / ".splitaudit_cache").exists()
