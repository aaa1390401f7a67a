"""Reading and writing files, by which rows also pass from one script to another."""

import os
import re
from fnmatch import fnmatch

from pytest_splitaudit.rules.findings import Related
from pytest_splitaudit.rules.names import role_of
from pytest_splitaudit.rules.provenance import Source, contradict
from pytest_splitaudit.rules.rows import Order, Size
from pytest_splitaudit.static.data_files import Layout
from pytest_splitaudit.static.interpreter.arguments import UNKNOWN, Call
from pytest_splitaudit.static.interpreter.imports import load
from pytest_splitaudit.static.interpreter.machine import Machine, Process, effect, rows_of
from pytest_splitaudit.static.interpreter.numbers import count_in
from pytest_splitaudit.static.interpreter.values import (
    GAP,
    NONE,
    Constant,
    Data,
    Dictionary,
    Estimator,
    Items,
    Value,
    constant,
    strings,
)

CHANGE_THE_COUNT = {
    "chunksize",
    "iterator",
    "skipfooter",
    "skip_footer",
    "comment",
    "comments",
    "on_bad_lines",
    "error_bad_lines",
    "skip_blank_lines",
    "quotechar",
    "quoting",
    "escapechar",
    "lineterminator",
    "unpack",
}
_TO_BE_FILLED_IN = re.compile(r"(?<![a-z])your|path.to\b|xxx|<.*>|\*|(^|/)\.+\w*$", re.IGNORECASE)
PICK_A_PART = ("sheet_name", "key", "skiprows", "skip_rows", "filters")


def spelled_path(value: Value | None) -> str | None:
    """A path of which at least the file's name is known."""
    text = value.value if isinstance(value, Constant) else None
    if not isinstance(text, str) or not text:
        return None
    folder, _, name = text.replace("\\", "/").rpartition("/")
    if GAP in name:
        if GAP in name.lstrip(GAP) or name.lstrip(GAP)[:1] in ("", ".", "_", "-"):
            return None
        return f"{GAP}/{name.lstrip(GAP)}"
    return os.path.normpath(f"{folder}/{name}" if folder else name)


def _same_file(a: str, b: str) -> bool:
    """Scripts run from different folders, so paths agree if their known ends do."""
    ends = [
        [part for part in path.rpartition(GAP)[2].split("/") if part not in ("", "..")]
        for path in (a, b)
    ]
    loose = any(GAP in path or os.path.isabs(path) for path in (a, b))
    shortest = min(map(len, ends))
    return ends[0] == ends[1] or (
        loose and shortest > 0 and ends[0][-shortest:] == ends[1][-shortest:]
    )


def saved_at(m: Machine, path: str | None, call: Call) -> Value | None:
    """What this script, or the one other script that writes there, has saved."""
    if path is None:
        return None
    if not any(_same_file(path, each) for each in m.saved):
        for script in m.project.writers(os.path.basename(path), m.code.path):
            if not m.follows_writers:
                m.written_elsewhere.add(os.path.basename(path))
            elif script not in m.scripts_run:
                m.scripts_run.add(script)
                outer, m.process = m.process, Process(script)
                try:
                    load(m, script, "__main__")
                finally:
                    m.process = outer
    matches = [
        saved
        for each, saved in m.saved.items()
        # A script that is run from its own folder writes there.
        if _same_file(path, each)
        or (
            path.count("/") > each.count("/")
            and _same_file(path, os.path.join(os.path.dirname(saved[0].path), each))
        )
    ]
    if len(matches) != 1 or (
        matches[0][0] is not m.process and len(m.writers_of[os.path.basename(path)]) > 1
    ):
        return None
    process, value = matches[0]
    if any(contradict(fit.features.strands[0].guards, m.guards) for fit in value.fits):
        return None  # saved by another run of this script, with another command
    return _as_loaded(value, call, elsewhere=process is not m.process)


def _as_loaded(value: Value, call: Call, elsewhere: bool) -> Value:
    if isinstance(value, Items):
        return (
            Items(
                tuple(_as_loaded(item, call, elsewhere) for item in value.items),
                value.exact,
                value.is_tuple,
            )
            if value.data is None
            else _as_loaded(value.data, call, elsewhere)
        )
    loaded = value.copy()
    loaded.loaded = elsewhere and bool(value.fits)
    if isinstance(loaded, Data):
        step = Related(call.place, "loaded again here")
        loaded.rows, loaded.view_of = loaded.rows._replace(trail=(*loaded.rows.trail, step)), None
    return loaded


@effect("write")
def write(m: Machine, call: Call) -> Value:
    path = spelled_path(call.get("path"))
    value = Dictionary.of(call.keywords) if call.fact("keywords_are_saved") else call.get("value")
    if path and value:
        if call.entry.module == "numpy" and "." not in os.path.basename(path):
            path += ".npz" if call.fact("keywords_are_saved") else ".npy"
        saved = value.copy()
        if isinstance(saved, Data):
            saved.rows = saved.rows._replace(
                trail=(*saved.rows.trail, Related(call.place, "saved here"))
            )
        m.saved[path] = m.process, saved
        m.writers_of.setdefault(os.path.basename(path), set()).add(m.process)
    return NONE


