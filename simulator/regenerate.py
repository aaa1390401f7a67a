"""Measures the evidence table again: `python -m pytest_splitaudit.simulator.regenerate`."""

import json
import re
from dataclasses import asdict
from pathlib import Path
from typing import Any

from . import evidence
from .experiments import kfold, loss_by_count
from .leaks import measure_leaks
from .problems import PROBLEMS
from .runner import Run
from .sizing import FOLDS

SEED = 0
COUNT_REPEATS = 5000
KFOLD_REPEATS = 10_000
# With 100 validation rows this is the article's own 1,000-row case.
TRAINING_ROWS = 900
COUNTS = (1, 2, 5, 10, 15, 25, 50, 75, 100, 150, 200, 300, 500, 800, 1600, 3200)
CANDIDATE_COUNTS = (10, 30, 100, 300, 1000)
KFOLD_ROWS = (30, 60, 120, 200, 500, 1000)


def selection_section(
    task: str, candidate_counts: tuple[int, ...] = CANDIDATE_COUNTS, workers: int | None = None
) -> dict[str, Any]:
    run = Run(repeats=COUNT_REPEATS, seed=SEED, workers=workers)
    curves = loss_by_count(task, TRAINING_ROWS, COUNTS, candidate_counts, run)
    return {
        str(size): {key: [getattr(loss, key) for loss in curve] for key in ("mean", "se", "p99")}
        for size, curve in curves.items()
    }


def kfold_entry(rows: int) -> dict[str, Any]:
    return asdict(kfold(rows, [FOLDS], Run(repeats=KFOLD_REPEATS, seed=SEED))[0])


def leaks_section(*kinds: str, workers: int | None = None) -> dict[str, Any]:
    results = measure_leaks(Run(seed=SEED, workers=workers), kinds)
    return {result.kind: asdict(result) for result in results}


def main() -> None:
    table = {
        "seed": SEED,
        "training_rows": TRAINING_ROWS,
        "counts": COUNTS,
        "selection_loss": {task: selection_section(task, workers=-1) for task in PROBLEMS},
        "kfold": [kfold_entry(rows) for rows in KFOLD_ROWS],
        "leaks": leaks_section(workers=-1),
    }
    rounded = json.loads(json.dumps(table), parse_float=lambda text: float(f"{float(text):.6g}"))
    # One line for each innermost list or object keeps a diff of the table readable.
    text = re.sub(
        r"[\[{][^\[\]{}]*[\]}]",
        lambda innermost: " ".join(innermost[0].split()),
        json.dumps(rounded, indent=1),
    )
    Path(evidence.TABLE_PATH).write_text(text + "\n", encoding="utf-8")
    print(f"wrote {evidence.TABLE_PATH}")


if __name__ == "__main__":
    main()
