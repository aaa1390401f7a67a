"""The fixer alone. In each sample, «...» marks the calls that a repair points at."""

import re
import tempfile
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st
from interface.samples import NOTEBOOK_STYLES, SEEDED, notebook

from pytest_splitaudit.fixes.planning import plan_fixes
from pytest_splitaudit.rules.findings import Finding, Place, Repair

DETAILS = {"set-count": (100,), "stratify": (1,), "reorder": (0, 2, 1, 3)}
SPLIT = "a, b, c, d = «split(X, y)»\n"
FIT = "X = «step.fit_transform(X)»\n"
APPLY = "X = step.transform(X)\n"
MOVED = "a, b, c, d = split(X, y)\na = step.fit_transform(a)\nb = step.transform(b)\n"


def unmarked(text):
    return text.replace("«", "").replace("»", "")


def marked_finding(action, marked, file):
    def position(offset):
        lines = unmarked(marked[:offset]).split("\n")
        return len(lines), len(lines[-1]) + 1

    cell = 1 if file.suffix == ".ipynb" else None
    place, *other = (
        Place(str(file), cell, *position(call.start()), *position(call.end()))
        for call in re.finditer("«.*?»", marked, re.DOTALL)
    )
    repair = Repair(action, place, DETAILS.get(action, ()), *other)
    return Finding(place, "warning", "", repair=repair)


def outcome(action, marked, folder, others=()):
    """The new text, or the reason for declining."""
    file = folder / "prepare.py"
    file.write_text(unmarked(marked), encoding="utf-8")
    changes, declined = plan_fixes([marked_finding(action, marked, file)], others)
    return changes[0].after.decode() if changes else f"declined: {declined.popitem()[1]}"


@pytest.mark.parametrize(
    ("action", "marked", "reason"),
    [
        ("shuffle-folds", "«KFold(**options)»", "**kwargs"),
        ("shuffle-folds", "«KFold(5, shuffle=flag)»", "decided elsewhere"),
        ("shuffle-folds", "«KFold(5, False)»", "decided elsewhere"),
        ("shuffle-folds", "folds = «made»", "one call"),
        ("set-count", "«split(X, test_size=SHARE)»", "decided elsewhere"),
        ("set-count", "«split(X, train_size=50)»", "train_size"),
        ("set-count", "«split(X, train_size=0.5, test_size=0.1)»", "train_size"),
        ("stratify", "«split(X, labels())»", "twice"),
        ("stratify", "«split(X, y, shuffle=False)»", "shuffled"),
        ("transform-only", "«Scaler().fit_transform(X)»", "not been fitted"),
        ("transform-only", "«step.fit(X)»", "fit_transform"),
        ("reorder", "a, *rest = «split(X, y)»", "one by one"),
        ("reorder", "return «split(X, y)»", "not assigned"),
        ("move-behind", "X[c] = «step.fit_transform(X[c])»\n" + SPLIT, "part of a table"),
        ("move-behind", "X = «step.fit_transform(load())»\n" + SPLIT, "on the spot"),
        ("move-behind", f"«step.fit(Z)»\n{APPLY}{SPLIT}", "the same rows"),
        ("move-behind", f"«other.fit(X)»\n{APPLY}{SPLIT}", "the same rows"),
        ("move-behind", f"step = «S().fit(X)»\n{APPLY}save(step)\n{SPLIT}", "`step` is used"),
        ("move-behind", FIT + "X = X[:10]\n" + SPLIT, "`X` is used on the way"),
        ("move-behind", FIT + "save(step)\n" + SPLIT, "`step` is used on the way"),
        ("move-behind", FIT + "if quick:\n    " + SPLIT, "same block"),
        ("move-behind", f"if scale:\n    {FIT}if cut:\n    {SPLIT}", "same block"),
        ("move-behind", f"def f(X):\n  {FIT}  if q: return\n  {SPLIT}", "does not always follow"),
        ("move-behind", FIT + SPLIT + "model.fit(X, y)\n", "used elsewhere"),
        ("move-behind", FIT + SPLIT + "print(f'{X}')\n", "used elsewhere"),
        ("move-behind", FIT + SPLIT + "if q:\n    X = 1\nuse(X)\n", "used elsewhere"),
        ("move-behind", "def plot():\n    show(X)\n" + FIT + SPLIT, "used elsewhere"),
        ("move-behind", f"for n in range(3):\n    {FIT}    {SPLIT}", "used elsewhere"),
        ("move-behind", f"def f():\n  global X\n  {FIT}  {SPLIT}", "used elsewhere"),
        ("move-behind", FIT + "a, b = «split(X, stratify=X[:, 0])»\n", "used elsewhere"),
        ("move-behind", FIT + "a, b = «split(X[:, :2])»\n", "straight into"),
        ("move-behind", "X = «step.fit_transform(X, z)»\n" + SPLIT, "`z` is not split"),
    ],
)
def test_declines(action, marked, reason, tmp_path):
    assert re.match(f"declined: .*{re.escape(reason)}", outcome(action, marked, tmp_path))


