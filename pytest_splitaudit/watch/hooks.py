"""Puts a forwarder in front of library calls. Forwarders stay for good, and idle when unwatched.

Restoring the originals would undo whatever wrapped them since, such as scikit-learn's `set_output`.
"""

import functools
import inspect
from collections.abc import Callable, Generator, Iterator
from types import CodeType, FunctionType
from typing import Any

from pytest_splitaudit.watch.dispatch import FORWARDER_FILE, Folds, enter, inside_a_call

_PLACEHOLDER = "the forwarder"


def _unseen_by_warnings(function: Any) -> Any:
    function.__code__ = function.__code__.replace(co_filename=FORWARDER_FILE)
    return function


@_unseen_by_warnings
def forward(original: Callable[..., Any], name: str, args: Any, kwargs: Any) -> Any:
    """`name` is a method's, or a function's qualified one."""
    __tracebackhide__ = True
    passage = enter(name, args, kwargs)
    if passage is None:
        return original(*args, **kwargs)
    try:
        result = original(*args, **kwargs)
    finally:
        passage.leave()
    folds = passage.finish(result)
    if folds is None:
        return result
    followed = _followed(result, folds)
    followed.__name__, followed.__qualname__ = result.__name__, result.__qualname__
    return followed


@_unseen_by_warnings
def _followed(generator: Generator[Any], folds: Folds) -> Iterator[Any]:
    """As lazy as the splitter's own generator."""
    __tracebackhide__ = True
    try:
        while True:
            with inside_a_call():
                try:
                    fold = next(generator)
                except StopIteration:
                    return
            folds(fold)
            yield fold
    finally:
        generator.close()


def hook_method(owner: type, name: str) -> None:
    member = vars(owner).get(name)
    if isinstance(member, FunctionType):
        setattr(owner, name, _forwarder(member, name))
    elif isinstance(member, classmethod):
        setattr(owner, name, classmethod(_forwarder(member.__func__, name)))
    elif type(member).__name__ == "_AvailableIfDescriptor":
        # Replacing the descriptor would make hasattr(SVC(), "predict_proba") true.
        vars(member)["fn"] = _forwarder(vars(member)["fn"], name)


def _forwarder(original: Callable[..., Any], name: str) -> Any:
    # A class defined in a function is pickled with its methods, so this holds nothing else.
    @functools.wraps(original)
    @_unseen_by_warnings
    def forwarder(*args: Any, **kwargs: Any) -> Any:
        __tracebackhide__ = True
        return forward(original, name, args, kwargs)

    return forwarder


def hook_function(function: Any, name: str) -> None:
    """Swaps the code and keeps the object, so that aliases made earlier are watched too."""
    if not isinstance(function, FunctionType) or function.__code__.co_filename == FORWARDER_FILE:
        return
    code = function.__code__
    original = FunctionType(
        code, function.__globals__, function.__name__, function.__defaults__, function.__closure__
    )
    original.__kwdefaults__, original.__qualname__ = function.__kwdefaults__, function.__qualname__
    if not hasattr(function, "__wrapped__"):
        vars(function)["__signature__"] = inspect.signature(function)
        vars(function)["__wrapped__"] = original
    template = _template(len(code.co_freevars))
    target = functools.partial(forward, original, name)
    function.__code__ = template.replace(
        co_consts=tuple(target if each == _PLACEHOLDER else each for each in template.co_consts),
        co_name=code.co_name,
        co_qualname=code.co_qualname,
    )


@functools.cache
def _template(free_variables: int) -> CodeType:
    """New code must have as many free variables as the function has cells."""
    cells = "".join(f"cell{number}, " for number in range(free_variables))
    namespace: dict[str, Any] = {}
    source = f"""
def outer({cells}):
    def forwarder(*args, **kwargs):
        __tracebackhide__ = True
        target = {_PLACEHOLDER!r}
        return target(args, kwargs)
        ({cells})
    return forwarder
"""
    exec(compile(source, FORWARDER_FILE, "exec"), namespace)
    code: CodeType = namespace["outer"](*range(free_variables)).__code__
    return code
