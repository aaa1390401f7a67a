"""The abstract values. Those that can change are changed only through the heap."""

from collections.abc import Hashable, Mapping
from functools import cached_property
from types import MappingProxyType
from typing import TYPE_CHECKING, Any, Literal, NamedTuple, Self

from pytest_splitaudit.library.table import Entry
from pytest_splitaudit.rules.events import Fit, Select, Split
from pytest_splitaudit.rules.findings import Place
from pytest_splitaudit.rules.provenance import Guard, Strand, next_serial
from pytest_splitaudit.rules.rows import Columns, Label, Lesson, Rows, Size
from pytest_splitaudit.static.syntax import nodes

if TYPE_CHECKING:
    from pytest_splitaudit.static.interpreter.arguments import Call
    from pytest_splitaudit.static.syntax.program import Code

Guards = frozenset[Guard]
EMPTY: Mapping[Any, Any] = MappingProxyType({})
GAP = "\0"  # stands for the unknown part of a string


class Value:
    # Any value may turn out to be a model: a parameter, an instance, an unknown library's object.
    fits: tuple[Fit, ...] = ()
    lessons: tuple[Lesson, ...] = ()
    loaded = False
    fitted_columns: object = None
    label: Label | None = None  # of a list or a data set, for when it is seen as rows
    chosen_by: Select | None = None  # the search that picked its parameters

    def __init__(self) -> None:
        self.born = next_serial()
        self.key: Hashable = self.born  # equal keys are equal values

    def copy(self) -> Self:
        twin = object.__new__(type(self))
        vars(twin).update(vars(self), born=next_serial())
        return twin


class Constant(Value):
    """A soft constant is a default: good for sizes, but no branch is ruled out by it."""

    shown: tuple[Value, ...] = ()  # the shapes that were formatted into this text

    def __init__(self, value: Any, soft: bool = False) -> None:
        self.born, self.value, self.soft = next_serial(), value, soft
        self.key = self.born if isinstance(value, str) and GAP in value else ("constant", value)


class Number(Value):
    """A number known by how it was computed, and perhaps as a share of the length of `rows`."""

    value: float | None = None
    share: float | None = None
    rows: Rows | None = None
    loop: "Loop | None" = None  # it counts this loop's turns
    slides = False  # and moves by one row a turn
    stride: Value | None = None  # or by this many
    lead: Value | None = None  # what was last added to such a counter

    def __init__(self, key: Hashable = None) -> None:
        super().__init__()
        self.key = key or self.born


class Loop(NamedTuple):
    """A loop whose body is followed once, for all its turns."""

    serial: int
    turns: int | None
    guards: Guards
    bounds: tuple[Value, Value] | None = None


class Threshold(NamedTuple):
    """The question `column > value` or, if not `above`, `column < value`."""

    column: Hashable
    value: float | str
    above: bool


class Block(NamedTuple):
    """One of the tables that were stacked."""

    strands: tuple[Strand, ...]
    size: Size


# opaque: could be anything. element: one row or batch. filler: zeros or noise. names: of columns.
# summary: a statistic. aggregate: a statistic by group. positions: row numbers or index labels.
Form = Literal[
    "opaque", "table", "element", "filler", "summary", "aggregate", "names", "mask", "positions"
]


_PASSED_ON = frozenset(
    ["frame", "stream", "batched", "polars", "part", "turned", "fixed", "blocks", "reindexed",
     "turns", "may_miss", "target"]
)  # fmt: skip


