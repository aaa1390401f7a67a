"""The interpreter's state, and the tables through which its parts reach one another."""

from collections.abc import Callable, Hashable, Sequence
from typing import Any, Protocol, TypeVar

from pytest_splitaudit.library.table import Entry, library_table
from pytest_splitaudit.rules.events import Event
from pytest_splitaudit.rules.findings import Place, Related
from pytest_splitaudit.rules.provenance import Cut, Role, Source, Strand
from pytest_splitaudit.rules.rows import Columns, Label, Mark, Rows, Size
from pytest_splitaudit.rules.settings import Settings
from pytest_splitaudit.static.data_files import DataFile, Layout
from pytest_splitaudit.static.interpreter.arguments import Call
from pytest_splitaudit.static.interpreter.attention import Attention
from pytest_splitaudit.static.interpreter.heap import Heap
from pytest_splitaudit.static.interpreter.printed_shapes import PrintedShapes
from pytest_splitaudit.static.interpreter.values import (
    Class,
    Data,
    Estimator,
    Form,
    Function,
    Generator,
    Guards,
    Items,
    Loop,
    Module,
    Scope,
    Value,
)
from pytest_splitaudit.static.syntax import nodes
from pytest_splitaudit.static.syntax.program import Code, Program, Spanned

MOST_STEPS = 400_000
E = TypeVar("E", bound=Event)
F = TypeVar("F", bound=Callable[..., Any])
Signal = str | None  # how a block was left early: return, raise, break, continue


class Registry(dict[Any, Callable[..., Any]]):
    def __call__(self, *keys: object) -> Callable[[F], F]:
        def register(handler: F) -> F:
            self.update(dict.fromkeys(keys, handler))
            return handler

        return register


# By the type of the node, by the type of the value, and by the library table's effect.
evaluates, executes, assigns = Registry(), Registry(), Registry()
calls, calls_method, reads_attribute = Registry(), Registry(), Registry()
converts, effect = Registry(), Registry()


class OutOfBudget(Exception):
    pass


class Project(Protocol):
    def program(self, path: str) -> Program: ...
    def module_path(self, name: str, level: int, importer: str) -> str | None: ...
    def data_file(self, spelled: str, reader: str, layout: Layout) -> DataFile | None: ...
    def writers(self, file_name: str, reader: str) -> list[str]: ...


class Frame:
    """One call in progress, or the top level of a module."""

    def __init__(
        self,
        scope: Scope,
        function: Function | None = None,
        given: Sequence[Value] = (),
        guards: Guards = frozenset(),
    ) -> None:
        self.scope, self.function, self.given, self.guards = scope, function, given, guards
        self.returns: list[tuple[Guards, Value]] = []
        self.yielded = Items((), exact=False)


class Process:
    """What one run of a script has to itself."""

    def __init__(self, path: str) -> None:
        self.path = path
        self.modules: dict[str, Module] = {}
        self.generators: dict[str, Generator] = {}  # the global ones that are seeded


