"""Runs one file: its top level, and then each function that nothing has called."""

import os
from collections.abc import Callable
from functools import partial
from typing import NamedTuple

from pytest_splitaudit.library.table import wrapper_entries
from pytest_splitaudit.rules.events import Event, Fit, Score, Split
from pytest_splitaudit.rules.findings import Finding, Place
from pytest_splitaudit.rules.rows import Rows
from pytest_splitaudit.rules.run import Run, is_made_up
from pytest_splitaudit.rules.settings import Settings
from pytest_splitaudit.static.effects.folds import unused_splitters
from pytest_splitaudit.static.interpreter import handlers  # noqa: F401
from pytest_splitaudit.static.interpreter.arguments import Call
from pytest_splitaudit.static.interpreter.functions import instantiate
from pytest_splitaudit.static.interpreter.handmade import find_handmade_splits
from pytest_splitaudit.static.interpreter.handover import (
    HANDED_OVER,
    hand_over_loaders,
    hand_over_result,
)
from pytest_splitaudit.static.interpreter.imports import load
from pytest_splitaudit.static.interpreter.machine import Frame, Machine, OutOfBudget, Project
from pytest_splitaudit.static.interpreter.markers import marked_settings
from pytest_splitaudit.static.interpreter.printed_shapes import PrintedShapes
from pytest_splitaudit.static.interpreter.starting import start_function, start_method
from pytest_splitaudit.static.interpreter.values import Class, Function, Module, Value

CONSTRUCTORS = ("__init__", "__post_init__")
# These work on one batch or one row, and never split.
NOT_ROOTS = {"forward", "call", "__call__", "__getitem__", "__len__", "__repr__", *CONSTRUCTORS}


class Outcome(NamedTuple):
    findings: list[Finding]
    facts: list[str]
    splits: list[Place]
    unfinished: list[Place]  # where the budget ran out


def run_file(project: Project, path: str, settings: Settings) -> Outcome:
    """Printed shapes and other scripts' files cost a second pass, so only where they matter."""
    first = _Runner(project, path, settings, PrintedShapes())
    outcome, shapes = first.run(), first.m.shapes
    if not (shapes.change_a_split or first.uses_saved_files):
        return outcome
    second = _Runner(project, path, settings, PrintedShapes(shapes.found))
    second.m.follows_writers = first.uses_saved_files
    return second.run()


