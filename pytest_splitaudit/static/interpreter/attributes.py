"""Reads `owner.name`, by the kind of owner."""

import os

from pytest_splitaudit.library.table import MODEL, ROWS
from pytest_splitaudit.rules.events import BestScore, Select
from pytest_splitaudit.rules.findings import Place, Related
from pytest_splitaudit.rules.names import role_of
from pytest_splitaudit.rules.rows import Columns, Label, Lesson, Mark, Origin, Rows
from pytest_splitaudit.static.interpreter.columns import member
from pytest_splitaudit.static.interpreter.conversion import as_data, digest, is_dataset
from pytest_splitaudit.static.interpreter.functions import call_function, softened
from pytest_splitaudit.static.interpreter.imports import module_member, resolve
from pytest_splitaudit.static.interpreter.joins import each_option
from pytest_splitaudit.static.interpreter.machine import Machine, evaluates, reads_attribute
from pytest_splitaudit.static.interpreter.marks import Chosen, Tabled, as_whole, flat, selections_in
from pytest_splitaudit.static.interpreter.numbers import length_of
from pytest_splitaudit.static.interpreter.stacks import transposed
from pytest_splitaudit.static.interpreter.values import (
    Class,
    Constant,
    Data,
    Dictionary,
    Either,
    Estimator,
    Function,
    Instance,
    Items,
    Library,
    Method,
    Module,
    Number,
    Record,
    Value,
    View,
)
from pytest_splitaudit.static.syntax import nodes

SAME_ROWS = {"values", "str", "dt", "cat", "data", "real", "array", "A", "write"}
ONE_FOR_EACH_ROW = ("negative_outlier_factor_", "embedding_")  # of those that it was fitted on
# What a fitted model knows about which features matter.
RELEVANCE = {"feature_importances_", "coef_", "scores_", "pvalues_", "ranking_", "support_"}


@evaluates(nodes.Attribute)
def _attribute(m: Machine, node: nodes.Attribute) -> Value:
    return m.attribute(m.evaluate(node.owner), node.name, node)


@reads_attribute(Value)
def _of_anything(m: Machine, owner: Value, name: str, node: nodes.Expression) -> Value:
    is_method = name in ("get", "__getitem__", "append") and isinstance(owner, Dictionary | Items)
    return Method(owner, name) if is_method else m.unknown()


@reads_attribute(Library)
def _of_library(m: Machine, owner: Library, name: str, node: nodes.Expression) -> Value:
    if name in ("inf", "Inf", "infty", "NINF"):
        return Number()
    return Constant(None) if name == "newaxis" else Library(f"{owner.name}.{name}")


@reads_attribute(Module)
def _of_module(m: Machine, owner: Module, name: str, node: nodes.Expression) -> Value:
    return module_member(m, owner, name)


@reads_attribute(Either)
def _of_either(m: Machine, owner: Either, name: str, node: nodes.Expression) -> Value:
    return each_option(m, owner, lambda option: m.attribute(option, name, node))


@reads_attribute(Constant)
def _of_path(m: Machine, owner: Constant, name: str, node: nodes.Expression) -> Value:
    if name == "parent" and isinstance(owner.value, str):
        return Constant(os.path.dirname(owner.value), owner.soft)
    return m.unknown()


@reads_attribute(Record, Class)
def _of_record(m: Machine, owner: Record, name: str, node: nodes.Expression) -> Value:
    value = owner.member(name) if isinstance(owner, Class) else owner.fields.get(name)
    return resolve(m, value) if value else _unset(m, owner, name, node)


def _unset(m: Machine, owner: Record, name: str, node: nodes.Expression) -> Value:
    """Set where we cannot see. It has to be the same value each time that it is read."""
    value = m.named(role_of(name), name, m.place(node))
    value.born = owner.born
    return owner.fields.setdefault(name, value)


@reads_attribute(Instance)
def _of_instance(m: Machine, owner: Instance, name: str, node: nodes.Expression) -> Value:
    if name in owner.fields:
        # A flag or a counter that its methods change has no one value inside a loop.
        varies = m.loops and m.loops[-1].serial > owner.born and name in owner.of.changing
        return softened(owner.fields[name]) if varies else owner.fields[name]
    value = owner.of.member(name)
    if isinstance(value, Function):
        if value.decorators & {"property", "cached_property"}:
            return call_function(m, value, m.call_at(node), owner)
        return Method(owner, name)
    if name == "__class__":
        return owner.of
    if value is None and owner.fits and name in RELEVANCE:
        return learned_by(m, owner, name)
    if value is None and name == "shape" and is_dataset(owner):
        return View("shape", as_data(m, owner, m.place(node)))
    return resolve(m, value) if value else _unset(m, owner, name, node)


