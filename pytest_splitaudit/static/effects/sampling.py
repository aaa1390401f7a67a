"""Shuffles and random samples."""

from pytest_splitaudit.rules.findings import Related
from pytest_splitaudit.rules.provenance import END, START, Edge, Span, next_serial
from pytest_splitaudit.rules.rows import Order, Resampling, Size
from pytest_splitaudit.static.effects.common import rows_given
from pytest_splitaudit.static.interpreter import cuts
from pytest_splitaudit.static.interpreter.arguments import UNKNOWN, Call
from pytest_splitaudit.static.interpreter.conversion import as_data, holds_rows, positions_up_to
from pytest_splitaudit.static.interpreter.machine import Machine, effect
from pytest_splitaudit.static.interpreter.numbers import count_in, edge_at, is_number, length_key
from pytest_splitaudit.static.interpreter.picking import element_of
from pytest_splitaudit.static.interpreter.values import (
    NONE,
    Constant,
    Data,
    Items,
    Number,
    Value,
    constant,
)


def _population(m: Machine, call: Call) -> Data:
    given = call.given("rows")
    return (
        positions_up_to(m, given, call.place)
        if isinstance(given, Constant | Number)
        else rows_given(m, call)
    )


@effect("shuffle")
def shuffle(m: Machine, call: Call) -> Value:
    if call.fact("variadic"):
        drawn = cuts.draw(m, call)
        results = tuple(
            cuts.shuffled(m, as_data(m, each, call.place), drawn, call.place)
            for each in call.positional
        )
        return results[0] if len(results) == 1 else Items(results)
    data = rows_given(m, call)
    # Hugging Face's shuffle takes a seed first, and tf.data's the size of a buffer.
    buffer = call.positional[1] if len(call.positional) > 1 else None
    has_buffer = (
        buffer
        and data.form == "opaque"
        and ("seed" in call.keywords or (count_in(buffer) or 0) >= 500)
    )
    is_stream = bool(data.stream or has_buffer or "reshuffle_each_iteration" in call.keywords)
    drawn = cuts.draw(m, call, None if is_stream else call.get("buffer_size"))
    result = cuts.shuffled(
        m,
        data,
        drawn._replace(seeded=drawn.seeded or "tensorflow" in m.process.generators),
        call.place,
    )
    again = is_stream and call.option("reshuffle") in (None, True)
    if again or data.rows.order.redrawn:
        why = result.rows.order.why if again else data.rows.order.why
        result.rows = result.rows._replace(order=result.rows.order._replace(redrawn=True, why=why))
    return result


@effect("shuffle-in-place")
def shuffle_in_place(m: Machine, call: Call) -> Value:
    data = rows_given(m, call)
    m.heap.set(data, rows=cuts.shuffled(m, data, cuts.draw(m, call), call.place).rows, blocks=())
    return NONE


@effect("permutation")
def permutation(m: Machine, call: Call) -> Value:
    return cuts.shuffled(m, _population(m, call), cuts.draw(m, call), call.place)


@effect("resample")
def resample(m: Machine, call: Call) -> Value:
    drawn = cuts.draw(m, call)
    results = tuple(
        _sample(m, call, as_data(m, each, call.place), drawn, call.get("n"), None)
        for each in call.positional
    )
    return results[0] if len(results) == 1 else Items(results)


@effect("sample")
def sample(m: Machine, call: Call) -> Value:
    data, count, share = _population(m, call), call.get("n"), call.get("frac")
    if count is None and share is None:
        return element_of(data)
    made_up = data.form == "filler" or (
        data.form != "opaque"
        and not data.rows.strands[0].source.name
        and not data.rows.strands[0].cuts
    )
    if call.entry.name == "choice" and made_up and call.option("replace") is True:
        return m.apply(
            call.to(call.entry._replace(effect="random-array", parameters={"size": (1, ("size",))}))
        )
    if isinstance(constant(count), bool | float):  # Spark: sample(withReplacement, fraction)
        call.keywords = {
            **call.keywords,
            "replace": Constant(constant(count) is True or call.option("replace") is True),
        }
        count, share = None, share or count
    result = _sample(m, call, data, cuts.draw(m, call), count, share)
    if data.polars and call.option("shuffle") is not True and result.rows.order.kind == "shuffled":
        # polars keeps the order unless asked to shuffle, for the whole at least.
        result.rows = result.rows._replace(
            order=data.rows.order if result.rows.strands == data.rows.strands else Order()
        )
    if call.option("ignore_index") is True:
        result.reindexed = call.place
    return result


def _sample(
    m: Machine, call: Call, data: Data, drawn: cuts.Draw, count: Value | None, share: Value | None
) -> Data:
    mixed, whole = cuts.shuffled(m, data, drawn, call.place), data.rows.size
    size = _sample_size(call, data, count, share)
    replace = call.option("replace")
    if replace is True and not data.is_digest:
        mark = Resampling(call.place, "sampling with replacement", data.rows.strands, True)
        # A few draws from many rows hardly repeat: that is only a careless sample.
        few = (
            "replace" not in call.keywords
            and size.high is not None
            and not data.fixed
            and (whole.high is None or size.high * 2 < whole.high)
            and isinstance(count, Constant)
        )
        mixed.rows = mixed.rows if few else mixed.rows.with_marks(mark)
    everything = (
        constant(share) == 1
        or (count is None and share is None)
        or (count is not None and count.key == length_key(m, data.rows.strands))
    )
    if everything and replace is not True:
        return mixed
    portion = constant(share)
    edge = (
        edge_at(m, count, data.rows)
        if count
        else Edge(share.key if share else next_serial(), portion if is_number(portion) else None)
    )
    edge = Edge(next_serial()) if replace is not False or edge is END else edge
    cut = cuts.random_cut(mixed.rows.order.axis, Span(START, edge), drawn, call.place)
    if data.form == "element" or (
        data.form == "opaque" and data.rows.strands[0].cuts and not data.fixed
    ):
        cut.kind = "opaque"  # it may be from another pool on each turn
    result = cuts.keep(m, mixed, cut, size if replace is not UNKNOWN else Size())
    m.cut_rows[cut] = data.rows, result.rows
    return result


def _sample_size(call: Call, data: Data, count: Value | None, share: Value | None) -> Size:
    whole, number, portion = data.rows.size, count_in(count), constant(share)
    if number is not None:
        return Size(number, number, f"a sample of {number:,}", call.place)
    if is_number(portion) and whole.high is not None:
        rounding = int if data.polars else round
        return whole._replace(
            low=rounding(portion * whole.low), high=rounding(portion * whole.high)
        )
    return Size() if call.option("replace") is True else cuts.at_most(whole)


def resampled(m: Machine, call: Call, sampler_name: str, adds: bool, sorts: bool) -> Value:
    """What an imbalanced-learn sampler returns: new rows go last, or all go class by class."""
    given = [
        as_data(m, call.get(name), call.place) for name in ("X", "y") if holds_rows(call.get(name))
    ]
    given = given or [m.unknown(), m.unknown()]
    mark = Resampling(call.place, sampler_name, m.here(given[0].rows).strands, adds)
    order = (
        Order("sorted", why=Related(call.place, f"{sampler_name} returns rows class by class"))
        if sorts
        else Order(axis=next_serial())
    )
    size = m.shapes.size(
        call.place, Size(given[0].rows.size.low) if adds else cuts.at_most(given[0].rows.size)
    )
    return Items(
        tuple(Data(each.rows._replace(size=size, order=order).with_marks(mark)) for each in given),
        is_tuple=True,
    )
