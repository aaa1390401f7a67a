"""Splitters, and the calls that cross-validate."""

from collections.abc import Hashable, Sequence
from math import ceil
from typing import Any, NamedTuple

from pytest_splitaudit.rules.events import Event, Split, Task
from pytest_splitaudit.rules.provenance import Cut, CutKind, next_serial
from pytest_splitaudit.rules.rows import Columns, Size
from pytest_splitaudit.static.effects.common import rows_given, split_input
from pytest_splitaudit.static.effects.splits import divide, known_size, sizes_asked
from pytest_splitaudit.static.interpreter import cuts
from pytest_splitaudit.static.interpreter.arguments import UNKNOWN, Call
from pytest_splitaudit.static.interpreter.conversion import as_data, positions_up_to
from pytest_splitaudit.static.interpreter.machine import Machine, effect
from pytest_splitaudit.static.interpreter.marks import lasting
from pytest_splitaudit.static.interpreter.numbers import count_in
from pytest_splitaudit.static.interpreter.values import (
    Constant,
    Data,
    Either,
    Estimator,
    Items,
    Number,
    Value,
    constant,
)

Fold = list[list[Data]]  # for each input, its training and its held-out part


@effect("splitter")
def splitter(m: Machine, call: Call) -> Value:
    made = Estimator(call.entry, call)
    m.splitters.append(made)
    given = call.first
    takes_rows = (isinstance(given, Data) and given.form == "table") or (
        isinstance(given, Number) and given.share == 1
    )
    if (
        takes_rows and call.positional
    ) or "n_folds" in call.keywords:  # as in sklearn.cross_validation
        rows = (
            positions_up_to(m, given, call.place)
            if isinstance(given, Number | Constant)
            else as_data(m, given, call.place)
        )
        call.positional, call.skipped = call.positional[1:], -1
        return _positions_of_folds(m, call, made, [rows])
    return made


def _details(made: Estimator) -> dict[str, Any]:
    call = made.made_by
    scheme, shuffle = (
        call.fact("scheme"),
        call.option("shuffle") if "shuffle" in call.entry.parameters else False,
    )
    if shuffle is not False:
        scheme = "unknown" if shuffle is UNKNOWN else "random" if shuffle else scheme
    return {
        "step": made.entry.name,
        "scheme": scheme,
        "made_at": call.place,
        "stratified": call.fact("stratified"),
        "covers_all": call.fact("covers_all", False),
    }


def unused_splitters(m: Machine, since: int = 0) -> list[Event]:
    """A splitter that is never seen to get rows is judged by itself."""
    events: list[Event] = []
    for made in m.splitters[since:]:
        if not made.used:
            place, details = made.made_by.place, _details(made)
            rows = m.unknown().rows
            train, held_out = (
                rows._replace(
                    strands=(rows.strands[0].narrowed(Cut("opaque", made.born, side, place)),)
                )
                for side in (0, 1)
            )
            events.append(
                Split(
                    place=place, kind="folds", inputs=(), train=train, held_out=held_out, **details
                )
            )
    del m.splitters[since:]
    return events


class _Scheme(NamedTuple):
    details: dict[str, Any]  # of the Split event
    identity: tuple[Hashable, ...]  # equal for splitters that cut equal folds
    folds: int | None
    train: Size
    held_out: Size


def _scheme_of(m: Machine, call: Call, cv: Value | None, whole: Size, task: Task | None) -> _Scheme:
    cv = cv.options[0][1] if isinstance(cv, Either) else cv
    cv = cv.splitter if isinstance(cv, Items) and cv.splitter else cv
    if isinstance(cv, Estimator) and cv.entry.effect == "splitter":
        return _scheme_of_splitter(m, cv, whole)
    if (cv is not None or call.is_open) and not isinstance(constant(cv), int):
        unknown = {"step": "the splitter", "scheme": "unknown"}
        return _Scheme(unknown, (next_serial(),), None, cuts.at_most(whole), Size())
    count = constant(cv, 5)
    scheme = "blocks" if task == "regression" else "classes"
    # Whichever of the two an unknown model gets, it ignores groups.
    if call.fact("own_folds") or not (task or call.get("groups")):
        scheme = "unknown"
    details = {"step": f"cv={count}", "scheme": scheme, "implicit": True, "covers_all": True}
    return _Scheme(details, (scheme, count), count, cuts.at_most(whole), _one_of(whole, count))


