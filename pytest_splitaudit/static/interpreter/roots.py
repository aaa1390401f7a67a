"""Runs one file: its top level, and then each function that nothing has called."""

import os
from collections.abc import Callable, Iterator
from functools import partial
from typing import NamedTuple

from pytest_splitaudit.library.table import wrapper_entries
from pytest_splitaudit.rules.events import Event, Fit, Predict, Split
from pytest_splitaudit.rules.findings import Finding, Place
from pytest_splitaudit.rules.rows import Rows
from pytest_splitaudit.rules.run import Run, within
from pytest_splitaudit.rules.settings import Settings
from pytest_splitaudit.static import effects
from pytest_splitaudit.static.interpreter.arguments import Call
from pytest_splitaudit.static.interpreter.functions import (
    call_function,
    instantiate,
    run_body,
    unknown_argument,
)
from pytest_splitaudit.static.interpreter.handmade import find_handmade_splits
from pytest_splitaudit.static.interpreter.imports import load, own_member
from pytest_splitaudit.static.interpreter.joins import trial
from pytest_splitaudit.static.interpreter.machine import Frame, Machine, OutOfBudget, Project
from pytest_splitaudit.static.interpreter.printed_shapes import PrintedShapes
from pytest_splitaudit.static.interpreter.values import (
    Class,
    Data,
    Dictionary,
    Function,
    Instance,
    Items,
    Module,
    Scope,
    Value,
)

# A network's forward pass works on batches, and never splits.
NOT_ROOTS = {
    "forward",
    "call",
    "__call__",
    "__getitem__",
    "__len__",
    "__repr__",
    "__init__",
    "__post_init__",
}
RUN_FIRST = ("setUp", "setup_method", "prepare_data", "setup")


class Outcome(NamedTuple):
    findings: list[Finding]
    facts: list[str]
    splits: list[Place]
    unfinished: list[Place]  # where the budget ran out


def run_file(project: Project, path: str, settings: Settings) -> Outcome:
    shapes = PrintedShapes()
    outcome = _Runner(project, path, settings, shapes).run()
    if shapes.found and outcome.splits:
        return _Runner(project, path, settings, PrintedShapes(shapes.found)).run()
    return outcome


