"""Arithmetic on absolute paths, without the import cost of pathlib."""

import os
from collections.abc import Iterator


def is_within(path: str, folder: str) -> bool:
    return path == folder or path.startswith(folder.rstrip(os.sep) + os.sep)


def relative(path: str, folder: str) -> str:
    """With forward slashes, as patterns, baselines and CI services want it."""
    if path != folder and is_within(path, folder):
        path = path[len(folder) :].lstrip(os.sep)
    elif os.path.splitdrive(path)[0] == os.path.splitdrive(folder)[0]:
        path = os.path.relpath(path, folder)
    return path.replace(os.sep, "/")


def upwards(folder: str) -> Iterator[str]:
    """The folder, then each one above it."""
    yield folder
    while (parent := os.path.dirname(folder)) != folder:
        yield (folder := parent)
