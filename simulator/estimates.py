"""Means, standard errors and tails, gathered in constant memory."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]

# Each bin is 0.5% wider than the last, which bounds the error of a quantile.
BIN_EDGES = np.geomspace(1e-9, 1e4, 6001)


@dataclass(frozen=True)
class Estimate:
    """A mean over repetitions, and its standard error."""

    mean: float
    se: float


@dataclass(frozen=True)
class Loss(Estimate):
    """An estimate with its tail: one repetition in a hundred loses more than `p99`."""

    p99: float


class Tally:
    """One measure, added a block of repetitions at a time."""

    def __init__(self) -> None:
        self._count = 0
        self._mean = 0.0
        self._squared_deviations = 0.0
        self._histogram = np.zeros(len(BIN_EDGES), dtype=np.int64)

    def add(self, values: Floats) -> None:
        count = self._count + len(values)
        shift = float(values.mean()) - self._mean
        between_blocks = shift**2 * self._count / count
        self._squared_deviations += len(values) * (float(values.var()) + between_blocks)
        self._mean += shift * len(values) / count
        self._count = count
        np.add.at(self._histogram, np.searchsorted(BIN_EDGES[:-1], values), 1)

    def estimate(self) -> Estimate:
        variance = self._squared_deviations / (self._count - 1)
        return Estimate(self._mean, (variance / self._count) ** 0.5)

    def loss(self) -> Loss:
        """For a measure that is never negative."""
        tail_bin = np.searchsorted(self._histogram.cumsum(), 0.99 * self._count)
        p99 = float(BIN_EDGES[tail_bin]) if tail_bin else 0.0
        return Loss(self._mean, self.estimate().se, p99)
