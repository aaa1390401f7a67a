"""The one error that reaches users."""


class UsageError(Exception):
    """A wrong call, a missing path or bad configuration: one line, and exit status 2."""
