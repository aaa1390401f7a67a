"""Installs the product outside its checkout. Dependencies are borrowed, so no index is needed."""

import json
import os
import shutil
import subprocess
import sys
import sysconfig
import venv
from pathlib import Path
from zipfile import ZipFile

import pytest
from interface.samples import HEADLINES, LEAKY, UNSHUFFLED, notebook

CHECKOUT = Path(__file__).parents[2]
GIT = ["git", "-c", "user.name=test", "-c", "user.email=test@example.invalid"]


def run(*command, status=0, **options):
    done = subprocess.run(command, capture_output=True, text=True, **options)
    assert done.returncode == status, done.stdout + done.stderr
    return done.stdout


def commit_all(folder):
    for arguments in (["init"], ["add", "."], ["commit", "--no-gpg-sign", "-m", "All"]):
        run(*GIT, *arguments, cwd=folder)


@pytest.fixture(scope="module")
def repository(tmp_path_factory):
    copy = tmp_path_factory.mktemp("repository")
    for name in ("pytest_splitaudit", "rules", "simulator"):
        ignore = shutil.ignore_patterns("__pycache__", ".*")
        shutil.copytree(CHECKOUT / name, copy / name, symlinks=True, ignore=ignore)
    for name in ("pyproject.toml", "README.md", ".pre-commit-hooks.yaml"):
        shutil.copy(CHECKOUT / name, copy)
    commit_all(copy)
    return copy


@pytest.fixture(scope="module")
def offline(tmp_path_factory):
    """An environment that lends every installed package except the product."""
    lent = tmp_path_factory.mktemp("dependencies")
    for package in Path(sysconfig.get_path("purelib")).iterdir():
        if "splitaudit" not in package.name:
            (lent / package.name).symlink_to(package)
    return os.environ | {
        "PYTHONPATH": str(lent),
        "PIP_NO_INDEX": "1",
        "PIP_NO_BUILD_ISOLATION": "0",  # pip reads this one inverted
        "PIP_DISABLE_PIP_VERSION_CHECK": "1",
        "PRE_COMMIT_HOME": str(tmp_path_factory.mktemp("hooks")),
    }


@pytest.fixture(scope="module")
def wheel(repository, tmp_path_factory):
    """Built from the source distribution, so that both are tested."""
    folder = tmp_path_factory.mktemp("dist")
    run(sys.executable, "-m", "build", "--no-isolation", "--outdir", folder, repository)
    return next(folder.glob("*.whl"))


def test_the_wheel_has_every_file_under_one_top_level_name(wheel, repository):
    shipped = {name for name in ZipFile(wheel).namelist() if ".dist-info/" not in name}
    assert shipped == {
        Path(folder, name).relative_to(repository).as_posix()
        for folder, _, names in os.walk(repository / "pytest_splitaudit", followlinks=True)
        for name in names
        if "__pycache__" not in folder
    }


@pytest.mark.parametrize("origin", ["wheel", "git"])
def test_an_installed_copy(origin, wheel, repository, offline, project, tmp_path):
    venv.create(tmp_path / "env")
    python, command = tmp_path / "env/bin/python", tmp_path / "env/bin/splitaudit"
    requirement = wheel if origin == "wheel" else f"git+{repository.as_uri()}"
    run(python, "-m", "pip", "install", requirement, env=offline)
    for code, (bad, good) in HEADLINES.items():
        project.write(f"bad/{code}.py", bad)
        project.write(f"good/{code}.py", good)

    found = json.loads(run(command, "check", "--format", "json", env=offline, status=1))["findings"]
    assert [(each["path"], each["code"]) for each in found] == [
        (f"bad/{code}.py", code) for code in HEADLINES
    ]
    assert "no findings" in run(command, "check", "good", env=offline)
    assert "4 failed, 4 passed" in run(
        python, "-m", "pytest", "--splitaudit", env=offline, status=1
    )
    probe = (
        "from importlib.util import find_spec as find\n"
        "print(find('rules'), find('simulator'), find('pytest_splitaudit').origin)"
    )
    assert run(python, "-c", probe, env=offline).startswith(f"None None {tmp_path / 'env'}")


def test_the_pre_commit_hook(repository, offline, project):
    project.write("train.py", LEAKY)
    project.write("folds.ipynb", notebook(UNSHUFFLED))
    project.write("old/train.py", LEAKY)
    project.configure('exclude = ["old"]')
    commit_all(project.root)
    hook = [sys.executable, "-m", "pre_commit", "try-repo", repository, "splitaudit"]
    out = run(*hook, "--all-files", env=offline, status=1)
    assert "\ntrain.py:5:5  warning SA201" in out
    assert "\nfolds.ipynb:cell 1:2:9  warning SA301" in out
    assert "Checked 2 files" in out
