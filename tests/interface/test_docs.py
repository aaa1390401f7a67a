"""Runs the manual. A block with `title="name"` is a file, and a `console` block is a session."""

import ast
import doctest
import os
import re
import shlex
import shutil
import subprocess
import sysconfig
from pathlib import Path

import pytest
import yaml

from pytest_splitaudit.cli.main import parser_for
from pytest_splitaudit.project.config import KEYS, load_config
from pytest_splitaudit.report.formats import FORMATS
from pytest_splitaudit.report.pages import reference

CHECKOUT = Path(__file__).parents[2]
DOCS = CHECKOUT / "docs"
PAGES = [CHECKOUT / "README.md", *sorted(DOCS.glob("*.md"))]
BLOCK = re.compile(r'^```(\w*)(?: title="(.+?)")?\n(.*?)^```$', re.MULTILINE | re.DOTALL)


def blocks(page):
    return BLOCK.findall(page.read_text(encoding="utf-8"))


def test_the_rule_reference_is_current():
    command = "python -m pytest_splitaudit.report.pages > docs/rules.md"
    assert (DOCS / "rules.md").read_text(encoding="utf-8") == reference(), f"run: {command}"


@pytest.mark.parametrize(
    "page",
    [page for page in PAGES if any(title for _, title, _ in blocks(page))],
    ids=lambda page: page.name,
)
def test_sessions_print_what_the_page_shows(page, project):
    path = sysconfig.get_path("scripts") + os.pathsep + os.environ["PATH"]
    for language, title, body in blocks(page):
        if title:
            project.write(title, body)
        for step in re.split(r"^\$ ", body, flags=re.MULTILINE)[1:] * (language == "console"):
            command, _, shown = step.partition("\n")
            printed = subprocess.run(
                f"{command} 2>&1",
                shell=True,
                env=os.environ | {"PATH": path},
                stdout=subprocess.PIPE,
                text=True,
            ).stdout
            assert doctest.OutputChecker().check_output(shown, printed, doctest.ELLIPSIS), printed
    if Path(".github").exists() and shutil.which("actionlint"):
        subprocess.run(["actionlint"], check=True)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_every_sample_is_valid(page, project):
    for language, _, body in blocks(page):
        if language == "toml" and "tool.splitaudit" in body:
            project.write("pyproject.toml", body)
            assert load_config(str(project.root))
        elif language == "yaml":
            assert yaml.safe_load(body)
        elif language == "python" and page.name != "rules.md":  # SA001's sample is broken
            assert ast.parse(body).body
        elif language in ("sh", "console"):
            for call in re.findall(
                r"^(?:\$ )?splitaudit ([a-z][^|>&\n]*)", body.replace("\\\n", ""), re.MULTILINE
            ):
                arguments = shlex.split(call, comments=True)
                assert parser_for(arguments).parse_args(arguments).run


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_to_files(page):
    prose = BLOCK.sub("", page.read_text(encoding="utf-8"))
    targets = re.findall(r"\]\((?!\w+:)([^)#]+)", prose)
    assert [target for target in targets if not (page.parent / target).exists()] == []


@pytest.mark.parametrize(("page", "names"), [("configuration.md", KEYS), ("ci.md", FORMATS)])
def test_every_key_and_format_has_its_row(page, names):
    text = (DOCS / page).read_text(encoding="utf-8")
    assert [name for name in names if f"\n| `{name}` |" not in text] == []
