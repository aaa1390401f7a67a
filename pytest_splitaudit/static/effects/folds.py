"""Splitters, and the calls that cross-validate."""

from collections.abc import Hashable, Sequence
from math import ceil
from typing import Any

from pytest_splitaudit.rules.events import Event, Split, Task
from pytest_splitaudit.rules.provenance import Cut, next_serial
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
    m.declared_size, whole = None, known_size(inputs)
    cv = cv.options[0][1] if isinstance(cv, Either) else cv
    cv = cv.splitter if isinstance(cv, Items) and cv.splitter else cv
    details: dict[str, Any] = {"step": "the splitter", "scheme": "unknown"}
    sizes, folds = [cuts.at_most(whole)] * 2, None
    identity: tuple[Hashable, ...] = (next_serial(),)
    if isinstance(cv, Estimator) and cv.entry.effect == "splitter":
        made, details, cv.used = cv.made_by, _details(cv), True
        if not m.in_test:
            m.facts.add(f"folds-used:{made.place.row}")
        drawn = cuts.draw(m, made) if details["scheme"] == "random" else cuts.Draw(None, True)
        folds, details["seeded"] = count_in(made.get("n_splits")), drawn.seeded
        identity = (cv.entry.name, drawn.key, folds)
        if made.fact("default_share"):
            asked = sizes_asked(made, whole)
            sizes = [asked.train, asked.held_out]
            details.update(
                size=asked.asked,
                size_place=made.place_of(asked.argument or "") or made.place,
                repeats=folds,
            )
    elif (cv is None and not call.is_open) or isinstance(constant(cv), int):
        folds, own = constant(cv, 5), call.fact("own_folds")
        scheme = "classes" if task == "classification" else "blocks" if task else "unknown"
        details = {
            "step": f"cv={folds}",
            "scheme": "unknown" if own else scheme,
            "implicit": True,
            "covers_all": True,
        }
        identity = (scheme, folds)
        if call.get("groups") and scheme == "unknown" and not own:
            details["scheme"] = "classes"  # whichever it is, it ignores the groups
    if details.get("covers_all") and folds and whole.high is not None:
        sizes[1] = whole._replace(low=whole.low // folds, high=ceil(whole.high / folds))
    elif not details.get("covers_all") and "size" not in details:
        sizes[1] = Size()
    scheme_key = m.symbol(
        "folds", *identity, cuts.lineage(inputs[0].rows), inputs[0].rows.order.axis
    )
    result = []
    for number in range(1 if details["scheme"] == "time" or folds == 1 else count):
        sides = [
            Cut(
                "random" if details["scheme"] == "random" else "position",
                (scheme_key, number),
                side,
                call.place,
            )
            for side in ("train", "held out")
        ]
        for cut in sides:
            cut.folds, cut.unseeded = scheme_key, not details.get("seeded", True)
        groups_at = call.place_of("groups") if call.get("groups") else None
        result.append(
            divide(
                m,
                call,
                inputs,
                list(zip(sides, sizes, strict=True)),
                kind="folds",
                task=task,
                groups_at=groups_at,
                **details,
                **given,
            )[1]
        )
        if details.get("covers_all"):  # shuffled k-fold picks rows at random, but keeps their order
            for data, parts in zip(inputs, result[-1], strict=True):
                for part in parts:
                    part.rows = part.rows._replace(order=data.rows.order)
    return result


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
