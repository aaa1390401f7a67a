"""Any valid code is followed to its end, and each place is where Python's own parser has it."""

import ast
import random
import sys

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from static.marked import IMPORTS, check, samples

from pytest_splitaudit.library.table import library_table
from pytest_splitaudit.source.documents import Cell
from pytest_splitaudit.static.interpreter import machine
from pytest_splitaudit.static.syntax import nodes
from pytest_splitaudit.static.syntax.program import parse_program

SCRIPTS = [sample.files["script.py"] for sample in samples() if "script.py" in sample.files]
AWKWARD = '''
@first(1)  # f(x) in a comment
async def run(a: T[g(1)] = h("#"), /, *b, c=lambda d=i(): j(d), **e) -> k():
    """f(x) # in a docstring"""
    x = f"{l(1)!r:>{m()}} # {{}}" "and" 'in' if n() else not o()
    async with p() as q, r():
        await s(*t(), u=v(), **w())
    match aa():
        case {"#": [1, *rest]} | Bb(cc=2) if dd():
            del ee()[1:ff():2], gg().hh
    try: yield from ii()
    except* jj() as kk: raise ll() from mm()
    finally: assert nn(), oo()
    return [pp(
        # qq(
        rr()) for ss in tt() if uu()], {vv(): ww(), **xx()}, (yy := zz())
'''
VALUES = [
    "X",
    "df",
    "df['a']",
    "1",
    "-1",
    "0.5",
    "0",
    "'a'",
    "None",
    "True",
    "[]",
    "[X, X]",
    "(X, y)",
    "{'a': X}",
    "{}",
    "len(X)",
    "lambda v: v",
    "Ridge()",
    "KFold()",
    "range(3)",
    "X.shape",
    "unknown",
    "1e400",
    "np.zeros(0)",
    "df.groupby('a')",
]


def failures(folder, code):
    return [each.message for each in check(folder, {"script.py": code}) if each.code == "SA001"]


def calls_in(node):
    if isinstance(node, nodes.Call):
        yield node
    for child in node if isinstance(node, tuple) else ():
        yield from calls_in(child)


@pytest.mark.parametrize("code", [AWKWARD, *SCRIPTS[::10]], ids=range(1 + len(SCRIPTS[::10])))
def test_calls_are_placed_where_python_places_them(code):
    [cell] = parse_program("script.py", [Cell(None, code)]).cells
    ours = {cell.place(call)[2:] for call in calls_in(cell.body)}
    real = [node for node in ast.walk(ast.parse(code)) if isinstance(node, ast.Call)]
    assert ours and ours <= {
        (n.lineno, n.col_offset + 1, n.end_lineno, n.end_col_offset + 1) for n in real
    }


@pytest.mark.parametrize("seed", range(4))
def test_every_library_call_takes_any_arguments(seed, tmp_path):
    rng, lines = random.Random(seed), []
    for entry in {
        id(entry.facts): entry for entry in library_table().entries if "*" not in entry.name
    }.values():
        for _ in range(3):
            arguments = rng.choices(VALUES, k=rng.randrange(4))
            names = [name for name in entry.parameters if name != "*" and rng.random() < 0.3]
            arguments += [f"{name}={rng.choice(VALUES)}" for name in names] + ["**unknown"] * (
                rng.random() < 0.1
            )
            owner = f"({rng.choice(VALUES)})" if entry.module[0] == "<" else entry.module
            imports = "" if entry.module[0] == "<" else f"import {entry.module}; "
            lines.append(
                f"def f{len(lines)}(X, y):\n"
                f"    {imports}r = {owner}.{entry.name}({', '.join(arguments)})\n"
                "    Ridge().fit(r, r).score(r, y); r.fit(X, y); r.split(X)\n"
            )
    assert failures(tmp_path, IMPORTS + "df = pd.read_csv('a.csv')\n" + "".join(lines)) == []


@settings(max_examples=150, derandomize=True, deadline=None)
@given(st.sampled_from(SCRIPTS), st.sampled_from(SCRIPTS), st.randoms(use_true_random=False))
def test_samples_with_their_expressions_swapped_are_still_followed(
    tmp_path_factory, code, donor, rng
):
    spare = [
        node
        for node in ast.walk(ast.parse(donor))
        if isinstance(node, ast.Call | ast.Subscript | ast.Constant)
    ]

    class Swap(ast.NodeTransformer):
        def visit_JoinedStr(self, node):
            return node

        def generic_visit(self, node):
            is_read = isinstance(node, ast.expr) and isinstance(
                getattr(node, "ctx", ast.Load()), ast.Load
            )
            return (
                rng.choice(spare)
                if is_read and rng.random() < 0.08
                else super().generic_visit(node)
            )

    assert (
        failures(tmp_path_factory.mktemp("swapped"), ast.unparse(Swap().visit(ast.parse(code))))
        == []
    )


def test_recursion_and_a_wide_call_graph_end_quietly(tmp_path):
    code = IMPORTS + "def f0(X):\n    return f30(X - X.mean())\n"
    code += "".join(
        f"def f{n}(X):\n    f{n - 1}(X)\n    return f{n - 1}(X)\n" for n in range(1, 31)
    )
    assert failures(tmp_path, code + "train_test_split(f30(X))\n") == []


def test_a_list_that_holds_itself_is_followed(tmp_path):
    assert (
        failures(
            tmp_path,
            IMPORTS + "a = []\na.append(a)\nd = {}\nd['d'] = d\n"
            "Ridge().fit(a, d, callbacks=[a, [a]])\ntrain_test_split(a, d)\n",
        )
        == []
    )


def test_running_out_of_budget_is_reported_with_what_was_found(tmp_path, monkeypatch):
    monkeypatch.setattr(machine, "MOST_STEPS", 60)
    code = (
        IMPORTS
        + "KFold().split(X)\nfor a in (1, 2, 3):\n    for b in (1, 2, 3):\n"
        + "        print(a)\n" * 9
    )
    assert {each.code for each in check(tmp_path, {"script.py": code})} == {"SA001", "SA301"}


def test_a_fault_of_ours_costs_one_file(tmp_path, monkeypatch):
    monkeypatch.setitem(machine.effect, "shuffle", lambda m, call: 1 / 0)
    found = check(tmp_path, {"a.py": "X_train.shuffle()\n", "b.py": "KFold()\n"})
    assert [each.code for each in found] == ["SA001", "SA301"]


def test_the_code_is_never_run_or_imported(tmp_path):
    trap = f"open({str(tmp_path / 'ran')!r}, 'w')\n"
    trap += "from sklearn.model_selection import KFold\nfolds = KFold()\n"
    assert check(tmp_path, {"trap.py": trap, "script.py": "import trap\ntrap.folds\n"})
    assert not (tmp_path / "ran").exists() and "trap" not in sys.modules


def test_a_leak_is_found_beyond_a_detour_that_is_cut_short(tmp_path):
    chores = "".join(
        f"def chore_{at}():\n    chore_{at + 1}()\n    chore_{at + 2}()\n" for at in range(60)
    )
    scales = "def prepare(X):\n    chore_0()\n    return scaled(X)\n"
    scales += "def scaled(X):\n    return StandardScaler().fit_transform(X)\n"
    files = {
        "tools.py": IMPORTS + scales + chores,
        "run.py": IMPORTS + "import tools\ntrain_test_split(tools.prepare(np.load('x.npy')))\n",
    }
    found = [each for each in check(tmp_path, files) if each.level != "note"]
    assert [(each.code, each.place.path) for each in found] == [
        ("SA201", str(tmp_path / "tools.py"))
    ]
