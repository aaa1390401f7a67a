"""Ordinary files just work, and bad ones cost only themselves."""

import json
import os

import pytest
from hypothesis import given
from hypothesis import strategies as st
from interface.samples import NOTEBOOK_STYLES, SEEDED, UNSHUFFLED, notebook

from pytest_splitaudit.source.documents import Unreadable, cells_of
from pytest_splitaudit.source.lines import logical_lines
from pytest_splitaudit.source.magics import as_python
from pytest_splitaudit.static.interpreter import roots

IMPORT = "from sklearn.model_selection import KFold\n"
NEW_SYNTAX = """\
type Pair[T = int] = tuple[T, T]
def first[T](pair: Pair[T]) -> T: return pair[0]
match first((1, 2)):
    case int(n) if n: print(f"{n!r:>{4}} {"nested"}", t"{n}")
try: pass
except* OSError: pass
try: pass
except KeyError, ValueError: pass
"""


@pytest.mark.parametrize(
    ("name", "content", "line", "column"),
    [
        ("bom.py", UNSHUFFLED.encode("utf-8-sig"), 2, 9),
        ("crlf.py", UNSHUFFLED.replace("\n", "\r\n"), 2, 9),
        ("cr.py", UNSHUFFLED.replace("\n", "\r"), 2, 9),
        ("unended.py", UNSHUFFLED.rstrip(), 2, 9),
        ("cookie.py", f"# coding: latin-1\n{IMPORT}clé = KFold(5)\n".encode("latin-1"), 3, 7),
        ("tabs.py", f"{IMPORT}if True:\n\tfolds = KFold(5)\n", 3, 10),
        ("feed.py", f"{IMPORT}\f\n# a\u2028b\nfolds = KFold(5)\n", 4, 9),
        ("数据 集/é.py", f"{IMPORT}折 = '😀', KFold(5)\n", 2, 10),
        ("new.py", NEW_SYNTAX + UNSHUFFLED, 10, 9),
        ("UPPER.PY", UNSHUFFLED, 2, 9),
        ("UPPER.IPYNB", notebook(UNSHUFFLED), 2, 9),
        ("bom.ipynb", notebook(UNSHUFFLED).encode("utf-8-sig"), 2, 9),
        ("magics.ipynb", notebook(f"%matplotlib inline\n!pip list\n{UNSHUFFLED}"), 4, 9),
        ("semicolon.ipynb", notebook(f"print(1)\n;\n{UNSHUFFLED}"), 4, 9),
        *((f"{style}.ipynb", notebook(UNSHUFFLED, style=style), 2, 9) for style in NOTEBOOK_STYLES),
    ],
    ids=lambda value: value if isinstance(value, str) and len(value) < 20 else "",
)
def test_an_ordinary_file(project, name, content, line, column):
    project.write(name, content)
    [finding] = project.json()["findings"]
    assert [finding[key] for key in ("path", "code", "line", "column")] == [
        name,
        "SA301",
        line,
        column,
    ]
    assert "KFold(" in project.run("check").out.splitlines()[1]


def test_large_saved_outputs(project):
    image = {"output_type": "display_data", "data": {"image/png": "A" * 10_000_000}}
    log = {"output_type": "stream", "name": "stdout", "text": ["epoch\n"] * 100_000}
    project.write("a.ipynb", notebook(UNSHUFFLED, outputs=[image, log]))
    assert project.found() == ["a.ipynb SA301"]


def test_empty_files_and_other_languages_are_quiet(project):
    project.write("r.ipynb", notebook("folds <- KFold(5) %>% sklearn", language="R"))
    project.write("new.ipynb", "")
    project.write("__init__.py", "")
    assert project.found() == []


@pytest.mark.parametrize(
    ("content", "options", "is_counted"),
    [
        ("a;b\r\n" + "1,5;2\r\n" * 60, ", sep=';'", True),
        ("a\tb\n" + "1\t2\n" * 60, ", sep='\\t'", True),
        ("\ufeffa,b\n\n" + "1,2\n\n" * 60, "", True),
        ("a,b\n" + '1,"two\nlines"\n' * 60, "", True),
        ("Visits\na,b\n" + "1,2\n" * 60, ", skiprows=1", True),
        ("Visits\na,b\n" + "1,2\n" * 60, "", False),
    ],
    ids=["semicolons", "tabs", "blank rows", "quoted newlines", "skipped title", "title"],
)
def test_a_data_file_gives_the_right_count_or_none(project, content, options, is_counted):
    project.write("visits.csv", content)
    project.write(
        "a.py",
        "import pandas as pd\nfrom sklearn.model_selection import train_test_split\n"
        f"train, test = train_test_split(pd.read_csv('visits.csv'{options}), test_size=0.5)\n",
    )
    messages = [finding["message"] for finding in project.json()["findings"]]
    assert ["30 of 60 rows" in message for message in messages] == [True] * is_counted


