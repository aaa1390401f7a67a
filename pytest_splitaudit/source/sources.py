"""Looks up the text at a place, reading each file once."""

from bisect import bisect_left

from pytest_splitaudit.rules.findings import Place

from .documents import Unreadable, is_code, read_cells
from .lines import LogicalLine, logical_lines


class Text:
    """One cell, by physical and by logical lines."""

    def __init__(self, text: str) -> None:
        self.text = text
        self.lines = text.split("\n")
        self._logical: list[LogicalLine] | None = None

    @property
    def logical(self) -> list[LogicalLine]:
        if self._logical is None:
            self._logical = list(logical_lines(self.text))
        return self._logical

    def logical_at(self, line: int) -> LogicalLine | None:
        index = bisect_left(self.logical, line, key=lambda logical: logical.last_line)
        return self.logical[index] if index < len(self.logical) else None

    def offset(self, within: LogicalLine, line: int, column: int) -> int:
        above = self.lines[within.first_line - 1 : line - 1]
        return within.start + sum(map(len, above)) + len(above) + column - 1


class Sources:
    def __init__(self) -> None:
        self._files: dict[str, dict[int | None, Text]] = {}

    def cells(self, path: str) -> dict[int | None, Text]:
        """Empty for a data file or an unreadable one: its findings go without source text."""
        if path not in self._files:
            try:
                cells = read_cells(path) if is_code(path) else []
            except Unreadable:
                cells = []
            self._files[path] = {cell.number: Text(cell.text) for cell in cells}
        return self._files[path]

    def text_at(self, place: Place) -> Text | None:
        return self.cells(place.path).get(place.cell)

    def line_at(self, place: Place) -> str | None:
        text = self.text_at(place)
        return text.lines[place.line - 1] if text and 0 < place.line <= len(text.lines) else None
