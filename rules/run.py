"""The events of one program or test, and the questions that several rules ask of them."""

from collections.abc import Hashable, Iterable, Iterator, Sequence
from functools import cached_property
from typing import TypeVar

from pytest_splitaudit.rules.catalogue import all_rules
from pytest_splitaudit.rules.containment import ByRows, within
from pytest_splitaudit.rules.events import Event, Fit, Predict, Score, Select, Split
from pytest_splitaudit.rules.findings import Finding, most_severe
from pytest_splitaudit.rules.names import role_of, side_of
from pytest_splitaudit.rules.provenance import Overlap, Source, Strand, overlap, shared
from pytest_splitaudit.rules.rows import Rows
from pytest_splitaudit.rules.settings import Settings

E = TypeVar("E", bound=Event)


class Run:
    def __init__(self, events: Sequence[Event], settings: Settings) -> None:
        self.settings = settings
        self._events: dict[type[Event], list[Event]] = {}
        for event in events:
            self._events.setdefault(type(event), []).append(event)

    def all(self, kind: type[E]) -> list[E]:
        return self._events.get(kind, [])  # type: ignore[return-value]

    def findings(self) -> list[Finding]:
        return most_severe(
            finding._replace(code=rule.code, name=rule.name)
            for rule in all_rules().values()
            if hasattr(module := rule.module, "check")
            for finding in module.check(self)
        )

    @cached_property
    def splits(self) -> list[Split]:
        """The splits that hold rows out, without those that only draw a sample."""
        return [
            split
            for split in self.all(Split)
            if not split.drops_held_out and not (split.drops_train and self._is_reused(split))
        ]

    def _is_reused(self, split: Split) -> bool:
        later = [fit.features for fit in self.all(Fit)]
        later += [rows for other in self.all(Split) for rows in other.inputs]
        return any(within(rows, split.held_out) for rows in later)

    @cached_property
    def _splits_by_held_out_cut(self) -> dict[Hashable, Split]:
        found: dict[Hashable, Split] = {}
        for split in self.splits:
            for strand in split.held_out.strands:
                found.setdefault(
                    strand.source if split.kind == "files" else strand.cuts[-1].key, split
                )
        return found

    def holder(self, strand: Strand) -> Split | None:
        """The innermost split that holds these rows out."""
        by_cut = self._splits_by_held_out_cut
        for cut in reversed(strand.cuts):
            if cut.key in by_cut:
                return by_cut[cut.key]
        return by_cut.get(strand.source)

    def is_held_out(self, strand: Strand) -> bool:
        if any(cut.may_miss for cut in strand.cuts):
            split = self.holder(strand)
            return split is not None and split.kind != "files"
        return strand.source.role in ("validation", "test") or self.holder(strand) is not None

    def held_out_strands(self, rows: Rows) -> list[Strand]:
        """By the flow, or all of them if the code names them as held out."""
        if rows.label and rows.label.role != "train":
            return list(rows.strands)
        return [strand for strand in rows.strands if self.is_held_out(strand)]

    def fits_on(self, split: Split) -> list[Fit]:
        return self._fits.within(split.train)

    def scores_on(self, rows: Rows) -> list[Score]:
        return self._scores.within(rows)

    def splits_of(self, rows: Rows) -> list[Split]:
        return self._splits.within(rows)

    @cached_property
    def _fits(self) -> ByRows[Fit]:
        return ByRows((fit, fit.features) for fit in self.all(Fit))

    @cached_property
    def _scores(self) -> ByRows[Score]:
        return ByRows((score, score.prediction.rows) for score in self.all(Score))

    @cached_property
    def _predicted(self) -> ByRows[Rows]:
        return ByRows((event.rows, event.rows) for event in self.all(Predict))

    @cached_property
    def _splits(self) -> ByRows[Split]:
        return ByRows((split, split.inputs[0]) for split in self.splits if split.inputs)

    def used_rows(self, split: Split) -> list[Rows]:
        """The split's rows as they reach a model, or as they were split if no model is seen."""
        by_use = split.kind in ("by-hand", "files")
        fits = [fit for fit in self.fits_on(split) if by_use or fit.serial > split.serial]
        # A refit on the parts, stacked again, holds nothing out. To score it on one is SA205's.
        refits = set(self._fits.within(split.held_out)) if split.kind != "files" else ()
        kept = [fit for fit in fits if fit not in refits]
        used = [fit.features for fit in kept] + [fit.target for fit in kept if fit.target]
        return used or [*split.inputs, *(() if fits else self._predicted.within(split.train))]

    def untouched_parts(self, touched: Iterable[Strand]) -> Iterator[Rows]:
        """The held-out parts, folds aside, that share no rows with `touched` and steer nothing."""
        steering = (strand for choice in self.all(Select) for strand in choice.rows.strands)
        # Rows that are touched on one branch are no untouched part on another.
        touched = list(dict.fromkeys(s._replace(guards=frozenset()) for s in (*touched, *steering)))
        touched_cuts = {cut.key for strand in touched for cut in strand.cuts}
        for part in self._parts_for_a_final_score(touched):
            held = [strand for strand in self.held_out_strands(part) if not in_fold(strand)]
            # Labels that were split along with the touched features are the same rows.
            alongside = any(
                strand.cuts
                and strand.keys <= touched_cuts
                and all(strand.source is not each.source for each in touched)
                for strand in held
            )
            if held and not alongside and not shared(held, touched):
                yield part

    def _parts_for_a_final_score(self, touched: list[Strand]) -> Iterator[Rows]:
        for split in self.splits:
            # A held-out part that is split again leaves two held-out parts.
            parts = (split.held_out, split.train)
            if split.kind == "holdout":
                yield from parts
            elif split.kind == "by-hand":  # sealed, if it is certainly other rows of the same table
                yield from (part for part in parts if _is_beside(part, touched))
            elif split.kind == "files" and not _names_a_target(split.held_out):
                yield split.held_out
        for event in self.all(Predict):
            if not (event.handed_over and _names_a_target(event.rows)):
                yield event.rows

    def has_untouched_part(self, touched: Iterable[Strand]) -> bool:
        return next(self.untouched_parts(touched), None) is not None

    def target_columns(self, split: Split) -> set[str]:
        targets = [split.target, *(fit.target for fit in self.fits_on(split))]
        return {target.column for target in targets if target and target.column}

    def is_toy(self, split: Split) -> bool:
        """Tests split small made-up data to check plumbing; only a scored part measures a model."""
        elsewhere = split.calls and split.calls[0].place.path != split.place.path
        if (
            split.in_test
            and elsewhere
            and not split.measured
            and all(map(is_made_up, sources_of(split)))
        ):
            return True  # they say nothing of the rows that the code under test really gets
        return (
            split.in_test or split.in_doubt or (split.drops_train and not _names_held_out(split))
        ) and not self.scores_on(split.held_out)


def is_made_up(source: Source) -> bool:
    return source.name in ("", "random numbers") or source.name.startswith("make_")


def in_fold(strand: Strand) -> bool:
    return any(cut.folds is not None for cut in strand.cuts)


def sources_of(split: Split) -> list[Source]:
    return list(dict.fromkeys(strand.source for rows in split.inputs for strand in rows.strands))


def _is_beside(part: Rows, touched: list[Strand]) -> bool:
    verdicts = {overlap(a, b) for a in part.strands for b in touched if a.source is b.source}
    return verdicts == {Overlap.NO}


def _names_a_target(rows: Rows) -> bool:
    return rows.label is not None and side_of(rows.label.name) == "target"


def _names_held_out(split: Split) -> bool:
    return any(role_of(name) in ("test", "validation") for name in split.output_names)
