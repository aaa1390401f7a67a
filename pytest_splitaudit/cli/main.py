"""Picks the subcommand, and imports only that one."""

import argparse
import gc
import io
import os
import sys
from collections.abc import Sequence
from importlib import import_module

from pytest_splitaudit import __version__
from pytest_splitaudit.errors import UsageError
from pytest_splitaudit.report.escaping import printable

# Each is a module beside this one, with add_arguments(parser) and run(options) -> exit status.
COMMANDS = {
    "check": "find risky splits in scripts and notebooks",
    "explain": "show one rule's page, or list the rules",
    "recommend": "say how many rows to hold out",
    "simulate": "measure what small holdouts and leaks cost",
    "data": "check a split that is saved as two files",
}
INTERRUPTED = 130
PIPE_CLOSED = 141


def parser_for(arguments: Sequence[str]) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="splitaudit", description="Finds risky train/test splits in ML code."
    )
    parser.add_argument("--version", action="version", version=f"splitaudit {__version__}")
    subcommands = parser.add_subparsers(required=True, metavar="COMMAND")
    for name, summary in COMMANDS.items():
        subparser = subcommands.add_parser(name, help=summary, description=summary)
        if arguments and arguments[0] == name:
            command = import_module(f"{__package__}.{name}")
            command.add_arguments(subparser)
            subparser.set_defaults(run=command.run)
    return parser


def main(arguments: Sequence[str]) -> int:
    options = parser_for(arguments).parse_args(arguments)
    try:
        status: int = options.run(options)
    except UsageError as error:
        print(f"splitaudit: {printable(str(error))}", file=sys.stderr)
        return 2
    return status


def entry_point() -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # names outside the locale's encoding
    if sys.argv[1:2] == ["check"]:
        gc.disable()  # the checker collects when it has to
    try:
        status = main(sys.argv[1:])
        sys.stdout.flush()
    except KeyboardInterrupt:
        status = INTERRUPTED
    except BrokenPipeError:
        # Python flushes again at exit, and would complain about the same pipe.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        status = PIPE_CLOSED
    gc.freeze()  # or Python would walk every object once more on its way out
    sys.exit(status)
