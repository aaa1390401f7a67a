"""Reads `@pytest.mark.splitaudit(...)`, so that it holds for a test whether it is read or run."""

from contextlib import suppress

from pytest_splitaudit.errors import UsageError
from pytest_splitaudit.project.selectors import codes_of
from pytest_splitaudit.rules.settings import Settings
from pytest_splitaudit.static.interpreter.machine import Machine
from pytest_splitaudit.static.interpreter.numbers import count_in
from pytest_splitaudit.static.interpreter.values import (
    Function,
    Items,
    Module,
    Record,
    Value,
    strings,
)

MARKER = "splitaudit"


def marked_settings(
    m: Machine, test: Function, module: Module, settings: Settings
) -> tuple[Settings, set[str]]:
    """The settings for this test, and the codes that it ignores. The nearest marker wins."""
    listed = module.fields.get("pytestmark")
    decorators = [*(test.owner.decorators if test.owner else ()), *test.node.decorators]
    markers = [
        *(listed.items if isinstance(listed, Items) else [listed]),
        *map(m.evaluate, decorators),
    ]
    options: dict[str, Value] = {}
    ignored: set[str] = set()
    for marker in markers:
        if isinstance(marker, Record) and marker.kind == MARKER:
            options.update(marker.fields)
            for selector in strings(marker.fields.get("ignore")) or ():
                with suppress(UsageError):  # the watcher reports it, when the test runs
                    ignored |= codes_of(selector)
    if (min_rows := count_in(options.get("min_rows"))) is not None:
        settings = settings._replace(min_rows=min_rows)
    if (groups := strings(options.get("group_columns"))) is not None:
        settings = settings._replace(group_columns=tuple(groups))
    if (times := strings(options.get("time_columns"))) is not None:
        settings = settings._replace(time_columns=tuple(times))
    return settings, ignored
