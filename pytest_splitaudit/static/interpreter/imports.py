"""Names and imports. A project's module is run when something from it is first used."""

import builtins
import os
from collections.abc import Iterator
from contextlib import contextmanager

from pytest_splitaudit.rules.names import role_of
from pytest_splitaudit.static.interpreter.machine import Frame, Machine, evaluates, executes
from pytest_splitaudit.static.interpreter.values import (
    Constant,
    Imported,
    Library,
    Module,
    Scope,
    Value,
)
from pytest_splitaudit.static.syntax import nodes

# Snippets often leave their imports out.
USUAL_ALIASES = {
    "np": "numpy",
    "pd": "pandas",
    "tf": "tensorflow",
    "pl": "polars",
    "plt": "matplotlib",
    "keras": "keras",
    "torch": "torch",
    "xgb": "xgboost",
    "lgb": "lightgbm",
}
DEEPEST_IMPORT = 25


@executes(nodes.Import)
def _import(m: Machine, node: nodes.Import) -> None:
    scope, imported = m.frame.scope, Imported(node, m.code.path)
    if node.member == "*":
        scope.stars.append(imported)
    else:
        m.heap.write(scope, scope.fields, node.alias, imported)


@evaluates(nodes.Name)
def _name(m: Machine, node: nodes.Name) -> Value:
    name = node.name
    scope: Scope | None = m.frame.scope
    while scope:
        value = scope.fields.get(name)
        if value is not None:
            return resolve(m, value) if type(value) is Imported else value
        if scope.stars and (value := _from_stars(m, scope, name)):
            return value
        top, scope = scope, scope.parent
    if hasattr(builtins, name) and not name.startswith("_"):
        return Library(f"builtins.{name}")
    if package := m.table.package_of(name):
        return Library(f"{package}.{name}")
    if name in USUAL_ALIASES:
        return Library(USUAL_ALIASES[name])
    if (function := m.frame.function) and name in nodes.assigned_names(function.node.body):
        return m.unknown()  # set by an earlier turn of a loop, in this call alone
    # Defined where we cannot see: in another cell's magic, or by the reader of a snippet.
    top.fields[name] = value = m.named(role_of(name), name, m.place(node))
    value.born = top.born
    return value


def _from_stars(m: Machine, scope: Scope, name: str) -> Value | None:
    if (scope, name) in m.resolving:
        return None
    m.resolving.add((scope, name))
    try:
        for star in reversed(scope.stars):
            module = resolve(m, star)
            if isinstance(module, Module) and (value := own_member(m, module, name)):
                return value
            if (
                isinstance(module, Library)
                and not hasattr(builtins, name)
                and m.table.lists(f"{module.name}.{name}")
            ):
                return Library(f"{module.name}.{name}")
        return None
    finally:
        m.resolving.remove((scope, name))


def resolve(m: Machine, value: Value) -> Value:
    if not isinstance(value, Imported):
        return value
    if value.resolved is None:
        value.resolved = m.unknown()  # what a circular import finds
        value.resolved = _imported(m, value.statement, value.importer)
    return value.resolved


def _imported(m: Machine, node: nodes.Import, importer: str) -> Value:
    member = None if node.member == "*" else node.member
    qualified = f"{node.module}.{member}" if member else node.module
    package = node.module.partition(".")[0]
    # Many projects have a `datasets` of their own. Any other name of a library means the library.
    is_library = not node.level and package != "datasets" and m.table.knows(package)
    path = (
        None
        if is_library or qualified in m.wrappers
        else m.project.module_path(node.module, node.level, importer)
    )
    if path is None or (
        package == "datasets" and m.table.lists(qualified) and not m.project.program(path).cells
    ):
        return Library("." * node.level + qualified)
    if member and importer == path:  # `from . import sibling` in a package's own __init__
        return _submodule(m, Module(path, node.module), member) or m.unknown()
    module = load(m, path, node.module)
    return module_member(m, module, member) if member else module


def own_member(m: Machine, module: Module, name: str) -> Value | None:
    value = module.fields.get(name)
    return resolve(m, value) if value else _from_stars(m, module, name)


def module_member(m: Machine, module: Module, name: str) -> Value:
    if f"{module.name}.{name}" in m.wrappers:
        return Library(f"{module.name}.{name}")
    return own_member(m, module, name) or _submodule(m, module, name) or m.unknown()


def _submodule(m: Machine, package: Module, name: str) -> Module | None:
    is_package = os.path.basename(package.path) == "__init__.py"
    path = m.project.module_path(name, 1, package.path) if is_package else None
    return load(m, path, f"{package.name}.{name}") if path else None


def load(m: Machine, path: str, name: str) -> Module:
    module = m.process.modules.get(path)
    if module is None:
        module = m.process.modules[path] = Module(path, name)
        module.born = 0  # older than any branch that goes on to change it
        module.fields.update(__name__=Constant(name), __file__=Constant(path))
        if m.importing < DEEPEST_IMPORT:
            with _top_level(m, module):
                _run_cells(m, module)
    return module


def _run_cells(m: Machine, module: Module) -> None:
    for code in m.project.program(module.path).cells:
        m.code, m.guards = code, frozenset()
        m.execute(code.body)
        if code.cell.output and code.body:
            m.shapes.end_cell(
                code.cell.output, code.place(nodes.Name(0, 0, "")), module.fields.values()
            )


@contextmanager
def _top_level(m: Machine, module: Module) -> Iterator[None]:
    """A module runs once and for all, whatever branch or call first needs it."""
    fresh: dict[str, object] = {
        "frame": Frame(module),
        "guards": frozenset(),
        "loops": (),
        "call_sites": (),
        "active": [],
        "events": m.module_events,
        "heap": type(m.heap)(),
        "declared_size": None,
        "unrolled": 1,
        "importing": m.importing + 1,
        "in_test": False,
        "code": getattr(m, "code", None),
    }
    outer = {name: getattr(m, name, None) for name in fresh}
    vars(m).update(fresh)
    try:
        yield
    finally:
        vars(m).update(outer)
