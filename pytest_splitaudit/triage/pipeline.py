"""From raw findings to reported ones. Every entry point goes through here."""

from collections import Counter
from collections.abc import Callable, Collection, Iterable
from typing import TYPE_CHECKING

from pytest_splitaudit.project.config import Config, reaches
from pytest_splitaudit.rules.findings import Finding
from pytest_splitaudit.source.sources import Sources

from .comments import Comments

if TYPE_CHECKING:
    from .baseline import Entry


class Report:
    """What a run has to say. It can gather several projects, each under its own configuration."""

    def __init__(self, *, files: int = 0, splits: int = 0) -> None:
        self.files, self.splits = files, splits
        self.shown: list[Finding] = []
        self.hidden: list[Finding] = []  # below the least level shown
        self.failing: list[Finding] = []  # at or above `fail-on`, shown or not
        self.ignored = 0  # by comments
        self.baselined: list[Finding] = []
        self.gone: list[Entry] = []  # accepted by the baseline, and no longer found
        self.skipped: list[str] = []  # named, and not checked
        self.mendable = (0, False)  # how many of those shown, and whether there may be more
        self.fixed: int | None = None  # None unless fixes were asked for
        self.declined: dict[Finding, str] = {}  # why each was not fixed
        self.sources = Sources()

    @property
    def acceptable(self) -> list[Finding]:
        """What a baseline takes: notes only if they are shown or fail the run."""
        warnings = (finding for finding in self.hidden if reaches(finding.level, "warning"))
        return list(dict.fromkeys((*self.shown, *self.failing, *warnings)))

    def add(
        self,
        findings: Iterable[Finding],
        config: Config,
        *,
        annotated: Collection[str] | None = None,
        covers: Callable[[str], bool] | None = None,
        watched: bool = False,
    ) -> None:
        """A finding needs only its path and line to be matched with comments and the baseline.

        Two keywords are for a caller that brings all the findings of some files. `annotated`
        lists those that may hold ignore comments, and turns on SA002. `covers` says which files
        they are, so that baseline entries can be called fixed. The watcher's own entries accept
        only findings that were `watched`.
        """
        findings = list(findings)
        unchecked = {finding.place.path for finding in findings if finding.code == "SA001"}
        comments = Comments(self.sources, annotated)

        def surviving(candidates: Iterable[Finding]) -> list[Finding]:
            kept = []
            for finding in candidates:
                is_silenced = comments.silence(finding)
                if not config.reports(finding.code, finding.place.path):
                    continue
                self.ignored += is_silenced and finding.code != "SA002"
                if not is_silenced:
                    level = config.levels.get(finding.code, finding.level)
                    kept.append(comments.with_mistakes(finding._replace(level=level)))
            return kept

        findings = surviving(findings)
        for path in annotated or ():
            if path not in unchecked:
                findings += surviving(comments.unused(path))
        findings.sort(key=_position)

        if config.baseline:
            findings, left_over = self._beyond_baseline(
                findings, config.baseline, config.root, watched
            )
            self.gone += [
                entry
                for entry in left_over
                if covers and covers(entry.path) and entry.code in config.enabled
                if entry.path not in unchecked
            ]
        for finding in findings:
            is_shown = reaches(finding.level, config.least_shown)
            (self.shown if is_shown else self.hidden).append(finding)
            if reaches(finding.level, config.fail_on):
                self.failing.append(finding)
        self.shown.sort(key=_position)

    def _beyond_baseline(
        self, findings: list[Finding], baseline: str, root: str, watched: bool
    ) -> tuple[list[Finding], list["Entry"]]:
        """The new findings, and the static entries that no finding used up."""
        from .baseline import (
            Key,
            base_folder,
            entry_of,
            merged,
            read_baseline,
            subject,
            watched_entry_of,
        )

        entries = merged(read_baseline(baseline, base_folder(baseline, root)))
        allowance: Counter[Key] = Counter()
        for entry in entries:  # several test files can have seen the same statement
            allowance[entry.key] = max(allowance[entry.key], entry.repeats)
        accepted = {subject(entry.path, entry.code) for entry in entries}
        forms = (watched_entry_of, entry_of) if watched else (entry_of,)
        new = []
        for finding in findings:
            key = None
            if subject(finding.place.path, finding.code) in accepted:
                keys = (form(finding, self.sources).key for form in forms)
                key = next(filter(allowance.get, keys), None)
            if key:
                allowance[key] -= 1
                self.baselined.append(finding)
            else:
                new.append(finding)
        unused = (each for each in entries if allowance[each.key] and not each.watched_in)
        return new, [entry._replace(repeats=allowance[entry.key]) for entry in unused]


def _position(finding: Finding) -> tuple[object, ...]:
    return *finding.place.row, finding.place.column, finding.code
