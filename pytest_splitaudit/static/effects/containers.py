"""The methods of lists and dictionaries."""

from pytest_splitaudit.static.interpreter import lists
from pytest_splitaudit.static.interpreter.arguments import Call
from pytest_splitaudit.static.interpreter.assignment import store
from pytest_splitaudit.static.interpreter.conversion import as_data, digest
from pytest_splitaudit.static.interpreter.expressions import look_up
from pytest_splitaudit.static.interpreter.machine import Machine, calls_method, effect
from pytest_splitaudit.static.interpreter.marks import results_in
from pytest_splitaudit.static.interpreter.methods import on_data
from pytest_splitaudit.static.interpreter.values import (
    NONE,
    Data,
    Dictionary,
    Items,
    Value,
    Zipped,
    constant,
)


@calls_method(Items)
def _on_list(m: Machine, items: Items, name: str, call: Call) -> Value:
    given = call.positional[-1] if call.positional else NONE
    if name in ("append", "add", "insert"):
        lists.append(m, items, given, call.place)
    elif name in ("extend", "update"):
        lists.extend(m, items, given, call.place)
    elif name == "remove" and items.exact and constant(given) is not None:
        kept = tuple(item for item in items.items if item.key != given.key)
        m.heap.set(items, items=kept, length=len(kept), data=None)
    elif name in ("remove", "pop", "clear", "discard", "sort", "reverse"):
        m.heap.set(items, exact=False, length=None, runs=None, data=None, ranked=name == "sort")
        return items.items[-1] if name == "pop" and items.items else NONE
    elif name == "copy":
        return items.copy()
    elif name in ("index", "count"):
        return digest(m, [])
    else:
        return on_data(m, as_data(m, items, call.place), name, call)
    return NONE


@calls_method(Dictionary)
def _on_dictionary(m: Machine, table: Dictionary, name: str, call: Call) -> Value:
    entries, key = list(table.entries.values()), call.first
    if name in ("keys", "values", "items"):
        shown = [
            Items(entry, is_tuple=True) if name == "items" else entry[name == "values"]
            for entry in entries
        ]
        return Items(tuple(shown), table.exact and bool(entries))
    if name in ("get", "pop", "setdefault") and key:
        fallback = call.positional[1] if len(call.positional) > 1 else None
        absent = constant(key) is not None and key.key not in table.entries and table.exact
        if name == "setdefault" and fallback and key.key not in table.entries:
            store(m, table, key, fallback, call.node)
        return (fallback or m.unknown()) if absent else look_up(m, table, key, call.place)
    if name == "update":
        other = (
            key
            if isinstance(key, Dictionary) and call.positional
            else Dictionary.of(call.keywords, not call.positional)
        )
        m.heap.set(
            table, entries={**table.entries, **other.entries}, exact=table.exact and other.exact
        )
        return NONE
    if name == "copy":
        return table.copy()
    if entries and all(
        isinstance(value, Data) for _, value in entries
    ):  # a Hugging Face DatasetDict
        return Dictionary(
            {
                at: (label, m.call_method(value, name, call))
                for at, (label, value) in table.entries.items()
            }
        )
    return digest(m, results_in([table]))


@effect("dict")
def dictionary(m: Machine, call: Call) -> Value:
    given = call.positional[0] if call.positional and call.entry.name != "defaultdict" else None
    made = Dictionary.of(call.keywords, not call.is_open and call.entry.name != "defaultdict")
    if isinstance(given, Dictionary):
        return Dictionary({**given.entries, **made.entries}, made.exact and given.exact)
    if (
        isinstance(given, Items)
        and given.exact
        and all(isinstance(pair, Items) and len(pair.items) == 2 for pair in given.items)
    ):
        pairs = [pair.items for pair in given.items if isinstance(pair, Items)]
        return Dictionary({key.key: (key, value) for key, value in pairs})
    if isinstance(given, Data | Zipped):
        return as_data(m, given, call.place).like()
    made.exact &= given is None
    return made
