"""Maps a cell's text back to the file that spells it, so that an edit leaves all else alone."""

import io
import json
import re
import tokenize
from bisect import bisect_left
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from .documents import Unreadable, cells_of, is_notebook

_BETWEEN_VALUES = re.compile(r"[\s,:]*")
_ONE_CHARACTER = re.compile(
    r"\\r\\n|\\u[dD][89abAB]\w\w\\u[dD][c-fC-F]\w\w|\\u\w{4}|\\.|.", re.DOTALL
)
_skip_value = json.JSONDecoder().raw_decode


class Edit(NamedTuple):
    """Replaces a stretch of a cell's text."""

    cell: int | None
    start: int
    end: int
    text: str


def spliced(text: str, edits: Iterable[Edit]) -> str:
    pieces: list[str] = []
    copied = 0
    for edit in sorted(edits, key=lambda edit: (edit.start, edit.end)):
        pieces += text[copied : edit.start], edit.text
        copied = edit.end
    return "".join(pieces) + text[copied:]


class Spelling:
    """A script. Its one cell differs from the file in encoding and line ends."""

    def __init__(self, path: str, content: bytes, encoding: str) -> None:
        self.path, self.content, self.encoding = path, content, encoding
        self.cells = {cell.number: cell.text for cell in cells_of(path, content)}
        self.raw = content.decode(encoding, "surrogatepass")

    def file_line(self, cell: int, line: int) -> int:
        above = self.cells.get(cell, "").split("\n")[: line - 1]
        offset = min(sum(map(len, above)) + len(above), len(self.cells.get(cell, "")))
        return self.raw.count("\n", 0, self._position(cell, offset)) + 1

    def edited(self, edits: list[Edit]) -> bytes:
        """The file with the edits made. Raises Unreadable unless it reads back as intended."""
        in_file = [
            Edit(None, self._position(cell, start), self._position(cell, end), self._spelt(edit))
            for edit in edits
            for cell, start, end, _ in [edit]
        ]
        content = spliced(self.raw, in_file).encode(self.encoding, "surrogatepass")
        intended = {
            number: spliced(text, (edit for edit in edits if edit.cell == number))
            for number, text in self.cells.items()
        }
        written = {cell.number: cell.text for cell in cells_of(self.path, content)}
        if written != intended or self.raw.encode(self.encoding, "surrogatepass") != self.content:
            raise Unreadable("an edit would change other bytes of it")
        return content

    def _position(self, cell: int | None, offset: int) -> int:
        pairs = [pair.start() - n for n, pair in enumerate(re.finditer("\r\n", self.raw))]
        return offset + bisect_left(pairs, offset)

    def _spelt(self, edit: Edit) -> str:
        line_end = re.search("\r\n?|\n", self.raw)
        return edit.text.replace("\n", line_end[0] if line_end else "\n")


class _NotebookSpelling(Spelling):
    """A cell's source is one JSON string, or a list of them."""

    def __init__(self, path: str, content: bytes) -> None:
        super().__init__(path, content, json.detect_encoding(content))
        self._sources: dict[int | None, tuple[int, int]] = {}
        if self.cells:
            cells = self._members(self.raw.index("{"))["cells"]
            for number, (start, _) in enumerate(self._values(cells[0]), 1):
                if source := self._members(start).get("source"):
                    self._sources[number] = source

    def _values(self, opening: int) -> Iterator[tuple[int, int]]:
        """Where each value of a list stands, or each key and value of an object."""
        end = opening + 1
        while (gap := _BETWEEN_VALUES.match(self.raw, end)) and self.raw[gap.end()] not in "]}":
            end = _skip_value(self.raw, gap.end())[1]
            yield gap.end(), end

    def _members(self, opening: int) -> dict[str, tuple[int, int]]:
        spans = list(self._values(opening))
        keys = (json.loads(self.raw[start:end]) for start, end in spans[::2])
        return dict(zip(keys, spans[1::2], strict=True))

    def _strings(self, cell: int | None) -> list[tuple[int, int]]:
        if not self.cells.get(cell):
            raise Unreadable(f"it has no code in cell {cell}")
        start, end = self._sources[cell]
        return list(self._values(start)) if self.raw[start] == "[" else [(start, end)]

    def _position(self, cell: int | None, offset: int) -> int:
        strings = self._strings(cell)
        for start, end in strings:
            for character in _ONE_CHARACTER.finditer(self.raw, start + 1, end - 1):
                if offset == 0:
                    return character.start()
                offset -= 1
        return strings[-1][1] - 1

    def _spelt(self, edit: Edit) -> str:
        strings = self._strings(edit.cell)
        start, end = self._sources[edit.cell]
        source = self.raw[start:end]
        line_end = "\\r\\n" if "\r\n" in "".join(json.loads(source)) else "\\n"
        if source.startswith("["):
            indent = self.raw[start + 1 : strings[0][0]]
            between = self.raw[strings[0][1] : strings[1][0]] if strings[1:] else "," + indent
            line_end += f'"{between}"'
        lines = edit.text.split("\n")
        return line_end.join(
            json.dumps(line, ensure_ascii=source.isascii())[1:-1] for line in lines
        )


def spelling_of(path: str, content: bytes) -> Spelling:
    if is_notebook(path):
        return _NotebookSpelling(path, content)
    cells_of(path, content)  # raises Unreadable, where detect_encoding would raise otherwise
    return Spelling(path, content, tokenize.detect_encoding(io.BytesIO(content).readline)[0])
