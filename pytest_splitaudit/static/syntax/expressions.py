"""Lowers expressions. Each method takes its tokens from the cursor in source order."""

import warnings
from collections.abc import Callable, Sequence
from typing import Any

import libcst as cst

from pytest_splitaudit.static.syntax import nodes
from pytest_splitaudit.static.syntax.cursor import Cursor
from pytest_splitaudit.static.syntax.nodes import Expression

OPERATORS: dict[type, str] = {
    cst.Add: "+", cst.Subtract: "-", cst.Multiply: "*", cst.Divide: "/", cst.FloorDivide: "//",
    cst.Modulo: "%", cst.Power: "**", cst.MatrixMultiply: "@", cst.LeftShift: "<<",
    cst.RightShift: ">>", cst.BitAnd: "&", cst.BitOr: "|", cst.BitXor: "^", cst.And: "and",
    cst.Or: "or", cst.LessThan: "<", cst.GreaterThan: ">", cst.Equal: "==", cst.NotEqual: "!=",
    cst.LessThanEqual: "<=", cst.GreaterThanEqual: ">=", cst.In: "in", cst.NotIn: "not in",
    cst.Is: "is", cst.IsNot: "is not", cst.Not: "not", cst.Minus: "-", cst.Plus: "+",
    cst.BitInvert: "~",
}  # fmt: skip
KEYWORD_VALUES = {"True": True, "False": False, "None": None}


