"""Numbers as spreadsheets show them: grouped digits, a decimal comma, an accountant's minus."""

from __future__ import annotations

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from pandas import Series

# Each decimal mark, and what may then stand between groups of three digits.
GAPS = {".": "[, ']", ",": "[. ']"}
_MINUS = "\N{MINUS SIGN}"
SAMPLED_CELLS = 100
MOSTLY = 0.9


def is_text(column: Series) -> bool:
    import pandas as pd

    return pd.api.types.infer_dtype(column) == "string"


def readings(column: Series) -> dict[str, Series]:
    """The text as numbers, by each decimal mark under which every cell is one."""
    import pandas as pd

    found = {}
    for mark, gap in GAPS.items():
        size = rf"(?:[1-9]\d{{0,2}}(?:{gap}\d{{3}})+|\d+)(?:[{mark}]\d+)?(?:[eE][-+]?\d+)?"
        form = rf"(?:[-+{_MINUS}]?{size}|{size}-|\({size}\))"
        cells = column.dropna()
        if all(part.str.fullmatch(form).all() for part in (cells.head(SAMPLED_CELLS), cells)):
            signed = column.str.replace(rf"^[({_MINUS}]([^)]+)\)?$|^(.+)-$", r"-\1\2", regex=True)
            plain = signed.str.replace(gap, "", regex=True).str.replace(mark, ".")
            found[mark] = pd.to_numeric(plain)
    return found


def may_be_thousands(numbers: Series) -> bool:
    """Whether they could have been written like 1.234, with the point between groups."""
    present = numbers.dropna()
    return bool(len(present) and ((present.abs() < 1000) & (present.round(3) == present)).all())


def stray_text(column: Series) -> list[int]:
    """The positions of the few cells that keep a column from being read as numbers."""
    import pandas as pd

    if not is_text(column):
        return []
    is_stray = column.notna() & pd.to_numeric(column, errors="coerce").isna()
    is_rare = is_stray.sum() <= (1 - MOSTLY) * column.count()
    return [position for position, stray in enumerate(is_stray) if stray] if is_rare else []
