"""Finds what `receiver.name(...)` does, by the kind of receiver."""

import os
import re

from pytest_splitaudit.library.table import MODEL, ROWS
from pytest_splitaudit.rules.events import Fit
from pytest_splitaudit.rules.names import side_of
from pytest_splitaudit.static.interpreter.arguments import Call
from pytest_splitaudit.static.interpreter.calling import call_unknown
from pytest_splitaudit.static.interpreter.columns import change, names_without
from pytest_splitaudit.static.interpreter.conversion import as_data, combine, holds_rows, is_dataset
from pytest_splitaudit.static.interpreter.functions import call_function
from pytest_splitaudit.static.interpreter.joins import each_option
from pytest_splitaudit.static.interpreter.machine import Machine, calls_method
from pytest_splitaudit.static.interpreter.marks import Ranked
from pytest_splitaudit.static.interpreter.scoring import note_top_pick
from pytest_splitaudit.static.interpreter.values import (
    GAP,
    NONE,
    Class,
    Constant,
    Data,
    Either,
    Function,
    Generator,
    Instance,
    Super,
    Value,
    View,
    constant,
    strings,
)

_NAMES_A_SPLITTER = re.compile(r"cv|fold|kf|split|ss$", re.IGNORECASE)
# The other effects only rearrange a statistic, which stays the same statistic.
ACTS_ON_DIGESTS = {"argbest", "extreme", "backward", "ignore", "write", "step"}
TEXT_METHODS = {
    "lower",
    "upper",
    "strip",
    "lstrip",
    "rstrip",
    "replace",
    "startswith",
    "endswith",
    "title",
}


@calls_method(Value)
def _on_anything(m: Machine, receiver: Value, name: str, call: Call) -> Value:
    return m.call(m.attribute(receiver, name, call.node), call)


@calls_method(Either)
def _on_either(m: Machine, receiver: Either, name: str, call: Call) -> Value:
    return each_option(m, receiver, lambda option: m.call_method(option, name, call))


@calls_method(Data)
def on_data(m: Machine, data: Data, name: str, call: Call) -> Value:
    if name in data.attributes:
        return m.call(data.attributes[name], call)
    on_rows, on_model = m.table.method(ROWS, name), m.table.method(MODEL, name)
    if on_model and not data.is_digest and _acts_as_model(data, name, call, on_rows is not None):
        return m.apply(call.to(on_model, data))
    if data.listed and name in ("tolist", "to_list", "copy", "drop", "difference", "remove"):
        return _on_column_names(m, data, name, call)
    if data.is_digest and not (on_rows and on_rows.effect in ACTS_ON_DIGESTS):
        if name in ("head", "tail") and constant(call.first) == 1:
            note_top_pick(m, data, Constant(0), call.place)
        if name in ("sort_values", "sort", "nlargest", "nsmallest", "argsort"):
            by = [each for value in call.values for each in strings(value) or ()]
            data = data.like(data.rows.with_marks(Ranked(call.place, by[:1])))
        return combine(
            m,
            [data, *(each for each in call.values if isinstance(each, Data) and each.is_digest)],
            call.place,
        )
    if on_rows is None:
        if (
            data.form == "opaque"
            and data.rows.marks.keys() <= {None}
            and any(map(holds_rows, call.values))
        ):
            return call_unknown(m, name, call)  # a tokenizer, say: the rows are its argument
        return call_unknown(m, name, call, data)
    result = m.apply(call.to(on_rows, data))
    if isinstance(result, Data) and (
        constant(call.keywords.get("inplace")) is True
        or (name.endswith("_") and data.form == "table")
    ):
        change(m, data, result.rows, call.place)
        m.heap.set(data, reindexed=result.reindexed, blocks=result.blocks)
        return data if name.endswith("_") else NONE
    return result


def _on_column_names(m: Machine, names: Data, method: str, call: Call) -> Value:
    dropped = strings(call.first) if call.first else []
    fewer = names.like() if dropped is None else names_without(names, dropped)
    if method == "remove":
        m.heap.set(names, listed=fewer.listed)
    return fewer


def _is_held_out_table(value: Value) -> bool:
    label = value.rows.label if isinstance(value, Data) else None
    return label is not None and label.role != "train" and side_of(label.name) != "target"


