"""The configuration that changes what the analysis finds."""

from collections.abc import Mapping
from typing import Any, NamedTuple


class Settings(NamedTuple):
    min_rows: int = 100
    group_columns: tuple[str, ...] = ()
    time_columns: tuple[str, ...] = ()
    # (glob for a data path as the code spells it, its row count), for data that lives elsewhere.
    rows: tuple[tuple[str, int], ...] = ()
    # The team's own calls, in the form of the library table.
    wrappers: tuple[Mapping[str, Any], ...] = ()
