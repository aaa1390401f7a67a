"""Tells rows that were copied from rows that are equal by coincidence.

Where chance makes whole rows equal, it makes half rows equal far more often. So a repeat is no
coincidence if one half of the columns is enough to tell nearly all the different rows apart.
"""

import numpy as np

from pytest_splitaudit.watch.data.fingerprints import Fingerprint, Hashes, Mask, locate, surplus

NEARLY_ALL = 0.9
FEWEST_DISTINCT = 30
# With more copies of each row than this, the rows are the levels of a design.
MOST_COPIES = 10
CHANCE_MARGIN = 4


def distinctive(table: Fingerprint) -> Mask:
    """The rows that chance would not produce a second time."""
    _, first, inverse = np.unique(table.rows, return_index=True, return_inverse=True)
    found = np.zeros(len(first), bool)
    if len(first) >= FEWEST_DISTINCT and len(table) <= MOST_COPIES * len(first):
        left = table.left[first]
        for half in (left,) if table.width == 1 else (left, table.rows[first] - left):
            alone = (locate(half, np.sort(half))[1] == 1) & (half != 0)
            if table.width == 1 or alone.mean() >= NEARLY_ALL:
                found |= alone
    return found[inverse]


def present(some: Hashes, among: Hashes) -> Mask:
    return locate(some, np.sort(among))[1] > 0


def beyond_chance(shared: int, one: Hashes, other: Hashes) -> bool:
    """Whether two parts share many more rows than the repeats within each would explain."""
    pairs_within = (len(one) ** 2 + len(other) ** 2) / 2
    expected = (surplus(one) + surplus(other) + 1) * len(one) * len(other) / pairs_within
    return shared > CHANCE_MARGIN * expected + 1


def joined(one: Fingerprint, other: Fingerprint) -> Fingerprint:
    rows, left = np.concatenate([one.rows, other.rows]), np.concatenate([one.left, other.left])
    return Fingerprint(rows, left, one.width)


def copied_rows(
    train: Fingerprint, held_out: Fingerprint, targets: tuple[Hashes, Hashes] | None = None
) -> Mask:
    """The held-out rows that repeat a training row, target included, and not by coincidence."""
    trained, held = train.rows, held_out.rows
    if targets:
        trained, held = trained + targets[0], held + targets[1]
    repeated = present(held, trained)
    if not repeated.any() or beyond_chance(int(repeated.sum()), trained, held):
        return repeated
    return repeated & distinctive(joined(train, held_out))[len(train) :]
