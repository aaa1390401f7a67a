"""What a name says about the rows that it is given to, and the trail that names leave."""

import re

from pytest_splitaudit.rules.findings import Related
from pytest_splitaudit.rules.names import is_mixture, role_of, words_of
from pytest_splitaudit.rules.rows import Label, Rows
from pytest_splitaudit.static.interpreter.machine import Machine
from pytest_splitaudit.static.interpreter.marks import Scored, marks_in
from pytest_splitaudit.static.interpreter.values import Data, Instance, Items, Value
from pytest_splitaudit.static.syntax.program import Spanned

LONGEST_TRAIL = 10
# `test_score` and `train_time` say something of those rows, and are not the rows.
NOT_ROWS = {"score", "acc", "accuracy", "loss", "auc", "error", "rmse", "mse", "mae", "time"}
_NAMES_A_SCORE = re.compile(
    r"acc|score|loss|err|auc|f1|mse|mae|r2|prec|recall|^\W*test\W*$", re.IGNORECASE
)
# Any rows are "evaluated", and scikit-learn calls the scores of folds `test_scores`.
_SAYS_LITTLE = re.compile("eval|scores", re.IGNORECASE)


def name_value(m: Machine, value: Value, name: object, node: Spanned, since: int) -> Value:
    """Values born after `since` are the statement's own; older ones have other names too."""
    if not isinstance(name, str) or not isinstance(value, Data | Items | Instance):
        return value
    if isinstance(value, Items | Instance) and value.born > since and (role := role_of(name)):
        m.heap.set(value, label=Label(role, name, m.place(node)))
    if isinstance(value, Items | Instance) and value.data:
        m.heap.set(value, data=name_value(m, value.data, name, node, since))
    if isinstance(value, Data) and value.is_digest:
        name_score(m, value, name, node)
    if not isinstance(value, Data) or value.is_digest or value.form == "filler":
        return value
    if value.turned:
        m.heap.set(value, turned=False, form="table")
    rows, role, place = value.rows, role_of(name), m.place(node)
    label = rows.label
    if value.form == "opaque" and not NOT_ROWS.isdisjoint(words_of(name)):
        role = None
    if role and not _only_passes_through(m, rows):
        label = Label(role, name, place)
        if not (rows.label and rows.label.role == role and rows.label.place.row == place.row):
            rows = _with_role(rows, label, since)
    elif label and is_mixture(name):
        label = None
    if value.born < since:
        if (label and label.role) == (rows.label and rows.label.role):
            return value
        value = value.copy()
    is_first_role = role is not None and value.rows.label is None
    in_plain_sight = rows.in_plain_sight or role == "train" or (is_first_role and m.only_renames)
    trail = (*rows.trail[1 - LONGEST_TRAIL :], Related(place, f"carried by `{name}`"))
    m.heap.set(value, rows=rows._replace(label=label, trail=trail, in_plain_sight=in_plain_sight))
    if role and label and value.form != "element":
        m.labelled.append((m.frame, value, m.here(value.rows)))
    return value


def _only_passes_through(m: Machine, rows: Rows) -> bool:
    """A helper that calls its argument `X_test` says nothing about the rows that it is given."""
    return any(
        isinstance(given, Data)
        and given.rows.strands[0].source is rows.strands[0].source
        and _shape(given.rows) == _shape(rows)
        for given in m.frame.given
    )


def _shape(rows: Rows) -> list[object]:
    return [cut.key for cut in rows.strands[0].cuts if cut.kind not in ("key", "opaque")]


def _with_role(rows: Rows, label: Label, since: int) -> Rows:
    for strand in rows.strands:
        if strand.source.serial > since and strand.source.role is None and not strand.cuts:
            strand.source.role = label.role
    roles = {strand.source.role in ("test", "validation") for strand in rows.strands}
    cut = rows.strands[0].cuts[-1] if rows.strands[0].cuts else None
    if (
        len(roles) == 2
        and cut
        and cut.may_miss
        and cut.serial > since
        and label.role != "validation"
    ):
        # Stacked tables, cut apart again and named for what they were.
        wanted = label.role == "test"
        strands = (s for s in rows.strands if (s.source.role in ("test", "validation")) == wanted)
        return rows._replace(strands=tuple(s._replace(cuts=s.cuts[:-1]) for s in strands))
    return rows


def name_score(m: Machine, value: Value, text: str, node: Spanned) -> None:
    """The latest name wins, since a helper's own names fit only some of its calls."""
    scores = [mark.event for mark in marks_in(value) if isinstance(mark, Scored)]
    role = role_of(text) if scores else None
    if (
        role
        and _NAMES_A_SCORE.search(text)
        and not _SAYS_LITTLE.search(text)
        and len({id(score.prediction.rows.strands[0].source) for score in scores}) == 1
    ):
        for score in scores[-1:] if len(scores) < 3 else ():
            score.called = Label(role, text, m.place(node))
