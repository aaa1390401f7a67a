"""Masks IPython's own syntax, leaving every other character where it was."""

import re

from .lines import MAGIC, logical_lines

_ANY_MAGIC = re.compile(f"^{MAGIC}", re.MULTILINE)
_CELL_MAGIC = re.compile(r"(?:[ \t]*(?:#[^\n]*)?\n)*[ \t]*%%(\w+)")
_RUNS_ITS_BODY = {"time", "timeit", "capture", "prun", "memit", "px", "debug", "python", "python3"}
_TIMED_STATEMENT = re.compile(
    r"%(?:time|timeit|prun|memit)(?: +-[a-z] ?\d*)* +(?!for |while |if |with )(?=[\w(\[])"
)
_ASSIGNED_TO = re.compile(r"[\w., \t]+=")


def as_python(text: str) -> str:
    """The cell's Python, at the same offsets. Empty for a cell in another language."""
    if not _ANY_MAGIC.search(text):
        return text
    cell_magic = _CELL_MAGIC.match(text)
    if cell_magic and cell_magic[1] not in _RUNS_ITS_BODY:
        return ""
    pieces: list[str] = []
    copied = 0
    for line in logical_lines(text):
        if line.is_magic:
            magic = text[line.start : line.end].lstrip(" \t")
            start = line.end - len(magic)
            pieces += text[copied:start], _masked(magic)
            copied = line.end
    return "".join(pieces) + text[copied:]


def _masked(magic: str) -> str:
    if timed := _TIMED_STATEMENT.match(magic):
        return "if 1:".ljust(timed.end()) + magic[timed.end() :]
    # A statement has to stay, since the line may be the only one in its block.
    assigned = _ASSIGNED_TO.match(magic)
    kept = assigned[0] + "_" if assigned else "_"
    return kept + re.sub(r"[^\n]", " ", magic[len(kept) :])
