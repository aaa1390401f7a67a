"""Where a watched call stands. The source is read only later, when the events are built."""

import os
from collections.abc import Iterator
from functools import lru_cache
from itertools import islice
from types import CodeType, FrameType
from typing import NamedTuple

from pytest_splitaudit.rules.findings import Place, Related
from pytest_splitaudit.watch.spelling import Spelling, calls_in

LONGEST_CHAIN = 3
RUNNERS = ("_pytest", "pluggy", "importlib", "runpy", "unittest", "doctest", "IPython", "threading")


class Spot(NamedTuple):
    """As the interpreter counts: columns are UTF-8 bytes, from 0."""

    path: str
    line: int
    end_line: int
    column: int
    end_column: int

    @property
    def spelling(self) -> Spelling:
        # A data file has no columns, and its rows of numbers would parse as Python at great cost.
        found = self.end_column and calls_in(self.path).get((self.end_line, self.end_column))
        return found or Spelling(self.rough_place, {}, None, None)

    @property
    def rough_place(self) -> Place:
        """Without reading the source."""
        start, end = self.column + 1, self.end_column + 1
        return Place(self.path, None, self.line, start, self.end_line, end)


class Site(NamedTuple):
    spot: Spot
    callers: tuple[Spot, ...]  # outermost first

    @property
    def place(self) -> Place:
        return self.spot.spelling.place

    @property
    def calls(self) -> tuple[Related, ...]:
        return tuple(Related(spot.rough_place, "called here") for spot in self.callers)


def site_of(frame: FrameType) -> Site:
    own, *callers = (_spot(each.f_code, each.f_lasti) for each in users_frames(frame))
    return Site(own, tuple(reversed(callers)))


def users_frames(frame: FrameType) -> Iterator[FrameType]:
    """The frame and its nearest callers, up to whatever runs the user's code."""
    yield frame
    for _ in range(LONGEST_CHAIN):
        caller = frame.f_back
        if caller is None or package_of(caller) in (*RUNNERS, "pytest_splitaudit"):
            return
        yield (frame := caller)


def package_of(frame: FrameType) -> str:
    return str(frame.f_globals.get("__name__")).partition(".")[0]


def _spot(code: CodeType, offset: int) -> Spot:
    return _spot_in(code.co_filename, code, offset)  # equal code objects can differ in their file


@lru_cache(maxsize=512)
def _spot_in(file: str, code: CodeType, offset: int) -> Spot:
    line, end_line, column, end_column = next(islice(code.co_positions(), offset // 2, None))
    path = file if file.startswith("<") else os.path.abspath(file)
    return Spot(path, line or 1, end_line or 1, column or 0, end_column or 0)
