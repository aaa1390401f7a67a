"""Evaluates expressions, other than calls and attributes."""

from functools import partial
from itertools import pairwise

from pytest_splitaudit.rules.findings import Place
from pytest_splitaudit.static.interpreter import cuts
from pytest_splitaudit.static.interpreter.conversion import as_data, combine, digest, narrowed
from pytest_splitaudit.static.interpreter.functions import softened
from pytest_splitaudit.static.interpreter.indexing import index
from pytest_splitaudit.static.interpreter.joins import (
    MOST_OPTIONS,
    each_option,
    join,
    on_branches,
    sides,
)
from pytest_splitaudit.static.interpreter.lists import append, extend
from pytest_splitaudit.static.interpreter.machine import Machine, evaluates
from pytest_splitaudit.static.interpreter.marks import results_in
from pytest_splitaudit.static.interpreter.naming import name_score, name_value
from pytest_splitaudit.static.interpreter.numbers import arithmetic, length_of
from pytest_splitaudit.static.interpreter.operators import negate, operate, truth
from pytest_splitaudit.static.interpreter.picking import element_of
from pytest_splitaudit.static.interpreter.scoring import choose, comparable_scores, note_top_pick
from pytest_splitaudit.static.interpreter.unpacking import note_output_taken
from pytest_splitaudit.static.interpreter.values import (
    GAP,
    Constant,
    Data,
    Dictionary,
    Either,
    Estimator,
    Instance,
    Items,
    Library,
    Number,
    Record,
    Slice,
    Value,
    View,
    constant,
    is_none,
)
from pytest_splitaudit.static.syntax import nodes


@evaluates(nodes.Literal)
def _literal(m: Machine, node: nodes.Literal) -> Value:
    return Constant(node.value)


@evaluates(nodes.Formatted)
def _formatted(m: Machine, node: nodes.Formatted) -> Value:
    parts = [m.evaluate(part) for part in node.parts]
    text = Constant(
        "".join(str(part.value) if isinstance(part, Constant) else GAP for part in parts)[-1000:]
    )
    text.soft = any(part.soft for part in parts if isinstance(part, Constant))
    for caption, value in pairwise(parts):
        if (
            isinstance(caption, Constant)
            and isinstance(caption.value, str)
            and isinstance(value, Data)
        ):
            name_score(m, value, caption.value, node)
    text.shown = tuple(part for part in parts if isinstance(part, View))
    return text


@evaluates(nodes.Display)
def _display(m: Machine, node: nodes.Display) -> Value:
    if not any(type(item) is nodes.Unary and item.operator == "*" for item in node.items):
        return Items(tuple([m.evaluate(item) for item in node.items]), is_tuple=node.is_tuple)
    items = Items((), is_tuple=node.is_tuple)
    for item in node.items:
        starred = type(item) is nodes.Unary and item.operator == "*"
        (extend if starred else append)(m, items, m.evaluate(item), m.place(item))
    return items


@evaluates(nodes.Dictionary)
def _dictionary(m: Machine, node: nodes.Dictionary) -> Value:
    result = Dictionary({})
    entries = {}
    for key_node, value_node in node.pairs:
        key, value = key_node and m.evaluate(key_node), m.evaluate(value_node)
        if isinstance(key, Value):
            entries[key.key] = key, name_value(m, value, constant(key), value_node, result.born)
        elif isinstance(value, Dictionary):
            entries.update(value.entries)
        result.exact &= isinstance(key, Constant) or (isinstance(value, Dictionary) and value.exact)
    result.entries = entries
    return result


@evaluates(nodes.Slice)
def _slice(m: Machine, node: nodes.Slice) -> Value:
    bounds = [bound and m.evaluate(bound) for bound in node.bounds]
    return Slice(*(None if is_none(bound) else bound for bound in bounds))


@evaluates(nodes.Binary)
def _binary(m: Machine, node: nodes.Binary) -> Value:
    sets_a_scale = _pads_an_extreme(node)
    m.drawing += sets_a_scale
    left = m.evaluate(node.left)
    m.drawing -= sets_a_scale
    if node.operator not in ("and", "or"):
        return operate(m, node.operator, left, m.evaluate(node.right), m.place(node))
    verdict = truth(m, left)
    if isinstance(verdict, bool):
        return m.evaluate(node.right) if verdict == (node.operator == "and") else left
    right = m.evaluate(node.right)
    if isinstance(right, Constant) and not right.soft and isinstance(right.value, bool):
        return right if right.value == (node.operator == "or") else left
    for operand in (left, right):
        if isinstance(operand, Data) and operand.ranks:
            result = operand.like()
            result.ranks = operand.ranks
            return result
    if node.operator == "and" or (isinstance(left, Data) and left.test):
        return combine(m, [left, right], m.place(node))
    if isinstance(left, Constant) and isinstance(right, Constant):
        return Constant(left.value or right.value, soft=True)
    if isinstance(left, Data) and left.form == "opaque" and isinstance(constant(right), str):
        return softened(right)  # an option, or else its default
    return join(m, list(zip(sides(verdict), (left, right), strict=True)))


def _pads_an_extreme(node: nodes.Binary) -> bool:
    """`max(scores) * 1.1` leaves room on a chart."""
    return (
        type(node.right) is nodes.Literal
        and type(node.right.value) is float
        and node.right.value < 2
        and type(node.left) is nodes.Call
        and nodes.spelling(node.left.function) in ("max", "min")
    )