class Machine:
    code: Code
    frame: Frame

    def __init__(
        self,
        project: Project,
        path: str,
        settings: Settings,
        wrappers: dict[str, Entry],
        shapes: PrintedShapes,
    ) -> None:
        self.project, self.settings, self.wrappers, self.shapes = (
            project,
            settings,
            wrappers,
            shapes,
        )
        self.table, self.heap, self.process = library_table(), Heap(), Process(path)
        self.entry_path, self.steps, self.attention = path, 0, Attention(path, settings)
        # Where the interpreter stands.
        self.guards: Guards = frozenset()
        self.loops: tuple[Loop, ...] = ()
        self.call_sites: tuple[Related, ...] = ()
        self.active: list[Function] = []
        self.in_test = False
        self.importing = 0
        self.resolving: set[tuple[Scope, str]] = set()
        self.unrolled = 1
        self.uncounted_since = 0  # the start of an unrolled loop that has more turns than we run
        self.statement_began = 0
        self.only_renames = False  # the assignment in progress, as `val_set = Dataset(X)` does
        self.declared_size: Size | None = None  # by a rows=N comment on this statement
        # What it has met.
        self.events: list[Event] = []
        self.module_events = self.events
        self.definitions: list[Function | Class] = []
        self.times_called: dict[str, int] = {}
        self.facts: set[str] = set()
        self.pipelines_running: set[int] = set()
        self.applying: list[int] = []  # the turns that stand for calls by `apply` and `map`
        self.drawing = 0  # inside the arguments of this many calls that draw
        self.date_columns: set[str] = set()
        self.splitters: list[Estimator] = []
        self.labelled: list[tuple[Frame, Data, Rows]] = []
        self.cut_rows: dict[Cut, tuple[Rows, Rows]] = {}  # before and after each cut by hand
        self.steering: dict[Hashable, tuple[Mark, ...]] = {}  # the marks of what a guard tested
        self.gradients: list[tuple[Value, Rows]] = []
        self.saved: dict[str, tuple[Process, Value]] = {}
        self.writers_of: dict[str, set[Process]] = {}
        self.scripts_run = {path}
        self.follows_writers = False
        self.written_elsewhere: set[str] = set()  # files whose writers were passed over
        self._interned: dict[Hashable, Any] = {}

    def evaluate(self, node: nodes.Expression) -> Value:
        value: Value = evaluates[type(node)](self, node)
        return value

    def execute(self, block: nodes.Block) -> Signal:
        self.steps += len(block)
        if self.steps > MOST_STEPS:
            raise OutOfBudget
        for statement in block:
            if signal := executes[type(statement)](self, statement):
                return str(signal)
        return None

    def assign(self, target: nodes.Expression, value: Value) -> None:
        if handler := assigns.get(type(target)):
            handler(self, target, value)

    def call(self, callee: Value, call: Call) -> Value:
        value: Value = calls.get(type(callee), calls[Value])(self, callee, call)
        return value

    def call_method(self, receiver: Value, name: str, call: Call) -> Value:
        value: Value = calls_method.get(type(receiver), calls_method[Value])(
            self, receiver, name, call
        )
        return value

    def attribute(self, owner: Value, name: str, node: Spanned) -> Value:
        value: Value = reads_attribute.get(type(owner), reads_attribute[Value])(
            self, owner, name, node
        )
        return value

    def apply(self, call: Call) -> Value:
        """Does what the library table says of this call."""
        value: Value = effect[call.entry.effect](self, call)
        return value

    def place(self, node: Spanned) -> Place:
        return self.code.place(node)

    def call_at(self, node: nodes.Expression, *positional: Value) -> Call:
        """A call that the source makes without spelling it."""
        return Call(self.code, node, [], {}).with_only(*positional)

    def emit(self, event: E) -> E:
        event.calls, event.in_test = self.call_sites, self.in_test
        self.events.append(event)
        return event

    def here(self, rows: Rows) -> Rows:
        """The rows, on the branch where the interpreter stands."""
        return guarded(rows, self.guards)

    def once(self, key: Hashable, make: Callable[[], Any]) -> Any:
        if key not in self._interned:
            self._interned[key] = make()
        return self._interned[key]

    def symbol(self, *key: Hashable) -> int:
        """A small stand-in for a nested key, which would otherwise grow with every step."""
        found: int = self._interned.setdefault(key, -len(self._interned) - 1)
        return found

    def unknown(self, form: Form = "opaque") -> Data:
        return Data(rows_of(Source()), form)

    def named(self, role: Role | None, name: str, place: Place) -> Data:
        """Rows that are known by their name alone."""
        label = Label(role, name, place) if role else None
        return Data(rows_of(Source(name, place, role))._replace(label=label), "opaque")


def rows_of(source: Source) -> Rows:
    return Rows((Strand(source),), columns=Columns(rest=source.serial))


def guarded(rows: Rows, guards: Guards) -> Rows:
    if not guards:
        return rows
    return rows._replace(strands=tuple(s._replace(guards=s.guards | guards) for s in rows.strands))