class Data(Value):
    """Rows, or any value that we know nothing about, since that may turn out to be rows."""

    frame = False  # certainly a table whose subscripts are columns
    stream = False  # a tf.data pipeline
    batched = False
    polars = False
    part: Hashable = None  # what was last computed from its column, such as its year
    turned = False  # transposed
    fixed: Mapping[str | None, Hashable] = EMPTY  # columns that hold one value throughout
    blocks: tuple[Block, ...] = ()
    reindexed: Place | None = None
    turns = (0, 0)  # for a row, the outermost and the innermost loop that pick it
    may_miss = False  # a mask that may keep none of the rows that we take its table to hold
    target: "Data | None" = None  # the labels that a wrapper holds
    # These describe this very object, and do not pass to what is derived from it.
    test: Guard | None = None  # what a comparison asks
    ranks: bool | str = False  # it compares a score with something, or scores with "each other"
    view_of: "tuple[Data, str | None] | None" = None
    whole: "Data | None" = None  # torch's `.dataset`: a Subset's parent, or what a loader loads
    is_loader = False
    present = False  # a part that was looked up by key, and so is not None
    optional = False  # it is None on another branch, or by default
    is_list = False  # by list() or tolist(), so that + joins
    range: "Range | None" = None  # for positions that are one unbroken run
    listed: Columns | None = None  # for names: the columns that they certainly are
    output_of: tuple[Split, int] | None = None  # numbered train, held out, train, held out
    attributes: Mapping[str, Value] = EMPTY

    def __init__(self, rows: Rows, form: Form = "table") -> None:
        self.key = self.born = next_serial()
        self.rows, self.form = rows, form

    def like(self, rows: Rows | None = None, form: Form | None = None) -> "Data":
        derived = Data(rows or self.rows, form or self.form)
        own = self.__dict__
        for name in _PASSED_ON.intersection(own):
            setattr(derived, name, own[name])
        return derived

    @property
    def is_digest(self) -> bool:
        """Computed from rows, but no longer rows."""
        return self.form in ("summary", "names")


class Items(Value):
    """A list, tuple or set. If not `exact`, the items stand for an unknown number of their like."""

    length: int | None = None
    runs: tuple[Hashable, ...] | None = ()  # the labels, while it is built from runs of one label
    splitter: Value | None = None  # if these are its folds
    ranked = False  # it has been sorted
    copies = False  # a loop has put the same rows in it again and again
    run_lengths: tuple[int, ...] = ()
    within_a_row = False  # its items are parts of one row, of a loop that began before it
    filled_in = 0  # the loop that made the last run
    appended: tuple[tuple[Hashable, Guards], ...] = ()  # which rows, on which branches
    data: Data | None = None  # the same list seen as rows, once something has needed that

    def __init__(
        self, items: tuple[Value, ...], exact: bool = True, is_tuple: bool = False
    ) -> None:
        self.key = self.born = next_serial()
        self.items, self.exact, self.is_tuple = items, exact, is_tuple
        if exact:
            self.length = len(items)


class Dictionary(Value):
    def __init__(self, entries: Mapping[Hashable, tuple[Value, Value]], exact: bool = True) -> None:
        super().__init__()
        self.entries, self.exact = entries, exact

    @classmethod
    def of(cls, named: Mapping[str, Value], exact: bool = True) -> "Dictionary":
        return cls(
            {("constant", name): (Constant(name), value) for name, value in named.items()}, exact
        )

    def get(self, name: str) -> Value | None:
        entry = self.entries.get(("constant", name))
        return entry[1] if entry else None


class Slice(Value):
    def __init__(self, start: Value | None, stop: Value | None, step: Value | None = None) -> None:
        super().__init__()
        self.start, self.stop, self.step = start, stop, step

    @property
    def is_full(self) -> bool:
        return self.start is None and self.stop is None and self.step is None


class Range(Value):
    length: int | None = None
    step: Value | None = None

    def __init__(self, start: Value, stop: Value, by_one: bool = True) -> None:
        super().__init__()
        self.start, self.stop, self.by_one = start, stop, by_one


class Zipped(Value):
    """`zip` and `enumerate`."""

    def __init__(self, parts: tuple[Value, ...]) -> None:
        super().__init__()
        self.parts = parts


class Either(Value):
    def __init__(self, options: tuple[tuple[Guards, Value], ...]) -> None:
        super().__init__()
        self.options = options


class Record(Value):
    """A bag of attributes: parsed arguments, training options, a scikit-learn Bunch."""

    def __init__(self, fields: dict[str, Value], kind: str = "") -> None:
        super().__init__()
        self.fields, self.kind = fields, kind


class Scope(Record):
    def __init__(self, parent: "Scope | None" = None) -> None:
        super().__init__({})
        self.parent = parent
        self.outer: dict[str, Scope] = {}  # by `global` and `nonlocal`
        self.stars: list[Value] = []  # by `from module import *`


class Module(Scope):
    def __init__(self, path: str, name: str) -> None:
        super().__init__()
        self.path, self.name = path, name


class Imported(Value):
    """An import that is resolved, and its module run, only when it is first used."""

    def __init__(self, statement: nodes.Import, importer: str) -> None:
        super().__init__()
        self.statement, self.importer = statement, importer
        self.resolved: Value | None = None


