"""Checks some files of a project, as a run over the whole project would."""

import gc
from collections.abc import Sequence
from typing import NamedTuple

from pytest_splitaudit.rules.findings import Finding, most_severe
from pytest_splitaudit.rules.settings import Settings
from pytest_splitaudit.static.cache import Cache
from pytest_splitaudit.static.results import Result
from pytest_splitaudit.static.snapshot import Snapshot

# The same fault as one entry point and as another sees it. The first is the more specific.
SUPERSEDED_BY = {"SA202": "SA201", "SA102": "SA101", "SA404": "SA402"}


class Analysis(NamedTuple):
    findings: list[Finding]  # those that stand in the targets, at every level, in order
    splits: int
    annotated: list[str]  # the targets whose text has `splitaudit:`, so may hold ignore comments


def analyse(
    root: str,
    targets: Sequence[str],
    project_files: Sequence[str],
    settings: Settings,
    *,
    cache: bool = True,
    parallel: bool = True,
) -> Analysis:
    """All paths are absolute. `project_files` are the scripts and notebooks under `root`."""
    collecting = gc.isenabled()
    gc.disable()  # it would take half the time, so the checker collects after each file instead
    try:
        return _analyse(root, targets, project_files, settings, cache, parallel)
    finally:
        if collecting:
            gc.enable()


def _analyse(
    root: str,
    targets: Sequence[str],
    project_files: Sequence[str],
    settings: Settings,
    cache: bool,
    parallel: bool,
) -> Analysis:
    store, wanted = Cache(root if cache else None, settings), set(targets)
    snapshot = Snapshot(root, sorted(wanted.union(project_files)), settings, store)
    layout = snapshot.layout
    with_ml = layout.worth_following()
    results: dict[str, Result] = {}
    jobs = []
    for path in sorted(wanted | (layout.reaching(wanted) & with_ml)):
        stored = store.get(path)
        result = stored and Result.from_plain(stored)
        if result and result.followed == (path in with_ml) and result.holds_for(snapshot):
            results[path] = result
        else:
            jobs.append((path, path in with_ml))
    if jobs:
        from pytest_splitaudit.static.workers import check_all

        for path, results[path] in check_all(snapshot, jobs, parallel):
            store.put(path, results[path])
    store.save()
    ordered = [results[path] for path in sorted(results)]
    splits = {place.row for result in ordered for place in result.splits if place.path in wanted}
    annotated = [path for path in targets if layout.surveys[path].annotated]
    return Analysis(_standing(ordered, wanted), len(splits), annotated)


def _standing(results: list[Result], wanted: set[str]) -> list[Finding]:
    facts = {fact for result in results for fact in result.facts}
    findings = most_severe(
        finding._replace(only_if=(), unless=())
        for finding in sorted((each for result in results for each in result.findings), key=_strays)
        if finding.place.path in wanted
        and facts.issuperset(finding.only_if)
        and facts.isdisjoint(finding.unless)
    )
    present = {(finding.code, finding.place.row) for finding in findings}
    kept = [
        each for each in findings if (SUPERSEDED_BY.get(each.code), each.place.row) not in present
    ]
    return sorted(kept, key=lambda finding: (finding.place.row, finding.place.column, finding.code))


def _strays(finding: Finding) -> bool:
    """Of two accounts of one fault, the one that stays in its own file is the clearer."""
    return any(note.place.path != finding.place.path for note in finding.related)
