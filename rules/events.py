"""What rules read. Source code, running tests and data files all produce these."""

from dataclasses import dataclass, field
from typing import Literal

from pytest_splitaudit.rules.findings import Place, Related
from pytest_splitaudit.rules.provenance import next_serial
from pytest_splitaudit.rules.rows import Label, Rows

Task = Literal["classification", "regression"]


@dataclass(eq=False, kw_only=True)
class Event:
    place: Place
    calls: tuple[Related, ...] = ()  # the calls into the project that led here, outermost first
    in_test: bool = False  # inside a test function or a fixture
    serial: int = field(default_factory=next_serial)

    @property
    def site(self) -> tuple[Place, ...]:
        """Tells apart the uses of one helper."""
        return self.place, *(call.place for call in self.calls)


@dataclass(eq=False, kw_only=True)
class Split(Event):
    """Rows are divided once, or into folds (then `train` and `held_out` are one fold's).

    The last cut of each held-out strand is the one that this split made, unless `kind` is "files".
    """

    # holdout: a library call. tail: Keras' validation_split. by-hand: slices, masks or samples.
    # files: separate sources. folds: any splitter or cv=.
    kind: Literal["holdout", "tail", "by-hand", "files", "folds"]
    step: str  # "train_test_split", "KFold", "cv=5"
    inputs: tuple[Rows, ...]  # empty for a splitter that is never seen to get rows
    train: Rows
    held_out: Rows
    target: Rows | None = None
    # blocks: by position. classes: by position within each class. groups, time: as named.
    scheme: Literal["random", "blocks", "classes", "groups", "time", "unknown"] = "unknown"
    stratified: bool | None = None  # None where the call has no such option, or it is unknown
    seeded: bool = True  # False only if no seed, local or global, can be in force
    task: Task | None = None
    size: float | int | None = None  # the held-out share or count, as asked for
    size_place: Place | None = None  # None where the size is a default
    repeats: int | None = 1  # independent draws; None for an unknown number
    covers_all: bool = False  # every row is held out once, as in k-fold
    implicit: bool = False  # the splitter was never named: cv=5, or no cv at all
    made_at: Place | None = None  # where the splitter was built, if not at `place`
    groups_at: Place | None = None  # a groups= argument
    search: bool = False  # the folds choose among candidates, and report nothing by themselves
    in_doubt: bool = False  # it may never be used: a fallback, or a fold that is only counted
    nests_a_search: bool = False  # what is cross-validated is itself a search
    # Known only after the split: which sides went to `_`, and the names of the outputs.
    drops_train: bool = False
    drops_held_out: bool = False
    sides_taken: frozenset[int] = frozenset()  # by subscript: 0 for train, 1 for held out
    output_names: tuple[str, ...] = ()
    input_names: tuple[str, ...] = ()
    unpacked_at: Place | None = None
    # Known only from real data.
    rarest_held_out: int | None = None  # held-out rows of the rarest class
    shared_groups: tuple[str, int] | None = None  # (column, groups that are on both sides)
    time_overlap: tuple[str, int] | None = None  # (column, held-out rows not after all training)
    repeated_rows: int | None = None  # held-out rows that equal a training row, beyond coincidence
    target_copy: str | None = None  # says which feature is, or predicts, the target
    measured: bool = False  # the fields above and the row order were measured, not inferred


@dataclass(eq=False, kw_only=True)
class Fit(Event):
    """A model is trained. Steps that only transform leave a `Lesson` on their output instead."""

    step: str
    features: Rows
    target: Rows | None = None
    task: Task | None = None
    sees_all_columns: bool = False  # known to use every column that it is given
    repeated: bool = False  # inside a loop
    carried_over: bool = False  # it went on from what the model had learned before


@dataclass(eq=False, kw_only=True)
class Predict(Event):
    """Rows reach a model that `fits` trained."""

    rows: Rows
    fits: tuple[Fit, ...] = ()
    loaded: bool = False  # the model came from a file
    handed_over: bool = False  # no model is seen: the rows go to a loader or to the caller


@dataclass(eq=False, kw_only=True)
class Score(Event):
    """A prediction is compared with the truth."""

    prediction: Predict
    called: Label | None = None  # what the code calls the score: `test_acc`, "Test accuracy:"
    monitoring: bool = False  # by the training call itself, as with validation_data=


@dataclass(eq=False, kw_only=True)
class Select(Event):
    """A score on `rows` decides something."""

    step: str  # "early stopping", "GridSearchCV"
    rows: Rows
    candidates: int | None = None
    search: bool = False  # a search over folds of `rows`, whose choice stays inside the estimator
    fit: Fit | None = None  # the one training that it steers, where that is known
    by_hand: bool = False  # the code holds the winning score itself
    pooled: bool = False  # the scores are summed up over several sets of rows, such as folds
    scored_at: tuple[tuple[Place, ...], ...] = ()  # the sites of the scores that it compares


@dataclass(eq=False, kw_only=True)
class BestScore(Event):
    """The score that won `choice` is read."""

    choice: Select