def _scheme_of_splitter(m: Machine, splitter: Estimator, whole: Size) -> _Scheme:
    made, details, splitter.used = splitter.made_by, _details(splitter), True
    if not m.in_test:
        m.facts.add(f"folds-used:{made.place.row}")
    drawn = cuts.draw(m, made) if details["scheme"] == "random" else cuts.Draw(None, True)
    count, details["seeded"] = count_in(made.get("n_splits")), drawn.seeded
    train, held_out = (
        cuts.at_most(whole),
        _one_of(whole, count) if details["covers_all"] else Size(),
    )
    if made.fact("default_share"):
        asked = sizes_asked(made, whole)
        train, held_out = asked.train, asked.held_out
        details.update(
            size=asked.asked,
            size_place=made.place_of(asked.argument or "") or made.place,
            repeats=count,
        )
    elif details["scheme"] == "time" and count and whole.high and "test_size" not in made.keywords:
        # One fold stands for all, and each tests on one of count + 1 stretches.
        held_out = whole._replace(
            low=whole.low // (count + 1) * count, high=whole.high // (count + 1) * count
        )
    return _Scheme(details, (splitter.entry.name, drawn.key, count), count, train, held_out)


def _one_of(whole: Size, count: int | None) -> Size:
    if not count or whole.high is None:
        return cuts.at_most(whole)
    return whole._replace(low=whole.low // count, high=ceil(whole.high / count))


def make_folds(
    m: Machine,
    call: Call,
    cv: Value | None,
    inputs: Sequence[Data],
    task: Task | None,
    count: int = 1,
    **given: Any,
) -> list[Fold]:
    """Emits `count` of the folds. Two are enough to see what one fold carries into the next."""
    inputs = [split_input(m, each) for each in inputs]
    m.declared_size, rows = None, inputs[0].rows
    scheme = _scheme_of(m, call, cv, known_size(inputs), task)
    details = {**scheme.details, **given, "kind": "folds", "task": task}
    # Whoever gives the optional groups can give the splitter too.
    is_default = isinstance(cv, Either) or (isinstance(cv, Constant) and cv.soft)
    groups = call.get("groups")
    passed_on = is_default and isinstance(groups, Data) and groups.optional
    details["groups_at"] = call.place_of("groups") if groups and not passed_on else None
    key = m.symbol("folds", *scheme.identity, cuts.lineage(rows), rows.order.axis)
    # A stratified fold takes some of each class, and so meets any other cut as a random one does.
    kind: CutKind = "random" if details["scheme"] in ("random", "classes") else "position"
    result = []
    for number in range(1 if details["scheme"] == "time" or scheme.folds == 1 else count):
        sides = [Cut(kind, (key, number), side, call.place) for side in ("train", "held out")]
        for cut in sides:
            cut.folds, cut.unseeded = key, not details.get("seeded", True)
        sized = [(sides[0], scheme.train), (sides[1], scheme.held_out)]
        split, fold = divide(m, call, inputs, sized, **details)
        result.append(fold)
        if scheme.folds == 1 and count > 1:
            take_as_holdout(split)
        for data, parts in zip(inputs, fold, strict=True) if split.covers_all else ():
            for part in parts:  # shuffled k-fold picks rows at random, but keeps their order
                part.rows = part.rows._replace(order=data.rows.order)
    return result


def take_as_holdout(split: Split) -> None:
    """A splitter of which only one fold is used pools nothing."""
    split.covers_all, split.repeats = False, 1
    if split.scheme != "blocks":  # which stays a matter for SA301
        split.kind = "holdout"
        for part in (split.train, split.held_out):
            part.strands[0].cuts[-1].folds = None


def _positions_of_folds(m: Machine, call: Call, cv: Value, inputs: list[Data]) -> Value:
    pairs = []
    for fold in make_folds(m, call, cv, inputs, None, count=2):
        parts = (
            part.rows._replace(columns=Columns(), column=None, marks=lasting(part.rows))
            for part in fold[0]
        )
        pair = tuple(Data(rows, "positions") for rows in parts)
        for side, (part, positions) in enumerate(zip(fold[0], pair, strict=True)):
            positions.output_of = part.output_of and (part.output_of[0], side)
        pairs.append(Items(pair, is_tuple=True))
    listed = Items(tuple(pairs), exact=False)
    listed.splitter = cv
    return listed


@effect("folds")
def folds(m: Machine, call: Call) -> Value:
    inputs = [rows_given(m, call, name) for name in ("X", "y") if call.get(name)] or [m.unknown()]
    if len(inputs) > 1 and inputs[0].form == "filler":  # split(np.zeros(n), y)
        inputs[0] = inputs[1]
    return _positions_of_folds(m, call, call.positional[0], inputs)


def fold_inside(m: Machine, estimator: Estimator, inputs: Sequence[Data], call: Call) -> None:
    """`LassoCV(cv=folds)`, `RFECV(cv=folds)` and their kin choose by folds of their own input."""
    cv = estimator.made_by.keywords.get("cv")
    if isinstance(cv, Estimator):
        make_folds(m, call, cv, inputs, None, search=True)
