import os
import subprocess

import pytest
from hypothesis import given
from hypothesis import strategies as st
from interface.samples import SEEDED, UNSHUFFLED
from pathspec import GitIgnoreSpec

from pytest_splitaudit.project import discovery
from pytest_splitaudit.project.patterns import Patterns, is_pattern


def targets(*paths, **options):
    projects = discovery.discover(paths, default=os.getcwd(), **options).projects
    return sorted(os.path.relpath(path) for each in projects for path in each.targets)


def test_agrees_with_git_on_what_is_ignored(project):
    project.write(".gitignore", "\ufeffbuild/\r\n/top.py\r\n*.gen.py\r\n!keep.gen.py\r\n\\\r\n")
    project.write("src/.gitignore", "local_*.py\n!b.gen.py\n/data/**\n")
    names = "top.py a.py build/a.py src/top.py src/build/a.py a.gen.py keep.gen.py local_a.py"
    for name in (names + " src/local_a.py src/b.gen.py src/data/x/a.py src/n.ipynb").split():
        project.write(name, "")
    subprocess.run(["git", "init", "-q"], check=True)
    project.write(".git/info/exclude", "/a.py\n")
    command = ["git", "ls-files", "--others", "--exclude-standard", "*.py", "*.ipynb"]
    expected = sorted(subprocess.check_output(command, text=True).split())
    assert "src/b.gen.py" in expected
    assert targets() == expected
    assert targets("src") == [name for name in expected if name.startswith("src/")]


pattern_parts = st.sampled_from([*"aabb///*?![]\\ .-#", "**", "[ab]"])


@SEEDED
@given(
    st.lists(st.lists(pattern_parts, max_size=4).map("".join), max_size=4),
    st.from_regex(r"[ab*.]{1,3}(/[ab !]{1,2}){0,2}/?", fullmatch=True),
)
def test_the_shortcut_for_patterns_changes_no_verdict(lines, path):
    whole = GitIgnoreSpec.from_lines(filter(is_pattern, lines))
    assert Patterns(lines).verdict(path) == whole.check_file(path).include


def test_skips_environments_and_checkpoints(project):
    for name in ("a.py", "mine/lib/a.py", "conda/lib/a.py", ".ipynb_checkpoints/a.ipynb", "._a.py"):
        project.write(name, "")
    project.write("mine/pyvenv.cfg", "")
    project.write("conda/conda-meta/history", "")
    assert targets() == ["a.py"]


def test_links_end_and_give_no_file_twice(project, tmp_path):
    project.write("src/a.py", "")
    (tmp_path / "shared.py").touch()
    for link, target in {
        "src/up": "..",
        "loop": "loop",
        "twin.py": "src/a.py",
        "shared.py": tmp_path / "shared.py",
    }.items():
        os.symlink(target, link)
    assert targets() == ["shared.py", "src/a.py"]


def test_a_named_path_is_checked_though_git_ignores_it(project):
    project.write(".gitignore", "scratch/\n")
    project.write("scratch/a.py", "")
    assert targets() == []
    assert targets("scratch") == targets("scratch/a.py") == ["scratch/a.py"]


def test_only_discovered_keeps_to_what_a_whole_run_checks(project):
    names = ["src/a.py", "src/.ipynb_checkpoints/a.ipynb", "other/a.py", "one.py", "notes.md"]
    for name in names:
        project.write(name, "")
    project.configure('paths = ["src", "one.py"]')
    assert targets(*names, only_discovered=True) == targets() == ["one.py", "src/a.py"]


def test_a_file_of_another_kind_is_no_silent_pass(project):
    project.write("train.R", "")
    project.write("a.py", "")
    assert project.run("check", "train.R").status == 2
    assert "Skipped train.R" in project.run("check", "train.R", "a.py").out


def test_a_folder_that_cannot_be_listed_is_reported(project, monkeypatch):
    project.write("locked/a.py", "")
    project.write("a.py", UNSHUFFLED)
    scandir = os.scandir

    def refusing(path):  # permissions would not stop a root user
        if str(path).endswith("locked"):
            raise PermissionError(13, "Permission denied")
        return scandir(path)

    monkeypatch.setattr(os, "scandir", refusing)
    assert project.found() == ["a.py SA301", "locked SA001"]


@pytest.mark.parametrize(("start", "root"), [("home", "home"), ("elsewhere", "home/work")])
def test_outside_a_project_the_search_is_bounded(tmp_path, monkeypatch, start, root):
    monkeypatch.setattr(discovery, "MOST_ENTRIES_OUTSIDE_A_PROJECT", 10)
    for name in ("elsewhere/a", "home/work/a", "home/work/b", *(f"home/{n}/c" for n in range(30))):
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / f"{name}.py").touch()
    monkeypatch.chdir(tmp_path / start)
    [found] = discovery.discover([str(tmp_path / "home/work/a.py")], default=os.getcwd()).projects
    assert found.config.root == str(tmp_path / root)
    assert [os.path.basename(file) for file in found.files] == ["a.py", "b.py"]
