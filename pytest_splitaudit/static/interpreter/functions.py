"""Defines and calls the project's own functions and classes."""

from pytest_splitaudit.rules.findings import Related
from pytest_splitaudit.rules.names import role_of, words_of
from pytest_splitaudit.static.interpreter.arguments import Call
from pytest_splitaudit.static.interpreter.conversion import opaque_result
from pytest_splitaudit.static.interpreter.joins import join
from pytest_splitaudit.static.interpreter.machine import Frame, Machine, calls, evaluates
from pytest_splitaudit.static.interpreter.values import (
    NONE,
    Class,
    Constant,
    Dictionary,
    Function,
    Instance,
    Items,
    Scope,
    Value,
    constant,
    is_none,
)
from pytest_splitaudit.static.syntax import nodes

DEEPEST_CALL = 40
# More calls of one function show nothing new, and a call graph can have exponentially many.
MOST_CALLS = 30
RESETS = {"reset", "reinit", "reinitialize", "reinitialise"}


@evaluates(nodes.Function)
def _define_function(m: Machine, node: nodes.Function) -> Value:
    defaults = {each.name: m.evaluate(each.default) for each in node.parameters if each.default}
    for decorator in node.decorators:
        defaults.update(_click_default(m, decorator))
    function = Function(node, m.code, m.frame.scope, defaults)
    if node.name != "<lambda>" and m.code.path == m.entry_path:
        m.definitions.append(function)
    return function


def _click_default(m: Machine, node: nodes.Expression) -> dict[str, Value]:
    """`@click.option("--test-size", default=0.2)`"""
    if isinstance(node, nodes.Call) and nodes.spelling(node.function) == "option":
        flags = [
            str(each.value.value)
            for each in node.arguments
            if not each.keyword and isinstance(each.value, nodes.Literal)
        ]
        for argument in node.arguments:
            if argument.keyword == "default" and flags:
                return {
                    max(flags, key=len).lstrip("-").replace("-", "_"): softened(
                        m.evaluate(argument.value)
                    )
                }
    return {}


def softened(value: Value) -> Value:
    return Constant(value.value, soft=True) if isinstance(value, Constant) else value


@evaluates(nodes.Class)
def _define_class(m: Machine, node: nodes.Class) -> Value:
    bases = [m.evaluate(base) for base in node.bases]
    outer, known = m.frame, len(m.definitions)
    body = Scope(outer.scope)
    m.frame = Frame(body)
    m.execute(node.body)
    m.frame = outer
    declared = [each.name for each in node.body if isinstance(each, nodes.Field)]
    defined = Class(node.name, body.fields, bases, declared)
    defined.decorators = node.decorators
    for member in body.fields.values():
        if isinstance(member, Function) and member.scope is body:
            member.owner, member.scope = defined, outer.scope
    del m.definitions[known:]
    if m.code.path == m.entry_path:
        m.definitions.append(defined)
    return defined


@calls(Function)
def call_function(
    m: Machine, function: Function, call: Call, receiver: Value | None = None
) -> Value:
    identity = function.identity
    times = m.times_called[identity] = m.times_called.get(identity, 0) + 1
    is_lambda = function.node.name == "<lambda>"
    if (
        function in m.active
        or len(m.active) >= DEEPEST_CALL
        or (times > MOST_CALLS and not (is_lambda and m.unrolled > 1))
        or not m.attention.follows(function, m.code.path, m.steps, m.in_test)
    ):
        return opaque_result(m, call.values, call.place)
    if not m.in_test and not is_lambda:
        m.facts.add(f"called:{identity}")
    if RESETS.intersection(words_of(function.node.name)):
        for value in (receiver, *call.values):
            if value and value.fits:
                m.heap.set(value, fits=())
    scope = Scope(function.scope)
    scope.fields = _bind(m, function, call, receiver)
    # A call with no arguments carries no rows, so it is not worth showing.
    message = f"through this call to `{function.node.name}`" if call.values else ""
    site = () if is_lambda else (Related(call.place, message),)
    began = m.steps
    result = run_body(m, function, Frame(scope, function, call.values, m.guards), site)
    m.attention.spent[identity] += m.steps - began
    return result


def run_body(m: Machine, function: Function, frame: Frame, site: tuple[Related, ...]) -> Value:
    outer = m.frame, m.code, m.guards, m.call_sites, m.declared_size
    m.frame, m.code, m.call_sites, m.declared_size = frame, function.code, m.call_sites + site, None
    m.active.append(function)
    try:
        m.execute(function.node.body)
    finally:
        m.active.pop()
        m.frame, m.code, m.guards, m.call_sites, m.declared_size = outer
    if function.node.is_generator:
        return (
            frame.yielded.items[0]
            if "fixture" in function.decorators and frame.yielded.items
            else frame.yielded
        )
    return join(m, frame.returns) if frame.returns else NONE


def _bind(m: Machine, function: Function, call: Call, receiver: Value | None) -> dict[str, Value]:
    positional = [receiver, *call.positional] if receiver else list(call.positional)
    keywords = dict(call.keywords)
    bound: dict[str, Value] = {}
    for parameter in function.node.parameters:
        name = parameter.name
        if parameter.star == "*":
            bound[name], positional = Items(tuple(positional), not call.is_open, is_tuple=True), []
        elif parameter.star == "**":
            bound[name] = Dictionary.of(keywords, not call.is_open)
        elif positional and not parameter.keyword_only:
            bound[name] = positional.pop(0)
        elif name in keywords:
            bound[name] = keywords.pop(name)
        elif name in function.defaults and not call.is_open:
            bound[name] = function.defaults[name]
        else:
            bound[name] = unknown_argument(m, function, parameter)
    return bound


def unknown_argument(m: Machine, function: Function, parameter: nodes.Parameter) -> Value:
    """What a parameter holds when no caller is seen to give it."""
    default = function.defaults.get(parameter.name)
    if isinstance(default, Constant) and not is_none(default):
        return softened(default)
    annotation = function.scope.fields.get(nodes.spelling(parameter.annotation))
    if isinstance(annotation, Class) and annotation.declared and not annotation.member("__init__"):
        return instantiate(m, annotation, Call(function.code, function.node, [], {}, is_open=True))
    unknown = m.named(role_of(parameter.name), parameter.name, function.code.place(function.node))
    unknown.optional = default is not None and is_none(default)
    unknown.frame = nodes.spelling(parameter.annotation) == "DataFrame"
    return unknown


@calls(Class)
def instantiate(m: Machine, of: Class, call: Call) -> Value:
    if any(base.endswith("TypedDict") for base in of.library_bases):
        return Dictionary.of(call.keywords, not call.is_open)
    instance = Instance(of, call)
    constructor = of.member("__init__")
    if constructor is None:
        given = {**dict(zip(of.declared, call.positional, strict=False)), **call.keywords}
        for name in of.declared:
            default = of.member(name)
            if name not in given and (default is None or call.is_open):
                given[name] = (
                    softened(default)
                    if constant(default) is not None and default
                    else m.named(role_of(name), name, call.place)
                )
        instance.fields.update(given)
        constructor, call = of.member("__post_init__"), call.with_only()
    if isinstance(constructor, Function):
        call_function(m, constructor, call, instance)
    return instance