@reads_attribute(View)
def _of_view(m: Machine, owner: View, name: str, node: nodes.Expression) -> Value:
    view = owner.copy()
    view.data = member(m, owner.data, name, m.place(node))
    return view


@reads_attribute(Data)
def _of_data(m: Machine, data: Data, name: str, node: nodes.Expression) -> Value:
    rows, place = data.rows, m.place(node)
    if name in data.attributes:
        return data.attributes[name]
    if (data.fits or data.lessons) and name.endswith("_"):
        return learned_by(m, data, name)
    if name == "shape":
        return View("shape", data)
    if name in ("loc", "iloc", "at", "iat", "ix"):
        return View("loc", data)
    if name == "num_rows" or (name == "height" and data.polars):
        return length_of(m, rows)
    if data.listed and name == "values":
        return data
    if data.is_digest:
        return (
            data.like()
            if name in SAME_ROWS or name in ("index", "columns", "T")
            else member(m, data, name, place)
        )
    if name in ("columns", "dtypes", "column_names", "feature_names"):
        names = digest(m, selections_in(data)).like(form="names")
        names.listed = rows.columns if name == "columns" else None
        return names
    if name == "index":
        kept = (mark for mark in flat(rows) if not isinstance(mark, Origin))
        labels = data.like(
            rows._replace(columns=Columns(), column=None, marks=as_whole(kept)), "positions"
        )
        labels.key = m.symbol(data.key, name)
        return labels
    if name == "indices" and data.whole:
        return data.like(form="positions")
    if name == "dataset" and data.form != "opaque":
        return _dataset_of(data, place)
    if name == "T":
        return transposed(data)
    if name in SAME_ROWS and (name != "data" or data.form != "opaque"):
        same = data.like()
        same.frame, same.view_of = False, data.view_of
        return same
    if name in ("fit_transform", "transform", "predict", "predict_proba"):
        return Method(data, name)
    return member(m, data, name, place)


def _dataset_of(data: Data, place: Place) -> Data:
    if data.whole is None:
        return data.like()
    whole = data.whole
    step = Related(place, "`.dataset` is the whole data set, not the part")
    if data.is_loader:
        return whole
    is_held_out = data.output_of and data.output_of[1] % 2
    label = Label("validation", "", place) if is_held_out else None
    parent = whole.like(whole.rows._replace(trail=(*whole.rows.trail, step), label=label))
    parent.whole = whole.whole
    return parent


@reads_attribute(Estimator)
def _of_estimator(m: Machine, owner: Estimator, name: str, node: nodes.Expression) -> Value:
    if owner.choice and name.startswith(("best_", "cv_results_")):
        return _best_of(m, owner, owner.choice, name, m.place(node))
    if name in ONE_FOR_EACH_ROW:
        for lesson in learned_by(m, owner, name).rows.marked(Lesson):
            return Data(Rows(lesson.strands).with_marks(lesson))
    if name.endswith("_") and (owner.fits or owner.lessons):
        return learned_by(m, owner, name)
    if name == "model" and owner.steps:
        return owner.steps[0]
    if m.table.method(MODEL, name) or m.table.method(ROWS, name):
        return Method(owner, name)
    return owner.made_by.keywords.get(name) or m.unknown()


def _best_of(m: Machine, search: Estimator, choice: Select, name: str, place: Place) -> Value:
    if name in ("best_score_", "best_value"):
        m.emit(BestScore(place=place, choice=choice))
        return m.unknown("summary")
    if name != "best_estimator_":
        return digest(m, [Tabled(choice) if name == "cv_results_" else Chosen(choice)])
    best = (search.steps[0] if search.steps else m.unknown()).copy()
    best.fits, best.chosen_by = search.fits, choice
    return best


def learned_by(m: Machine, model: Value, name: str) -> Data:
    """A fitted attribute, such as `scaler.mean_` or `forest.feature_importances_`."""
    marks: list[Mark] = list(model.lessons)
    for fit in model.fits[-1:]:
        if name in RELEVANCE or not name.endswith("_"):
            marks.append(
                Lesson(
                    fit.place,
                    fit.step,
                    fit.features.strands,
                    "feature-selection" if fit.target else "scaler",
                )
            )
        elif name in ("labels_", "cluster_centers_", *ONE_FOR_EACH_ROW):
            marks.append(Lesson(fit.place, fit.step, fit.features.strands))
    return digest(m, marks)
