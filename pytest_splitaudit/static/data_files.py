"""Counts the records of a data file, with bounded work. An ambiguous file has no count."""

import csv
import io
import re
from collections import Counter
from typing import NamedTuple

PARSED_BYTES = 1 << 20
SCANNED_BYTES = 1 << 26
TEXT_TABLES = (".csv", ".tsv", ".tab", ".txt", ".data", ".dat")
_NPY_SHAPE = re.compile(rb"\x93NUMPY.{4,8}\{.*?'shape': \((\d+),", re.DOTALL)
_BLANK_ROW = re.compile(rb"\n[\s,;]*\n")


class Layout(NamedTuple):
    """How the code reads the file."""

    format: str  # csv, jsonl or npy
    separator: str = ","
    has_header: bool = True
    skipped_lines: int = 0
    comment: str = ""


class DataFile(NamedTuple):
    low: int
    high: int | None
    header: tuple[str, ...] = ()


def describe(path: str, layout: Layout) -> DataFile | None:
    try:
        with open(path, "rb") as file:
            start = file.read(PARSED_BYTES)
            if layout.format == "npy":
                shape = _NPY_SHAPE.match(start[:4096])
                return DataFile(int(shape[1]), int(shape[1])) if shape else None
            if b"\0" in start or start.startswith(b"version https://git-lfs"):
                return None
            rest = file.read(SCANNED_BYTES)
    except OSError:
        return None
    if rest:
        start, _, torn = start.rpartition(b"\n")
        rest = torn + rest if start else b""
        if not start:
            return None
    text = start.decode("utf-8-sig", errors="replace")
    found = _json_lines(text) if layout.format == "jsonl" else _table(path, text, layout)
    if found is None or not rest:
        return found
    one_record_a_line = layout.format == "jsonl" or (
        b'"' not in start and b'"' not in rest and not layout.comment
    )
    if not one_record_a_line or _BLANK_ROW.search(rest.rstrip()):
        return found._replace(low=found.low - 1, high=None)
    count = found.low + rest.rstrip().count(b"\n") + bool(rest.strip())
    return (
        found._replace(low=count - 1, high=None)
        if len(rest) >= SCANNED_BYTES
        else found._replace(low=count, high=count)
    )


def _json_lines(text: str) -> DataFile | None:
    lines = [line for line in map(str.strip, text.split("\n")) if line]
    whole = lines and all(line[0] in "{[" and line[-1] in "}]" for line in lines)
    return DataFile(len(lines), len(lines)) if whole else None


def _table(path: str, text: str, layout: Layout) -> DataFile | None:
    if not path.lower().endswith(TEXT_TABLES):
        return None
    lines = io.StringIO(text, newline=None).readlines()[layout.skipped_lines :]
    lines = [line for line in lines if not (layout.comment and line.startswith(layout.comment))]
    first = next((line for line in lines if line.strip()), "")
    # The records are the same records, even if the code names the wrong separator.
    separator = next(
        (
            each
            for each in (layout.separator, ",", ";", "\t", "|")
            if len(each) == 1 and each in first
        ),
        None,
    )
    try:
        read = (
            csv.reader(lines, delimiter=separator)
            if separator and separator != " "
            else map(str.split, lines)
        )
        records = [record for record in read if any(field.strip() for field in record)]
    except (csv.Error, ValueError):
        return None
    header = records.pop(0) if layout.has_header and records else []
    if not records:
        return None
    width, usual = Counter(map(len, records)).most_common(1)[0]
    has_title = header and (
        len(header) not in (width, width - 1)
        or (
            width > 1
            and sum(map(bool, header)) <= max(1, width // 2 - 1)
            and not (width == 2 and not header[0])
        )
    )
    other_separator = (
        separator is None
        and any(mark in "".join(lines[:9]) for mark in ',;\t"')
        and layout.separator != " "
    )
    if usual < len(records) or has_title or other_separator:
        return None
    return DataFile(len(records), len(records), tuple(field.strip() for field in header))
