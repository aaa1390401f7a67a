"""Settings: argparse, dataclass fields, and objects that only hold their keywords."""

from pytest_splitaudit.library.table import ROWS
from pytest_splitaudit.rules.names import role_of
from pytest_splitaudit.static.interpreter.arguments import Call
from pytest_splitaudit.static.interpreter.calling import call_unknown
from pytest_splitaudit.static.interpreter.functions import softened
from pytest_splitaudit.static.interpreter.machine import Machine, calls_method, effect
from pytest_splitaudit.static.interpreter.numbers import rounded
from pytest_splitaudit.static.interpreter.values import (
    NONE,
    Class,
    Constant,
    Items,
    Library,
    Record,
    Value,
    constant,
    is_none,
    strings,
)


@effect("options")
def options(m: Machine, call: Call) -> Value:
    return Record(dict(call.keywords), call.entry.name)


@effect("argument-parser")
def argument_parser(m: Machine, call: Call) -> Value:
    return Record({}, "parser")


@effect("option", "field")
def option(m: Machine, call: Call) -> Value:
    default = call.get("default")
    return (
        softened(default)
        if isinstance(default, Constant) and default.value is not ...
        else m.unknown()
    )


@effect("named-tuple")
def named_tuple(m: Machine, call: Call) -> Value:
    names = strings(call.positional[1]) if len(call.positional) > 1 else None
    return Class("", {}, [], " ".join(names or ()).replace(",", " ").split())


@calls_method(Record)
def _on_record(m: Machine, record: Record, name: str, call: Call) -> Value:
    if record.kind == "parser":
        return _on_parser(m, record, name, call)
    if name in ("step", "flow", "flow_from_directory", "flow_from_dataframe") and (
        entry := m.table.method(ROWS, name)
    ):
        return m.apply(call.to(entry, record))
    if name == "get" and (key := constant(call.first)) in record.fields:
        return record.fields[key]
    return (
        m.call(record.fields[name], call) if name in record.fields else call_unknown(m, name, call)
    )


def _on_parser(m: Machine, parser: Record, name: str, call: Call) -> Value:
    if name == "add_argument":
        _add_argument(m, parser, call)
    elif name == "set_defaults":
        parser.fields.update({key: softened(value) for key, value in call.keywords.items()})
    elif name.startswith("parse_"):
        arguments = Record(dict(parser.fields))
        return Items((arguments, m.unknown()), is_tuple=True) if "known" in name else arguments
    return parser if name.startswith("add_") else NONE


def _add_argument(m: Machine, parser: Record, call: Call) -> None:
    flags = [flag for each in call.positional if isinstance(flag := constant(each), str)]
    flag = next((each for each in flags if each.startswith("--")), flags[0] if flags else "")
    name = constant(call.keywords.get("dest")) or flag.lstrip("-").replace("-", "_")
    default, kind = call.keywords.get("default"), call.keywords.get("type")
    switch = {"store_true": False, "store_false": True}.get(constant(call.keywords.get("action")))
    if is_none(default) and switch is not None:
        default = Constant(switch)
    if (
        isinstance(default, Constant)
        and isinstance(default.value, str)
        and isinstance(kind, Library)
        and kind.name in ("builtins.int", "builtins.float")
    ):
        default = rounded(m, kind.name.partition(".")[2], default)
    # Other options that default to None are given when they matter. A seed seldom is.
    known = isinstance(default, Constant) and (not is_none(default) or "seed" in name)
    parser.fields[name] = (
        softened(default) if default and known else m.named(role_of(name), name, call.place)
    )