@evaluates(nodes.Unary)
def _unary(m: Machine, node: nodes.Unary) -> Value:
    value = m.evaluate(node.operand)
    if node.operator.startswith("yield"):
        (append if node.operator == "yield" else extend)(m, m.frame.yielded, value, m.place(node))
        return m.unknown()
    if node.operator in ("not", "~"):
        return negate(m, value)
    if node.operator != "-":
        return value
    if isinstance(value, Number):
        return arithmetic(m, "*", value, Constant(-1))
    return operate(m, "*", value, Constant(-1), m.place(node))


@evaluates(nodes.Conditional)
def _conditional(m: Machine, node: nodes.Conditional) -> Value:
    tested = m.evaluate(node.test)
    verdict = truth(m, tested)
    if (
        isinstance(tested, Data)
        and tested.ranks == "each other"
        and not isinstance(node.then, nodes.Literal)
    ):
        choose(m, comparable_scores(tested), m.place(node.test), "the choice of the better score")
    if isinstance(verdict, bool):
        return m.evaluate(node.then if verdict else node.otherwise)
    arms = partial(m.evaluate, node.then), partial(m.evaluate, node.otherwise)
    return on_branches(m, list(zip(sides(verdict), arms, strict=True)))


@evaluates(nodes.Subscript)
def _subscript(m: Machine, node: nodes.Subscript) -> Value:
    return subscript(m, m.evaluate(node.owner), m.evaluate(node.key), node)


def subscript(m: Machine, owner: Value, key: Value, node: nodes.Subscript) -> Value:
    if isinstance(owner, Either):
        return each_option(m, owner, lambda option: subscript(m, option, key, node))
    if isinstance(key, Either) and isinstance(owner, Data):
        return each_option(m, key, lambda option: subscript(m, owner, option, node))
    place = m.place(node)
    note_top_pick(m, owner.data if isinstance(owner, View) else owner, key, place)
    if isinstance(owner, Dictionary):
        return look_up(m, owner, key, place)
    if (
        isinstance(owner, Record)
        and isinstance(name := constant(key), str)
        and name in owner.fields
    ):
        return owner.fields[name]
    if isinstance(owner, Items) and (item := _item(m, owner, key, place)):
        if (
            owner.exact
            and len(owner.items) > 1
            and all(getattr(each, "output_of", None) for each in owner.items)
        ):
            note_output_taken(item)
        return item
    if isinstance(owner, View):
        if owner.kind == "shape":
            return length_of(m, owner.data.rows) if constant(key) == 0 else Number()
        if owner.kind == "loc":
            return index(m, owner.data, key, place, rows_first=True)
        view = owner.copy()
        view.data = index(m, owner.data, key, place, spelled="columns")
        return view
    if isinstance(owner, Library) and owner.name.endswith((".c_", ".r_")):
        entry = m.table.find(
            "numpy.column_stack" if owner.name.endswith("c_") else "numpy.concatenate"
        )
        assert entry
        return m.apply(m.call_at(node, key).to(entry))
    if isinstance(owner, Data | Items | Instance):
        return index(m, as_data(m, owner, place), key, place, spelled=nodes.spelling(node.key))
    return owner if isinstance(owner, Estimator) and owner.made_by.fact("tunes") else m.unknown()


def look_up(m: Machine, table: Dictionary, key: Value, place: Place) -> Value:
    if key.key in table.entries:
        return table.entries[key.key][1]
    known = constant(key) is not None
    entries = [
        (name, value)
        for name, value in table.entries.values()
        if not (known and isinstance(name, Constant))
    ]
    if not entries:
        return m.unknown()
    if (
        isinstance(key, Data)
        and key.form == "element"
        and not any(isinstance(value, Data) for _, value in entries)
    ):
        return key.like()
    found = _one_of(m, key, [(name.key, value) for name, value in entries])
    if isinstance(found, Data) and found.form == "element":  # picked anew, by this key
        found = found.like()
        found.turns = key.turns if isinstance(key, Data) else (0, 0)
    if known and isinstance(found, Data) and not found.is_digest and not found.fits:
        return found.like(narrowed(found.rows, cuts.item_cut(key, place)))
    return found


def _one_of(m: Machine, key: Value, options: list[tuple[object, Value]]) -> Value:
    if all(isinstance(value, Constant) for _, value in options):
        return m.unknown()
    guarded = [
        (frozenset([(key.key, ("==", name), True)]), value)
        for name, value in options[:MOST_OPTIONS]
    ]
    return join(m, guarded)


def _item(m: Machine, items: Items, key: Value, place: Place) -> Value | None:
    """None where the list has to be seen as rows."""
    if isinstance(key, Slice):
        bounds = [
            constant(bound, ...) if bound else None for bound in (key.start, key.stop, key.step)
        ]
        plain = all(bound is None or isinstance(bound, int) for bound in bounds) and bounds[2] != 0
        if items.exact and plain and items.data is None:
            return Items(items.items[slice(*bounds)], is_tuple=items.is_tuple)
        return None
    if not items.items or (isinstance(key, Data) and key.form in ("positions", "mask", "table")):
        return None
    position = constant(key)
    in_range = isinstance(position, int) and -len(items.items) <= position < len(items.items)
    if in_range and (items.exact or not isinstance(items.items[position], Constant | Data)):
        return items.items[int(position)]
    are_digests = all(isinstance(item, Data) and item.is_digest for item in items.items)
    if are_digests and (results := results_in([items])):
        return digest(m, results)
    if items.exact:
        return _one_of(m, key, [(("constant", at), item) for at, item in enumerate(items.items)])
    last = items.items[-1]
    if isinstance(last, Data) and last.form == "element":
        return None
    if isinstance(last, Data) and last.form in ("table", "opaque") and not last.fits:
        # It stands for several tables, and two keys may well pick two of them.
        return last.like(narrowed(last.rows, cuts.item_cut(key, place)))
    return element_of(m.unknown()) if isinstance(last, Constant) else last
