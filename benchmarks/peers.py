"""How to run each tool on a folder, and which of its findings count as which kind of leak."""

import json
import shutil
import subprocess
import sys
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any, NamedTuple


class Tool(NamedTuple):
    name: str
    arguments: tuple[str, ...]
    findings: Callable[[Any], Iterable[tuple[str, str]]]  # (path, rule), from its JSON
    preprocess: frozenset[str] = frozenset()
    overlap: frozenset[str] = frozenset()
    takes_folders: bool = True

    def command(self, folder: Path, peers: Path | None) -> list[str] | None:
        """None if the tool is not installed."""
        search = Path(sys.executable).parent if self.name == "splitaudit" else peers
        search = search and search.absolute()  # the tool is run in another folder
        program = shutil.which(self.name, path=search)
        files = sorted(
            str(path.relative_to(folder))
            for path in folder.rglob("*")
            if path.suffix in (".py", ".ipynb")
        )
        return program and [program, *self.arguments, *(["."] if self.takes_folders else files)]

    def run(self, folder: Path, peers: Path | None) -> list[tuple[str, str]] | None:
        command = self.command(folder, peers)
        if command is None:
            return None
        output = subprocess.run(command, cwd=folder, capture_output=True, check=False).stdout
        return list(self.findings(json.loads(output)))


def _ours(report: Any) -> Iterable[tuple[str, str]]:
    for each in report["findings"]:
        undersampling = each["code"] == "SA203" and each["level"] != "error"
        yield each["path"], "" if undersampling else each["code"]


def _waldean(report: Any) -> Iterable[tuple[str, str]]:
    for file in report if isinstance(report, list) else [report]:
        yield from ((file["notebook"], flag["flaw_id"]) for flag in file.get("flags", ()))


SPLITAUDIT = Tool(
    "splitaudit",
    ("check", "--no-cache", "--level", "note", "--format", "json"),
    _ours,
    frozenset({"SA201", "SA202"}),
    frozenset({"SA203", "SA205"}),
)
PEERS = [
    Tool(
        "waldean",
        ("check", "--keep-going", "--format", "json"),
        _waldean,
        frozenset({"leakage-fit-before-split"}),
        takes_folders=False,
    ),
    Tool(
        "mlguard-lint",
        ("--format", "json"),
        lambda report: ((each["path"], each["rule_id"]) for each in report),
        frozenset({"MLG001", "MLG002", "MLG018"}),
        frozenset({"MLG003", "MLG004"}),
    ),
    Tool(
        "ml-leakproof",
        ("check", "--format", "json"),
        lambda report: ((each["location"]["file"], each["rule_id"]) for each in report["findings"]),
        frozenset({"P001", "P002", "P003", "S001", "S004", "C001"}),
        frozenset({"S003"}),
    ),
    Tool(
        "timeleak",
        ("--format", "json"),
        lambda report: ((each["path"], each["code"]) for each in report),
        frozenset({"TL001", "TL007"}),
    ),
]
