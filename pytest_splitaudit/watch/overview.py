"""One line about each split, for the summary. It holds counts, and none of the data's values."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any, NamedTuple

from pytest_splitaudit.report.words import place_label, shown_path
from pytest_splitaudit.rules.findings import Place
from pytest_splitaudit.rules.sizes import TYPICAL_ACCURACY
from pytest_splitaudit.simulator.sizing import score_margin, wilson_interval

MOST_CLASSES_SHOWN = 4
MOST_ROWS_SHOWN = 40
HEADINGS = ("place", "split", "train", "held out", "classes (train | held out)", "precision")


class SplitSeen(NamedTuple):
    place: Place
    step: str
    train: int
    held_out: int  # of one draw
    draws: int
    pooled: int  # distinct held-out rows over all the draws
    task: str | None
    class_counts: tuple[tuple[int, ...], ...]  # of each side; empty if there are no classes

    @classmethod
    def from_plain(cls, data: Sequence[Any]) -> "SplitSeen":
        place, step, train, held_out, draws, pooled, task, counts = data
        sides = tuple(map(tuple, counts))
        return cls(Place(*place), step, train, held_out, draws, pooled, task, sides)

    @property
    def margin(self) -> float:
        """Half the 95% interval: of an RMSE as a share of it, or else of a typical accuracy."""
        if self.task == "regression":
            return score_margin(self.pooled, "regression")
        low, high = wilson_interval(TYPICAL_ACCURACY, self.pooled)
        return (high - low) / 2

    def as_json(self) -> dict[str, Any]:
        fields = {**self._asdict(), "margin": round(self.margin, 4)}
        place = fields.pop("place")
        return {
            "path": shown_path(place.path),
            "line": place.line,
            "column": place.column,
            **fields,
        }


def table_of(splits: Iterable[SplitSeen]) -> Iterator[str]:
    ordered = sorted(splits, key=lambda split: (split.place.row, split.train, split.held_out))
    rows = [HEADINGS, *map(_cells, ordered[:MOST_ROWS_SHOWN])]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    for row in rows:
        cells = zip(row, "<<>><<", widths, strict=True)
        yield "  ".join(f"{cell:{side}{width}}" for cell, side, width in cells).rstrip()
    if len(ordered) > MOST_ROWS_SHOWN:
        yield f"and {len(ordered) - MOST_ROWS_SHOWN:,} more, which the JSON report lists"


def _cells(split: SplitSeen) -> tuple[str, ...]:
    is_rmse = split.task == "regression"
    return (
        place_label(split.place),
        split.step + f" x{split.draws}" * (split.draws > 1 and "=" not in split.step),
        f"{split.train:,}",
        f"{split.held_out:,}" + f" ({split.pooled:,} in all)" * (split.pooled != split.held_out),
        " | ".join(map(_balance, split.class_counts)) or "-",
        f"RMSE +/-{split.margin:.1%}" if is_rmse else f"accuracy +/-{split.margin:.3f}",
    )


def _balance(counts: Sequence[int]) -> str:
    shares = [100 * count / sum(counts) for count in counts]
    if len(counts) > MOST_CLASSES_SHOWN:
        return f"{len(counts)}, rarest {min(shares):.2g}%"
    return "/".join(f"{share:.{int(0 < share < 1 or 99 < share < 100)}f}" for share in shares) + "%"
