"""Where rows come from, and whether two sets of rows share any.

Rows are a source narrowed by cuts. A cut keeps one part along an axis: one arrangement of the
rows, one mask, one set of folds. Parts of the same axis can be compared; a random axis is
independent of every other.
"""

from collections.abc import Hashable, Iterable
from enum import Enum
from functools import lru_cache
from itertools import count
from typing import Literal, NamedTuple

from pytest_splitaudit.rules.findings import Place

Role = Literal["train", "validation", "test"]
# opaque: by a step that we cannot see into. key: `thing[name]`, which may be only a column.
CutKind = Literal["random", "position", "filter", "opaque", "key"]
# One fact about a branch: (what was tested, the value it was tested for, the outcome).
Guard = tuple[Hashable, Hashable, bool]

next_serial = count(1).__next__  # orders values, cuts and events in time


class Source:
    """A table, a file or an array that no other rows are known to come from."""

    __slots__ = ("class_count", "columns_seen", "name", "place", "rarest_share", "role", "serial")

    def __init__(self, name: str = "", place: Place | None = None, role: Role | None = None):
        self.name, self.place, self.role = name, place, role
        self.serial = next_serial()
        self.class_count: int | None = None
        self.rarest_share: float | None = None
        self.columns_seen: set[str] = set()


class Edge(NamedTuple):
    """One end of a range of rows. Equal keys are the same position, even if it is unknown."""

    key: Hashable
    share: float | None = None
    offset: int | None = None
    level: tuple[float | str, bool] | None = None  # in a column's values: (value, just above it)


START, END = Edge("start", 0.0, 0), Edge("end", 1.0)


class Span(NamedTuple):
    start: Edge
    stop: Edge


class Flaw(NamedTuple):
    """Why a cut is not the one that its author meant."""

    place: Place
    message: str
    fix: str


class Cut:
    """Keeps `part` of the rows: a `Span` along the axis, or one of its exclusive labels."""

    __slots__ = (
        "axis",
        "flaw",
        "folds",
        "in_loop",
        "key",
        "kind",
        "may_miss",
        "part",
        "place",
        "placed_by",
        "serial",
        "subject",
        "unseeded",
    )

    def __init__(self, kind: CutKind, axis: Hashable, part: Hashable, place: Place) -> None:
        self.kind, self.axis, self.part, self.place = kind, axis, part, place
        self.key = (axis, part)
        self.serial = next_serial()
        self.subject = axis  # the column that a filter tests, or the order that a range is of
        self.in_loop = False  # it moves from turn to turn, as in a k-fold by hand
        self.may_miss = False  # it cuts stacked tables, and may keep nothing of this one
        self.unseeded = False  # another run of the program would cut elsewhere
        self.folds: Hashable = None  # shared by the cuts of one cross-validation
        self.flaw: Flaw | None = None
        self.placed_by: tuple[Place, ...] = ()  # the statistics that a filter compares with


class Strand(NamedTuple):
    """The rows of one source that pass all the cuts, on the branches that the guards name."""

    source: Source
    cuts: tuple[Cut, ...] = ()
    guards: frozenset[Guard] = frozenset()
    members: int | None = None  # from real data only: one bit for each row of the source

    @property
    def keys(self) -> frozenset[Hashable]:
        return _keys_of(self.cuts)

    def narrowed(self, *cuts: Cut) -> "Strand":
        keys = self.keys
        return self._replace(cuts=self.cuts + tuple(cut for cut in cuts if cut.key not in keys))

    def within(self, other: "Strand") -> bool:
        return self.source is other.source and other.keys <= self.keys


@lru_cache(maxsize=2048)
def _keys_of(cuts: tuple[Cut, ...]) -> frozenset[Hashable]:
    """Cuts hash by identity, and their keys only slowly."""
    return frozenset([cut.key for cut in cuts])


def forget_cuts() -> None:
    """A watched test's cuts hold its row numbers, which must not outlive it."""
    _keys_of.cache_clear()


class Overlap(Enum):
    NO = 0
    UNKNOWN = 1
    YES = 2


