"""What `simulate` and `recommend` share on the command line."""

import argparse
from collections.abc import Iterator
from contextlib import contextmanager
from importlib.util import find_spec
from pathlib import Path

from pytest_splitaudit.errors import UsageError
from pytest_splitaudit.simulation_output.terminal import printable
from pytest_splitaudit.simulator import InputError

PLOT_SUFFIXES = (".png", ".svg", ".pdf")


def add_output_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--format", choices=("text", "json"), default="text")
    parser.add_argument(
        "--plot", type=Path, metavar="FILE", help=f"also draw it ({', '.join(PLOT_SUFFIXES)})"
    )


def check_plot(file: Path | None) -> None:
    """Called before the work, so that a long run is not lost to a typing slip."""
    if file is None:
        return
    if file.suffix.lower() not in PLOT_SUFFIXES:
        raise UsageError(f"--plot takes a file ending in {', '.join(PLOT_SUFFIXES)}")
    if not file.parent.is_dir():
        raise UsageError(f"--plot: there is no folder {str(file.parent)!r}")
    if find_spec("matplotlib") is None:
        raise UsageError("--plot needs matplotlib: pip install 'pytest-splitaudit[plot]'")


@contextmanager
def as_usage_errors() -> Iterator[None]:
    try:
        yield
    except InputError as error:
        raise UsageError(printable(str(error))) from error
