"""The configuration of one test: its project's, under its `splitaudit` markers."""

from collections.abc import Iterator
from contextlib import contextmanager

import pytest

from pytest_splitaudit.errors import UsageError
from pytest_splitaudit.project.config import Config, config_for
from pytest_splitaudit.project.paths import is_within, upwards
from pytest_splitaudit.project.roots import read_table
from pytest_splitaudit.report.escaping import printable
from pytest_splitaudit.watch.options import with_options

_BY_FOLDER = pytest.StashKey[dict[str, Config]]()


@contextmanager
def as_pytest_errors() -> Iterator[None]:
    try:
        yield
    except UsageError as error:
        raise pytest.UsageError(f"splitaudit: {printable(str(error))}") from error


def project_config(config: pytest.Config, folder: str) -> Config:
    known = config.stash.setdefault(_BY_FOLDER, {})
    if folder not in known:
        root = str(config.rootpath)
        with as_pytest_errors():
            # Installed tests, as `--pyargs` runs them, have no configuration of their own.
            is_own = is_within(folder, root) or any(
                read_table(above) is not None for above in upwards(folder)
            )
            known[folder] = config_for(folder if is_own else root)
    return known[folder]


def config_of(item: pytest.Item) -> Config:
    """The marker nearest to the test has the last word."""
    config = project_config(item.config, str(item.path.parent))
    for marker in reversed(list(item.iter_markers("splitaudit"))):
        try:
            if marker.args:
                raise UsageError('give options by name, as in ignore=["SA101"]')
            config = with_options(config, marker.kwargs)
        except UsageError as error:
            where = f"@pytest.mark.splitaudit on {item.nodeid}"
            raise pytest.UsageError(printable(f"{where}: {error}")) from error
    return config
