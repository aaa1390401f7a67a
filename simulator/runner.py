"""Repeats a trial so that a seed fixes the result, however the work is divided."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from joblib import Parallel, delayed
from numpy.typing import ArrayLike

from .errors import require
from .estimates import Tally

# Takes a generator and a number of repetitions; gives each measure's value in each repetition.
Trial = Callable[[np.random.Generator, int], Mapping[Any, ArrayLike]]
# Called with what is being measured, the steps done and the steps in all.
Progress = Callable[[str, int, int], None]


@dataclass(frozen=True, kw_only=True)
class Run:
    """How to run an experiment. Only `repeats` and `seed` change its result.

    `repeats=None` takes the experiment's own default. `batch` is the number of simulated rows
    held in memory at once, and `workers` is joblib's `n_jobs`.
    """

    repeats: int | None = None
    seed: int = 0
    batch: int = 16_000
    workers: int | None = None
    progress: Progress | None = None

    def __post_init__(self) -> None:
        require(
            self.repeats is None or self.repeats >= 2,
            f"a standard error needs at least 2 repeats, not {self.repeats}",
        )
        require(self.seed >= 0, f"the seed cannot be negative ({self.seed})")
        require(self.workers != 0, "workers cannot be 0: give a count, or -1 for every core")


def repeat(
    trial: Trial, run: Run, *, label: str, default_repeats: int, block: int
) -> dict[Hashable, Tally]:
    """Each block has a random stream of its own, and blocks are tallied in order."""
    repeats = run.repeats or default_repeats
    starts = range(0, repeats, block)
    blocks = Parallel(n_jobs=run.workers, return_as="generator")(
        delayed(trial)(np.random.default_rng([run.seed, start]), min(block, repeats - start))
        for start in starts
    )
    tallies: dict[Hashable, Tally] = defaultdict(Tally)
    for done, measures in enumerate(blocks, start=1):
        for name, values in measures.items():
            tallies[name].add(np.asarray(values, dtype=np.float64))
        if run.progress:
            run.progress(label, done, len(starts))
    return dict(tallies)
