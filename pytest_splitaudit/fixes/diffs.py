"""Shows a change as a unified diff: a patch for a script, and cell by cell for a notebook."""

import re
from collections.abc import Iterator
from difflib import unified_diff

from pytest_splitaudit.report.escaping import printable
from pytest_splitaudit.report.words import shown_path
from pytest_splitaudit.source.documents import cells_of, is_notebook

from .planning import Change

_ACTED_ON = re.compile(r"[^\t\f\r\n\udc80-\udcff]+|\r(?!\n)")


def diff_of(change: Change) -> bytes:
    """Bytes, so that a patch keeps the script's encoding and line ends."""
    name = printable(shown_path(change.path))
    if is_notebook(change.path):
        cells = (cells_of(change.path, content) for content in (change.before, change.after))
        pairs = [
            (f"{name}:cell {before.number}", before.text + "\n", after.text + "\n")
            for before, after in zip(*cells, strict=True)
        ]
    else:
        old, new = (each.decode(errors="surrogateescape") for each in (change.before, change.after))
        pairs = [(name, old, new)]
    text = "".join(line for pair in pairs for line in _diff(*pair))
    return _ACTED_ON.sub(_as_text, text).encode(errors="surrogateescape")


def _diff(name: str, old: str, new: str) -> Iterator[str]:
    before, after = (re.findall(r".*\n|.+", text) for text in (old, new))
    for line in unified_diff(before, after, f"a/{name}", f"b/{name}"):
        yield line if line.endswith("\n") else line + "\n\\ No newline at end of file\n"


def _as_text(stretch: re.Match[str]) -> str:
    # A byte order mark and odd spaces are harmless, and a patch would not apply without them.
    return "".join(
        each if each == "\ufeff" or (each.isspace() and each > "\x9f") else printable(each)
        for each in stretch[0]
    )
