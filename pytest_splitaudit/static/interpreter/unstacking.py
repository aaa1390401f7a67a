"""Finds the tables that were stacked, when a slice takes them apart again."""

from pytest_splitaudit.rules.rows import Size
from pytest_splitaudit.static.interpreter.machine import Machine
from pytest_splitaudit.static.interpreter.numbers import length_key
from pytest_splitaudit.static.interpreter.values import Block, Data, Slice, constant


def unstack(m: Machine, data: Data, key: Slice) -> Data | None:
    """Slicing stacked tables where they meet gives those tables back."""
    blocks, bounds = data.blocks, [bound for bound in (key.start, key.stop) if bound]
    if not blocks or any(0 < (getattr(bound, "share", None) or 0) < 1 for bound in bounds):
        return None
    first = blocks[0]
    at_seam = any(
        bound.key == length_key(m, first.strands) or constant(bound, -1) == first.size.exact
        for bound in bounds
    )
    # A table named as held out was stacked only to be cut off again, wherever the cut is.
    named = first.size.exact is None and any(
        s.source.role in ("test", "validation") for s in blocks[-1].strands
    )
    if not (at_seam or named) or (
        key.start and key.stop and constant(key.start) != 0 and len(blocks) > 2
    ):
        return None
    if constant(key.stop, 1000) in range(-1, 50) and not at_seam:
        return None
    is_head = key.start is None or constant(key.start) == 0
    return blocks_of(data, blocks[:1] if is_head else blocks[1:])


def blocks_of(data: Data, kept: tuple[Block, ...]) -> Data:
    strands = tuple(strand for block in kept for strand in block.strands)
    size = kept[0].size if len(kept) == 1 else Size()
    result = data.like(data.rows._replace(strands=strands, size=size, label=None))
    result.blocks = kept if len(kept) > 1 else ()
    return result
