"""What the analysis of one file gives, and all that it rested on."""

from typing import Any, NamedTuple

from pytest_splitaudit.rules.findings import Finding, Place
from pytest_splitaudit.static.snapshot import Snapshot, stamp_of


class Result(NamedTuple):
    findings: list[Finding]
    facts: list[str]
    splits: list[Place]
    followed: bool  # False where the file was only checked to be readable
    files: dict[str, str]  # digests of the code that was read
    modules: list[tuple[str, int, str, str | None]]  # imports, and where they led
    writers: list[tuple[str, str, list[str]]]
    data: dict[str, list[int] | None]  # stamps of the data files that were looked for

    @classmethod
    def from_plain(cls, plain: list[Any]) -> "Result":
        findings, facts, splits, *rest = plain
        return cls(
            [Finding.from_plain(each) for each in findings],
            facts,
            [Place(*each) for each in splits],
            *rest,
        )

    def holds_for(self, snapshot: Snapshot) -> bool:
        layout = snapshot.layout
        return (
            all(
                digest and snapshot.digests.get(path) == digest
                for path, digest in self.files.items()
            )
            and all(
                layout.module_path(name, level, importer) == path
                for name, level, importer, path in self.modules
            )
            and all(
                layout.writers(name, reader) == scripts for name, reader, scripts in self.writers
            )
            and all(stamp_of(path) == stamp for path, stamp in self.data.items())
        )
