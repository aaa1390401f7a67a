"""Faults that people have reported in public, each beside its correct twin."""

import shutil
from pathlib import Path

import pytest
from static.marked import Sample, check

CASES = sorted((Path(__file__).parent / "cases").iterdir())


@pytest.mark.parametrize("case", CASES, ids=lambda case: case.name)
def test_the_fault_is_reported_once_at_its_line(case, tmp_path):
    files = {path.name: path.read_text() for path in (case / "bad").glob("*.py")}
    [(name, line, code, level)] = Sample(case.name, files).expected
    findings = check(tmp_path, files)
    [finding] = [each for each in findings if each.level != "note" or each.code == code]
    places = [finding.place, *(note.place for note in finding.related)]
    assert (finding.code, finding.level == "note") == (code, level == "note")
    assert any(
        Path(each.path).name == name and each.line <= line <= each.end_line for each in places
    )


@pytest.mark.parametrize("case", CASES, ids=lambda case: case.name)
def test_the_twin_is_quiet(case, tmp_path):
    shutil.copytree(case / "good", tmp_path, dirs_exist_ok=True)
    assert [each for each in check(tmp_path) if each.level != "note"] == []
