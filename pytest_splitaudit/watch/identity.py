"""Knows a table's rows again: as a whole, one by one, or by the columns that were kept."""

from collections.abc import Hashable, Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import islice

import numpy as np

from pytest_splitaudit.watch.data.cells import Positions
from pytest_splitaudit.watch.data.fingerprints import ColumnHashes, Fingerprint, Mask, locate
from pytest_splitaudit.watch.data.repeats import beyond_chance, distinctive
from pytest_splitaudit.watch.records import UNKNOWN, Effect, Seen, unrelated
from pytest_splitaudit.watch.watcher import Ledger

MOST_CANDIDATES = 64
FEWEST_COVERED = 8


class Tables:
    """The tables in sight. New ones go into the first ledger."""

    def __init__(self, ledgers: Sequence[Ledger]) -> None:
        self._ledgers, self._own = ledgers, ledgers[0]

    def add(self, table: Seen, *, address: int | None = None, searchable: bool = False) -> None:
        """`address` tells a result from equal tables. Searchable ones are looked through by row."""
        hashes = table.fingerprint
        if hashes is None:
            return
        by_key = self._own.by_key
        if address is not None:
            by_key[hashes.digest, address] = table
        for key in (hashes.digest, hashes.contents):
            by_key[key] = _agreed(by_key.get(key), table)
        self.add_columns(table)
        if searchable:
            self._own.searchable.setdefault(hashes.width, []).append(table)

    def add_columns(self, table: Seen) -> None:
        if table.columns.telling.any():
            self._own.by_length.setdefault(len(table), []).append(table)

    def add_alias(self, table: Seen, address: int) -> None:
        """For a result that equals its input, which only its address tells from the input."""
        assert table.fingerprint
        self._own.by_key[table.fingerprint.digest, address] = table

    def recognise(self, hashes: Fingerprint, address: int, target: ColumnHashes | None) -> Seen:
        """The rows' identity and history, or a new family for rows that were never seen."""
        found = self.whole(hashes, address)
        if found is None:
            alike = self._reordered(hashes) or self.by_columns(hashes.columns, len(hashes))
            subset = None if alike else self._subset(hashes)
            found = (
                alike
                or subset
                or self._partly(hashes)
                or self._by_target(target, len(hashes))
                or unrelated(len(hashes))
            )
            effects = {**found.effects, **self._oversampling_within(hashes)}
            found = replace(found, fingerprint=hashes, effects=effects, made_in=None)
            self.add(found, searchable=subset is None)
        return found

    def whole(self, hashes: Fingerprint, address: int) -> Seen | None:
        found = self._by_key((hashes.digest, address)) or self._by_key(hashes.digest)
        return found and self._borrow(found)

    def _by_key(self, key: Hashable) -> Seen | None:
        return next((each.by_key[key] for each in self._ledgers if key in each.by_key), None)

    def _borrow(self, table: Seen) -> Seen:
        self._own.borrowed.add(table.made_in)
        return table

    def _searchable(self, width: int) -> Iterator[tuple[Seen, Fingerprint]]:
        tables = (t for each in self._ledgers for t in reversed(each.searchable.get(width, ())))
        return ((t, t.fingerprint) for t in islice(tables, MOST_CANDIDATES) if t.fingerprint)

    def _reordered(self, hashes: Fingerprint) -> Seen | None:
        found = self._by_key(hashes.contents)
        return found and self._borrow(drawn_from(found, hashes))

    def _subset(self, hashes: Fingerprint) -> Seen | None:
        """Two fits can give equal values, so the least history counts, and then the latest.

        Of tables with none it is the longest, which shows best whether a row has a twin.
        """
        candidates = self._searchable(hashes.width)
        for table, known in sorted(candidates, key=lambda c: len(c[0].effects) or -len(c[0])):
            if _may_hold(known, hashes):
                positions, count = _search(known, hashes)
                if count.all() and _tells_rows_apart(known):
                    return self._borrow(_at(table, positions, count == 1))
        return None

    def _partly(self, hashes: Fingerprint) -> Seen | None:
        """Rows of known tables of one family, stacked with each other or with new rows."""
        found: Seen | None = None
        unmatched = np.ones(len(hashes), bool)
        ids = np.full(len(hashes), UNKNOWN, np.int32)
        effects: dict[Effect, Mask] = {}
        for table, known in sorted(self._searchable(hashes.width), key=lambda c: -len(c[0])):
            positions, count = _search(known, hashes)
            hits = unmatched & (count > 0)
            matched = int(hits.sum())
            if not matched or (found and table.family is not found.family):
                continue
            if beyond_chance(matched, known.rows, hashes.rows):
                found = self._borrow(table)
                ids[hits] = _at(table, positions, hits & (count == 1)).ids[hits]
                effects.update(table.effects)
                unmatched &= ~hits
        if found is None:
            return None
        ids[unmatched] = found.family.new_ids(int(unmatched.sum()))
        return Seen(found.family, ids, effects=effects)

    def _oversampling_within(self, hashes: Fingerprint) -> dict[Effect, Mask]:
        """As when an oversampled class is joined to the other classes again."""
        return {
            effect: columns
            for table, known in self._searchable(hashes.width)
            for effect, columns in table.effects.items()
            if effect.adds and FEWEST_COVERED <= len(known) <= len(hashes)
            if (_search(hashes, known)[1] >= _search(known, known)[1]).all()
        }

    def by_columns(self, columns: ColumnHashes, length: int) -> Seen | None:
        """The same rows in the same order, with columns dropped, added, moved or cast."""
        found: Seen | None = None
        effects: dict[Effect, Mask] = {}
        tables = (t for each in self._ledgers for t in reversed(each.by_length.get(length, ())))
        for table in islice(tables, MOST_CANDIDATES) if columns.telling.any() else ():
            if not share_columns(columns, table.columns):
                continue
            found = found or table
            self._borrow(table)
            theirs = table.columns
            for effect, shaped in effects_beside(table, found).items():
                kept = np.isin(columns.hashes, theirs.hashes[shaped & theirs.telling])
                is_same_choice = not shaped.any() and set(columns.hashes) == set(theirs.hashes)
                if kept.any() or is_same_choice:
                    effects[effect] = kept | effects.get(effect, False)
            found = replace(found, declared={**table.declared, **found.declared})
        return found and Seen(found.family, found.ids, effects=effects, declared=found.declared)

    def _by_target(self, target: ColumnHashes | None, length: int) -> Seen | None:
        """Features that were reworked by hand still come with the target that they had."""
        found = target and self.by_columns(target, length)
        return replace(found, effects={}) if found else None


