"""Lists the rules. A file named `sa201_fit_before_split.py` is all that registers one."""

import os
from functools import cache
from importlib import import_module
from types import ModuleType
from typing import NamedTuple

from pytest_splitaudit.rules.findings import Finding, Level, Place


class Rule(NamedTuple):
    code: str
    name: str

    @property
    def module(self) -> ModuleType:
        return import_module(f".{self.code.lower()}_{self.name.replace('-', '_')}", __package__)

    @property
    def page(self) -> str:
        """The rule's documentation in Markdown, with the measured cost filled in."""
        module = self.module
        return str(module.__doc__).replace("{cost}", module.cost()).strip() + "\n"

    @property
    def summary(self) -> str:
        return str(self.module.__doc__).partition("\n")[0]


@cache
def all_rules() -> dict[str, Rule]:
    """Every rule by its code. Imports none of them."""
    found = {}
    for file in sorted(os.listdir(os.path.dirname(__file__))):
        if file.startswith("sa") and file[2:5].isdigit() and file.endswith(".py"):
            code = file[:5].upper()
            found[code] = Rule(code, file[6:-3].replace("_", "-"))
    return found


def finding_of(code: str, place: Place, level: Level, message: str, fix: str = "") -> Finding:
    """A finding for the rules that are about the files and read no events (SA001, SA002)."""
    return Finding(place, level, message, fix=fix, code=code, name=all_rules()[code].name)
