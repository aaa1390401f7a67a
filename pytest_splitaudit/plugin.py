"""The pytest plugin. Every pytest run imports this module, so it imports nothing of its own."""

from __future__ import annotations

from typing import TYPE_CHECKING

import pytest

if TYPE_CHECKING:
    from argparse import Namespace

    from pytest_splitaudit.watch.assertions import SplitAssertions

STATIC, WATCH = "splitaudit-static", "splitaudit-watch"


def pytest_addoption(parser: pytest.Parser) -> None:
    group = parser.getgroup("splitaudit", "risky train/test splits")
    group.addoption(
        "--splitaudit",
        action="store_true",
        help="check the project's scripts and notebooks, and watch the running tests",
    )
    group.addoption(
        "--splitaudit-mode",
        choices=("both", "static", "runtime"),
        default="both",
        help="which half of --splitaudit to run (default: both)",
    )
    group.addoption(
        "--splitaudit-json",
        metavar="FILE",
        help="write the findings of --splitaudit, and the splits that it saw, to FILE",
    )
    group.addoption(
        "--splitaudit-write-baseline",
        metavar="FILE",
        help="accept the findings of --splitaudit in FILE, instead of failing for them",
    )


@pytest.hookimpl(tryfirst=True)
def pytest_load_initial_conftests(early_config: pytest.Config) -> None:
    """A conftest.py may split as it is imported."""
    _start_watch(early_config, early_config.known_args_namespace)


def pytest_configure(config: pytest.Config) -> None:
    config.addinivalue_line(
        "markers",
        "splitaudit(ignore, min_rows, group_columns, time_columns): how to watch this test; "
        "the items of the static check carry it too",
    )
    if not config.getoption("splitaudit"):
        for option in ("--splitaudit-json", "--splitaudit-write-baseline"):
            if config.getoption(option):
                raise pytest.UsageError(f"{option} needs --splitaudit")
        return
    if config.getoption("splitaudit_mode") != "runtime":
        from pytest_splitaudit.static_items import StaticCheck

        config.pluginmanager.register(StaticCheck(config), STATIC)
    _start_watch(config, config.option)
    if not hasattr(config, "workerinput"):
        from pytest_splitaudit.watch.in_pytest.summary import Summary

        static, watch = map(config.pluginmanager.get_plugin, (STATIC, WATCH))
        config.pluginmanager.register(Summary(config, static, watch), "splitaudit-summary")


def _start_watch(config: pytest.Config, options: Namespace) -> None:
    is_wanted = options.splitaudit and options.splitaudit_mode != "static"
    if is_wanted and not config.pluginmanager.has_plugin(WATCH):
        from pytest_splitaudit.watch.in_pytest.tests import WatchedTests

        watch = WatchedTests(config, is_accepting=bool(options.splitaudit_write_baseline))
        config.pluginmanager.register(watch, WATCH)


@pytest.fixture
def splitaudit(request: pytest.FixtureRequest) -> SplitAssertions:
    """Asserts that parts are disjoint, groups apart, times in order and a holdout large enough."""
    from pytest_splitaudit.watch.assertions import SplitAssertions
    from pytest_splitaudit.watch.in_pytest.marker import config_of

    return SplitAssertions(config_of(request.node).settings)
