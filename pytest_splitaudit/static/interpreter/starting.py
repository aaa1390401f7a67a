"""Starts a function that has no caller, with arguments that are unknown or are pytest fixtures."""

from pytest_splitaudit.rules.names import role_of
from pytest_splitaudit.static.effects.trainers import loaders_of
from pytest_splitaudit.static.interpreter.arguments import Call
from pytest_splitaudit.static.interpreter.functions import call_function, run_body, unknown_argument
from pytest_splitaudit.static.interpreter.imports import load, own_member
from pytest_splitaudit.static.interpreter.machine import Frame, Machine
from pytest_splitaudit.static.interpreter.values import (
    Dictionary,
    Function,
    Instance,
    Items,
    Module,
    Scope,
    Value,
    is_none,
)

# Frameworks call these, in this order, before any other method.
RUN_FIRST = ("setUp", "setup_method", "prepare_data", "setup")


def start_function(
    m: Machine,
    function: Function,
    module: Module,
    receiver: Value | None = None,
    asking: tuple[Function, ...] = (),
) -> Value:
    scope = Scope(function.scope)
    for parameter in function.node.parameters:
        if receiver and not scope.fields:
            value = receiver
        elif parameter.star:
            value = Items((), exact=False) if parameter.star == "*" else Dictionary({}, exact=False)
        elif (fixture := _fixture(m, parameter.name, module)) and fixture not in (
            function,
            *asking,
        ):
            m.facts.add(f"called:{fixture.identity}")
            value = start_function(m, fixture, module, asking=(*asking, function))
        else:
            value = unknown_argument(m, function, parameter)
        scope.fields[parameter.name] = value
    return run_body(m, function, Frame(scope, function), ())


def _fixture(m: Machine, name: str, module: Module) -> Function | None:
    if not m.in_test:
        return None
    found = module.fields.get(name)
    if found is None and (path := m.project.module_path("conftest", 0, module.path)):
        found = own_member(m, load(m, path, "conftest"), name)
    return found if isinstance(found, Function) and "fixture" in found.decorators else None


def start_method(m: Machine, method: Function, instance: Value, module: Module) -> Value:
    name = method.node.name
    if "staticmethod" in method.decorators:
        return start_function(m, method, module)
    if "classmethod" in method.decorators or not isinstance(instance, Instance):
        return start_function(m, method, module, method.owner)
    unknown = Call(method.code, method.node, [], {}, is_open=True)
    if name.endswith("_dataloader") and (served := loaders_of(m, instance, unknown)):
        return Dictionary.of(served)
    for field in sorted(instance.of.changing):  # another method may well have loaded the rows
        if (
            (role := role_of(field))
            and field in instance.fields
            and is_none(instance.fields[field])
        ):
            m.heap.write(instance, instance.fields, field, m.named(role, field, unknown.place))
    for first in RUN_FIRST[: RUN_FIRST.index(name)] if name in RUN_FIRST else RUN_FIRST:
        if isinstance(member := instance.of.member(first), Function):
            call_function(m, member, unknown, instance)
    return start_function(m, method, module, instance)
