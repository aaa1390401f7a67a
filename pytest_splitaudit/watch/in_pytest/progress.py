"""Which tests of each file have not passed in this process, whatever kept them from it."""

from collections.abc import Generator

import pytest


class Progress:
    def __init__(self) -> None:
        self._ids: dict[pytest.Item | pytest.Collector, str] = {}  # xdist renames some items later
        self._pending: dict[str, set[str]] = {}

    @property
    def pending(self) -> dict[str, list[str]]:
        return {path: list(ids) for path, ids in self._pending.items()}

    @pytest.hookimpl(wrapper=True, trylast=True)
    def pytest_make_collect_report(
        self, collector: pytest.Collector
    ) -> Generator[None, pytest.CollectReport, pytest.CollectReport]:
        """Innermost, to see the tests before `--lf` or a node id takes some away."""
        report = yield
        if isinstance(collector, pytest.Module | pytest.Class):
            self._ids.update((node, node.nodeid) for node in report.result)
            pending = self._pending.setdefault(str(collector.path), set())
            pending.update(node.nodeid for node in report.result)
            (pending.discard if report.passed else pending.add)(collector.nodeid)
        return report

    @pytest.hookimpl(wrapper=True, tryfirst=True)
    def pytest_runtest_makereport(
        self, item: pytest.Item
    ) -> Generator[None, pytest.TestReport, pytest.TestReport]:
        report = yield
        if item in self._ids and (report.when == "call" or not report.passed):
            pending = self._pending.setdefault(str(item.path), set())
            (pending.discard if report.passed else pending.add)(self._ids[item])
        return report
