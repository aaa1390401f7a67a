"""Importing this fills the machine's tables: each of these modules registers what it handles."""

from pytest_splitaudit.static import effects  # noqa: F401
from pytest_splitaudit.static.interpreter import (  # noqa: F401
    assignment,
    attributes,
    calling,
    datasets,
    expressions,
    functions,
    imports,
    loops,
    methods,
    statements,
    unpacking,
)
