"""What is known about some rows at one moment. Never the data itself."""

from collections.abc import Hashable, Iterator, Mapping
from types import MappingProxyType
from typing import Literal, NamedTuple, TypeVar

from pytest_splitaudit.rules.findings import Place, Related
from pytest_splitaudit.rules.provenance import Role, Strand


class Size(NamedTuple):
    """Bounds on the row count. `high` is None where there is no known limit."""

    low: int = 0
    high: int | None = None
    origin: str = ""  # "load_iris", "nrows=500"
    place: Place | None = None

    @property
    def exact(self) -> int | None:
        return self.high if self.low == self.high else None

    def __str__(self) -> str:
        if self.high is None:
            return f"at least {self.low:,}"
        return f"{self.high:,}" if self.low == self.high else f"at most {self.high:,}"


class Order(NamedTuple):
    """`sorted` with no column means sorted by the target, whatever it is called."""

    kind: Literal["unknown", "shuffled", "sorted", "time"] = "unknown"
    column: str | None = None
    why: Related | None = None
    # Names this arrangement, so that slices of it can be compared. None is the source's own.
    axis: Hashable = None
    seeded: bool = True
    redrawn: bool = False  # a stream that is shuffled anew on every pass


class Columns(NamedTuple):
    """The columns that are certainly present: `named`, and all of `rest` but `dropped`."""

    named: frozenset[str] = frozenset()
    rest: Hashable = None  # stands for a source's own columns, whatever they are
    dropped: frozenset[str] = frozenset()
    place: Place | None = None  # where the columns were last chosen
    picked_by: Hashable = None  # the positions along the second axis, which may be time
    numeric_only: bool = False  # class labels, which may be text, may be missing


class Mark:
    """Something that happened to rows, and that travels with them. Compared by identity."""

    __slots__ = ("place",)
    # True if the mark counts only while its column is certainly present.
    needs_its_column = False

    def __init__(self, place: Place) -> None:
        self.place = place


BY_GROUP = " by group"  # ends the step of a mark that stays within each group
GROUPED_BY = "grouped by "  # goes before the name of such a column, among those of a lesson
VOCABULARY = "vocabulary"  # the topic of a lesson that holds only which words exist


class Lesson(Mark):
    """A step learned something from `strands`, and these values depend on it.

    `topic` is a kind of leak in the evidence table. `columns` is set where the step related
    other columns to these: it is supervised if the target is among them.
    """

    __slots__ = (
        "applied",
        "calls",
        "columns",
        "from_one_item",
        "refits",
        "step",
        "strands",
        "topic",
    )

    def __init__(
        self,
        place: Place,
        step: str,
        strands: tuple[Strand, ...],
        topic: str = "scaler",
        columns: frozenset[str] = frozenset(),
        applied: Place | None = None,
    ) -> None:
        self.place, self.step, self.strands = place, step, strands
        self.topic, self.columns, self.applied = topic, columns, applied
        self.refits: tuple[Strand, ...] = ()  # other rows that the same object had learned from
        self.calls: tuple[Related, ...] = ()
        self.from_one_item = False  # from one item of a loop, which may be a row or a data set

    def changed(self, **changes: object) -> "Lesson":
        twin = Lesson.__new__(Lesson)
        for name in ("place", *Lesson.__slots__):
            setattr(twin, name, changes.get(name, getattr(self, name)))
        return twin


class Resampling(Mark):
    """Rows of `strands` were repeated, interpolated or augmented (or, if not `adds`, removed)."""

    __slots__ = ("adds", "step", "strands")

    def __init__(self, place: Place, step: str, strands: tuple[Strand, ...], adds: bool) -> None:
        self.place, self.step, self.strands, self.adds = place, step, strands, adds


class Lag(Mark):
    """Computed from earlier rows: a lag, a rolling or a sliding window."""

    __slots__ = ("step",)

    def __init__(self, place: Place, step: str) -> None:
        self.place, self.step = place, step


class LookAhead(Mark):
    """Computed from later rows."""

    __slots__ = ("step",)
    needs_its_column = True

    def __init__(self, place: Place, step: str) -> None:
        self.place, self.step = place, step


class Origin(Mark):
    """Computed, row by row, from `column` of the table whose `Columns.rest` is `table`."""

    __slots__ = ("column", "earlier", "table")
    needs_its_column = True

    def __init__(self, place: Place, column: str | None, table: Hashable = None) -> None:
        self.place, self.column, self.table = place, column, table
        self.earlier: tuple[Mark, ...] = ()  # what that column had come from


M = TypeVar("M", bound=Mark)
# By column; None holds the marks of the table as a whole.
Marks = Mapping[str | None, tuple[Mark, ...]]
NO_MARKS: Marks = MappingProxyType({})


class Label(NamedTuple):
    """The role that the code's own name for some rows gives them."""

    role: Role
    name: str
    place: Place


class Rows(NamedTuple):
    strands: tuple[Strand, ...]
    size: Size = Size()
    order: Order = Order()
    columns: Columns = Columns()
    column: str | None = None  # set for a single column
    marks: Marks = NO_MARKS
    label: Label | None = None
    trail: tuple[Related, ...] = ()  # the latest assignments and calls that carried them
    # They were once named as training rows, or got a role with nothing but a wrapping in between.
    in_plain_sight: bool = False

    def marked(self, kind: type[M]) -> Iterator[M]:
        for marks in self.marks.values():
            for mark in marks:
                if isinstance(mark, kind):
                    yield mark

    def has(self, kind: type[Mark]) -> bool:
        return any(isinstance(mark, kind) for marks in self.marks.values() for mark in marks)

    def with_marks(self, *added: Mark) -> "Rows":
        if not added:
            return self
        whole = tuple(dict.fromkeys(self.marks.get(None, ()) + added))
        return self._replace(marks={**self.marks, None: whole})
