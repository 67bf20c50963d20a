"""The tree that a side of an equation is parsed into."""

from fractions import Fraction
from functools import lru_cache
from typing import NamedTuple


class Node(NamedTuple):
    """`op` is "num", "var", or the name of an operation on `args`."""

    op: str
    args: tuple["Node", ...] = ()
    name: str = ""
    """A variable, a function that is called, or the variable that an operation runs over."""
    value: Fraction = Fraction(0)
    unit: Fraction | None = None
    """For a number written with a decimal point, the worth of its last digit."""
    written: str = ""
    """For a call, its text. To the algebra, f(x + 1) is one more unknown of that name."""


_ZERO = Fraction(0)
_new_tuple = tuple.__new__  # A third of the cost of calling Node.
_BINDING = ("sum", "prod", "integral", "let")
"""Their last argument is a body, in which `name` is bound."""


def number(value: Fraction | int, unit: Fraction | None = None) -> Node:
    return Node("num", value=Fraction(value), unit=unit)


@lru_cache(maxsize=1_024)
def variable(name: str) -> Node:
    return Node("var", name=name)


def apply(op: str, *args: Node) -> Node:
    return _new_tuple(Node, (op, args, "", _ZERO, None, ""))


def walk(node: Node) -> list[Node]:
    """The node and all below it."""
    nodes = [node]
    for current in nodes:
        nodes += current.args
    return nodes


def variables(node: Node) -> frozenset[str]:
    if node.op == "num":
        return frozenset()
    names: set[str] = set()
    pending = [node]
    for op, args, name, _, _, written in pending:
        if op in _BINDING:
            names |= variables(args[-1]) - {name}
            pending += args[:-1]
            continue
        if name:
            names.add(written or name)
        if not written:
            pending += args
    return frozenset(names)


def replaced(node: Node, old: Node, new: Node) -> Node:
    if node == old:
        return new
    return node._replace(args=tuple(replaced(arg, old, new) for arg in node.args))


def literal(node: Node) -> Node | None:
    """The number, if the node is no more than one with a sign or a percent mark."""
    while node.op in ("neg", "percent"):
        node = node.args[0]
    return node if node.op == "num" else None


def division(node: Node) -> tuple[Node, Node] | None:
    """The dividend and the divisor, if the node's last operation is a division."""
    if node.op == "mul" and len(node.args) > 1 and node.args[-1].op == "inverse":
        return node._replace(args=node.args[:-1]), node.args[-1].args[0]
    return None
