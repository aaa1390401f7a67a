"""Evaluates a call, and sends it to the project's function or to the library's effect."""

import re

from pytest_splitaudit.rules.rows import Lesson
from pytest_splitaudit.static.interpreter.arguments import Call
from pytest_splitaudit.static.interpreter.conversion import (
    as_data,
    digest,
    holds_rows,
    opaque_result,
)
from pytest_splitaudit.static.interpreter.functions import call_function
from pytest_splitaudit.static.interpreter.joins import each_option
from pytest_splitaudit.static.interpreter.machine import Machine, calls, evaluates
from pytest_splitaudit.static.interpreter.marks import Predicted, marks_in
from pytest_splitaudit.static.interpreter.scoring import metric, predict
from pytest_splitaudit.static.interpreter.values import (
    Data,
    Dictionary,
    Either,
    Estimator,
    Function,
    Instance,
    Items,
    Library,
    Method,
    Number,
    Partial,
    Record,
    Value,
    constant,
)
from pytest_splitaudit.static.syntax import nodes

# For a callable that is only a parameter, its name is all that there is to go by.
_NAMES_A_MODEL = re.compile(
    r"model|net(work)?$|^net|clf|classifier|regressor|^module$", re.IGNORECASE
)
DRAWING = {
    "xlim",
    "ylim",
    "set_xlim",
    "set_ylim",
    "xticks",
    "yticks",
    "set_yticks",
    "axis",
    "axhline",
    "axvline",
    "hlines",
    "vlines",
    "plot",
    "scatter",
    "bar",
    "text",
    "annotate",
}
_NAMES_AN_AUGMENTATION = re.compile(
    r"augment|crop|rot(?:ate|90)|flip|nois|jitter|perturb|warp", re.IGNORECASE
)
_NAMES_A_METRIC = re.compile(
    r"loss|crit|metric|score|acc|error|auc|f1|mse|mae|compute|eval", re.IGNORECASE
)


@evaluates(nodes.Call)
def _call(m: Machine, node: nodes.Call) -> Value:
    function = node.function
    is_method = type(function) is nodes.Attribute
    callee = m.evaluate(function.owner if isinstance(function, nodes.Attribute) else function)
    call = Call(m.code, node, [], {})
    name = nodes.spelling(function)
    draws = name in DRAWING
    m.drawing += draws
    for argument in node.arguments:
        value, keyword = m.evaluate(argument.value), argument.keyword
        if not keyword:
            call.positional.append(value)
        elif keyword[0] != "*":
            call.keywords[keyword] = value
        else:
            _spread(call, keyword, value)
    m.steps += 1
    m.drawing -= draws
    return m.call_method(callee, name, call) if is_method else m.call(callee, call)


def _spread(call: Call, stars: str, value: Value) -> None:
    if stars == "*" and isinstance(value, Items) and value.exact:
        call.positional += value.items
    elif stars == "**" and isinstance(value, Dictionary):
        named = {constant(key): item for key, item in value.entries.values()}
        call.keywords.update((name, item) for name, item in named.items() if isinstance(name, str))
        call.is_open |= not value.exact
    elif stars == "**" and isinstance(value, Record):
        call.keywords.update(value.fields)
    else:
        call.is_open = True
        if stars == "**":
            call.keywords["**"] = value
        elif holds_rows(value):
            call.positional.append(value)


@calls(Library)
def _call_library(m: Machine, callee: Library, call: Call) -> Value:
    entry = m.wrappers.get(callee.name) or m.table.find(callee.name)
    return m.apply(call.to(entry)) if entry else call_unknown(m, callee.name, call)


@calls(Method)
def _call_method(m: Machine, callee: Method, call: Call) -> Value:
    return m.call_method(callee.receiver, callee.name, call)


@calls(Partial)
def _call_partial(m: Machine, callee: Partial, call: Call) -> Value:
    given = callee.given
    whole = call.with_only(*given.positional, *call.positional)
    whole.keywords, whole.is_open = (
        {**given.keywords, **call.keywords},
        given.is_open or call.is_open,
    )
    return m.call(callee.function, whole)


@calls(Either)
def _call_either(m: Machine, callee: Either, call: Call) -> Value:
    return each_option(m, callee, lambda option: m.call(option, call))


@calls(Instance)
def _call_instance(m: Machine, callee: Instance, call: Call) -> Value:
    if callee.of.is_network:
        return _call_network(m, callee, callee.kind, call)
    method = callee.of.member("__call__")
    return (
        call_function(m, method, call, callee)
        if isinstance(method, Function)
        else call_unknown(m, "", call)
    )


@calls(Estimator)
def _call_estimator(m: Machine, callee: Estimator, call: Call) -> Value:
    kind = callee.entry.effect
    if kind == "metric-object":
        return metric(m, call.values, call.place)
    if kind == "transformer":
        return m.call_method(callee, "transform", call)
    if kind == "layer" or not call.values:  # a layer passes on what the layers before it learned
        return digest(m, [mark for mark in marks_in(call.first) if isinstance(mark, Lesson)])
    return _call_network(m, callee, callee.entry.name, call)


def _call_network(m: Machine, network: Value, name: str, call: Call) -> Value:
    if "Loss" in name or (_NAMES_A_METRIC.search(name) and _holds_predictions(call)):
        return metric(m, call.values, call.place)
    return predict(m, network, as_data(m, call.first, call.place), call.place)


@calls(Value)
def _call_anything(m: Machine, callee: Value, call: Call) -> Value:
    name = nodes.spelling(getattr(call.node, "function", None))
    is_opaque = isinstance(callee, Data) and callee.form == "opaque"
    batch = isinstance(call.first, Data) and call.first.form == "element"
    if (
        is_opaque
        and holds_rows(call.first)
        and (
            callee.fits
            or callee.loaded
            or (_NAMES_A_MODEL.search(name) and (batch or (name.isidentifier() and name.islower())))
        )
    ):
        return _call_network(m, callee, "", call)
    return call_unknown(m, name, call)


def _holds_predictions(call: Call) -> bool:
    return any(isinstance(mark, Predicted) for value in call.values for mark in marks_in(value))


def call_unknown(m: Machine, name: str, call: Call, *receiver: Value) -> Value:
    values = [*receiver, *call.values]
    if (
        sum(map(holds_rows, call.values)) > 1
        and _NAMES_A_METRIC.search(name.rpartition(".")[2])
        and _holds_predictions(call)
    ):
        return metric(m, values, call.place)
    rows = [value for value in call.values if isinstance(value, Data)]
    for value in values:
        if (
            isinstance(value, Items | Dictionary)
            and value.exact
            and not holds_rows(value)
            and not getattr(value, "items", None)
            and not getattr(value, "entries", None)
        ):
            m.heap.set(value, exact=False, length=None)  # it may have been filled
        elif (
            isinstance(value, Estimator)
            and value.entry.effect == "splitter"
            and any(each.form == "table" for each in rows)
        ):
            m.call_method(
                value, "split", call.with_only(*(each for each in rows if each.form == "table"))
            )
    if _NAMES_AN_AUGMENTATION.search(name):  # a counter then picks a variant, and not another row
        values = [value for value in values if not isinstance(value, Number)]
    return opaque_result(m, values, call.place)
