"""Names places as CI services want them: from the top of the repository, by the file's lines."""

import os
from functools import cache

from pytest_splitaudit.project.paths import relative, upwards
from pytest_splitaudit.project.roots import is_repository
from pytest_splitaudit.rules.findings import Place
from pytest_splitaudit.source.documents import Unreadable, read_bytes
from pytest_splitaudit.source.spelling import spelling_of


class Checkout:
    def __init__(self) -> None:
        here = os.getcwd()
        self.top = os.environ.get("GITHUB_WORKSPACE") or next(
            filter(is_repository, upwards(here)), here
        )
        self._spelling = cache(lambda path: spelling_of(path, read_bytes(path)))

    def path(self, place: Place) -> str:
        return relative(os.path.abspath(place.path), self.top)

    def line(self, place: Place) -> int:
        """For a notebook, the line of its JSON, since that is what a pull request shows."""
        if place.cell is None:
            return max(place.line, 1)
        try:
            return self._spelling(place.path).file_line(place.cell, place.line)
        except Unreadable:
            return 1


def has_columns(place: Place) -> bool:
    return place.cell is None and (place.end_line, place.end_column) > (place.line, place.column)