BAD_FILES = {
    "python2.py": IMPORT + "print 'folds', KFold(5)\n",
    "binary.py": bytes(range(256)),
    "utf16.py": UNSHUFFLED.encode("utf-16"),
    "latin1.py": (UNSHUFFLED + "# é\n").encode("latin-1"),
    "cookie.py": "# coding: rot13\n" + UNSHUFFLED,
    "sum.py": IMPORT + "x = " + "+".join(["1"] * 20_000),
    "shifts.py": IMPORT + "x = " + "<<".join(["1"] * 30_000),
    "field.py": IMPORT + "x = f'{" + "+".join(["1"] * 30_000) + "}'",
    "lambdas.py": IMPORT + "x = " + "lambda a, b: " * 30_000 + "1",
    "nested.py": IMPORT + "x = " + "(" * 45 + "1" + ("+1" * 900 + ")") * 45,
    "chain.py": IMPORT + "x = KFold" + ".a()" * 10_000,
    "brackets.py": IMPORT + "x = " + "[" * 5_000 + "]" * 5_000,
    "branches.py": IMPORT + "if a: pass\n" + "elif a: pass\n" * 10_000,
    "blocks.py": IMPORT + "".join(" " * n + "if a:\n" for n in range(2_000)) + " " * 2_000 + "pass",
    "huge.py": IMPORT + "x = 1\n" * 700_000,
    "truncated.ipynb": notebook(UNSHUFFLED)[:-40],
    "binary.ipynb": bytes(range(256)),
    "list.ipynb": "[]",
    "deep.ipynb": "[" * 100_000,
}


@pytest.mark.parametrize("name", BAD_FILES)
def test_a_bad_file_costs_only_itself(project, name):
    project.write(name, BAD_FILES[name])
    project.write("zz.py", UNSHUFFLED)
    result = project.spawn("check")  # its own process, since a parser's crash would end this one
    assert (result.status, result.err) == (1, "")
    assert project.found() == [f"{name} SA001", "zz.py SA301"]


def test_a_file_that_cannot_be_read(project):
    os.symlink("nowhere.py", "link.py")
    project.write("zz.py", UNSHUFFLED)
    assert project.found() == ["link.py SA001", "zz.py SA301"]


def test_an_internal_error_costs_only_its_file(project, monkeypatch):
    run_file = roots.run_file

    def faulty(reader, path, *others):
        return 1 / 0 if path.endswith("a.py") else run_file(reader, path, *others)

    monkeypatch.setattr(roots, "run_file", faulty)
    project.write("a.py", UNSHUFFLED)
    project.write("zz.py", UNSHUFFLED)
    assert project.found() == ["a.py SA001", "zz.py SA301"]


def test_a_broken_cell_costs_only_itself(project):
    project.write("a.ipynb", notebook("# Title", "def (", UNSHUFFLED))
    found = [(each["cell"], each["code"]) for each in project.json()["findings"]]
    assert found == [(2, "SA001"), (3, "SA301")]


cell_texts = st.lists(
    st.sampled_from([*"\n\n\\'\"#%!?()[] \té😀=", "x", "'''", "%%time", "%time ", "pip ", "\r\n"])
).map("".join)
KEYS = "cells cell_type code source outputs text data text/plain metadata kernelspec language"
keys = st.sampled_from(KEYS.split())
json_values = st.recursive(
    st.none() | st.integers() | keys,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(keys, inner, max_size=4),
)


@SEEDED
@given(st.lists(cell_texts, max_size=4), st.sampled_from(NOTEBOOK_STYLES))
def test_a_notebook_reads_back_as_written(sources, style):
    cells = cells_of("a.ipynb", notebook(*sources, style=style).encode())
    assert [(cell.number, cell.text) for cell in cells] == [
        (number, source.replace("\r\n", "\n"))
        for number, source in enumerate(sources, 1)
        if not source.startswith("# ")
    ]


@SEEDED
@given(st.sampled_from(["source", "outputs", "cell_type", "metadata", "cells"]), json_values)
def test_a_damaged_notebook_is_read_or_refused(key, value):
    document = json.loads(notebook("x = 1"))
    (document if key in document else document["cells"][0])[key] = value
    try:
        cells = cells_of("a.ipynb", json.dumps(document).encode())
    except Unreadable as refusal:
        assert "format 4" in refusal.reason
    else:
        assert all(isinstance(cell.text + cell.output, str) for cell in cells)


@SEEDED
@given(cell_texts)
def test_masking_magics_moves_no_character(text):
    masked = as_python(text)
    if masked or "%%" not in text:
        assert list(map(len, masked.split("\n"))) == list(map(len, text.split("\n")))


@SEEDED
@given(cell_texts)
def test_logical_lines_cover_the_text(text):
    pieces = [text[line.start : line.end] for line in logical_lines(text)]
    assert text in ("\n".join(pieces), "\n".join(pieces) + "\n")
