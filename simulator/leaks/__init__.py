"""What each kind of fault does to the reported score, against the true one."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np
from threadpoolctl import threadpool_limits

from ..errors import require
from ..estimates import Estimate
from ..runner import Run, repeat
from . import ordering, preprocessing, selection, shared_rows
from .setups import Leak

REPEATS = 100
LEAKS = {
    leak.kind: leak
    for family in (preprocessing, shared_rows, ordering, selection)
    for leak in family.LEAKS
}


@dataclass(frozen=True)
class LeakResult:
    kind: str
    setup: str
    metric: str
    reported: Estimate
    """What the faulty code prints."""
    true: Estimate
    """The same model on fresh rows, or the same draw with the fault repaired."""
    gap: Estimate
    """Reported minus true, paired."""
    miss: Estimate
    """The size of that gap in one run, whatever its sign."""


def measure_leaks(run: Run, kinds: Sequence[str] = ()) -> list[LeakResult]:
    """Every kind, unless some are named."""
    for kind in kinds:
        require(kind in LEAKS, f"no leak is called {kind!r}; choose from {', '.join(LEAKS)}")
    return [_measure(LEAKS[kind], run) for kind in kinds or LEAKS]


def _measure(leak: Leak, run: Run) -> LeakResult:
    tallies = repeat(partial(_trial, leak), run, label=leak.kind, default_repeats=REPEATS, block=10)
    estimates = {str(name): tally.estimate() for name, tally in tallies.items()}
    return LeakResult(leak.kind, leak.setup, leak.metric, **estimates)


def _trial(leak: Leak, rng: np.random.Generator, repeats: int) -> dict[str, np.ndarray]:
    # Fits this small only lose time to threads, and k-NN breaks ties by how it divides the work.
    with threadpool_limits(1):
        reported, true = np.transpose([leak.scores(rng) for _ in range(repeats)])
    return {
        "reported": reported,
        "true": true,
        "gap": reported - true,
        "miss": abs(reported - true),
    }
