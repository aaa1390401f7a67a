"""Data sets that libraries ship, download or generate."""

import re
from typing import Any

from pytest_splitaudit.rules.findings import Related
from pytest_splitaudit.rules.names import role_of
from pytest_splitaudit.rules.provenance import END, START, Cut, Edge, Flaw, Source, Span
from pytest_splitaudit.rules.rows import Columns, Order, Size
from pytest_splitaudit.static.interpreter import cuts
from pytest_splitaudit.static.interpreter.arguments import UNKNOWN, Call
from pytest_splitaudit.static.interpreter.conversion import as_data, narrowed
from pytest_splitaudit.static.interpreter.machine import Machine, effect, rows_of
from pytest_splitaudit.static.interpreter.numbers import count_in, is_number
from pytest_splitaudit.static.interpreter.values import Data, Items, Record, Value, constant

_PERCENTAGES = re.compile(r"(\w+)\[(?:(-?\d+)%)?:(?:(-?\d+)%)?\]")  # train[:90%]
_NO_BEARING_ON_ROWS = re.compile("transform|download|train|split|info|supervised|shuffle")


def _table(call: Call, source: Source, size: Size, order: str | None) -> Data:
    why = Related(call.place, f"{call.entry.name} gives its rows class by class")
    orders = {"sorted": Order("sorted", why=why), "shuffled": Order("shuffled")}
    return Data(rows_of(source)._replace(size=size, order=orders.get(order or "", Order())))


def _features_and_target(table: Data) -> tuple[Data, Data]:
    features = table.like(table.rows._replace(columns=Columns()))
    return features, features.like()


@effect("dataset")
def dataset(m: Machine, call: Call) -> Value:
    name, count, subset = call.entry.name, call.fact("rows"), call.option("subset")
    if isinstance(count, dict):
        count = count.get(subset)
    size = (
        Size(count, count, name, call.place)
        if count and call.fact("unknown_with") not in call.keywords
        else Size()
    )
    narrowed_down = call.fact("narrowed_by") in call.keywords
    key = name, str(subset)
    source: Source = m.once(
        key if count else call,
        lambda: Source(name, call.place, "test" if subset == "test" else None),
    )
    if not narrowed_down:
        source.class_count, source.rarest_share = call.fact("classes"), call.fact("rarest")
    shuffle = call.option("shuffle") if "shuffle" in call.entry.parameters else False
    order = "shuffled" if shuffle is True else None if shuffle is UNKNOWN else call.fact("order")
    table = _table(
        call,
        source,
        m.shapes.size(call.place, size._replace(low=0) if narrowed_down else size),
        order,
    )
    features, target = _features_and_target(table)
    if call.option("return_X_y") is True:
        return Items((features, target), is_tuple=True)
    table.frame = True
    names = m.unknown("names")
    return Record(
        {
            "data": features,
            "target": target,
            "images": features.like(),
            "frame": table,
            "feature_names": names,
        }
    )


@effect("generator")
def generator(m: Machine, call: Call) -> Value:
    asked = call.get("n_samples")
    counts = [count_in(each) for each in (asked.items if isinstance(asked, Items) else [asked])]
    known = None not in counts and not (call.is_open and call.given("n_samples") is None)
    count = sum(each or 0 for each in counts)
    source = Source(call.entry.name, call.place)
    in_classes = call.fact("task") == "classification"
    if in_classes:
        source.class_count = count_in(call.get("n_classes")) or 2
        source.rarest_share = _rarest_share(call, source.class_count, counts if known else [])
    shuffle = call.option("shuffle") if in_classes else True
    order = "shuffled" if shuffle is True else "sorted" if shuffle is False else None
    size = (
        Size(count, count, call.entry.name, call.place)
        if known
        else m.shapes.size(call.place, Size())
    )
    return Items(_features_and_target(_table(call, source, size, order)), is_tuple=True)


def _rarest_share(call: Call, classes: int, counts: list[int | None]) -> float | None:
    if len(counts) > 1 and all(counts):
        return min(each or 0 for each in counts) / sum(each or 0 for each in counts)
    weights, flipped = call.get("weights"), call.option("flip_y")
    shares: list[Any] = (
        [constant(each) for each in weights.items]
        if isinstance(weights, Items) and weights.exact
        else []
    )
    if not shares or not all(map(is_number, [*shares, flipped])):
        return None
    if len(shares) == classes - 1:
        shares.append(1 - sum(shares))
    # Flipped labels are dealt out evenly, and so fill a rare class.
    return float(min(shares) * (1 - flipped) + flipped / classes)


@effect("presplit")
def presplit(m: Machine, call: Call) -> Value:
    """`keras.datasets.mnist.load_data()`. Keras ships its data sets with their classes mixed."""
    sources = (Source("load_data", call.place, role) for role in ("train", "test"))
    parts = (_table(call, source, Size(), "shuffled") for source in sources)
    return Items(
        tuple(Items(_features_and_target(part), is_tuple=True) for part in parts), is_tuple=True
    )


@effect("named-source")
def named_source(m: Machine, call: Call) -> Value:
    subset = call.get("subset")
    parts: Value
    if isinstance(subset, Items):
        parts = Items(tuple(_named_part(m, call, each) for each in subset.items), subset.exact)
    elif subset is None and (call.fact("mapping") or call.entry.name == "load"):
        parts = m.unknown()
    else:
        parts = _named_part(m, call, subset)
    with_info = constant(call.keywords.get("with_info"))
    return Items((parts, m.unknown()), is_tuple=True) if with_info else parts