class _Runner:
    module: Module

    def __init__(
        self, project: Project, path: str, settings: Settings, shapes: PrintedShapes
    ) -> None:
        self.m = Machine(project, path, settings, wrapper_entries(settings.wrappers), shapes)
        self.outcome = Outcome([], [], [], [])
        name = os.path.basename(path)
        self.is_test_file = name.startswith(("test_", "conftest")) or name.endswith("_test.py")
        # What the root in progress builds on, and what that has been found to hold already.
        self.earlier: list[Event] = []
        self.known: set[object] = set()
        self.ignored: set[str] = set()  # by a test's marker
        self.uses_saved_files = False

    def run(self) -> Outcome:
        m = self.m
        try:
            load(m, m.entry_path, "__main__")
        except OutOfBudget:
            self.outcome.unfinished.append(Place(m.entry_path, None, 1, 1, 1, 1))
        self.module = m.process.modules[m.entry_path]
        self._judge([], ())
        m.frame = Frame(self.module)
        started: set[str] = set()
        while m.definitions:  # from the last, since callers tend to follow what they call
            defined = m.definitions.pop()
            if isinstance(defined, Class):
                self._run_class(defined, started)
            elif not self._is_called(defined) and defined.identity not in started:
                started.add(defined.identity)
                self._run_root(defined, partial(start_function, m, defined, self.module))
        m.events, m.labelled = unused_splitters(m), []
        self._judge([], ())
        self.outcome.facts.extend(sorted(m.facts))
        return self.outcome

    def _is_called(self, function: Function) -> bool:
        return f"called:{function.identity}" in self.m.facts

    def _run_class(self, of: Class, started: set[str]) -> None:
        """Each method starts from a new instance, since we cannot tell in which order they run."""
        m, own = (
            self.m,
            [
                each
                for each in of.fields.values()
                if isinstance(each, Function) and each.owner is of
            ],
        )
        waiting = [
            each
            for each in own
            if not self._is_called(each)
            and (each.node.name not in NOT_ROOTS or each.node.name in CONSTRUCTORS)
        ]
        if started.issuperset(each.identity for each in waiting):
            return
        started.update(each.identity for each in waiting)
        methods = sorted(
            (each for each in waiting[::-1] if each.node.name not in CONSTRUCTORS),
            key=lambda each: each.node.name[0] == "_",
        )
        constructor = next(
            (each for name in CONSTRUCTORS if isinstance(each := of.member(name), Function)), own[0]
        )

        def run_methods(instance: Value) -> None:
            self.earlier = m.events
            for method in methods:
                if not self._is_called(method):
                    self._run_root(method, partial(start_method, m, method, instance, self.module))
            self.earlier = []

        unknown = Call(constructor.code, constructor.node, [], {}, is_open=True)
        self._run_root(constructor, partial(instantiate, m, of, unknown), run_methods)

    def _run_root(
        self,
        function: Function,
        start: Callable[[], Value],
        then: Callable[[Value], None] | None = None,
    ) -> None:
        m, name = self.m, function.node.name
        m.attention.start_afresh(m.steps)
        m.code, m.events, m.steps, m.labelled, m.times_called = function.code, [], 0, [], {}
        m.in_test = "fixture" in function.decorators or (
            self.is_test_file and name.startswith(("test", "set"))
        )
        called, was_called = f"called:{function.identity}", self._is_called(function)
        splitters, generators, known = len(m.splitters), dict(m.process.generators), set(self.known)
        settings, ignored = m.settings, self.ignored
        m.heap.begin()
        if m.in_test:
            m.settings, self.ignored = marked_settings(m, function, self.module, settings)
        try:
            result = start()
            hand_over_result(m, result)
        except OutOfBudget:
            self.outcome.unfinished.append(m.place(function.node))
            result, m.loops, m.unrolled, m.uncounted_since = m.unknown(), (), 1, 0
        if not was_called:
            m.facts.discard(called)
        if not then:
            m.events += unused_splitters(m, splitters)
        self._judge(m.module_events + self.earlier, (called,))
        if then:
            then(result)
        m.heap.undo()
        m.process.generators, self.known = generators, known
        m.settings, self.ignored = settings, ignored

    def _judge(self, earlier: list[Event], unless: tuple[str, ...]) -> None:
        m = self.m
        hand_over_loaders(m)
        find_handmade_splits(m, earlier)
        if not m.events:
            return
        tests_the_project = self.is_test_file and len(m.process.modules) > 1
        for event in m.events:
            if isinstance(event, Split):
                m.shapes.note_split(event)
                event.in_doubt |= tests_the_project and not event.inputs
        run = Run(earlier + m.events, m.settings)
        fresh = [each for each in run.findings() if (each.code, each.place.row) not in self.known]
        if tests_the_project and _is_all_made_up(run):
            # Toy rows say nothing of the code under test, whose own faults show in its own run.
            fresh = [each for each in fresh if each.place.path == m.entry_path]
        self.known.update((each.code, each.place.row) for each in fresh)
        self.outcome.findings.extend(
            each._replace(unless=each.unless + unless)
            for each in fresh
            if each.code not in self.ignored
        )
        self.uses_saved_files |= bool(m.written_elsewhere) and _rests_on(run, m.written_elsewhere)
        for split in run.all(Split):
            self.outcome.splits.append(split.made_at or split.place)
            if not split.seeded and any(fit.step != HANDED_OVER for fit in run.fits_on(split)):
                m.facts.add(f"trained-on:{split.place.row}")


def _split_or_trained_on(run: Run) -> list[Rows]:
    split = [rows for each in run.all(Split) for rows in each.inputs]
    return split + [fit.features for fit in run.all(Fit)]


def _is_all_made_up(run: Run) -> bool:
    used = _split_or_trained_on(run)
    return all(is_made_up(strand.source) for rows in used for strand in rows.strands)


def _rests_on(run: Run, file_names: set[str]) -> bool:
    predictions = [score.prediction for score in run.all(Score)]
    used = _split_or_trained_on(run) + [each.rows for each in predictions]
    sources = {strand.source.name for rows in used for strand in rows.strands}
    return any(each.loaded for each in predictions) or not file_names.isdisjoint(sources)
