"""Times the simulator: `python benchmarks/simulator_speed.py`.

The baseline follows the method of the article's listing: for every candidate, build a Vandermonde
matrix, solve the ridge equations and score the validation rows. It is timed on that choice alone.
The simulator's time also covers drawing the rows, the refit and every candidate's true error.
"""

import subprocess
import sys
import time
import tracemalloc
from collections.abc import Callable
from functools import partial
from itertools import product

import numpy as np
from sklearn.linear_model import Ridge
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import PolynomialFeatures
from threadpoolctl import threadpool_limits

from pytest_splitaudit.simulator import experiments, recommend_for_data, ridge
from pytest_splitaudit.simulator.estimates import Floats
from pytest_splitaudit.simulator.problems import REGRESSION, draws
from pytest_splitaudit.simulator.runner import Run

BASELINE_REPEATS = 100
REPEATS = 5000


def least_seconds(work: Callable[[], object], runs: int = 5) -> float:
    times = []
    for _ in range(runs):
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return min(times)


def choose_one_at_a_time(xs: Floats, ys: Floats, training: int) -> None:
    for x, y in zip(xs, ys, strict=True):
        scores = []
        for terms, penalty in product(range(2, ridge.TERMS + 1), ridge.ARTICLE_PENALTIES):
            design = np.vander(x[:training], terms, increasing=True)
            normal = design.T @ design + penalty * training * np.eye(terms)
            weights = np.linalg.solve(normal, design.T @ y[:training])
            misses = np.vander(x[training:], terms, increasing=True) @ weights - y[training:]
            scores.append(np.sqrt(np.mean(misses * misses)))
        np.argmin(scores)


def compare_per_repetition(rows: int) -> None:
    validation = rows // 5
    everything = rows * BASELINE_REPEATS
    x, y = next(draws(REGRESSION, np.random.default_rng(0), BASELINE_REPEATS, rows, everything))
    slow = least_seconds(partial(choose_one_at_a_time, x, y, rows - validation)) / len(x)
    simulate = partial(experiments.holdout, rows, [validation], Run(repeats=REPEATS))
    fast = least_seconds(simulate) / REPEATS
    print(f"{rows:,} rows: {slow * 1e6:,.0f} us against {fast * 1e6:.1f} us, {slow / fast:.0f}x")


def peak_memory(repeats: int) -> None:
    tracemalloc.start()
    experiments.holdout(200, [40], Run(repeats=repeats))
    print(f"{repeats:,} repetitions: {tracemalloc.get_traced_memory()[1] / 1e6:.1f} MB at peak")
    tracemalloc.stop()


def own_data_against_truth(data_sets: int = 8) -> None:
    """The estimate from plain rows and scikit-learn candidates, over the true selection loss."""
    rows, counts = 2000, (25, 50, 100)
    truth = experiments.holdout(rows, counts, Run(repeats=20_000))
    model = make_pipeline(PolynomialFeatures(), Ridge(fit_intercept=False))
    grid = {
        "polynomialfeatures__degree": range(1, ridge.TERMS),
        "ridge__alpha": [penalty * rows / 2 for penalty in ridge.ARTICLE_PENALTIES],
    }
    xs, ys = next(draws(REGRESSION, np.random.default_rng(0), data_sets, rows, rows * data_sets))
    ratios = []
    start = time.perf_counter()
    for x, y in zip(xs, ys, strict=True):
        found = recommend_for_data(x[:, None], y, model, param_grid=grid)
        estimate = {each.validation: each.selection_loss.mean for each in found.counts}
        ratios += [estimate[each.validation] / each.selection_loss.mean for each in truth]
    seconds = (time.perf_counter() - start) / data_sets
    print(f"own data: {min(ratios):.2f}x to {max(ratios):.2f}x the truth, {seconds:.1f} s each")


def command_time(arguments: str) -> None:
    command = [sys.executable, "-m", "pytest_splitaudit", *arguments.split()]
    seconds = least_seconds(partial(subprocess.run, command, check=True, capture_output=True), 3)
    print(f"splitaudit {arguments}: {seconds:.2f} s")


if __name__ == "__main__":
    with threadpool_limits(1):
        compare_per_repetition(200)
        compare_per_repetition(2000)
    peak_memory(2000)
    peak_memory(200_000)
    own_data_against_truth()
    command_time("simulate article")
    command_time("recommend --rows 5000")