class Library(Value):
    """A module or a callable outside the project."""

    def __init__(self, name: str) -> None:
        self.born, self.name, self.key = next_serial(), name, name


class Function(Value):
    owner: "Class | None" = None

    def __init__(
        self, node: nodes.Function, code: "Code", scope: Scope, defaults: dict[str, Value]
    ) -> None:
        super().__init__()
        self.node, self.code, self.scope, self.defaults = node, code, scope, defaults
        self.decorators = {
            nodes.spelling(getattr(each, "function", each)) for each in node.decorators
        }
        self.identity = f"{code.path}:{code.cell.number}:{node.start}"


class Class(Record):
    decorators: tuple[nodes.Expression, ...] = ()

    def __init__(
        self, name: str, fields: dict[str, Value], bases: list[Value], declared: list[str]
    ) -> None:
        super().__init__(fields, name)
        parents = [base for base in bases if isinstance(base, Class)]
        self.lineage: list[Class] = [
            self,
            *dict.fromkeys(c for base in parents for c in base.lineage),
        ]
        self.declared: list[str] = [
            *dict.fromkeys([*(n for base in parents for n in base.declared), *declared])
        ]
        self.library_bases: list[str] = [base.name for base in bases if isinstance(base, Library)]
        self.library_bases += [name for base in parents for name in base.library_bases]

    def member(self, name: str, after: "Class | None" = None) -> Value | None:
        lineage = (
            self.lineage[self.lineage.index(after) + 1 :] if after in self.lineage else self.lineage
        )
        return next((each.fields[name] for each in lineage if name in each.fields), None)

    @cached_property
    def changing(self) -> set[str]:
        """The attributes that methods other than the constructor assign to."""
        members = (each for of in self.lineage for each in of.fields.values())
        methods = (each.node for each in members if isinstance(each, Function))
        return {
            name
            for each in methods
            if each.name != "__init__"
            for name in nodes.assigned_names(each.body)
        }

    @property
    def is_network(self) -> bool:
        return any(
            name.endswith((".Module", ".Model", ".LightningModule")) for name in self.library_bases
        )


class Instance(Record):
    data: Data | None = None  # the instance seen as a data set
    prepared: tuple[str, ...] = ()  # the set-up methods that a trainer has run

    def __init__(self, of: Class, made_by: "Call") -> None:
        super().__init__({}, of.kind)
        self.of, self.made_by = of, made_by


class Super(Value):
    def __init__(self, instance: Instance, after: Class) -> None:
        super().__init__()
        self.instance, self.after = instance, after


class Method(Value):
    """A method that is not called where it is looked up."""

    def __init__(self, receiver: Value, name: str) -> None:
        super().__init__()
        self.receiver, self.name = receiver, name


class Partial(Value):
    def __init__(self, function: Value, given: "Call") -> None:
        super().__init__()
        self.function, self.given = function, given


class Estimator(Value):
    """An object from the library table: a transformer, a model, a splitter, a search, a trainer."""

    steps: tuple[Value, ...] = ()
    choice: Select | None = None
    used = False

    def __init__(self, entry: Entry, made_by: "Call") -> None:
        super().__init__()
        self.entry, self.made_by = entry, made_by


class View(Value):
    """A step on the way to rows: `.loc`, `.iloc`, `.shape`, `.groupby(by)` or `.rolling()`."""

    by: Hashable = None

    def __init__(self, kind: str, data: Data) -> None:
        super().__init__()
        self.kind, self.data = kind, data


class Generator(Value):
    """A random generator. Equal seeds give equal draws, in turn."""

    def __init__(self, seed: Hashable) -> None:
        super().__init__()
        self.seed, self.draws = seed, 0


NONE = Constant(None)
EXIT = Constant(None)  # what sys.exit() gives


def constant(value: Value | None, default: Any = None) -> Any:
    """The plain value, if it is known."""
    if isinstance(value, Constant):
        return default if isinstance(value.value, str) and GAP in value.value else value.value
    if isinstance(value, Number) and value.value is not None:
        return value.value
    return default


def is_none(value: Value | None) -> bool:
    return value is None or (isinstance(value, Constant) and value.value is None)


def strings(value: Value | None) -> list[str] | None:
    """One string or a list of them, if all are known."""
    items = value.items if isinstance(value, Items) and value.exact else (value,)
    found = [constant(item) for item in items]
    return found if all(isinstance(item, str) for item in found) else None
