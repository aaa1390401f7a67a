import json
import subprocess
import sys
from typing import NamedTuple

import pytest

from pytest_splitaudit.cli.main import main


class Result(NamedTuple):
    status: int
    out: str
    err: str


class Workspace:
    """A repository in a temporary folder, which is also the working directory."""

    def __init__(self, root, capture):
        self.root, self._capture = root, capture

    def write(self, name, content):
        file = self.root / name
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_bytes(content if isinstance(content, bytes) else content.encode())
        return file

    def configure(self, text, folder="."):
        self.write(f"{folder}/pyproject.toml", f"[tool.splitaudit]\n{text}\n")

    def run(self, *arguments):
        """The command line, in this process for speed."""
        self._capture.readouterr()
        try:
            status = main(arguments)
        except SystemExit as stop:
            status = stop.code
        out, err = self._capture.readouterr()
        return Result(status, out.decode(errors="replace"), err.decode())

    def spawn(self, *arguments, **options):
        """The command line, as its own process."""
        command = [sys.executable, "-m", "pytest_splitaudit", *arguments]
        done = subprocess.run(command, capture_output=True, encoding="utf-8", **options)
        return Result(done.returncode, done.stdout, done.stderr)

    def json(self, *arguments):
        result = self.run("check", "--format", "json", *arguments)
        assert result.status in (0, 1), result.err
        return json.loads(result.out)

    def found(self, *arguments):
        return [f"{each['path']} {each['code']}" for each in self.json(*arguments)["findings"]]


@pytest.fixture(autouse=True)
def plain_terminal(monkeypatch):
    for name in ("FORCE_COLOR", "NO_COLOR", "GITHUB_WORKSPACE"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setenv("COLUMNS", "80")


@pytest.fixture
def project(tmp_path, monkeypatch, capsysbinary):
    root = tmp_path / "project"
    (root / ".git").mkdir(parents=True)
    monkeypatch.chdir(root)
    return Workspace(root, capsysbinary)