def share_columns(ours: ColumnHashes, theirs: ColumnHashes) -> bool:
    """Most of the narrower table, since unrelated tables can share a counter or a date."""
    some, others = (set(each.hashes[each.telling].tolist()) for each in (ours, theirs))
    return 2 * len(some & others) > min(len(some), len(others))


def effects_beside(table: Seen, rows: Seen) -> Mapping[Effect, Mask]:
    """The table's effects, for the same rows as `rows` numbers them.

    Columns that were first seen apart, such as features and their target, are separate families.
    """
    if table.family is rows.family or not table.effects:
        return table.effects
    renumbered = np.full(table.family.size + 1, UNKNOWN, np.int32)
    renumbered[table.ids], renumbered[UNKNOWN] = rows.ids, UNKNOWN
    return {
        replace(effect, rows=Seen(rows.family, renumbered[effect.rows.ids])): shaped
        for effect, shaped in table.effects.items()
        if effect.rows.family is table.family
    }


def drawn_from(table: Seen, hashes: Fingerprint) -> Seen:
    """For rows known to come from `table`: the nth copy of a row is taken for its nth there."""
    assert table.fingerprint
    known = table.fingerprint
    first, count = locate(hashes.rows, known.rows[known.order])
    ordered = hashes.rows[hashes.order]
    nth = np.empty(len(hashes), np.intp)
    nth[hashes.order] = np.arange(len(hashes)) - np.searchsorted(ordered, ordered)
    positions = known.order[np.minimum(first + np.minimum(nth, count - 1), len(known) - 1)]
    found = _at(table, positions, nth < count)
    return found if count.all() else replace(found, declared={})


def _agreed(earlier: Seen | None, table: Seen) -> Seen:
    """Equal tables can hold different rows, as the halves of a constant table do."""
    if earlier is None:
        return table
    assert earlier.fingerprint and table.fingerprint
    if earlier.fingerprint.digest != table.fingerprint.digest:
        earlier = drawn_from(earlier, table.fingerprint)
    same = (earlier.ids == table.ids) & (earlier.family is table.family)
    return table if same.all() else replace(table, ids=np.where(same, table.ids, UNKNOWN))


def _may_hold(known: Fingerprint, wanted: Fingerprint) -> bool:
    """Spares the sorting of two large tables that have nothing in common."""
    return bool((known.rows == wanted.rows[0]).any() and (known.rows == wanted.rows[-1]).any())


def _search(known: Fingerprint, wanted: Fingerprint) -> tuple[Positions, Positions]:
    """For each wanted row: where one equal row is, and how many there are."""
    first, count = locate(wanted.rows, known.rows[known.order])
    return known.order[np.minimum(first, len(known) - 1)], count


def _tells_rows_apart(known: Fingerprint) -> bool:
    """With few possible values, a fresh sample would be found in the table too."""
    return 4 * known.surplus <= len(known) or bool(distinctive(known).any())


def _at(table: Seen, positions: Positions, certain: Mask) -> Seen:
    """No id is given twice: a repeat is a copy that was made here."""
    ids = np.where(certain, table.ids[positions], UNKNOWN).astype(np.int32)
    is_first = np.zeros(len(ids), bool)
    is_first[np.unique(ids, return_index=True)[1]] = True
    ids[~is_first] = UNKNOWN
    declared = {name: each.take(positions) for name, each in table.declared.items()}
    return replace(table, ids=ids, fingerprint=None, declared=declared, labels=None)
