import os

import pytest

from pytest_splitaudit.rules.catalogue import all_rules


def test_lists_every_rule(project):
    out = project.run("explain").out
    assert all(f"{code}  {name}\n" in out for code, name in all_rules().values())
    assert max(map(len, out.splitlines())) <= 80


def test_a_prefix_lists_its_group(project):
    out = project.run("explain", "SA1").out
    assert "SA101" in out and "SA201" not in out


@pytest.mark.parametrize("rule", all_rules().values(), ids=all_rules())
def test_a_page_by_code_or_name(project, rule):
    page = project.run("explain", rule.code.lower()).out
    assert page == project.run("explain", rule.name).out
    headings = [line for line in page.splitlines() if line.startswith("## ")]
    assert headings == ["## Why", "## Measured cost", "## Bad", "## Good"]
    assert "{cost}" not in page


def test_a_terminal_gets_the_page_rendered(project):
    coloured = os.environ | {"FORCE_COLOR": "1", "TERM": "xterm"}
    out = project.spawn("explain", "SA301", env=coloured).out
    assert "\x1b[" in out and "Measured cost" in out and "```" not in out


def test_an_unknown_rule_suggests_the_nearest(project):
    result = project.run("explain", "fit-befor-split")
    assert result.status == 2
    assert "did you mean 'fit-before-split'?" in result.err
