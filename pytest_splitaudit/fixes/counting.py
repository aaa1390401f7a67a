"""Counts the findings that `--fix` mends. The count is cached, since planning needs the parser."""

import os
from collections import defaultdict
from collections.abc import Iterable, Sequence
from functools import cache
from itertools import chain
from typing import NamedTuple
from zlib import crc32

from pytest_splitaudit.project.discovery import Project
from pytest_splitaudit.rules.findings import Finding
from pytest_splitaudit.static.cache import Cache

from .permission import can_replace


class Mendable(NamedTuple):
    findings: int
    may_be_more: bool  # some fixes have to wait for others


def count_mendable(
    findings: Iterable[Finding], projects: Sequence[Project], *, use_cache: bool
) -> Mendable:
    repairable: dict[str, list[Finding]] = defaultdict(list)
    for finding in findings:
        if finding.repair:
            repairable[finding.place.path].append(finding)
    files = [file for project in projects for file in project.files]
    with os.scandir(os.path.dirname(__file__)) as entries:
        fixer = _stamp(sorted(entry.path for entry in entries if entry.is_file()))
    everything = cache(lambda: _stamp(files))
    counts = []
    for project in projects:
        paths = [path for path in project.targets if path in repairable and can_replace(path)]
        store = Cache(project.config.root if use_cache and paths else None, ("fixes", fixer))
        stamps = {}
        for path in paths:
            repairs = [finding.repair for finding in repairable[path]]
            # A step is moved only if no other file may import its result.
            is_moving = any(repair and repair.other for repair in repairs)
            stamps[path] = ascii((repairs, everything() if is_moving else _stamp([path])))
        known = {path: store.get(path) for path in paths}
        stale = [path for path in paths if not known[path] or known[path][0] != stamps[path]]
        for path, count in _planned({path: repairable[path] for path in stale}, files).items():
            known[path] = [stamps[path], *count]
            store.put(path, known[path])
        store.save()
        counts += [Mendable(*record[1:]) for record in known.values()]
    return Mendable(sum(each.findings for each in counts), any(each.may_be_more for each in counts))


def _planned(findings: dict[str, list[Finding]], files: Sequence[str]) -> dict[str, Mendable]:
    if not findings:
        return {}
    from .planning import WAITING, plan_fixes

    changes, declined = plan_fixes(chain.from_iterable(findings.values()), files)
    mended = {change.path: len(change.findings) for change in changes}
    waiting = {finding.place.path for finding, reason in declined.items() if reason in WAITING}
    return {path: Mendable(mended.get(path, 0), path in waiting) for path in findings}


def _stamp(paths: Iterable[str]) -> int:
    states = ((path, os.stat(path)) for path in paths if os.path.exists(path))
    return crc32(ascii([(path, each.st_size, each.st_mtime_ns) for path, each in states]).encode())
