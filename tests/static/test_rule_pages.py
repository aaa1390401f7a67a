"""The samples that `splitaudit explain` shows."""

import re
import runpy

import pytest
from static.marked import check

from pytest_splitaudit.rules.catalogue import all_rules

# SA002 is tested with the interface, and SA208 with the watcher.
RULES = [rule for rule in all_rules().values() if rule.code not in ("SA002", "SA208")]


def sample(rule, heading):
    return re.search(rf"## {heading}\n\n```python\n(.*?)```", rule.page, re.DOTALL)[1]


@pytest.mark.parametrize("rule", all_rules().values(), ids=lambda rule: rule.code)
def test_the_page_has_its_sections_in_order(rule):
    assert re.findall(r"^## (.*)", rule.page, re.MULTILINE) == [
        "Why",
        "Measured cost",
        "Bad",
        "Good",
    ]
    assert "{cost}" not in rule.page


@pytest.mark.parametrize("rule", RULES, ids=lambda rule: rule.code)
def test_the_bad_sample_gets_this_rule_and_no_other_warning(rule, tmp_path):
    findings = check(tmp_path, {"bad.py": sample(rule, "Bad")})
    assert {each.code for each in findings if each.level != "note" or each.code == rule.code} == {
        rule.code
    }


@pytest.mark.parametrize("rule", RULES, ids=lambda rule: rule.code)
def test_the_good_sample_is_quiet_and_runs(rule, tmp_path):
    findings = check(tmp_path, {"good.py": sample(rule, "Good")})
    assert [each for each in findings if each.level != "note" or each.code == rule.code] == []
    if rule.code != "SA001":
        runpy.run_path(str(tmp_path / "good.py"))
