"""The simulator's one error."""


class InputError(ValueError):
    """The question cannot be answered as asked. The message is one line that names the cause."""


def require(condition: object, cause: str) -> None:
    if not condition:
        raise InputError(cause)
