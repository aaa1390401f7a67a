"""Python's own functions."""

from pytest_splitaudit.rules.provenance import Cut
from pytest_splitaudit.rules.rows import Order
from pytest_splitaudit.static.effects.folds import take_as_holdout
from pytest_splitaudit.static.effects.statistics import lesson_from
from pytest_splitaudit.static.interpreter import lists
from pytest_splitaudit.static.interpreter.arguments import Call
from pytest_splitaudit.static.interpreter.conversion import as_data, combine, digest, narrowed
from pytest_splitaudit.static.interpreter.loops import known_turns, repeat
from pytest_splitaudit.static.interpreter.machine import Machine, effect
from pytest_splitaudit.static.interpreter.marks import Scored, marks_in, results_in
from pytest_splitaudit.static.interpreter.numbers import is_number, length_of, rounded
from pytest_splitaudit.static.interpreter.picking import element_of
from pytest_splitaudit.static.interpreter.scoring import choose, comparable_scores, take_best
from pytest_splitaudit.static.interpreter.values import (
    EXIT,
    GAP,
    NONE,
    Constant,
    Data,
    Dictionary,
    Instance,
    Items,
    Method,
    Number,
    Partial,
    Range,
    Record,
    Super,
    Value,
    Zipped,
    constant,
)
from pytest_splitaudit.static.syntax import nodes


@effect("length")
def length(m: Machine, call: Call) -> Value:
    given = call.first
    if isinstance(given, Items | Range) and given.length and getattr(given, "data", None) is None:
        return Constant(given.length, soft=True)
    if isinstance(given, Constant | Dictionary) or (isinstance(given, Items) and not given.items):
        return Number()
    data = as_data(m, given, call.place)
    return Number() if data.is_digest or data.batched or data.is_loader else length_of(m, data.rows)


@effect("range")
def range_(m: Machine, call: Call) -> Value:
    given = [Constant(0), *call.positional] if len(call.positional) == 1 else call.positional
    if len(given) < 2:
        return m.unknown()
    step = constant(given[2]) if len(given) > 2 else 1
    made, bounds = (
        Range(given[0], given[1], step == 1),
        [constant(given[0]), constant(given[1]), step],
    )
    if all(isinstance(each, int) and is_number(each) for each in bounds) and step:
        made.length = len(range(*bounds))
    made.step = given[2] if len(given) > 2 else None
    return made


@effect("enumerate")
def enumerate_(m: Machine, call: Call) -> Value:
    return Zipped((Range(Constant(0), Number()), call.first or NONE))


@effect("zip")
def zip_(m: Machine, call: Call) -> Value:
    if call.is_open:  # zip(*pairs)
        listed = call.first.items if isinstance(call.first, Items) and not call.first.data else ()
        pairs = [each.items for each in listed if isinstance(each, Items) and each.is_tuple]
        if len(pairs) == len(listed) and len(set(map(len, pairs))) == 1:
            return Items(tuple(Items(field, exact=False) for field in zip(*pairs, strict=True)))
        return as_data(m, call.first, call.place).like(form="table")
    return Zipped(tuple(call.positional))


@effect("listed")
def listed(m: Machine, call: Call) -> Value:
    given = call.first
    if given is None:
        return Items(())
    if isinstance(given, Data) and given.listed:
        return given.copy()
    if isinstance(given, Items):
        twin = given.copy()
        twin.is_tuple, twin.data = call.entry.name == "tuple", given.data and given.data.like()
        return twin
    if turns := known_turns(m, given):
        return Items(tuple(turns), exact=isinstance(given, Dictionary) and given.exact)
    if isinstance(given, Range) and not (given.by_one and constant(given.start) == 0):
        return given
    data = as_data(m, given, call.place)
    if data.frame and not data.rows.column and data.form == "table":
        return m.unknown("names")
    if call.entry.name in ("set", "frozenset") and not data.is_digest and data.form != "positions":
        return m.unknown("table") if data.rows.column else data.like()
    result = data.like()
    result.is_list, result.range = True, data.range
    return result


@effect("next")
def next_(m: Machine, call: Call) -> Value:
    turns = known_turns(m, call.first or NONE)
    if isinstance(call.first, Items) and call.first.splitter:
        _only_first_fold(call.first)
    if turns:
        return turns[0]
    row = element_of(as_data(m, call.first, call.place))
    row.rows = narrowed(row.rows, Cut("opaque", row.born, None, call.place))  # never the same twice
    return row


def _only_first_fold(folds: Items) -> None:
    for number, pair in enumerate(folds.items):
        positions = pair.items[0] if isinstance(pair, Items) else None
        if isinstance(positions, Data) and positions.output_of:
            split = positions.output_of[0]
            take_as_holdout(split)
            split.in_doubt, split.drops_held_out = True, number > 0


