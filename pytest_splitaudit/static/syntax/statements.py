"""Lowers statements."""

from collections.abc import Callable, Iterable, Sequence
from typing import Any, NamedTuple

import libcst as cst

from pytest_splitaudit.source.magics import as_python
from pytest_splitaudit.static.syntax import nodes
from pytest_splitaudit.static.syntax.cursor import Cursor, Pinned
from pytest_splitaudit.static.syntax.expressions import ExpressionLowering
from pytest_splitaudit.static.syntax.nodes import Block, Expression, Statement

Lowered = Iterable[Statement]
UPDATES: dict[type, str] = {
    cst.AddAssign: "+", cst.SubtractAssign: "-", cst.MultiplyAssign: "*", cst.DivideAssign: "/",
    cst.FloorDivideAssign: "//", cst.BitAndAssign: "&", cst.BitOrAssign: "|",
}  # fmt: skip


class RowsComment(NamedTuple):
    """A `rows=N` comment, and the offsets of the logical line that it speaks of."""

    start: int
    end: int
    rows: int


class Lowering(ExpressionLowering):
    def __init__(
        self,
        cursor: Cursor,
        comments: Sequence[RowsComment],
        embedded: Callable[[str, Cursor], Block],
    ) -> None:
        super().__init__(cursor)
        self._comments, self._embedded = comments, embedded

    def block(self, statements: Sequence[Any]) -> Block:
        lowered: list[Statement] = []
        for statement in statements:
            lowered += _LOWERINGS[type(statement)](self, statement)
        return tuple(lowered)

    def line(self, node: cst.SimpleStatementLine) -> Lowered:
        return self._counted(self.block(node.body), self.cursor.end)

    def _counted(self, body: Block, offset: int) -> Block:
        for comment in self._comments:
            if comment.start < offset <= comment.end:
                return (nodes.Counted(offset, offset, comment.rows, body),)
        return body

    def evaluate(self, node: cst.Expr) -> Lowered:
        value = self.expression(node.value)
        if isinstance(value, nodes.Call) and (code := _timed_code(value)):
            return self._embedded(as_python(str(code.value)), Pinned(code.start, code.end))
        return (nodes.Evaluate(value),)

    def assign(self, node: cst.Assign) -> Lowered:
        targets = tuple([self.expression(target.target) for target in node.targets])
        value = self.expression(node.value)
        return (nodes.Assign(targets[0].start, value.end, targets, value),)

    def annotated(self, node: cst.AnnAssign) -> Lowered:
        target = self.expression(node.target)
        annotation = self.expression(node.annotation.annotation)
        if isinstance(target, nodes.Name):
            yield nodes.Field(target.name, annotation)
        if value := self.optional(node.value):
            yield nodes.Assign(target.start, value.end, (target,), value)

    def update(self, node: cst.AugAssign) -> Lowered:
        target, value = self.expression(node.target), self.expression(node.value)
        operator = UPDATES.get(type(node.operator), "^")
        return (nodes.Update(target.start, value.end, operator, target, value),)

    def return_(self, node: cst.Return) -> Lowered:
        self.take("return")
        return (nodes.Leave("return", self.optional(node.value)),)

    def raise_(self, node: cst.Raise) -> Lowered:
        self.take("raise")
        self.optional(node.exc)
        if node.cause:
            self.take("from")
            self.expression(node.cause.item)
        return (nodes.Leave("raise"),)

    def keyword(self, node: cst.Pass | cst.Break | cst.Continue) -> Lowered:
        word = type(node).__name__.lower()
        self.take(word)
        return () if word == "pass" else (nodes.Leave(word),)

    def assert_(self, node: cst.Assert) -> Lowered:
        self.take("assert")
        test = self.expression(node.test)
        self.optional(node.msg)
        return (nodes.Evaluate(test),)

    def delete(self, node: cst.Del) -> Lowered:
        self.take("del")
        target = self.expression(node.target)
        return map(nodes.Delete, target.items if isinstance(target, nodes.Display) else (target,))

    def outer(self, node: cst.Global | cst.Nonlocal) -> Lowered:
        names = tuple(item.name.value for item in node.names)
        for word in (type(node).__name__.lower(), *names):
            self.take(word)
        return (nodes.Outer(names, isinstance(node, cst.Global)),)

    def import_(self, node: cst.Import) -> Lowered:
        self.take("import")
        for item in node.names:
            module, alias = self._dotted(item.name), self._alias(item.asname)
            top = module.partition(".")[0]
            yield nodes.Import(alias or top, module if alias else top, None, 0)

    def import_from(self, node: cst.ImportFrom) -> Lowered:
        self.take("from")
        module, level = self._dotted(node.module) if node.module else "", len(node.relative)
        self.take("import")
        if isinstance(node.names, cst.ImportStar):
            yield nodes.Import("*", module, "*", level)
            return
        for item in node.names:
            member = self._dotted(item.name)
            yield nodes.Import(self._alias(item.asname) or member, module, member, level)

    def _dotted(self, node: Any) -> str:
        if isinstance(node, cst.Attribute):
            return f"{self._dotted(node.value)}.{self._dotted(node.attr)}"
        self.take(node.value)
        return str(node.value)

    def _alias(self, node: cst.AsName | None) -> str:
        return nodes.spelling(self._target_of(node))

    def _target_of(self, node: cst.AsName | None) -> Expression | None:
        if node:
            self.take("as")
        return self.optional(node.name if node else None)

    def if_(self, node: cst.If) -> Lowered:
        self.take("if")  # the end of `elif` too
        test, then = self.expression(node.test), self.block(node.body.body)
        rest = (
            self.if_(node.orelse)
            if isinstance(node.orelse, cst.If)
            else self._clause("else", node.orelse)
        )
        return (nodes.If(test, then, tuple(rest)),)

    def _clause(self, word: str, node: cst.Else | cst.Finally | None) -> Block:
        if node is None:
            return ()
        self.take(word)
        return self.block(node.body.body)

    def for_(self, node: cst.For) -> Lowered:
        self.take("for")
        target = self.expression(node.target)
        self.take("in")
        over, body = self.expression(node.iter), self.block(node.body.body)
        return (nodes.Loop(target, over, body, self._clause("else", node.orelse)),)

    def while_(self, node: cst.While) -> Lowered:
        self.take("while")
        test, body = self.expression(node.test), self.block(node.body.body)
        return (nodes.Loop(None, test, body, self._clause("else", node.orelse)),)

    def with_(self, node: cst.With) -> Lowered:
        self.take("with")
        for item in node.items:
            value, target = self.expression(item.item), self._target_of(item.asname)
            yield nodes.Assign(value.start, self.cursor.end, (target,) if target else (), value)
        yield from self.block(node.body.body)

    def try_(self, node: cst.Try | cst.TryStar) -> Lowered:
        self.take("try")
        body, handlers = self.block(node.body.body), []
        for handler in node.handlers:
            self.take("except")
            self.optional(handler.type)
            self._target_of(handler.name)
            handlers.append(self.block(handler.body.body))
        body += self._clause("else", node.orelse)
        return nodes.Try(body, tuple(handlers)), *self._clause("finally", node.finalbody)

    def match(self, node: cst.Match) -> Lowered:
        self.take("match")
        subject, arms = self.expression(node.subject), []
        for case in node.cases:
            start = self.take("case")
            values = self._expressions_in(case.pattern)
            if case.guard:
                self.take("if")
                self.expression(case.guard)
            plain = isinstance(case.pattern, cst.MatchValue) and not case.guard
            compared = values[0] if plain else subject
            test = nodes.Binary(start, start, "==" if plain else "chain", subject, compared)
            arms.append((test, self.block(case.body.body)))
        chain: Block = ()
        for test, body in reversed(arms):
            chain = (nodes.If(test, body, chain),)
        return chain

    def _expressions_in(self, node: cst.CSTNode | None) -> list[Expression]:
        """For syntax that has no bearing on rows: moves the cursor over it."""
        if isinstance(node, cst.BaseExpression):
            return [self.expression(node)]
        return (
            [found for child in node.children for found in self._expressions_in(child)]
            if node
            else []
        )

    def type_alias(self, node: cst.TypeAlias) -> Lowered:
        self.take("type")
        self._expressions_in(node)
        return ()

    def _header(
        self, word: str, node: cst.FunctionDef | cst.ClassDef
    ) -> tuple[nodes.Name, tuple[Expression, ...]]:
        decorators = tuple([self.expression(each.decorator) for each in node.decorators])
        self.take(word)
        name = nodes.Name(self.take(node.name.value), self.cursor.end, node.name.value)
        self._expressions_in(node.type_parameters)
        return name, decorators

    def function(self, node: cst.FunctionDef) -> Lowered:
        name, decorators = self._header("def", node)
        parameters = self.parameters(node.params)
        self.optional(node.returns.annotation if node.returns else None)
        outer_yield, self.saw_yield = self.saw_yield, False
        body = self.block(node.body.body)
        if counted := self._counted((), name.end):
            body = counted + body
        function = nodes.Function(
            *name, parameters, body, decorators, self.saw_yield, self.cursor.end
        )
        self.saw_yield = outer_yield
        return (nodes.Assign(name.start, name.end, (name,), function),)

    def class_(self, node: cst.ClassDef) -> Lowered:
        name, decorators = self._header("class", node)
        bases = tuple([self.argument(base).value for base in node.bases])
        for keyword in node.keywords:
            self.argument(keyword)
        lowered = nodes.Class(*name, bases, self.block(node.body.body), decorators)
        return (nodes.Assign(name.start, name.end, (name,), lowered),)


