"""The events of one test or script, in the words that the static analyser uses too."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from pytest_splitaudit.rules.events import Event, Fit, Predict, Score, Select, Split, Task
from pytest_splitaudit.rules.findings import Finding
from pytest_splitaudit.rules.names import role_of
from pytest_splitaudit.rules.provenance import Cut, Strand
from pytest_splitaudit.rules.rows import (
    Columns,
    Label,
    Lesson,
    Mark,
    Order,
    Origin,
    Resampling,
    Rows,
    Size,
)
from pytest_splitaudit.rules.run import Run
from pytest_splitaudit.rules.settings import Settings
from pytest_splitaudit.watch.data.labels import Labels
from pytest_splitaudit.watch.judging.by_hand import inferred_divisions, placed
from pytest_splitaudit.watch.judging.measures import Measures, distinct
from pytest_splitaudit.watch.judging.strands import HELD_OUT, TRAIN, Strands
from pytest_splitaudit.watch.overview import SplitSeen
from pytest_splitaudit.watch.records import (
    UNKNOWN,
    Choice,
    Division,
    Effect,
    Prediction,
    Record,
    Scoring,
    Seen,
    Side,
    Training,
)
from pytest_splitaudit.watch.watcher import MOST_PASSES, Ledger


class Story:
    def __init__(self, ledgers: Sequence[Ledger], settings: Settings, *, in_test: bool) -> None:
        self._settings, self._in_test = settings, in_test
        records = sorted((r for each in ledgers for r in each.records), key=lambda r: r.serial)
        self._cut_short = {
            site for each in ledgers for site, count in each.passes.items() if count > MOST_PASSES
        }
        self._strands = Strands()
        self._trainings = [each for each in records if isinstance(each, Training)]
        self._marks: dict[Effect, Mark] = {}
        self._fits: dict[Training, Fit] = {}
        self._labels: dict[Seen, Labels | None] = {}
        self.splits: list[SplitSeen] = []
        self.measured_columns: set[str] = set()

        observed = [each for each in records if isinstance(each, Division) and each.draws]
        for division in observed:
            self._strands.add(division)
        self._scorings = [placed(each, observed, self._strands) for each in _scorings(records)]
        inferred = list(inferred_divisions(self._scorings, observed, self._strands))
        for division in inferred:
            self._strands.add(division)
        self._divisions = observed + inferred

        self.events: list[Event] = [
            *(split for division in self._divisions for split in self._splits(division)),
            *(self._fit(training) for training in self._trainings if training.is_model),
            *self._predictions(records),
            *(self._select(each) for each in records if isinstance(each, Choice)),
        ]

    def findings(self) -> list[Finding]:
        """Without repairs: the fixer works from the static check alone."""
        found = Run(self.events, self._settings).findings()
        return [finding._replace(repair=None) for finding in found]

    def _common(self, record: Record) -> dict[str, Any]:
        site = record.site
        return {
            "place": site.place,
            "calls": site.calls,
            "in_test": self._in_test,
            "serial": record.serial,
        }

    def _rows(self, rows: Seen, strand: Strand | None = None) -> Rows:
        marks = map(self._mark, rows.effects)
        return Rows((strand or self._strands.of(rows),), _exactly(len(rows))).with_marks(*marks)

    def _rows_within(self, rows: Seen, division: Division | None, serving: str) -> Rows:
        cuts = self._strands.cuts_of(division) if division else []
        last = cuts[0][serving == HELD_OUT] if cuts else None
        return self._rows(rows, self._strands.of(rows, last, serving=serving))

    def _mark(self, effect: Effect) -> Mark:
        if effect not in self._marks:
            place, strands = effect.site.place, (self._strands.of(effect.rows),)
            if effect.topic is None:
                self._marks[effect] = Resampling(place, effect.step, strands, effect.adds)
            else:
                applied = effect.applied.place if effect.applied else None
                self._marks[effect] = Lesson(
                    place, effect.step, strands, effect.topic, applied=applied
                )
        return self._marks[effect]

    def _fit(self, training: Training) -> Fit:
        if training not in self._fits:
            features = self._rows_within(training.rows, training.within, TRAIN)
            target = None
            if training.target is not None:
                target = self._rows(training.target, features.strands[0])
            place, copy = training.site.place, training.target_column
            if target and copy:
                target = target._replace(column=copy).with_marks(Origin(place, copy))
                chosen_at = training.site.spot.spelling.chosen_at or place
                features = features._replace(columns=Columns(frozenset([copy]), place=chosen_at))
            label = _label(training)
            self._fits[training] = Fit(
                **self._common(training),
                step=training.step,
                features=features._replace(
                    label=label if label and label.role == "train" else None
                ),
                target=target,
                task=training.task,
                sees_all_columns=copy is not None,
            )
        return self._fits[training]

    def _predictions(self, records: Sequence[Record]) -> Iterator[Event]:
        scored = {scoring.prediction for scoring in self._scorings}
        for record in records:
            if isinstance(record, Prediction) and record not in scored:
                yield self._predict(record, record.rows)
        honest = {
            training
            for scoring in self._scorings
            for training in scoring.prediction.trainings[-1:]
            if not self._strands.overlap(scoring.rows, training.rows)
        }
        for scoring in self._scorings:
            event = self._predict(scoring.prediction, scoring.rows)
            trainings, label = scoring.prediction.trainings, _label(scoring.prediction)
            # Where no split and no other score says what these rows are for, their name does.
            is_open = bool(trainings) and trainings[-1] not in honest
            is_open = is_open and not self._strands.is_held_out(scoring.rows)
            if label and (is_open or label.role == "train"):
                strand = event.rows.strands[0]
                if is_open and len(scoring.rows) < len(trainings[-1].rows):
                    strand = strand.narrowed(Cut("position", scoring, None, label.place))
                event.rows = event.rows._replace(label=label, strands=(strand,))
            yield event
            yield Score(**self._common(scoring), prediction=event, monitoring=scoring.monitoring)

    def _predict(self, prediction: Prediction, rows: Seen) -> Predict:
        latest = [] if prediction.within else prediction.trainings[-1:]
        was_trained_on = any(self._strands.overlap(rows, each.rows) for each in latest)
        return Predict(
            **self._common(prediction),
            rows=self._rows_within(rows, prediction.within, TRAIN if was_trained_on else HELD_OUT),
            fits=tuple(map(self._fit, prediction.trainings)),
        )

    def _select(self, choice: Choice) -> Select:
        return Select(
            **self._common(choice),
            step=choice.step,
            rows=self._rows(choice.rows),
            candidates=choice.candidates,
            search=True,
        )

    def _splits(self, division: Division) -> Iterator[Split]:
        """One event for each draw whose parts the user gets. The measures cover all the draws."""
        repeats = [each for each in self._divisions if _is_repeat(each, division)]
        measures = Measures(division, repeats, self._labels_of, self._task_of(division))
        first = division.draws[0]
        draws = sum(each.drawn for each in repeats)
        facts = {
            **self._common(division),
            **_as_spelled(division),
            **division.facts,
            **self._measured(division, measures),
            "kind": division.kind
            if division.is_folds
            else division.kind.replace("folds", "holdout"),
            "repeats": None if division.site in self._cut_short else draws,
            "covers_all": division.is_folds and measures.held_out == len(first.train.table),
        }
        inputs = self._inputs(division)
        if first.train.table.labels is not None:
            facts["input_names"] = "features", "target"
        if facts.get("scheme", "blocks") == "blocks" and measures.is_lopsided():
            # A class that is missing on one side is then this fault, and not one of size.
            facts.update(scheme="blocks", rarest_held_out=None)
            inputs = tuple(rows._replace(order=Order("sorted")) for rows in inputs)
        for draw, cuts in zip(division.draws, self._strands.cuts_of(division), strict=False):
            train, held_out = (
                self._side(side, cut, division) for side, cut in zip(draw, cuts, strict=True)
            )
            held_out = held_out._replace(size=_exactly(measures.held_out))
            yield Split(**facts, inputs=inputs, train=train, held_out=held_out)
        if division is repeats[0] and not facts.get("drops_held_out"):
            counts = measures.class_counts
            self.splits.append(
                SplitSeen(
                    division.place,
                    facts["step"],
                    len(first.train.positions),
                    len(first.held_out.positions),
                    draws,
                    measures.held_out,
                    measures.task,
                    () if counts is None else tuple(map(tuple, counts[:2].tolist())),
                )
            )

    def _side(self, side: Side, cut: Cut, division: Division) -> Rows:
        rows = side.rows
        return self._rows(rows, self._strands.of(rows, cut, before=division))

    def _inputs(self, division: Division) -> tuple[Rows, ...]:
        tables = division.inputs
        inputs = [self._rows(each, self._strands.of(each, before=division)) for each in tables]
        if division.kind != "by-hand":
            label = _label(division) if division.inside else None
            return tuple(rows._replace(label=label) for rows in inputs)
        # What was cut is the parts together, and what happened to it is what happened to all.
        count = sum(len(side.positions) for side in distinct([*map(Side.whole, tables)]))
        shared = [e for e in tables[0].effects if all(e in each.effects for each in tables[1:])]
        whole = Rows(tuple(rows.strands[0] for rows in inputs), _exactly(count))
        return (whole.with_marks(*map(self._mark, shared)),)

    def _measured(self, division: Division, measures: Measures) -> dict[str, Any]:
        settings, counts = self._settings, measures.class_counts
        self.measured_columns |= measures.measured_columns(settings)
        for table in division.inputs:
            source = self._strands.source(table.family)
            source.columns_seen.update(table.names, table.declared)
            if counts is not None:
                whole = counts[:2].sum(axis=0).tolist()
                source.class_count, source.rarest_share = len(whole), min(whole) / sum(whole)
        by_groups = division.facts.get("scheme") == "groups"
        return {
            "measured": True,
            "task": measures.task,
            "rarest_held_out": None if counts is None else int(counts[2].min()),
            "shared_groups": measures.shared_groups(settings.group_columns),
            "time_overlap": None if by_groups else measures.time_overlap(settings.time_columns),
            "repeated_rows": measures.repeated_rows(),
        }

    def _task_of(self, division: Division) -> Task | None:
        if division.inside or division.kind == "by-hand":
            return division.facts.get("task")
        family = division.inputs[0].family
        tasks = [each.task for each in self._trainings if each.rows.family is family and each.task]
        stratified = division.facts.get("stratified") and len(division.inputs) < 2
        return next(iter(tasks), "classification" if stratified else None)

    def _labels_of(self, table: Seen) -> Labels | None:
        """Its own, or else those that its rows were later trained and scored with."""
        if table.labels is not None:
            return table.labels
        if table not in self._labels:
            values, nominal = np.full(table.family.size + 1, np.nan), False
            for rows in [each.rows for each in self._trainings] + [s.rows for s in self._scorings]:
                if rows.family is table.family and rows.labels is not None:
                    values[rows.ids], nominal = rows.labels
            values[UNKNOWN] = np.nan
            found = values[table.ids]
            self._labels[table] = (
                Labels(found, nominal) if np.isfinite(found).mean() > 0.9 else None
            )
        return self._labels[table]


def _scorings(records: Sequence[Record]) -> Iterator[Scoring]:
    for record in records:
        if isinstance(record, Scoring):
            yield record
        elif isinstance(record, Prediction) and record.site.spot.spelling.compared:
            yield Scoring(site=record.site, prediction=record, rows=record.rows)


def _is_repeat(one: Division, other: Division) -> bool:
    same_data = one.kind == "by-hand" or one.inputs[0].family is other.inputs[0].family
    same_call = (one.site, one.kind, one.outputs) == (other.site, other.kind, other.outputs)
    return same_call and same_data


def _as_spelled(division: Division) -> dict[str, Any]:
    spelling = division.site.spot.spelling
    maker = division.made_at.spot.spelling if division.made_at else spelling
    sizes = [maker.keywords[name] for name in division.size_keywords if name in maker.keywords]
    facts: dict[str, Any] = {"place": division.place, "size_place": next(iter(sizes), None)}
    if division.made_at:
        facts["made_at"] = maker.place
    if division.has_groups:
        facts["groups_at"] = spelling.keywords.get("groups", spelling.place)
    for fact, part in zip(("drops_train", "drops_held_out"), division.outputs or (), strict=False):
        names = spelling.outputs[part] if len(spelling.outputs) > 1 else ()
        facts[fact] = bool(names) and not "".join(names).strip("_")
    return facts


def _label(record: Record) -> Label | None:
    spelling = record.site.spot.spelling
    name = spelling.variable or ""
    role = role_of(name)
    return role and Label(role, name, spelling.cut_at or spelling.place)


def _exactly(count: int) -> Size:
    return Size(count, count)