class ExpressionLowering:
    def __init__(self, cursor: Cursor) -> None:
        self.cursor, self.take = cursor, cursor.take
        self.saw_yield = False

    def expression(self, node: Any) -> Expression:
        lower = _LOWERINGS[type(node)]
        if not node.lpar:
            return lower(self, node)
        starts = [self.take("(") for _ in node.lpar]
        lowered = lower(self, node)
        for _ in node.rpar:
            self.take(")")
        return lowered._replace(start=starts[0], end=self.cursor.end)

    def optional(self, node: cst.BaseExpression | None) -> Expression | None:
        return None if node is None else self.expression(node)

    def name(self, node: cst.Name) -> Expression:
        name = node.value
        start = self.take(name)
        if name in KEYWORD_VALUES:
            return nodes.Literal(start, self.cursor.end, KEYWORD_VALUES[name])
        return nodes.Name(start, self.cursor.end, name)

    def number(self, node: cst.Integer | cst.Float) -> Expression:
        start, text = self.take(node.value), node.value
        exact = type(node) is cst.Integer and len(text) < 100
        value = int(text, 0) if exact else float(text) if "x" not in text else 0
        return nodes.Literal(start, self.cursor.end, value)

    def imaginary(self, node: cst.Imaginary) -> Expression:
        return nodes.Literal(self.take(node.value), self.cursor.end, 1j)

    def ellipsis(self, node: cst.Ellipsis) -> Expression:
        return nodes.Literal(self.take("..."), self.cursor.end, ...)

    def string(self, node: cst.SimpleString) -> Expression:
        text = node.value
        return nodes.Literal(self.take(text), self.cursor.end, _string_value(node, text))

    def concatenated(self, node: cst.ConcatenatedString) -> Expression:
        parts = self.expression(node.left), self.expression(node.right)
        return nodes.Formatted(parts[0].start, self.cursor.end, parts)

    def formatted(self, node: Any) -> Expression:
        start = self.take(node.start)
        parts = self._string_parts(node.parts)
        self.take(node.end)
        return nodes.Formatted(start, self.cursor.end, parts)

    def _string_parts(self, parts: Sequence[Any]) -> tuple[Expression, ...]:
        lowered: list[Expression] = []
        for part in parts:
            if hasattr(part, "value"):
                lowered.append(nodes.Literal(self.take(part.value), self.cursor.end, part.value))
            else:
                self.take("{")
                lowered.append(self.expression(part.expression))
                self.take(part.conversion or "")
                if part.format_spec:
                    self.take(":")
                    self._string_parts(part.format_spec)
                self.take("}")
        return tuple(lowered)

    def attribute(self, node: cst.Attribute) -> Expression:
        owner, name = self.expression(node.value), node.attr.value
        self.take(name)
        return nodes.Attribute(owner.start, self.cursor.end, owner, name)

    def subscript(self, node: cst.Subscript) -> Expression:
        owner = self.expression(node.value)
        start = self.take("[")
        keys = [self._key(element.slice) for element in node.slice]
        self.take("]")
        end = self.cursor.end
        key = keys[0] if len(keys) == 1 else nodes.Display(start, end, tuple(keys), True)
        return nodes.Subscript(owner.start, end, owner, key)

    def _key(self, node: Any) -> Expression:
        if type(node) is cst.Index:
            return self.expression(node.value)
        start = self.cursor.end
        bounds = self.optional(node.lower), self.optional(node.upper), self.optional(node.step)
        return nodes.Slice(start, self.cursor.end, bounds)

    def call(self, node: cst.Call) -> Expression:
        function = self.expression(node.func)
        self.take("(")
        arguments = tuple([self.argument(argument) for argument in node.args])
        self.take(")")
        return nodes.Call(function.start, self.cursor.end, function, arguments)

    def argument(self, node: cst.Arg) -> nodes.Argument:
        keyword = node.keyword.value if node.keyword else node.star
        start = self.take(keyword) if keyword else None
        value = self.expression(node.value)
        return nodes.Argument(value.start if start is None else start, value.end, keyword, value)

    def binary(self, node: cst.BinaryOperation | cst.BooleanOperation) -> Expression:
        return self._operation(self.expression(node.left), node.operator, node.right)

    def comparison(self, node: cst.Comparison) -> Expression:
        lowered = self.expression(node.left)
        for index, target in enumerate(node.comparisons):
            lowered = self._operation(lowered, target.operator, target.comparator)
            # In `a < b < c` the second step must not compare a truth value with `c`.
            lowered = lowered._replace(operator="chain") if index else lowered
        return lowered

    def _operation(self, left: Expression, operator: cst.CSTNode, right: Any) -> nodes.Binary:
        symbol = OPERATORS[type(operator)]
        if symbol[0].isalpha():
            for word in symbol.split():
                self.take(word)
        lowered = self.expression(right)
        return nodes.Binary(left.start, lowered.end, symbol, left, lowered)

    def unary(self, node: cst.UnaryOperation) -> Expression:
        symbol = OPERATORS[type(node.operator)]
        start, operand = self.take(symbol), self.expression(node.expression)
        return nodes.Unary(start, operand.end, symbol, operand)

    def awaited(self, node: cst.Await) -> Expression:
        self.take("await")
        return self.expression(node.expression)

    def yielded(self, node: cst.Yield) -> Expression:
        start, self.saw_yield = self.take("yield"), True
        operator, value = "yield", node.value
        if isinstance(value, cst.From):
            self.take("from")
            operator, value = "yield from", value.item
        operand = self.optional(value) or nodes.Literal(start, start, None)
        return nodes.Unary(start, self.cursor.end, operator, operand)

    def conditional(self, node: cst.IfExp) -> Expression:
        then = self.expression(node.body)
        self.take("if")
        test = self.expression(node.test)
        self.take("else")
        otherwise = self.expression(node.orelse)
        return nodes.Conditional(then.start, otherwise.end, test, then, otherwise)

    def named(self, node: cst.NamedExpr) -> Expression:
        target, value = self.expression(node.target), self.expression(node.value)
        return nodes.Assign(target.start, value.end, (target,), value)

    def starred(self, node: cst.StarredElement) -> Expression:
        start, operand = self.take("*"), self.expression(node.value)
        return nodes.Unary(start, operand.end, "*", operand)

    def _items(self, elements: Sequence[Any]) -> tuple[Expression, ...]:
        lower = self.expression
        return tuple(
            [lower(item.value if type(item) is cst.Element else item) for item in elements]
        )

    def tuple_display(self, node: cst.Tuple) -> Expression:
        items = self._items(node.elements)
        return nodes.Display(
            items[0].start if items else self.cursor.end, self.cursor.end, items, True
        )

    def display(self, node: cst.List | cst.Set) -> Expression:
        opening, closing = "[]" if type(node) is cst.List else "{}"
        start, items = self.take(opening), self._items(node.elements)
        self.take(closing)
        return nodes.Display(start, self.cursor.end, items, False)

    def dictionary(self, node: cst.Dict) -> Expression:
        start = self.take("{")
        pairs = [
            (self.optional(getattr(item, "key", None)), self.expression(item.value))
            for item in node.elements
        ]
        self.take("}")
        return nodes.Dictionary(start, self.cursor.end, tuple(pairs))

    def comprehension(self, node: Any) -> Expression:
        brackets = (
            "[]" if type(node) is cst.ListComp else "" if type(node) is cst.GeneratorExp else "{}"
        )
        start = self.take(brackets[:1])
        key = self.optional(getattr(node, "key", None))
        item = self.expression(node.elt if hasattr(node, "elt") else node.value)
        clauses, clause = [], node.for_in
        while clause:
            self.take("for")
            target = self.expression(clause.target)
            self.take("in")
            iterable = self.expression(clause.iter)
            conditions = [self._condition(condition) for condition in clause.ifs]
            clauses.append(nodes.Clause(target, iterable, tuple(conditions)))
            clause = clause.inner_for_in
        self.take(brackets[1:])
        return nodes.Comprehension(
            start if brackets else item.start, self.cursor.end, key, item, tuple(clauses)
        )

    def _condition(self, node: cst.CompIf) -> Expression:
        self.take("if")
        return self.expression(node.test)

    def lambda_(self, node: cst.Lambda) -> Expression:
        start = self.take("lambda")
        parameters = self.parameters(node.params)
        body = (nodes.Leave("return", self.expression(node.body)),)
        return nodes.Function(start, self.cursor.end, "<lambda>", parameters, body)

    def parameters(self, node: cst.Parameters) -> tuple[nodes.Parameter, ...]:
        lowered = [
            self._parameter(each, "", False) for each in (*node.posonly_params, *node.params)
        ]
        if isinstance(node.star_arg, cst.Param):
            lowered.append(self._parameter(node.star_arg, "*", False))
        lowered += [self._parameter(each, "", True) for each in node.kwonly_params]
        if node.star_kwarg:
            lowered.append(self._parameter(node.star_kwarg, "**", True))
        return tuple(lowered)

    def _parameter(self, node: cst.Param, star: str, keyword_only: bool) -> nodes.Parameter:
        self.take(node.name.value)
        annotation = self.optional(node.annotation.annotation if node.annotation else None)
        return nodes.Parameter(
            node.name.value, star, self.optional(node.default), annotation, keyword_only
        )