class _Runner:
    def __init__(
        self, project: Project, path: str, settings: Settings, shapes: PrintedShapes
    ) -> None:
        self.m = Machine(project, path, settings, wrapper_entries(settings.wrappers), shapes)
        self.outcome = Outcome([], [], [], [])
        self.is_test_file = (name := os.path.basename(path)).startswith(
            ("test_", "conftest")
        ) or name.endswith("_test.py")

    def run(self) -> Outcome:
        m = self.m
        try:
            module = load(m, m.entry_path, "__main__")
        except OutOfBudget:
            self.outcome.unfinished.append(Place(m.entry_path, None, 1, 1, 1, 1))
            module = m.process.modules[m.entry_path]
        self._judge(())
        m.frame = Frame(module)
        known = {(finding.code, finding.place.row) for finding in self.outcome.findings}
        for function, start in self._roots(module):
            if f"called:{function.identity}" not in m.facts:
                self._run_root(function, start, known)
        m.events = effects.folds.unused_splitters(m)
        self._add(Run(m.events, m.settings).findings(), m.events)
        self.outcome.facts.extend(sorted(m.facts))
        return self.outcome

    def _roots(self, module: Module) -> Iterator[tuple[Function, Callable[[], Value]]]:
        """The last first, since callers tend to follow what they call."""
        for defined in reversed(self.m.definitions):
            if isinstance(defined, Function):
                yield defined, partial(self._start, defined, None, module)
            elif isinstance(defined, Class):
                members = [
                    each
                    for each in defined.fields.values()
                    if isinstance(each, Function) and each.owner is defined
                ]
                for method in sorted(
                    reversed(members), key=lambda each: each.node.name.startswith("_")
                ):
                    if method.node.name not in NOT_ROOTS:
                        yield method, partial(self._start_method, defined, method, module)
                    elif method.node.name in ("__init__", "__post_init__"):
                        yield method, partial(self._instance_of, defined, method)

    def _run_root(
        self,
        function: Function,
        start: Callable[[], Value],
        known: set[tuple[str, tuple[str, int, int]]],
    ) -> None:
        m, name = self.m, function.node.name
        m.code, m.events, m.steps, m.labelled, m.times_called = function.code, [], 0, [], {}
        m.in_test = "fixture" in function.decorators or (
            self.is_test_file and name.startswith(("test", "set"))
        )
        called, splitters, generators = (
            f"called:{function.identity}",
            len(m.splitters),
            dict(m.process.generators),
        )
        try:
            trial(m, frozenset(), lambda: self._hand_over(start(), m.place(function.node)))
        except OutOfBudget:
            self.outcome.unfinished.append(m.place(function.node))
        m.facts.discard(called)
        m.process.generators, m.loops, m.unrolled = generators, (), 1
        m.events += effects.folds.unused_splitters(m, splitters)
        self._judge((called,), known)

    def _instance_of(self, of: Class, method: Function) -> Value:
        m = self.m
        facts = set(m.facts)
        instance = instantiate(m, of, Call(method.code, method.node, [], {}, is_open=True))
        if method.node.name not in ("__init__", "__post_init__"):
            m.facts = facts  # the constructor is a root of its own, which reports what it finds
        return instance

    def _start_method(self, of: Class, method: Function, module: Module) -> Value:
        m, name = self.m, method.node.name
        if "staticmethod" in method.decorators:
            return self._start(method, None, module)
        if "classmethod" in method.decorators:
            return self._start(method, of, module)
        instance = self._instance_of(of, method)
        unknown = Call(method.code, method.node, [], {}, is_open=True)
        for first in RUN_FIRST[: RUN_FIRST.index(name)] if name in RUN_FIRST else RUN_FIRST:
            if isinstance(member := of.member(first), Function):
                call_function(m, member, unknown, instance)
        result = self._start(method, instance, module)
        if name.endswith("_dataloader") and isinstance(instance, Instance):
            return Dictionary.of(effects.trainers.loaders_of(m, instance, unknown))
        return result

    def _start(self, function: Function, receiver: Value | None, module: Module) -> Value:
        m, scope = self.m, Scope(function.scope)
        for parameter in function.node.parameters:
            if receiver and not scope.fields:
                value = receiver
            elif parameter.star:
                value = (
                    Items((), exact=False) if parameter.star == "*" else Dictionary({}, exact=False)
                )
            else:
                value = self._fixture(parameter.name, function, module) or unknown_argument(
                    m, function, parameter
                )
            scope.fields[parameter.name] = value
        return run_body(m, function, Frame(scope, function), ())

    def _fixture(self, name: str, user: Function, module: Module) -> Value | None:
        m = self.m
        if not m.in_test:
            return None
        fixture = module.fields.get(name)
        if fixture is None and (path := m.project.module_path("conftest", 0, module.path)):
            fixture = own_member(m, load(m, path, "conftest"), name)
        if (
            not isinstance(fixture, Function)
            or "fixture" not in fixture.decorators
            or fixture in self._fixtures
        ):
            return None
        self._fixtures += (fixture,)
        try:
            m.facts.add(f"called:{fixture.identity}")
            return self._start(fixture, None, module) if fixture is not user else None
        finally:
            self._fixtures = self._fixtures[:-1]

    _fixtures: tuple[Function, ...] = ()

    def _hand_over(self, result: Value, place: Place) -> None:
        """What a function returns as training and held-out rows, its caller will use as such."""
        values = (
            result.items
            if isinstance(result, Items)
            else [each for _, each in result.entries.values()]
            if isinstance(result, Dictionary)
            else ()
        )
        values = [
            inner
            for value in values
            for inner in (value.items if isinstance(value, Items) and value.exact else (value,))
        ]
        _hand_over(
            self.m,
            [
                value.rows
                for value in values
                if isinstance(value, Data) and not value.is_digest and value.form != "element"
            ],
        )

    def _judge(
        self, unless: tuple[str, ...], known: set[tuple[str, tuple[str, int, int]]] | None = None
    ) -> None:
        m = self.m
        loaders: dict[Frame, dict[str, Rows]] = {}
        for frame, data, rows in m.labelled:
            if data.is_loader and rows.label:
                loaders.setdefault(frame, {})[rows.label.name] = rows
        for named in loaders.values():
            _hand_over(m, list(named.values()))
        find_handmade_splits(m)
        if not m.events:
            return
        run = Run(m.events if known is None else m.module_events + m.events, m.settings)
        fresh = (
            each for each in run.findings() if not known or (each.code, each.place.row) not in known
        )
        self._add([each._replace(unless=each.unless + unless) for each in fresh], m.events)
        for split in run.all(Split):
            if not split.seeded and any(
                within(fit.features, split.train) and fit.step != HANDED_OVER
                for fit in run.all(Fit)
            ):
                m.facts.add(f"trained-on:{split.place.row}")

    def _add(self, findings: list[Finding], events: list[Event]) -> None:
        self.outcome.findings.extend(findings)
        self.outcome.splits.extend(
            event.made_at or event.place for event in events if isinstance(event, Split)
        )


HANDED_OVER = "handed over"


def _hand_over(m: Machine, parts: list[Rows]) -> None:
    labelled = [(rows.label, rows) for rows in parts if rows.label]
    fits = tuple(
        m.emit(Fit(place=label.place, step=HANDED_OVER, features=rows))
        for label, rows in labelled
        if label.role == "train"
    )
    for label, rows in labelled if fits else ():
        # Scoring the training rows under the name `eval` is common, and says what it is.
        if label.role != "train" and not (
            "eval" in label.name and any(rows.strands == fit.features.strands for fit in fits)
        ):
            m.emit(Predict(place=label.place, rows=rows, fits=fits, handed_over=True))
