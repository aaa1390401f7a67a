"""Turns a script or a notebook into cells of text. A script is one cell with no number."""

import json
from importlib.util import decode_source
from typing import Any, NamedTuple

LONGEST_OUTPUT = 20_000


class Unreadable(Exception):
    """Why a file or a cell cannot be checked, in words for the user."""

    def __init__(self, reason: str, line: int = 1, column: int = 1) -> None:
        super().__init__(reason)
        self.reason, self.line, self.column = reason, line, column


class Cell(NamedTuple):
    number: int | None
    text: str  # every line ends in "\n", whatever the file has
    output: str = ""  # the plain text that the notebook saved under it


def is_notebook(path: str) -> bool:
    return path[-6:].lower() == ".ipynb"


def is_code(path: str) -> bool:
    return path[-3:].lower() == ".py" or is_notebook(path)


def read_cells(path: str) -> list[Cell]:
    return cells_of(path, read_bytes(path))


def read_bytes(path: str) -> bytes:
    try:
        with open(path, "rb") as file:
            return file.read()
    except OSError as error:
        raise Unreadable(f"it cannot be read ({error.strerror})") from error


def cells_of(path: str, content: bytes) -> list[Cell]:
    if is_notebook(path):
        return _notebook_cells(content)
    if b"\0" in content:
        raise Unreadable("it holds NUL bytes, so it is binary or saved as UTF-16")
    try:
        return [Cell(None, decode_source(content))]
    except (SyntaxError, UnicodeError, LookupError) as error:
        raise Unreadable("it is not UTF-8, and no coding comment names its encoding") from error


def _notebook_cells(content: bytes) -> list[Cell]:
    if not content.strip():
        return []  # editors create a new notebook as an empty file
    try:
        notebook = json.loads(content)
    except (ValueError, RecursionError) as error:
        raise Unreadable(f"the notebook is not valid JSON ({error})") from error
    try:
        if not _is_python(notebook.get("metadata") or {}):
            return []
        return [
            Cell(number, _text(cell.get("source") or ""), _saved_output(cell))
            for number, cell in enumerate(notebook["cells"], 1)
            if cell["cell_type"] == "code"
        ]
    except (AttributeError, KeyError, TypeError) as error:
        raise Unreadable("it is not a notebook in format 4") from error


def _is_python(metadata: dict[str, Any]) -> bool:
    kernel, info = metadata.get("kernelspec") or {}, metadata.get("language_info") or {}
    return "python" in (kernel.get("language") or info.get("name") or "python").lower()


def _text(lines: str | list[str]) -> str:
    return "".join(lines).replace("\r\n", "\n").replace("\r", "\n")


def _saved_output(cell: dict[str, Any]) -> str:
    texts = (
        output.get("text") or output.get("data", {}).get("text/plain") or ""
        for output in cell.get("outputs") or ()
        if output.get("name") != "stderr"
    )
    joined = "\n".join(_text(text).rstrip("\n") for text in texts)
    return joined if len(joined) <= LONGEST_OUTPUT else ""
