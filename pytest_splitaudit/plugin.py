"""The pytest plugin. Every pytest run imports this module, so it imports nothing of its own."""

import pytest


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


def pytest_configure(config: pytest.Config) -> None:
    if not config.getoption("splitaudit"):
        return
    if config.getoption("splitaudit_mode") != "runtime":
        from pytest_splitaudit.static_items import StaticCheck

        config.pluginmanager.register(StaticCheck(config), "splitaudit-static")
