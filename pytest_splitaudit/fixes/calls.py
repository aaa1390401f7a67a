"""The repairs that stay within one statement."""

from collections.abc import Iterator
from math import isclose

import libcst as cst

from pytest_splitaudit.source.spelling import Edit

from .syntax import CallSite, Declined, is_plain_reference


def shuffle_folds(site: CallSite, _: tuple[int, ...]) -> Iterator[Edit]:
    if len(site.positional) > 1 or site.written("shuffle") not in (None, "False"):
        raise Declined("`shuffle` is decided elsewhere")
    is_seeded = site.written("random_state") not in (None, "None")
    yield from site.set_keywords(shuffle="True", **({} if is_seeded else {"random_state": "0"}))


def set_count(site: CallSite, detail: tuple[int, ...]) -> Iterator[Edit]:
    sizes = {name: site.keywords.get(name) for name in ("test_size", "train_size")}
    for name, argument in sizes.items():
        if argument and not _is_constant(argument.value):
            raise Declined(f"`{name}` is decided elsewhere")
    held_out, training = sizes.values()
    if training:
        shares = [_share(argument) for argument in (held_out, training) if argument]
        if None in shares or (held_out and not isclose(sum(filter(None, shares)), 1)):
            raise Declined("`train_size` sets the training rows apart from the held-out ones")
        if not held_out:
            yield site.replace(training, f"test_size={detail[0]}")
            return
        yield site.remove(training)
    yield from site.set_keywords(test_size=str(detail[0]))


def _is_constant(node: cst.BaseExpression) -> bool:
    if isinstance(node, cst.BinaryOperation):
        return _is_constant(node.left) and _is_constant(node.right)
    return isinstance(node, cst.BaseNumber) or (isinstance(node, cst.Name) and node.value == "None")


def _share(argument: cst.Arg) -> float | None:
    return argument.value.evaluated_value if isinstance(argument.value, cst.Float) else None


def stratify(site: CallSite, detail: tuple[int, ...]) -> Iterator[Edit]:
    if site.written("stratify") not in (None, "None"):
        raise Declined("`stratify` is decided elsewhere")
    if site.written("shuffle") not in (None, "True"):
        raise Declined("only a shuffled split can be stratified")
    labels = [argument.value for argument in site.positional[detail[0] : detail[0] + 1]]
    if not labels or not is_plain_reference(labels[0]) or "\n" in site.source(labels[0]):
        raise Declined("the labels would be computed twice")
    yield from site.set_keywords(stratify=site.source(labels[0]))


def transform_only(site: CallSite, _: tuple[int, ...]) -> Iterator[Edit]:
    step = site.receiver("fit_transform")
    if step is None:
        raise Declined("it is not a call of `fit_transform`")
    if not is_plain_reference(step):
        raise Declined("the step is made on the spot, so it has not been fitted")
    yield site.replace(cst.ensure_type(site.call.func, cst.Attribute).attr, "transform")
    yield from map(site.remove, site.positional[1:])


def reorder(site: CallSite, detail: tuple[int, ...]) -> Iterator[Edit]:
    targets = site.unpacked_to()
    if sorted(detail) != list(range(len(targets))):
        raise Declined("its outputs are not unpacked one by one")
    for target, index in zip(targets, detail, strict=True):
        if targets[index] is not target:
            yield site.replace(target, site.source(targets[index]))