def _timed_code(call: nodes.Call) -> nodes.Literal | None:
    """The code in `get_ipython().run_cell_magic("time", "", code)`, as exported notebooks have."""
    if nodes.spelling(call.function) in ("run_cell_magic", "run_line_magic") and call.arguments:
        magic, code = call.arguments[0].value, call.arguments[-1].value
        if isinstance(magic, nodes.Literal) and magic.value in ("time", "timeit", "capture"):
            return code if isinstance(code, nodes.Literal) and code is not magic else None
    return None


_L = Lowering
_LOWERINGS: dict[type, Callable[[Lowering, Any], Lowered]] = {
    cst.SimpleStatementLine: _L.line, cst.Expr: _L.evaluate, cst.Assign: _L.assign,
    cst.AnnAssign: _L.annotated, cst.AugAssign: _L.update, cst.Return: _L.return_,
    cst.Raise: _L.raise_, cst.Pass: _L.keyword, cst.Break: _L.keyword, cst.Continue: _L.keyword,
    cst.Assert: _L.assert_, cst.Del: _L.delete, cst.Global: _L.outer, cst.Nonlocal: _L.outer,
    cst.Import: _L.import_, cst.ImportFrom: _L.import_from, cst.If: _L.if_, cst.For: _L.for_,
    cst.While: _L.while_, cst.With: _L.with_, cst.Try: _L.try_, cst.TryStar: _L.try_,
    cst.Match: _L.match, cst.TypeAlias: _L.type_alias, cst.FunctionDef: _L.function,
    cst.ClassDef: _L.class_,
}  # fmt: skip
