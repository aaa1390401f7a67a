"""The small tree that the interpreter walks. `start` and `end` are offsets into the cell."""

from collections.abc import Iterator
from typing import NamedTuple, TypeAlias


class Name(NamedTuple):
    start: int
    end: int
    name: str


class Literal(NamedTuple):
    start: int
    end: int
    value: object


class Formatted(NamedTuple):
    start: int
    end: int
    parts: tuple["Expression", ...]


class Attribute(NamedTuple):
    start: int
    end: int
    owner: "Expression"
    name: str


class Subscript(NamedTuple):
    start: int
    end: int
    owner: "Expression"
    key: "Expression"


class Slice(NamedTuple):
    start: int
    end: int
    bounds: tuple["Expression | None", ...]


class Argument(NamedTuple):
    start: int
    end: int
    keyword: str  # "" for a positional argument, or the stars of `*args` and `**kwargs`
    value: "Expression"


class Call(NamedTuple):
    start: int
    end: int
    function: "Expression"
    arguments: tuple[Argument, ...]


class Binary(NamedTuple):
    """Arithmetic, comparisons, `and` and `or`."""

    start: int
    end: int
    operator: str
    left: "Expression"
    right: "Expression"


class Unary(NamedTuple):
    """Also `*` for a starred item, `yield` and `yield from`."""

    start: int
    end: int
    operator: str
    operand: "Expression"


class Conditional(NamedTuple):
    start: int
    end: int
    test: "Expression"
    then: "Expression"
    otherwise: "Expression"


class Display(NamedTuple):
    """A list, a tuple or a set."""

    start: int
    end: int
    items: tuple["Expression", ...]
    is_tuple: bool


class Dictionary(NamedTuple):
    start: int
    end: int
    pairs: tuple[tuple["Expression | None", "Expression"], ...]  # no key for `**other`


class Clause(NamedTuple):
    target: "Expression"
    iterable: "Expression"
    conditions: tuple["Expression", ...]


class Comprehension(NamedTuple):
    start: int
    end: int
    key: "Expression | None"
    item: "Expression"
    clauses: tuple[Clause, ...]


class Parameter(NamedTuple):
    name: str
    star: str
    default: "Expression | None"
    annotation: "Expression | None"
    keyword_only: bool


class Function(NamedTuple):
    """A `def` or a `lambda`. It spans the name or the keyword alone."""

    start: int
    end: int
    name: str
    parameters: tuple[Parameter, ...]
    body: "Block"
    decorators: tuple["Expression", ...] = ()
    is_generator: bool = False
    body_end: int = 0


class Class(NamedTuple):
    start: int
    end: int
    name: str
    bases: tuple["Expression", ...]
    body: "Block"
    decorators: tuple["Expression", ...]


class Assign(NamedTuple):
    """Also `:=`, and a `def` or `class` with the name that it binds."""

    start: int
    end: int
    targets: tuple["Expression", ...]
    value: "Expression"


class Field(NamedTuple):
    """`name: annotation`, which declares a field in the body of a class."""

    name: str
    annotation: "Expression"


class Update(NamedTuple):
    start: int
    end: int
    operator: str
    target: "Expression"
    value: "Expression"


class Evaluate(NamedTuple):
    value: "Expression"


class If(NamedTuple):
    test: "Expression"
    then: "Block"
    otherwise: "Block"


class Loop(NamedTuple):
    """A `for`, or with no target a `while`."""

    target: "Expression | None"
    over: "Expression"
    body: "Block"
    otherwise: "Block"


class Try(NamedTuple):
    body: "Block"
    handlers: tuple["Block", ...]


class Leave(NamedTuple):
    how: str  # return, raise, break, continue
    value: "Expression | None" = None


class Import(NamedTuple):
    """Binds `alias` to `module`, or to its `member`. A member of `*` binds them all."""

    alias: str
    module: str
    member: str | None
    level: int


class Delete(NamedTuple):
    target: "Expression"


class Outer(NamedTuple):
    """`global` and `nonlocal`."""

    names: tuple[str, ...]
    is_global: bool


class Counted(NamedTuple):
    """Statements under a `# splitaudit: rows=N` comment."""

    start: int
    end: int
    rows: int
    body: "Block"


Expression: TypeAlias = (
    Name | Literal | Formatted | Attribute | Subscript | Slice | Call | Binary | Unary
    | Conditional | Display | Dictionary | Comprehension | Function | Class | Assign
)  # fmt: skip
Statement: TypeAlias = (
    Assign | Field | Update | Evaluate | If | Loop | Try | Leave | Import | Delete | Outer | Counted
)
Block: TypeAlias = tuple[Statement, ...]


def spelling(node: Expression | None) -> str:
    """The name that the code gives to a value: `test` for `self.test` and `parts["test"]`."""
    if isinstance(node, Name | Attribute):
        return node.name
    if isinstance(node, Subscript) and isinstance(node.key, Literal):
        return node.key.value if isinstance(node.key.value, str) else ""
    return ""


def assigned_names(block: Block) -> Iterator[str]:
    for statement in block:
        if isinstance(statement, Assign | Update):
            for target in (
                statement.targets if isinstance(statement, Assign) else (statement.target,)
            ):
                yield from map(spelling, target.items if isinstance(target, Display) else (target,))
        elif isinstance(statement, If):
            yield from assigned_names(statement.then + statement.otherwise)
        elif isinstance(statement, Loop | Try | Counted):
            yield from assigned_names(statement.body)