def test_a_name_that_another_file_imports_stays(tmp_path):
    other = tmp_path / "train.py"
    other.write_text("from prepare import X\n")
    assert "may import `X`" in outcome("move-behind", FIT + SPLIT, tmp_path, [str(other)])


@pytest.mark.parametrize(
    ("action", "marked", "expected"),
    [
        ("shuffle-folds", "«KFold()»", "KFold(shuffle=True, random_state=0)"),
        ("stratify", "a = «(\nsplit(X, y)\n)»", "a = (\nsplit(X, y, stratify=y)\n)"),
        ("shuffle-folds", "«KFold(5,)»", "KFold(5, shuffle=True, random_state=0,)"),
        (
            "shuffle-folds",
            "«KFold(shuffle = False, random_state=None)»",
            "KFold(shuffle = True, random_state=0)",
        ),
        (
            "shuffle-folds",
            "for a, b in «KFold((5), random_state=7)».split(X):\n\tpass",
            "for a, b in KFold((5), random_state=7, shuffle=True).split(X):\n\tpass",
        ),
        (
            "shuffle-folds",
            "if q:\n  f = «KFold(\n    5,  # five\n  )»",
            "if q:\n  f = KFold(\n    5,  # five\n    shuffle=True,\n    random_state=0,\n  )",
        ),
        ("set-count", "«split(X, test_size=1/3)»", "split(X, test_size=100)"),
        ("set-count", "«split(X)»", "split(X, test_size=100)"),
        ("set-count", "«split(X, train_size=.9)»", "split(X, test_size=100)"),
        ("set-count", "«split(X, train_size=0.7, test_size=0.3)»", "split(X, test_size=100)"),
        ("stratify", "«split(X, t['é'])»", "split(X, t['é'], stratify=t['é'])"),
        ("transform-only", "f(«self.s.fit_transform(b, d)»)", "f(self.s.transform(b))"),
        ("reorder", "(a, self.c,\n b, d) = «split(X, y)»", "(a, b,\n self.c, d) = split(X, y)"),
        ("move-behind", FIT + SPLIT, MOVED),
        ("move-behind", f"«step.fit(X)»\n{APPLY}{SPLIT}", MOVED),
        ("move-behind", f"step = «step.fit(X)»\n{APPLY}{SPLIT}", MOVED),
        ("move-behind", f"step = «Scaler().fit(X)»\n{APPLY}{SPLIT}", "step = Scaler()\n" + MOVED),
        ("move-behind", FIT + "print('X')\n" + SPLIT, "print('X')\n" + MOVED),
        ("move-behind", FIT.rstrip() + "  # scale\n" + SPLIT, "# scale\n" + MOVED),
        ("move-behind", FIT + SPLIT + "X = 1\nuse(X)\n", MOVED + "X = 1\nuse(X)\n"),
        (
            "move-behind",
            "def f(t, y, scaler):\n"
            "    Z = «Scaler(1).fit_transform(t[cols], y)»\n"
            "    a, _, c, d = «split(Z, y)»\n"
            "use(Z)\n",
            "def f(t, y, scaler):\n"
            "    scaler_2 = Scaler(1)\n"
            "    a, _, c, d = split(t[cols], y)\n"
            "    a = scaler_2.fit_transform(a, c)\n"
            "use(Z)\n",
        ),
    ],
)
def test_edits(action, marked, expected, tmp_path):
    assert outcome(action, marked, tmp_path) == expected


padding = st.lists(
    st.sampled_from(["\n", "\f\n", "#é\t\\ > 😀\n", "s = '''\n(\"'''\n", "é = [\n 1,\n]  \n"]),
    max_size=4,
).map("".join)
script_forms = st.tuples(st.sampled_from(["\n", "\r\n", "\r"]), st.sampled_from(["", "\ufeff"]))
changes = st.sampled_from(
    [
        ("move-behind", FIT + SPLIT, MOVED),
        (
            "shuffle-folds",
            "é = «K(\n 5,\n)»\n",
            "é = K(\n 5,\n shuffle=True,\n random_state=0,\n)\n",
        ),
        ("stratify", '«split(X, t["y"])»\n', 'split(X, t["y"], stratify=t["y"])\n'),
    ]
)


@SEEDED
@given(changes, padding, padding, script_forms | st.sampled_from(NOTEBOOK_STYLES))
def test_the_file_is_what_its_editor_would_have_saved(change, above, below, form):
    def saved(text):
        if form in NOTEBOOK_STYLES:
            return notebook(text, "last = 1", style=form).encode()
        line_end, mark = form
        return (mark + text.replace("\n", line_end)).encode()

    action, marked, expected = change
    below += "end = 1"
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder, "a.ipynb" if form in NOTEBOOK_STYLES else "a.py")
        file.write_bytes(saved(unmarked(above + marked + below)))
        [made] = plan_fixes([marked_finding(action, above + marked + below, file)]).changes
    assert made.after == saved(above + expected + below)