def _keys(m: Machine, call: Call) -> list[Scored]:
    """The scores by which `max`, `min` or `sorted` would rank."""
    key, found = call.keywords.get("key"), []
    if key and call.first:
        repeat(
            m,
            call.first,
            call.place,
            lambda item: found.extend(comparable_scores(m.call(key, call.with_only(item)))),
        )
    if isinstance(key, Method):
        found += comparable_scores(key.receiver)
    return found


@effect("best")
def best(m: Machine, call: Call) -> Value:
    given, first = call.positional, call.first
    if len(given) > 1:
        return _best_of_several(m, call)
    scores = (
        _keys(m, call)
        if "key" in call.keywords
        else comparable_scores(first)
        if isinstance(first, Items) or getattr(first, "form", "") == "filler"
        else []
    )
    if scores and "key" not in call.keywords:
        take_best(m, scores, call.place, call.entry.name)
    if "key" in call.keywords:
        choose(m, scores, call.place, "the choice of the best score")
        turns = known_turns(m, first or NONE)
        return turns[-1] if turns and not isinstance(turns[-1], Constant) else digest(m, [])
    data = as_data(m, first, call.place)
    learned = (
        lesson_from(m, data, call.place, f"{call.entry.name}()")
        if isinstance(first, Data) and data.rows.column
        else []
    )
    return digest(m, [*learned, *results_in([first])])


def _best_of_several(m: Machine, call: Call) -> Value:
    given = call.positional
    plain = [constant(each) for each in given]
    if all(map(is_number, plain)):
        return Constant(max(plain) if call.entry.name == "max" else min(plain), soft=True)
    scores = [mark for each in given for mark in comparable_scores(each)]
    literal = isinstance(call.node, nodes.Call) and any(
        isinstance(each.value, nodes.Literal) for each in call.node.arguments
    )
    of_one_score = len({frozenset(comparable_scores(each)) for each in given}) == 1  # min(p, 1 - p)
    if scores and not literal and not of_one_score and (m.loops or m.unrolled > 1):
        choose(m, scores, call.place, "keeping the best so far")
    if any(map(marks_in, given)):
        return combine(m, given, call.place)
    return Number(m.symbol(call.entry.name, *(each.key for each in given)))


@effect("sorted")
def sorted_(m: Machine, call: Call) -> Value:
    result = listed(m, call)
    if isinstance(result, Items):
        result.data, result.runs, result.ranked = None, None, True
    elif isinstance(result, Data):
        result.rows = result.rows._replace(order=Order(axis=result.born))
    return result


@effect("number")
def number(m: Machine, call: Call) -> Value:
    given = call.first
    if isinstance(given, Constant | Number) and len(call.positional) == 1:
        return rounded(m, call.entry.name, given)
    data = as_data(m, given, call.place).like()
    data.key = m.symbol(call.entry.name, given and given.key)
    return data


@effect("text")
def text(m: Machine, call: Call) -> Value:
    given = call.first
    if isinstance(given, Constant):
        return Constant(str(given.value), given.soft)
    return (
        given.like()
        if isinstance(given, Data) and given.form == "element"
        else Constant(GAP, soft=True)
    )


@effect("map")
def map_(m: Machine, call: Call) -> Value:
    results = Items((), exact=False)
    if len(call.positional) == 2:
        function, over = call.positional
        repeat(
            m,
            over,
            call.place,
            lambda item: lists.append(
                m, results, m.call(function, call.with_only(item)), call.place
            ),
        )
        results.exact = (
            isinstance(over, Items) and over.exact and len(over.items) == len(results.items)
        )
    return results


@effect("chain")
def chain(m: Machine, call: Call) -> Value:
    joined = Items(())
    for each in call.positional:
        lists.extend(m, joined, each, call.place)
    return joined


@effect("getattr")
def getattr_(m: Machine, call: Call) -> Value:
    name = constant(call.positional[1]) if len(call.positional) > 1 else None
    return (
        m.attribute(call.positional[0], name, call.node) if isinstance(name, str) else m.unknown()
    )


@effect("setattr")
def setattr_(m: Machine, call: Call) -> Value:
    match call.positional:
        case [Record() as owner, Constant(value=str(name)), value]:
            m.heap.write(owner, owner.fields, name, value)
    return NONE


@effect("super")
def super_(m: Machine, call: Call) -> Value:
    function = m.frame.function
    if function and function.owner and function.node.parameters:
        instance = m.frame.scope.fields.get(function.node.parameters[0].name)
        if isinstance(instance, Instance):
            return Super(instance, function.owner)
    return m.unknown()


@effect("partial")
def partial(m: Machine, call: Call) -> Value:
    given = call.with_only(*call.positional[1:])
    given.keywords, given.is_open = call.keywords, call.is_open
    return Partial(call.first or NONE, given)


@effect("exit")
def exit_(m: Machine, call: Call) -> Value:
    return EXIT