def shared(some: Iterable[Strand], others: Iterable[Strand]) -> tuple[Strand, Strand] | None:
    """A pair that certainly shares rows on a feasible branch."""
    others = tuple(others)
    for one in some:
        for other in others:
            if one.source is other.source and overlap(one, other) is Overlap.YES:
                return one, other
    return None


def overlap(one: Strand, other: Strand) -> Overlap:
    if one.source is not other.source or (one.guards and contradict(one.guards, other.guards)):
        return Overlap.NO
    if one.members is not None and other.members is not None:
        return Overlap.YES if one.members & other.members else Overlap.NO
    ours, theirs = own_cuts(one, other), own_cuts(other, one)
    verdicts = {_compare(a, b) for a in ours for b in theirs}
    if Overlap.NO in verdicts:
        return Overlap.NO
    return Overlap.UNKNOWN if Overlap.UNKNOWN in verdicts else Overlap.YES


def own_cuts(strand: Strand, other: Strand) -> list[Cut]:
    """The cuts that `other` lacks."""
    keys = [cut.key for cut in other.cuts]
    return [cut for cut in strand.cuts if cut.key not in keys]


@lru_cache(maxsize=2048)
def contradict(some: frozenset[Guard], others: frozenset[Guard]) -> bool:
    by_subject: dict[Hashable, list[Guard]] = {}
    for guard in others:
        by_subject.setdefault(guard[0], []).append(guard)
    return any(
        _exclude(value, outcome, other_value, other_outcome)
        for subject, value, outcome in some
        for _, other_value, other_outcome in by_subject.get(subject, ())
        if outcome or other_outcome
    )


def _exclude(a: Hashable, a_holds: bool, b: Hashable, b_holds: bool) -> bool:
    """Whether two tests of one subject cannot both come out so. A set stands for `in`."""
    if not (isinstance(a, frozenset) or isinstance(b, frozenset)):
        return a_holds != b_holds if a == b else a_holds and b_holds
    ours, theirs = (each if isinstance(each, frozenset) else frozenset([each]) for each in (a, b))
    if a_holds and b_holds:
        return ours.isdisjoint(theirs)
    return (a_holds and ours <= theirs) or (b_holds and theirs <= ours)


def _compare(a: Cut, b: Cut) -> Overlap:
    if "key" in (a.kind, b.kind):
        independent = "member" in (a.part, b.part) or "random" in (a.kind, b.kind)
        return Overlap.YES if independent and a.kind != b.kind else Overlap.UNKNOWN
    if a.axis == b.axis:
        if isinstance(a.part, Span) and isinstance(b.part, Span):
            return _compare_spans(a.part, b.part)
        return Overlap.NO
    if a.folds is not None and a.folds == b.folds:
        return Overlap.NO if a.part == b.part == "held out" else Overlap.YES
    if a.subject == b.subject:
        return Overlap.UNKNOWN
    earlier, later = (a, b) if a.serial < b.serial else (b, a)
    # An opaque cut made after a random one may have been made from it.
    if later.kind == "random" or (earlier.kind == "random" and later.kind != "opaque"):
        return Overlap.YES
    return Overlap.UNKNOWN


def _compare_spans(a: Span, b: Span) -> Overlap:
    if a.start.key == b.start.key or a.stop.key == b.stop.key:
        return Overlap.YES
    gaps = _precedes(a.start, b.stop), _precedes(b.start, a.stop)
    if False in gaps:
        return Overlap.NO
    return Overlap.YES if all(gaps) else Overlap.UNKNOWN


def _precedes(start: Edge, stop: Edge) -> bool | None:
    if start.key == stop.key:
        return False
    if start == START or stop == END:
        return True
    a, b = start.offset, stop.offset
    if a is not None and b is not None and (a < 0) == (b < 0):
        return a + 1 < b  # one shared row moves no score
    low, high = start.level, stop.level
    if low and high and isinstance(low[0], str) == isinstance(high[0], str):
        return low < high
    if start.share is not None and stop.share is not None:
        return start.share < stop.share - 1e-9
    return None