def _named_part(m: Machine, call: Call, subset: Value | None) -> Data:
    train = call.option("train") if "train" in call.entry.parameters else None
    which = constant(subset) if subset else "test" if train is False else call.option("path")
    sliced = _PERCENTAGES.fullmatch(which) if subset and isinstance(which, str) else None
    role = role_of(which.rpartition("/")[2].partition("[")[0]) if isinstance(which, str) else None
    by_folder = "Folder" in call.entry.name
    given = [*enumerate(call.positional[: 1 if by_folder else 2]), *call.keywords.items()]
    identity = [
        value.key
        for name, value in given
        if not _NO_BEARING_ON_ROWS.search(str(name)) and (name != 1 or train is None)
    ]
    part = (
        sliced[1]
        if sliced
        else (constant(subset) or subset.key)
        if subset
        else call
        if train is UNKNOWN
        else train is False
    )
    source: Source = m.once(
        (call.entry.name, *identity, part),
        lambda: Source(call.entry.name, call.place, role if role != "train" else None),
    )
    data = _table(call, source, Size(), "sorted" if by_folder else None)
    data.rows, data.stream = (
        data.rows._replace(columns=Columns()),
        call.entry.module == "tensorflow_datasets",
    )
    if not sliced:
        return data
    start, stop = (
        Edge(int(text) % 100, int(text) % 100 / 100) if text and int(text) % 100 else end
        for text, end in ((sliced[2], START), (sliced[3], END))
    )
    return cuts.keep_range(m, data, start, stop, call.place)


@effect("directory")
def directory(m: Machine, call: Call) -> Value:
    """Keras lists the files, shuffles them if asked to, and takes the last for validation."""
    path, share, seed, subset = (
        call.get(name) for name in ("path", "validation_split", "seed", "subset")
    )
    whole = _folder(m, call, path)
    whole.stream, shuffle = True, call.option("shuffle")
    if share is None or constant(subset) not in ("training", "validation", "both"):
        if subset is not None:
            return whole.like(narrowed(whole.rows, Cut("opaque", subset.key, None, call.place)))
        if shuffle is True:
            whole.rows = whole.rows._replace(
                order=Order(
                    "shuffled",
                    None,
                    Related(call.place, "shuffled on each pass"),
                    whole.born,
                    redrawn=True,
                )
            )
        return whole
    edge = Edge(share.key, 1 - constant(share) if is_number(constant(share)) else None)
    axis = "listed" if shuffle is False else ("shuffled", seed and seed.key)
    parts = []
    for span in (Span(START, edge), Span(edge, END)):
        cut = Cut(
            "opaque" if shuffle is UNKNOWN else "random" if shuffle else "position",
            axis,
            span,
            call.place,
        )
        if span.stop is END:
            cut.flaw = Flaw(
                call.place,
                "the two calls order the files differently, so their parts overlap",
                'Give both calls the same seed and shuffle, or make one call with subset="both".',
            )
        parts.append(whole.like(narrowed(whole.rows, cut)))
        m.cut_rows[cut] = whole.rows, parts[-1].rows
    return (
        Items(tuple(parts), is_tuple=True)
        if constant(subset) == "both"
        else parts[constant(subset) == "validation"]
    )


def _folder(m: Machine, call: Call, path: Value | None) -> Data:
    name = constant(path)
    role = role_of(name.rstrip("/").rpartition("/")[2]) if isinstance(name, str) else None
    known = path is not None and not (
        isinstance(getattr(path, "value", None), str) and name is None
    )
    source: Source = m.once(
        ("folder", path.key) if path and known else call, lambda: Source("folder", call.place, role)
    )
    return Data(rows_of(source)._replace(columns=Columns()))


@effect("flow")
def flow(m: Machine, call: Call) -> Value:
    """An ImageDataGenerator takes the first files for validation, whatever the seed."""
    given, subset, options = call.get("rows"), call.get("subset"), call.first
    from_folder = call.entry.name.endswith("directory")
    whole = (
        _folder(m, call, given) if from_folder else as_data(m, given, call.place).like(form="table")
    )
    whole.rows = whole.rows._replace(columns=Columns())
    if subset is None:
        return whole
    share = options.fields.get("validation_split") if isinstance(options, Record) else None
    edge = Edge(
        share.key if share else None, constant(share) if is_number(constant(share)) else None
    )
    spans = {"validation": Span(START, edge), "training": Span(edge, END)}
    known = constant(subset) in spans
    cut = Cut(
        "position" if known else "opaque",
        "listed" if known else subset.key,
        spans.get(constant(subset)),
        call.place,
    )
    part = whole.like(narrowed(whole.rows, cut)._replace(size=Size()))
    m.cut_rows[cut] = whole.rows._replace(order=Order()), part.rows
    return part


@effect("open-stream")
def open_stream(m: Machine, call: Call) -> Value:
    """A tf.data pipeline that starts from files or from a generator."""
    data = m.unknown("table")
    data.stream = True
    if call.option("shuffle") is True:
        why = Related(call.place, "shuffled on each pass")
        data.rows = data.rows._replace(order=Order("shuffled", None, why, data.born, redrawn=True))
    return data