@effect("load-model")
def load_model(m: Machine, call: Call) -> Value:
    saved = saved_at(m, spelled_path(call.first), call)
    if saved and saved.fits:
        return saved
    if (
        "Tokenizer" in call.receiver_name
        or "Processor" in call.receiver_name
        or "Config" in call.receiver_name
    ):
        return m.unknown()
    model = Estimator(call.entry._replace(effect="model"), call)
    model.loaded = call.entry.name != "from_pretrained"
    return model


@effect("read")
def read(m: Machine, call: Call) -> Value:
    given = call.get("path")
    path, limit = spelled_path(given), count_in(call.get("nrows"))
    data = saved_at(m, path, call)
    if data is None:
        data = _fresh(m, call, given, path)
    if isinstance(data, Data):
        data.frame, data.polars = call.fact("frame", data.frame), call.entry.module == "polars"
        size = data.rows.size
        if limit is not None and (size.high is None or limit < size.high):
            size = Size(min(limit, size.low), limit, f"the first {limit:,}", call.place)
        elif call.get("nrows") and limit is None:
            size = size._replace(low=0)
        data.rows = data.rows._replace(size=m.shapes.size(call.place, size))
        if constant(call.keywords.get("parse_dates")) is True and "index_col" in call.keywords:
            data.rows = data.rows._replace(order=Order("time"))
    return data


def _fresh(m: Machine, call: Call, given: Value | None, path: str | None) -> Data:
    name = os.path.basename(path or "")
    role = role_of(name.partition(".")[0])
    part = [value.key for keyword, value in call.keywords.items() if keyword in PICK_A_PART]
    is_one_file = (
        path
        and GAP not in path
        and not _TO_BE_FILLED_IN.search(path)
        and not call.is_open
        and len(call.positional) < 2
        and call.fact("format") != "pickle"
    )
    source: Source = m.once(
        (path, *part) if is_one_file else call, lambda: Source(name, call.place, role)
    )
    holds_anything = (
        call.fact("format") == "pickle"
        or name.endswith((".npz", ".mat"))
        or call.entry.name == "load_from_disk"
    )
    data = Data(
        rows_of(source),
        "opaque"
        if holds_anything or (call.fact("format") == "npy" and not name.endswith(".npy"))
        else "table",
    )
    data.loaded = call.fact("format") == "pickle"
    source.columns_seen.update(strings(call.keywords.get("parse_dates")) or ())
    if path:
        data.rows = data.rows._replace(size=_size_on_disk(m, call, path, source))
    return data


def _size_on_disk(m: Machine, call: Call, path: str, source: Source) -> Size:
    name = os.path.basename(path)
    for pattern, count in m.settings.rows:
        if fnmatch(f"/{path}", f"*/{os.path.normpath(pattern).lstrip('/')}"):
            return Size(count, count, f"{name}, as configured", call.place)
    layout = _layout(call)
    found = m.project.data_file(path, m.code.path, layout) if layout and GAP not in path else None
    if found is None:
        return Size()
    source.columns_seen.update(found.header)
    return Size(found.low, found.high, name, call.place)


def _layout(call: Call) -> Layout | None:
    kind = call.fact("format")
    if call.is_open or not CHANGE_THE_COUNT.isdisjoint(call.keywords):
        return None
    if kind != "csv":
        return (
            Layout("npy")
            if kind == "npy"
            else Layout("jsonl")
            if kind == "json" and call.option("lines") is True
            else None
        )
    separator, header, skipped = (call.option(name) for name in ("separator", "header", "skiprows"))
    if call.given("header") is None and header is None:
        header = call.get("names") is None
    if (
        UNKNOWN in (separator, header, skipped)
        or not isinstance(skipped or 0, int)
        or not isinstance(header, int | None)
    ):
        return None
    if not isinstance(header, bool) and header:
        return None  # pandas counts that row among the non-blank ones alone
    default = " " if call.entry.module == "numpy" or "delim_whitespace" in call.keywords else ","
    separator = " " if str(separator).startswith("\\s") else separator or default
    return Layout(
        "csv",
        str(separator),
        header is not None and header is not False,
        skipped or 0,
        call.fact("comment", ""),
    )


@effect("path")
def join_path(m: Machine, call: Call) -> Value:
    parts = [
        each.value if isinstance(each, Constant) and isinstance(each.value, str) else GAP
        for each in call.positional
    ]
    if parts == [GAP] and call.first:
        return call.first
    return Constant(os.path.join(*parts or ["."])[-1000:], soft=True)


@effect("parent")
def parent(m: Machine, call: Call) -> Value:
    return m.attribute(call.first or NONE, "parent", call.node)
