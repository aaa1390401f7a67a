"""Finds risky train/test splits and data leaks in ML code, and says what they cost."""

__version__ = "0.1.0"

TYPE_CHECKING = False  # importing typing would slow every command down
if TYPE_CHECKING:
    from pytest_splitaudit.watch.context import watching as watching


def __getattr__(name: str) -> object:
    if name == "watching":
        from pytest_splitaudit.watch.context import watching

        return watching
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
