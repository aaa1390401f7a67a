import json
import shlex
from typing import NamedTuple

import pytest

from pytest_splitaudit.cli.main import main


class Output(NamedTuple):
    status: int
    out: str
    err: str


class CommandLine:
    def __init__(self, capsys):
        self._capsys = capsys

    def run(self, line):
        status = main(shlex.split(line))
        return Output(status, *self._capsys.readouterr())

    def text(self, line):
        output = self.run(line)
        assert (output.status, output.err) == (0, "")
        assert max(map(len, output.out.splitlines())) <= 80
        assert "\x1b" not in output.out
        return " ".join(output.out.split())

    def json(self, line):
        output = self.run(f"{line} --format json")
        assert output.status == 0, output.err
        return json.loads(output.out)

    def refusal(self, line):
        output = self.run(line)
        assert (output.status, output.out) == (2, "")
        assert len(output.err.splitlines()) == 1
        return output.err


@pytest.fixture
def cli(capsys, monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setenv("COLUMNS", "80")
    monkeypatch.delenv("FORCE_COLOR", raising=False)
    return CommandLine(capsys)
