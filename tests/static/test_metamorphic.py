"""Rewriting a sample, without changing what it does, leaves its findings as they were."""

import ast
import json
import random
import re
from collections import Counter

import pytest
from static.marked import check, samples

from pytest_splitaudit.rules.names import role_of, side_of

SCRIPTS = [sample for sample in samples() if list(sample.files) == ["script.py"]]
# Names are evidence for roles, and for what an unknown parameter or callable is.
TELLING = re.compile(r"model|net|scal|loader|col|name|mask|idx|self|^_$")


def parts_of(code):
    body = ast.parse(code).body
    imports = [node for node in body if isinstance(node, ast.Import | ast.ImportFrom)]
    definitions = [node for node in body if isinstance(node, ast.FunctionDef | ast.ClassDef)]
    return imports, definitions, [node for node in body if node not in imports + definitions]


def text(nodes, indent=""):
    return "".join(f"{indent}{line}\n" for node in nodes for line in ast.unparse(node).split("\n"))


def rename(tree, names):
    for node in ast.walk(tree):
        if isinstance(node, ast.Name):
            node.id = names.get(node.id, node.id)
        elif isinstance(node, ast.Global):
            node.names = [names.get(name, name) for name in node.names]
    return tree


def renamed(code):
    tree, rng = ast.parse(code), random.Random(0)
    stored = {
        node.id
        for node in ast.walk(tree)
        if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store)
    }
    stored -= {node.arg for node in ast.walk(tree) if isinstance(node, ast.arg)}
    free = sorted(
        name for name in stored if not (role_of(name) or side_of(name) or TELLING.search(name))
    )
    return {
        "script.py": ast.unparse(rename(tree, {name: f"v{rng.randrange(10**6)}" for name in free}))
    }


def aliased(code):
    tree, names = ast.parse(code), {}
    for node in tree.body:
        for alias in node.names if isinstance(node, ast.Import | ast.ImportFrom) else ():
            old = alias.asname or alias.name
            alias.asname = names.setdefault(old, f"library{len(names)}")  # may be imported twice
    return {"script.py": ast.unparse(rename(tree, names))}


def in_helper(code):
    imports, definitions, rest = parts_of(code)
    return {"script.py": f"{text(imports)}def main():\n{text(definitions + rest, '    ')}main()\n"}


def in_class(code):
    imports, definitions, rest = parts_of(code)
    body = text(definitions + rest, " " * 8)
    return {"script.py": f"{text(imports)}class Job:\n    def run(self):\n{body}Job().run()\n"}


def in_another_file(code):
    imports, definitions, rest = parts_of(code)
    work = f"{text(imports + definitions)}def main():\n{text(rest, '    ')}    pass\n"
    return {"jobs/work.py": work, "script.py": "from jobs import work\nwork.main()\n"}


def as_notebook(code):
    cells = [
        {"cell_type": "code", "source": f"%matplotlib inline\n{ast.unparse(node)}"}
        for node in ast.parse(code).body
    ]
    return {"script.ipynb": json.dumps({"nbformat": 4, "cells": cells})}


def verdicts(folder, files):
    return Counter((each.code, each.level) for each in check(folder, files))


def applies(rewrite, code):
    """Moving the top level away from functions that read its names would change the program."""
    _, definitions, rest = parts_of(code)
    if rewrite not in (in_helper, in_class, in_another_file) or not definitions:
        return True
    names = [
        [node for each in nodes for node in ast.walk(each) if isinstance(node, ast.Name)]
        for nodes in (rest, definitions)
    ]
    shared = {node.id for node in names[0] if isinstance(node.ctx, ast.Store)} & {
        node.id for node in names[1]
    }
    return "global " not in code and not (rewrite is in_another_file and shared)


@pytest.mark.parametrize(
    ("code", "rewrite"),
    [
        pytest.param(code, rewrite, id=f"{sample.title}, {rewrite.__name__}")
        for sample in SCRIPTS
        for code in [ast.unparse(ast.parse(sample.files["script.py"]))]
        for rewrite in (renamed, aliased, in_helper, in_class, in_another_file, as_notebook)
        if applies(rewrite, code)
    ],
)
def test_findings_survive_the_rewrite(code, rewrite, tmp_path):
    assert verdicts(tmp_path / "after", rewrite(code)) == verdicts(
        tmp_path / "before", {"script.py": code}
    )
