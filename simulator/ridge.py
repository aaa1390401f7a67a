"""Polynomial ridge regression for every candidate and repetition at once.

A set of rows enters a fit only through 33 sums: x^0..x^20, y*x^0..y*x^10 and y^2. Sums add, so
a training part or a fold is a subtraction and no row is read twice.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from .estimates import Floats
from .evidence import ARTICLE_CANDIDATES

MAX_DEGREE = 10
TERMS = MAX_DEGREE + 1
ARTICLE_PENALTIES = (1e-6, 1e-4, 1e-2)

POWERS = np.arange(TERMS)
GRAM = POWERS[:, None] + POWERS
CROSS = 2 * MAX_DEGREE + 1 + POWERS
SUMS = 3 * TERMS


@dataclass(frozen=True)
class Ladders:
    """Candidates in tens. A ladder has one penalty, and adds the powers of x in its own order."""

    penalties: Floats
    orders: NDArray[np.intp]


def ladders(candidates: int = ARTICLE_CANDIDATES) -> Ladders:
    """The article's 30 candidates, then a fixed random search over penalties and sets of powers.

    A smaller set is always the start of a larger one.
    """
    rng = np.random.default_rng(0)
    penalties = list(ARTICLE_PENALTIES)
    orders = [POWERS] * len(penalties)
    wanted = -(-candidates // MAX_DEGREE)
    while len(penalties) < wanted:
        penalties.append(10 ** rng.uniform(-6, -2))
        orders.append(np.concatenate([[0], rng.permutation(POWERS[1:])]))
    return Ladders(np.array(penalties[:wanted]), np.array(orders[:wanted]))


def segment_sums(x: Floats, y: Floats, edges: Sequence[int]) -> Floats:
    """The sums of the rows between each pair of edges, as (segment, repetition, sum)."""
    columns = np.empty((TERMS + 2, *x.shape))
    columns[0] = 1
    for power in range(1, TERMS):
        np.multiply(columns[power - 1], x, out=columns[power])
    columns[TERMS] = y
    columns[TERMS + 1] = 1
    # One product of [x^0..x^10, y] with [x^10, y, 1] holds every sum.
    left = columns[: TERMS + 1].transpose(1, 0, 2)
    right = columns[MAX_DEGREE:].transpose(1, 2, 0)
    products = np.stack([left[..., a:b] @ right[:, a:b] for a, b in pairwise(edges)])
    return np.concatenate(
        [products[..., :TERMS, 2], products[..., 1:TERMS, 0], products[..., 1]], axis=-1
    )


def fit(sums: Floats, candidates: Ladders) -> Floats:
    """Coefficients as (repetition, candidate, power), from sums as (repetition, sum).

    Eliminating the normal equations turns a ladder's terms into orthogonal polynomials, and each
    rung's fit is the one below plus one of those. So one elimination serves all ten rungs.
    Repetitions lie on the last axis, which makes each step one long vector operation.
    """
    by_sum = np.ascontiguousarray(sums.T)
    orders = candidates.orders.T
    system = np.zeros((TERMS, 2 * TERMS + 1, len(candidates.penalties), len(sums)))
    system[:, :TERMS] = by_sum[orders[:, None] + orders]
    system[POWERS, POWERS] += candidates.penalties[:, None] * by_sum[0]
    system[:, TERMS] = by_sum[CROSS[orders]]
    system[POWERS, TERMS + 1 + POWERS] = 1

    polynomials = system[:, TERMS + 1 :]
    for term in range(TERMS):
        pivot = system[term]
        live = slice(term + 1, term + TERMS + 2)
        for row in range(term + 1, TERMS):
            system[row, live] -= pivot[row] / pivot[term] * pivot[live]
        polynomials[term] *= pivot[TERMS] / pivot[term]
        if term:
            polynomials[term] += polynomials[term - 1]

    weights = np.empty((len(sums), len(candidates.penalties), MAX_DEGREE, TERMS))
    for ladder, order in enumerate(candidates.orders):
        weights[:, ladder] = polynomials[1:, np.argsort(order), ladder].transpose(2, 0, 1)
    return weights.reshape(len(sums), -1, TERMS)


def mean_squared_error(weights: Floats, sums: Floats) -> Floats:
    """Each candidate's error on the rows behind `sums`, as (repetition, candidate)."""
    residual = weights @ np.take(sums, GRAM, axis=-1)
    residual -= 2 * np.take(sums, CROSS[None], axis=-1)
    total: Floats = np.einsum("rcp,rcp->rc", residual, weights) + sums[..., -1:]
    return total / sums[..., :1]
