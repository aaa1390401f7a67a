"""The parsed statement around a call, with the offsets that edits need."""

from collections.abc import Iterator

import libcst as cst
from libcst.metadata import MetadataWrapper, PositionProvider

from pytest_splitaudit.rules.findings import Place
from pytest_splitaudit.source.sources import Text
from pytest_splitaudit.source.spelling import Edit

Code = dict[int | None, Text]  # a file's cells, with IPython's syntax masked


class Declined(Exception):
    """Why an edit is not mechanical, in words for the user."""


def parse_statement(source: str) -> cst.Module:
    """Takes one logical line without its indentation. A block's header gets an empty body."""
    for ending in ("\n", "\n pass\n"):
        try:
            return cst.parse_module(source + ending)
        except (cst.ParserSyntaxError, cst.CSTValidationError, UnicodeError):
            continue
    raise Declined("its statement cannot be parsed alone")


class CallSite:
    def __init__(
        self, code: Code, cell: int | None, line: int, end: tuple[int, int] | None
    ) -> None:
        """The call that ends at a line and column, or else the statement's last outer one."""
        text = code.get(cell)
        logical = text.logical_at(line) if text else None
        if not text or not logical:
            raise Declined("the file has changed")
        self.cell, self.text, self.logical = cell, text.text, logical
        source = self.text[logical.start : logical.end].lstrip(" \t\f")
        self.start = logical.end - len(source)
        self.indent = self.text[logical.start : self.start]
        self._line_starts = [self.start]
        for physical in source.split("\n"):
            self._line_starts.append(self._line_starts[-1] + len(physical) + 1)
        wrapper = MetadataWrapper(parse_statement(source), unsafe_skip_copy=True)
        self.statement = wrapper.module.body[0] if wrapper.module.body else None
        self._ranges = wrapper.resolve(PositionProvider)
        calls = [node for node in self._ranges if isinstance(node, cst.Call)]
        if end:
            calls = [call for call in calls if text.offset(logical, *end) in self._ends(call)]
        call = max(calls, key=self._ends, default=None)
        if call is None:
            raise Declined("it is not written as one call")
        if any(argument.star for argument in call.args):
            raise Declined("the call takes *args or **kwargs")
        self.call = call
        self.positional = [argument for argument in call.args if not argument.keyword]
        self.keywords = {each.keyword.value: each for each in call.args if each.keyword}

    @classmethod
    def at(cls, code: Code, place: Place) -> "CallSite":
        return cls(code, place.cell, place.line, (place.end_line, place.end_column))

    def receiver(self, method: str) -> cst.BaseExpression | None:
        """The `step`, if the call is `step.method(rows)` or `step.method(rows, labels)`."""
        match self.call.func:
            case cst.Attribute(value=step, attr=cst.Name(name)) if name == method:
                if self.keywords or len(self.positional) not in (1, 2):
                    raise Declined(f"`{method}` takes further arguments")
                return step
        return None

    @property
    def stands_alone(self) -> bool:
        match self.statement:
            case cst.SimpleStatementLine(body=[cst.Expr(value=value)]):
                return value is self.call
        return False

    def span(self, node: cst.CSTNode) -> tuple[int, int]:
        where = self._ranges[node]
        return (
            self._line_starts[where.start.line - 1] + where.start.column,
            self._line_starts[where.end.line - 1] + where.end.column,
        )

    def _ends(self, call: cst.Call) -> list[int]:
        """A place may take in the parentheses around a call."""
        return [self.span(node)[1] for node in (call, *call.rpar)]

    def source(self, node: cst.CSTNode) -> str:
        return self.text[slice(*self.span(node))]

    def written(self, keyword: str) -> str | None:
        """The source of a keyword argument's value."""
        return self.source(self.keywords[keyword].value) if keyword in self.keywords else None

    def assigned_to(self) -> cst.BaseExpression:
        """The target, if the whole statement is `target = call`."""
        match self.statement:
            case cst.SimpleStatementLine(body=[cst.Assign(targets=[only], value=value)]) if (
                value is self.call
            ):
                return only.target
        raise Declined("its result is not assigned in a statement of its own")

    def unpacked_to(self) -> list[cst.BaseExpression]:
        target = self.assigned_to()
        if not isinstance(target, cst.Tuple | cst.List) or any(
            isinstance(element, cst.StarredElement) for element in target.elements
        ):
            raise Declined("its outputs are not unpacked one by one")
        return [element.value for element in target.elements]

    def replace(self, node: cst.CSTNode, text: str) -> Edit:
        return Edit(self.cell, *self.span(node), text)

    def remove(self, argument: cst.Arg) -> Edit:
        """Removes an argument that is not the first."""
        previous = self.call.args[self.call.args.index(argument) - 1]
        start, end = self.span(previous)[1], self.span(argument)[1]
        if "#" in self.text[start:end]:
            raise Declined("a comment would be lost")
        return Edit(self.cell, start, end, "")

    def set_keywords(self, **values: str) -> Iterator[Edit]:
        for name, value in values.items():
            if name in self.keywords:
                yield self.replace(self.keywords[name].value, value)
        if added := [f"{key}={value}" for key, value in values.items() if key not in self.keywords]:
            yield self._append(added)

    def _append(self, arguments: list[str]) -> Edit:
        closing = self.span(self.call)[1] - 1
        if not self.call.args:
            return Edit(self.cell, closing, closing, ", ".join(arguments))
        start, end = self.span(self.call.args[-1])
        indent = self.text[self.text.rfind("\n", 0, start) + 1 : start]
        line_end = self.text.find("\n", end, closing)
        if indent.isspace() and line_end > 0 and self.text[end:line_end].lstrip().startswith(","):
            own_lines = "".join(f"\n{indent}{argument}," for argument in arguments)
            return Edit(self.cell, line_end, line_end, own_lines)
        return Edit(self.cell, end, end, "".join(f", {argument}" for argument in arguments))


def is_plain_reference(node: cst.CSTNode) -> bool:
    """Whether it can be evaluated again, or later, to the same effect: `df["y"]`, not `f()`."""
    acts = cst.Call | cst.NamedExpr | cst.Await | cst.Yield | cst.GeneratorExp | cst.Comment
    return not isinstance(node, acts) and all(map(is_plain_reference, node.children))
