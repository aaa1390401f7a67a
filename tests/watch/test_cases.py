"""Runs the scripts in cases/*.md, and reads them with the static check too.

`# expect: CODE LEVEL` marks a finding of both halves. A script with `# ran:` marks, or with
`# ran only`, rests on what source cannot show. Any finding without a mark fails.
"""

import json
import re
from pathlib import Path

import pytest

from pytest_splitaudit.cli.main import main

CASE = re.compile(r"^## (.+?)\n.*?^```python\n(.*?)^```$", re.MULTILINE | re.DOTALL)
MARK = re.compile(r"(SA\d+) (error|warning|note)")
WATCHED = re.compile(r"SA(10[134]|20[1-68]|30[1-6]|403)")
SETTINGS = 'group-columns = ["patient"]\ntime-columns = ["day"]\n'
CASES = [
    pytest.param(code, id=f"{page.stem}: {title}")
    for page in sorted(Path(__file__).with_name("cases").glob("*.md"))
    for title, code in CASE.findall(page.read_text(encoding="utf-8"))
]


@pytest.mark.parametrize("code", CASES)
def test_case(code, watch, folder, capsys):
    for package in ("keras", "torch"):
        if f"import {package}" in code:
            pytest.importorskip(package)
    (folder / "pyproject.toml").write_text(f"[tool.splitaudit]\n{SETTINGS}")
    audit = watch(code)
    expected = {
        (number, *mark)
        for number, line in enumerate(audit.script.read_text().splitlines(), 1)
        for mark in MARK.findall(line.partition("#")[2])
    }

    def judged(found):
        return {
            each
            for each in found
            if WATCHED.fullmatch(each[1]) and (each[2] != "note" or each in expected)
        }

    ran = [(each.place.line, each.code, each.level) for each in audit.findings + audit.notes]
    assert judged(ran) == expected
    assert audit.splits or "# no split" in code
    if "# ran" not in code:
        capsys.readouterr()
        main(["check", "--no-cache", "--level", "note", "--format", "json"])
        read = json.loads(capsys.readouterr().out)["findings"]
        assert judged((each["line"], each["code"], each["level"]) for each in read) == expected
