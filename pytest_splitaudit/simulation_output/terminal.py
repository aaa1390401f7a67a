"""Paragraphs, tables and a progress bar. All text is shown as it is, never as markup."""

import json
import sys
import textwrap
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager

from rich import box
from rich.console import Console
from rich.table import Table

WIDEST = 100


def printable(text: str) -> str:
    """Spells out control characters, so that a name from the user cannot steer the terminal."""
    return "".join(char if char.isprintable() else ascii(char)[1:-1] for char in text)


def print_json(document: object) -> None:
    print(json.dumps(document, indent=2))


class Page:
    def __init__(self) -> None:
        self._console = Console(markup=False, emoji=False, highlight=False)
        self._width = min(self._console.width, WIDEST)
        self._started = False

    def heading(self, text: str) -> None:
        self._gap()
        self._wrapped(text, style="bold")

    def paragraph(self, text: str) -> None:
        self._gap()
        self._wrapped(text)

    def bullets(self, items: Iterable[str]) -> None:
        for item in items:
            self._wrapped(f"- {item}", indent="  ")

    def table(self, columns: Sequence[str], rows: Iterable[Sequence[str]], text: int = 1) -> None:
        """The first `text` columns are set left, and the figures after them right."""
        table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, padding=(0, 1, 0, 0))
        for index, column in enumerate(columns):
            table.add_column(column, justify="left" if index < text else "right", overflow="fold")
        for row in rows:
            table.add_row(*map(self._encodable, row))
        self._gap()
        self._console.print(table, width=self._width)

    def verbatim(self, text: str) -> None:
        """Never wrapped, so that it can be copied."""
        self._gap()
        self._console.out("\n".join(map(self._encodable, text.splitlines())))

    def _wrapped(self, text: str, indent: str = "", style: str | None = None) -> None:
        lines = textwrap.fill(
            self._encodable(text), self._width, subsequent_indent=indent, break_on_hyphens=False
        )
        self._console.out(lines, style=style)

    def _encodable(self, text: str) -> str:
        encoding = self._console.encoding
        return printable(text).encode(encoding, "backslashreplace").decode(encoding)

    def _gap(self) -> None:
        if self._started:
            self._console.line()
        self._started = True


@contextmanager
def progress_bar() -> Iterator[Callable[[str, int, int], None]]:
    """On standard error, and only where a person is watching."""
    from rich.progress import Progress

    watched = sys.stderr.isatty()
    with Progress(
        console=Console(stderr=True), transient=True, disable=not watched, redirect_stdout=False
    ) as bar:
        task = bar.add_task("starting", total=None)

        def advance(label: str, done: int, total: int) -> None:
            if done == 1:
                bar.reset(task, description=label, total=total)
            bar.update(task, completed=done)

        yield advance
