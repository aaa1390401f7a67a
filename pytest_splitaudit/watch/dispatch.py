"""Decides whose call a forwarder has got, and runs its observer where no fault can escape."""

from __future__ import annotations

import sys
import threading
from collections.abc import Callable, Generator, Iterator
from contextlib import contextmanager
from types import FrameType, GeneratorType
from typing import TYPE_CHECKING, Any

from pytest_splitaudit.watch.sites import package_of

if TYPE_CHECKING:
    from pytest_splitaudit.watch.watcher import Watcher

# `warnings` skips the frames of any file with this in its name when it counts `stacklevel`.
FORWARDER_FILE = "<splitaudit forwarder, unseen by warnings as importlib._bootstrap is>"
# A call from these is the library's own business, whatever it looks like.
LIBRARIES = frozenset(
    {"sklearn", "imblearn", "joblib", "keras", "torch", "scipy", "xgboost", "lightgbm", "catboost"}
    | {"scikeras", "skorch", "category_encoders", "feature_engine", "mlxtend", "shap", "dask"}
)
PASS_THROUGH = ("sklearn.utils._set_output", "sklearn.utils._available_if")

Folds = Callable[[Any], None]
# It reads the arguments, yields for the result, and returns what is to hear of each fold.
Observation = Generator[None, Any, Folds | None]

watchers: list[Watcher] = []  # the last one watches
_bookkeeping = threading.RLock()


class _Thread(threading.local):
    depth = 0
    # Set by the observer of a call that makes its folds inside: takes the splitter.
    on_inner_split: Callable[[Any], Folds | None] | None = None


thread = _Thread()


@contextmanager
def inside_a_call() -> Iterator[None]:
    thread.depth += 1
    try:
        yield
    finally:
        thread.depth -= 1


@contextmanager
def _guarded(watcher: Watcher, name: str) -> Iterator[None]:
    with _bookkeeping, inside_a_call():
        try:
            yield
        except Exception as error:
            watcher.note_fault(name, error)


class Passage:
    """One call on its way through a forwarder."""

    def __init__(self, watcher: Watcher, name: str, observation: Observation | None) -> None:
        self._watcher, self._name, self._observation = watcher, name, observation
        thread.depth += 1

    def leave(self) -> None:
        thread.depth -= 1
        if not thread.depth:
            thread.on_inner_split = None

    def finish(self, result: Any) -> Folds | None:
        """Gives what must hear of each fold, if the result is a generator of folds."""
        if self._observation is None:
            return None
        listener = None
        with _guarded(self._watcher, self._name):
            try:
                self._observation.send(result)
            except StopIteration as end:
                listener = end.value
        if listener is None:
            return None

        def hear(fold: Any) -> None:
            with _guarded(self._watcher, self._name):
                listener(fold)

        if isinstance(result, GeneratorType):
            return hear
        for fold in result if isinstance(result, list | tuple) else ():
            hear(fold)
        return None


def enter(name: str, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Passage | None:
    if not watchers:
        return None
    watcher, observation = watchers[-1], None
    caller = None if thread.depth else _users_frame(sys._getframe(1))
    if caller is not None:
        with _guarded(watcher, name):
            from pytest_splitaudit.watch.observers.routing import observe

            started = observe(watcher, name, args, kwargs, caller)
            if started is not None and next(started, "over") is None:
                observation = started
    elif name == "split" and thread.on_inner_split:
        observation = _inner_split(thread.on_inner_split, args[0])
        thread.on_inner_split = None
        next(observation)
    elif args and name.startswith("fit"):
        watcher.trained.forget(args[0])
    return Passage(watcher, name, observation)


def _inner_split(listener_for: Callable[[Any], Folds | None], splitter: Any) -> Observation:
    yield
    return listener_for(splitter)


def _users_frame(frame: FrameType | None) -> FrameType | None:
    while frame and (
        frame.f_code.co_filename == FORWARDER_FILE
        or frame.f_globals.get("__name__") in PASS_THROUGH
    ):
        frame = frame.f_back
    if frame is None or (package_of(frame) in LIBRARIES and not _is_test_module(frame)):
        return None
    is_main = threading.current_thread() is threading.main_thread()
    return frame if is_main or not _is_called_back(frame) else None


def _is_test_module(frame: FrameType) -> bool:
    return str(frame.f_globals.get("__name__")).rpartition(".")[2].startswith("test_")


def _is_called_back(frame: FrameType | None) -> bool:
    """A scorer in one of joblib's threads starts at depth 0, with scikit-learn above it."""
    while frame and not (package_of(frame) == "sklearn" and not _is_test_module(frame)):
        frame = frame.f_back
    return frame is not None
