"""Checks many files, on all cores where that pays."""

import gc
import os
import signal
import sys
from collections.abc import Iterator, Sequence

from pytest_splitaudit.source.documents import Unreadable
from pytest_splitaudit.static.checker import Checker, not_checked
from pytest_splitaudit.static.results import Result
from pytest_splitaudit.static.snapshot import Snapshot

Job = tuple[str, bool]  # a file, and whether to follow its data flow
# In characters of followed code. Screening one takes about a tenth as long.
WORTH_A_WORKER = 25_000
BATCH = 200_000
_checker: Checker


def check_all(
    snapshot: Snapshot, jobs: Sequence[Job], parallel: bool
) -> Iterator[tuple[str, Result]]:
    weights = {
        job: snapshot.layout.surveys[job[0]].length // (1 if job[1] else 10) + 300 for job in jobs
    }
    cores = (
        len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    )
    workers = min(cores, len(jobs), sum(weights.values()) // WORTH_A_WORKER)
    if not parallel or workers < 2:
        _start(snapshot)
        yield from _check(jobs)
        return
    batches: list[list[Job]] = [[]]
    load, most = 0, min(BATCH, sum(weights.values()) // (workers * 12))
    for job in jobs:  # neighbours share their imports, so they stay together
        if load > most:
            batches.append([])
            load = 0
        batches[-1].append(job)
        load += weights[job]
    batches.sort(key=lambda batch: -sum(map(weights.__getitem__, batch)))
    yield from _in_processes(snapshot, batches, workers)


def _in_processes(
    snapshot: Snapshot, batches: list[list[Job]], workers: int
) -> Iterator[tuple[str, Result]]:
    from concurrent.futures.process import BrokenProcessPool, ProcessPoolExecutor
    from multiprocessing import get_context

    if any(follow for batch in batches for _, follow in batch):
        import pytest_splitaudit.static.interpreter.roots  # noqa: F401  (once, before the fork)
    context = get_context("fork" if sys.platform == "linux" else None)
    pool, lost = ProcessPoolExecutor(workers, context, _start_worker, (snapshot,)), []
    try:
        for batch, future in [(batch, pool.submit(_check, batch)) for batch in batches]:
            try:
                yield from future.result()
            except BrokenProcessPool:
                lost += batch
    finally:
        pool.shutdown(cancel_futures=True)
    # A crash takes the whole pool down, so halve the lost files until the cause stands alone.
    if len(lost) == 1 and len(batches) == 1:
        finding = not_checked(lost[0][0], None, Unreadable("the parser crashed on it"))
        yield lost[0][0], Result([finding], [], [], True, {lost[0][0]: ""}, [], [], {})
    else:
        for half in filter(None, (lost[: len(lost) // 2], lost[len(lost) // 2 :])):
            yield from _in_processes(snapshot, [half], 1)


def _start_worker(snapshot: Snapshot) -> None:
    from threading import Thread

    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the parent ends the run
    Thread(target=_end_with_parent, daemon=True).start()
    gc.disable()
    _start(snapshot)


def _end_with_parent() -> None:
    """Or else a killed run, such as a cancelled CI job, leaves its workers waiting for ever."""
    from multiprocessing import parent_process

    if parent := parent_process():
        parent.join()
        os._exit(1)


def _start(snapshot: Snapshot) -> None:
    global _checker
    _checker = Checker(snapshot)


def _check(jobs: Sequence[Job]) -> list[tuple[str, Result]]:
    return [(path, _checker.check(path, follow)) for path, follow in jobs]
