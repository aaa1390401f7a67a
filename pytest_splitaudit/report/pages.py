"""The rules' pages. `python -m pytest_splitaudit.report.pages` prints docs/rules.md."""

import re
from collections.abc import Iterable
from textwrap import fill

from pytest_splitaudit.rules.catalogue import Rule, all_rules

from .terminal import wants_colour
from .words import terminal_width

_FENCED = re.compile(r"(^```.*?^```$)", re.MULTILINE | re.DOTALL)
_REFERENCE_INTRODUCTION = """\
# Rules

<!-- Generated: python -m pytest_splitaudit.report.pages > docs/rules.md -->

An **error** means that the reported score is wrong, and a **warning** that it is at real risk.
A **note** is advice, hidden unless you pass `--level note`. `splitaudit explain CODE` shows the
same pages in a terminal.

| Code | Name | Fires when |
|---|---|---|"""


def print_list(rules: Iterable[Rule]) -> None:
    indent, width = " " * len("SA001  "), terminal_width()
    for rule in rules:
        print(f"{rule.code}  {rule.name}")
        print(fill(rule.summary, width, initial_indent=indent, subsequent_indent=indent))
    print("\nFor one rule's page: splitaudit explain CODE")


def print_page(rule: Rule) -> None:
    page = f"# {rule.code} {rule.name}\n\n{rule.page}"
    if not wants_colour():
        print(_reflowed(page, terminal_width()), end="")
        return
    from rich.console import Console
    from rich.markdown import Markdown

    Console(width=terminal_width()).print(Markdown(page, code_theme="ansi_dark"))


def reference() -> str:
    rules = all_rules().values()
    rows = (
        f"| [{rule.code}](#{rule.code.lower()}-{rule.name}) | {rule.name} | {rule.summary} |"
        for rule in rules
    )
    pages = (
        f"## {rule.code} {rule.name}\n\n" + rule.page.replace("\n## ", "\n### ") for rule in rules
    )
    return "\n".join((_REFERENCE_INTRODUCTION, *rows, "", *(_reflowed(p, 100) for p in pages)))


def _reflowed(page: str, width: int) -> str:
    """Wraps the prose, and leaves code, headings, lists and tables as they are."""

    def wrapped(paragraph: re.Match[str]) -> str:
        if re.search(r"^(?:#|[-*|] )", paragraph[0], re.MULTILINE):
            return paragraph[0]
        return fill(paragraph[0], width, break_long_words=False, break_on_hyphens=False)

    parts = _FENCED.split(page)
    parts[::2] = [re.sub(r".+(?:\n.+)*", wrapped, prose) for prose in parts[::2]]
    return "".join(parts)


if __name__ == "__main__":
    print(reference(), end="")
