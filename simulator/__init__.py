"""Experiments, sizing formulas, recommendations and the evidence table."""

from typing import TYPE_CHECKING

from .errors import InputError

if TYPE_CHECKING:
    from .own_data import recommend_for_data

__all__ = ["InputError", "recommend_for_data"]


def __getattr__(name: str) -> object:
    # Loaded on first use: `splitaudit check` imports this package, and must not wait for sklearn.
    if name == "recommend_for_data":
        from .own_data import recommend_for_data

        return recommend_for_data
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
