"""Two problems whose truth is known, so that a model's real error is an integral."""

from collections.abc import Iterator, Sequence
from typing import Protocol

import numpy as np

from . import ridge
from .estimates import Floats

NOISE = 0.30
QUADRATURE_NODES = 400
# A classifier's error has steps, which an even grid integrates better than Gauss-Legendre.
GRID_NODES = 2000


class Problem(Protocol):
    def targets(self, x: Floats, rng: np.random.Generator) -> Floats: ...

    def true_error(self, weights: Floats) -> Floats:
        """Each candidate's error on unlimited fresh rows, as (repetition, candidate)."""

    def errors_by_count(
        self, weights: Floats, x: Floats, y: Floats, counts: Sequence[int]
    ) -> Floats:
        """Errors on the first rows, as (count, repetition, candidate)."""


class Regression:
    """The article's problem, scored by RMSE. Its curve is reconstructed from its figures."""

    def __init__(self) -> None:
        nodes, node_weights = np.polynomial.legendre.leggauss(QUADRATURE_NODES)
        each_node = ridge.segment_sums(nodes[:, None], self.curve(nodes)[:, None], (0, 1))[0]
        self._population_sums = node_weights @ each_node

    @staticmethod
    def curve(x: Floats) -> Floats:
        return np.sin(3 * x) + 0.5 * x

    def targets(self, x: Floats, rng: np.random.Generator) -> Floats:
        return self.curve(x) + NOISE * rng.standard_normal(x.shape)

    def true_error(self, weights: Floats) -> Floats:
        return np.sqrt(ridge.mean_squared_error(weights, self._population_sums) + NOISE**2)

    def errors_by_count(
        self, weights: Floats, x: Floats, y: Floats, counts: Sequence[int]
    ) -> Floats:
        running_sums = ridge.segment_sums(x, y, (0, *counts)).cumsum(axis=0)
        return np.stack([ridge.mean_squared_error(weights, sums) for sums in running_sums])


class Classification:
    """Labels of -1 and 1, scored by error rate. A candidate predicts the sign of its ridge fit."""

    def __init__(self) -> None:
        nodes = (np.arange(GRID_NODES) + 0.5) * 2 / GRID_NODES - 1
        self._node_powers = nodes ** ridge.POWERS[:, None]
        self._chance = self.chance_of_positive(nodes)

    @staticmethod
    def chance_of_positive(x: Floats) -> Floats:
        log_odds = 4 * (np.sin(6 * x) + 0.5 * x)
        chance: Floats = 1 / (1 + np.exp(-log_odds))
        return chance

    def targets(self, x: Floats, rng: np.random.Generator) -> Floats:
        return np.where(rng.random(x.shape) < self.chance_of_positive(x), 1.0, -1.0)

    def true_error(self, weights: Floats) -> Floats:
        cost_of_positive = (1 - 2 * self._chance) / GRID_NODES
        costs = [(each @ self._node_powers > 0) @ cost_of_positive for each in weights]
        errors: Floats = np.array(costs) + self._chance.mean()
        return errors

    def errors_by_count(
        self, weights: Floats, x: Floats, y: Floats, counts: Sequence[int]
    ) -> Floats:
        signed_powers = np.vander(x.ravel(), ridge.TERMS, increasing=True) * y.reshape(-1, 1)
        wrong = weights @ signed_powers.reshape(*x.shape, -1).transpose(0, 2, 1) < 0
        mistakes = np.add.reduceat(wrong, (0, *counts[:-1]), axis=-1, dtype=np.int32)
        rates: Floats = mistakes.cumsum(axis=-1) / np.array(counts)
        return rates.transpose(2, 0, 1)


def draws(
    problem: Problem, rng: np.random.Generator, repeats: int, rows: int, batch: int
) -> Iterator[tuple[Floats, Floats]]:
    """Batches of x and y as (repetition, row). Two streams keep them the same at any batch size."""
    x_stream, y_stream = rng.spawn(2)
    step = max(1, batch // rows)
    for start in range(0, repeats, step):
        x = x_stream.uniform(-1, 1, (min(step, repeats - start), rows))
        yield x, problem.targets(x, y_stream)


REGRESSION = Regression()
PROBLEMS: dict[str, Problem] = {"regression": REGRESSION, "classification": Classification()}
