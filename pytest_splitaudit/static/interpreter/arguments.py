"""The arguments of one call, and how an effect finds the one that it needs."""

from typing import TYPE_CHECKING, Any

from pytest_splitaudit.library.table import Entry
from pytest_splitaudit.rules.findings import Place
from pytest_splitaudit.static.interpreter.values import Constant, Value, constant, is_none
from pytest_splitaudit.static.syntax import nodes

if TYPE_CHECKING:
    from pytest_splitaudit.static.syntax.program import Code

UNKNOWN: Any = object()
NO_ENTRY = Entry("", "", "", {}, {}, {})


class Call:
    """`is_open` means that an unknown `*args` or `**kwargs` may supply more arguments."""

    __slots__ = ("code", "entry", "is_open", "keywords", "node", "positional", "skipped")

    def __init__(
        self,
        code: "Code",
        node: nodes.Expression,
        positional: list[Value],
        keywords: dict[str, Value],
        is_open: bool = False,
    ) -> None:
        self.code, self.node, self.is_open = code, node, is_open
        self.positional, self.keywords = positional, keywords
        self.entry = NO_ENTRY
        self.skipped = 0  # leading arguments that the source does not spell, such as the receiver

    @property
    def place(self) -> Place:
        return self.code.place(self.node)

    @property
    def values(self) -> list[Value]:
        return [*self.positional, *self.keywords.values()]

    @property
    def first(self) -> Value | None:
        return self.positional[0] if self.positional else next(iter(self.keywords.values()), None)

    @property
    def receiver_name(self) -> str:
        """`scaler` in `scaler.fit(X)`."""
        function = getattr(self.node, "function", None)
        if not isinstance(function, nodes.Attribute):
            return ""
        owner = function.owner
        if isinstance(owner, nodes.Call) and nodes.spelling(owner.function)[:1].isupper():
            owner = owner.function  # `Scaler` in `Scaler().fit(X)`
        return nodes.spelling(owner)

    def fact(self, name: str, default: Any = None) -> Any:
        return self.entry.facts.get(name, default)

    def with_only(self, *positional: Value | None) -> "Call":
        """Another call at the same place."""
        call = Call(self.code, self.node, [each for each in positional if each is not None], {})
        call.skipped = -1
        return call

    def to(self, entry: Entry, *receiver: Value) -> "Call":
        call = Call(
            self.code, self.node, [*receiver, *self.positional], self.keywords, self.is_open
        )
        call.entry, call.skipped = (
            entry,
            self.skipped if self.skipped < 0 else self.skipped + len(receiver),
        )
        return call

    def given(self, name: str) -> Value | None:
        position, spellings = self.entry.parameters.get(name) or (None, (name,))
        for spelling in spellings:
            if spelling in self.keywords:
                return self.keywords[spelling]
        if position is not None and position < len(self.positional):
            return self.positional[position]
        return None

    def get(self, name: str) -> Value | None:
        """The argument or its default. None if it is absent or `None`."""
        value = self.given(name)
        if value is None and name in self.entry.defaults:
            return Constant(self.entry.defaults[name])
        return None if is_none(value) else value

    def option(self, name: str) -> Any:
        """The plain value of an argument or its default, or UNKNOWN."""
        value = self.given(name)
        if value is None:
            return UNKNOWN if self.is_open else self.entry.defaults.get(name)
        return constant(value, UNKNOWN)

    def spelled(self, name: str) -> nodes.Argument | None:
        position, spellings = self.entry.parameters.get(name) or (None, (name,))
        arguments = (
            self.node.arguments if isinstance(self.node, nodes.Call) and self.skipped >= 0 else ()
        )
        for index, argument in enumerate(arguments, self.skipped):
            if argument.keyword in spellings or (index == position and not argument.keyword):
                return argument
        return None

    def place_of(self, name: str) -> Place | None:
        argument = self.spelled(name)
        return self.code.place(argument) if argument else None

    def name_of(self, name: str) -> str:
        argument = self.spelled(name)
        return nodes.spelling(argument.value) if argument else ""

    def is_negated(self, name: str) -> bool:
        """`shift(-horizon)`"""
        argument = self.spelled(name)
        return (
            argument is not None
            and isinstance(argument.value, nodes.Unary)
            and argument.value.operator == "-"
        )