def _acts_as_model(data: Data, name: str, call: Call, also_on_rows: bool) -> bool:
    if name == "split":
        return holds_rows(call.first) and bool(_NAMES_A_SPLITTER.search(call.receiver_name))
    if name.endswith("transform") and any(map(_is_held_out_table, call.positional[1:2])):
        return False  # a step of the team's own, which takes both parts
    if name == "transform":
        return holds_rows(call.first)
    if name == "search":
        return "validation_data" in call.keywords or "validation_split" in call.keywords
    if name == "apply":
        return bool(data.fits)
    return not also_on_rows or (data.form == "opaque" and not data.rows.marks)


@calls_method(Instance)
def _on_instance(m: Machine, instance: Instance, name: str, call: Call) -> Value:
    if name in instance.fields:
        return m.call(instance.fields[name], call)
    member, on_model = instance.of.member(name), m.table.method(MODEL, name)
    home_made = (
        on_model
        and on_model.effect in ("predict", "score")
        and instance.fits
        and m.frame.scope.fields.get("self") is not instance
    )
    if isinstance(member, Function) and not home_made:
        known = len(m.events)
        result = call_member(m, instance, member, call)
        trained = any(isinstance(event, Fit) for event in m.events[known:])
        # A model written from scratch trains by plain arithmetic.
        if (
            on_model
            and on_model.effect == "fit"
            and not trained
            and instance.of.member("predict")
            and holds_rows(call.first)
        ):
            m.apply(call.to(on_model, instance))
        return result
    if member is not None and not home_made:
        return m.call(member, call)
    if name == "fit_transform" and instance.of.member("fit"):
        m.call_method(instance, "fit", call)
        return m.call_method(instance, "transform", call.with_only(call.first))
    if on_model and not is_dataset(instance):
        return m.apply(call.to(on_model, instance))
    return (
        on_data(m, as_data(m, instance, call.place), name, call)
        if is_dataset(instance)
        else call_unknown(m, name, call)
    )


def call_member(m: Machine, receiver: Instance | Class, member: Function, call: Call) -> Value:
    if "classmethod" in member.decorators:
        return call_function(
            m, member, call, receiver.of if isinstance(receiver, Instance) else receiver
        )
    if "property" in member.decorators:
        return m.call(call_function(m, member, call.with_only(), receiver), call)
    bound = isinstance(receiver, Instance) and "staticmethod" not in member.decorators
    return call_function(m, member, call, receiver if bound else None)


@calls_method(Class)
def _on_class(m: Machine, of: Class, name: str, call: Call) -> Value:
    member = of.member(name)
    if isinstance(member, Function):
        return call_member(m, of, member, call)
    result = call_unknown(m, name, call)
    result.loaded = name.startswith(("load", "from_pretrained"))
    return result


@calls_method(Super)
def _on_super(m: Machine, receiver: Super, name: str, call: Call) -> Value:
    member = receiver.instance.of.member(name, after=receiver.after)
    if isinstance(member, Function):
        return call_member(m, receiver.instance, member, call)
    entry = m.table.method(MODEL, name)
    return m.apply(call.to(entry, receiver.instance)) if entry else call_unknown(m, name, call)


@calls_method(Generator)
def _on_generator(m: Machine, generator: Generator, name: str, call: Call) -> Value:
    if name in ("manual_seed", "seed"):
        m.heap.set(generator, seed=call.first and call.first.key, draws=0)
        return generator
    entry = m.table.find(
        f"random.{name}" if name in ("sample", "choices") else f"numpy.random.{name}"
    )
    call.keywords = {**call.keywords, "seed": generator}
    return m.apply(call.to(entry)) if entry and entry.effect != "keep" else m.unknown()


@calls_method(Constant)
def _on_text(m: Machine, text: Constant, name: str, call: Call) -> Value:
    """Strings and paths."""
    value, given = text.value, [constant(each) for each in call.positional]
    if not isinstance(value, str):
        return call_unknown(m, name, call) if name != "fit" else on_data(m, m.unknown(), name, call)
    if name in ("resolve", "absolute", "expanduser", "as_posix", "open"):
        return text
    if name == "format":
        filled = iter(str(each) if each is not None else GAP for each in given)
        result = Constant(
            re.sub(
                r"\{[^{}]*\}",
                lambda field: next(filled, GAP) if field[0][1] in "}:" else GAP,
                value,
            )
        )
        result.shown = tuple(each for each in call.values if isinstance(each, View))
        return result
    if name == "joinpath" and all(isinstance(each, str) for each in given):
        return Constant(os.path.join(value, *given), text.soft)
    if (
        name in TEXT_METHODS
        and GAP not in value
        and all(isinstance(each, str) for each in given)
        and len(given) == (2 if name == "replace" else int("with" in name))
    ):
        return Constant(getattr(value, name)(*given), text.soft)
    return call_unknown(m, name, call)
