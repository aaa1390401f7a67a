"""Reads row counts from a notebook's saved output.

A count holds from the end of the cell that prints it. If rows were split before their shape was
printed, a second pass has that count from the start.
"""

import re
from collections.abc import Hashable, Iterable

from pytest_splitaudit.rules.events import Split
from pytest_splitaudit.rules.findings import Place
from pytest_splitaudit.rules.rows import Rows, Size
from pytest_splitaudit.static.interpreter.values import Constant, Data, Items, Number, Value, View

_SHAPE = re.compile(r"(?<![\w\]])\((\d+),(?: \d+,?)*\)|torch\.Size\(\[(\d+)")
_PRINTED_AS = {
    "length": re.compile(r"\A\s*(?:[^\d\n]*[:=] *)?(\d+)\s*\Z"),
    "table": re.compile(r"^\[(\d+) rows x \d+ columns\]$", re.MULTILINE),
    "info": re.compile(r"^\w*Index: (\d+) entries", re.MULTILINE),
}


class PrintedShapes:
    def __init__(self, known: dict[Hashable, Size] | None = None) -> None:
        self.known = known or {}
        self.found: dict[Hashable, Size] = {}
        self._steps: dict[int, tuple[Hashable, Size]] = {}
        self.change_a_split = False
        self._turns: dict[Place, int] = {}
        self._shown: list[tuple[str, Size]] = []

    def size(self, place: Place, size: Size) -> Size:
        """The size that a step gives, made exact if the notebook shows it."""
        if place.cell is None or size.exact is not None:
            return size
        turn = self._turns[place] = self._turns.get(place, 0) + 1
        own = Size(*size)
        self._steps[id(own)] = (place, turn), own
        return self.known.get((place, turn), own)

    def note_split(self, split: Split) -> None:
        if not self.found or split.held_out.size.exact is not None:
            return
        split.train, split.held_out = self.counted(split.train), self.counted(split.held_out)
        came_late = any(self.counted(rows) is not rows for rows in split.inputs)
        self.change_a_split |= came_late

    def counted(self, rows: Rows) -> Rows:
        step = self._steps.get(id(rows.size))
        return rows._replace(size=self.found[step[0]]) if step and step[0] in self.found else rows

    def show(self, value: Value, kind: str = "table") -> None:
        if isinstance(value, View) and value.kind == "shape":
            self._shown.append(("shape", value.data.rows.size))
        elif isinstance(value, Number) and value.rows and value.share == 1:
            self._shown.append(("length", value.rows.size))
        elif isinstance(value, Items | Constant):
            for item in value.items if isinstance(value, Items) else value.shown:
                self.show(item)
        elif isinstance(value, Data):
            self._shown.append((kind, value.rows.size))

    def end_cell(self, output: str, place: Place, variables: Iterable[Value]) -> None:
        shown, self._shown, known = self._shown, [], len(self.found)
        for kind in {kind for kind, _ in shown} if output else ():
            sizes = [size for each, size in shown if each == kind]
            counts = [
                int(match[match.lastindex or 1])
                for match in _PRINTED_AS.get(kind, _SHAPE).finditer(output)
            ]
            if len(counts) == len(sizes) and (kind != "length" or len(shown) == 1):
                for size, count in zip(sizes, counts, strict=True):
                    if step := self._steps.get(id(size)):
                        self.found[step[0]] = Size(count, count, "saved output", place)
        for value in variables if len(self.found) > known else ():
            if isinstance(value, Data):
                value.rows = self.counted(value.rows)