def _string_value(node: cst.SimpleString, text: str) -> object:
    if text[0] in "'\"" and "\\" not in text:
        width = 3 if text[:3] in ("'''", '"""') else 1
        return text[width:-width]
    with warnings.catch_warnings(action="ignore"):  # of escapes that Python does not know
        try:
            return node.evaluated_value
        except (SyntaxError, ValueError):
            return node.raw_value


_E = ExpressionLowering
_LOWERINGS: dict[type, Callable[[ExpressionLowering, Any], Expression]] = {
    cst.Name: _E.name, cst.Integer: _E.number, cst.Float: _E.number, cst.Imaginary: _E.imaginary,
    cst.Ellipsis: _E.ellipsis, cst.SimpleString: _E.string, cst.ConcatenatedString: _E.concatenated,
    cst.FormattedString: _E.formatted, cst.TemplatedString: _E.formatted,
    cst.Attribute: _E.attribute, cst.Subscript: _E.subscript, cst.Call: _E.call,
    cst.BinaryOperation: _E.binary, cst.BooleanOperation: _E.binary, cst.Comparison: _E.comparison,
    cst.UnaryOperation: _E.unary, cst.Await: _E.awaited, cst.Yield: _E.yielded,
    cst.IfExp: _E.conditional, cst.NamedExpr: _E.named, cst.StarredElement: _E.starred,
    cst.Tuple: _E.tuple_display, cst.List: _E.display, cst.Set: _E.display, cst.Dict: _E.dictionary,
    cst.ListComp: _E.comprehension, cst.SetComp: _E.comprehension, cst.DictComp: _E.comprehension,
    cst.GeneratorExp: _E.comprehension, cst.Lambda: _E.lambda_,
}  # fmt: skip
