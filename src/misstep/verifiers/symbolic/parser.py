"""The tokens of one side → a tree for each reasonable way to read them."""

import re
from collections.abc import Sequence
from contextlib import suppress
from fractions import Fraction
from itertools import takewhile

from misstep.verifiers.symbolic.cursor import UnreadableError
from misstep.verifiers.symbolic.expression import Node, apply, number, variable, walk
from misstep.verifiers.symbolic.grammar import Grammar, read_number
from misstep.verifiers.symbolic.lexer import Token
from misstep.verifiers.symbolic.notation import Notation

MAX_TOKENS = 600
_MAX_READINGS = 12
_TRIGONOMETRIC = ("sin", "cos", "tan", "cot", "sec", "csc")
_PREFIX = (
    *_TRIGONOMETRIC,
    "arcsin",
    "arccos",
    "arctan",
    "log",
    "ln",
    "lg",
    "exp",
    "abs",
    "ceil",
    "cis",
    "det",
)
_LEIBNIZ = re.compile(r"\{d[^\W\d]\}\{d[^\W\d]\}")
_LEIBNIZ_TOKENS = len("{dy}{dx}")
_HALF_TURNS = (0, 1, -1)
"""The multiples of π by which an arctangent may be meant to lie in another quadrant."""
_DEGREE = apply("mul", Node("pi"), number(Fraction(1, 180)))


def readings(tokens: Sequence[Token], notation: Notation) -> tuple[Node, ...]:
    """The usual reading first. Empty if the side cannot be read, or in too many ways."""
    if not 0 < len(tokens) <= MAX_TOKENS:
        return ()
    if len(tokens) == 1 and tokens[0].text.isdigit() and tokens[0].kind == "num":
        with suppress(UnreadableError):
            return (read_number(tokens[0].text),)
    if len(tokens) == 1 and tokens[0].kind == "var" and tokens[0].text not in "ei":
        return (variable(tokens[0].text),)
    found: list[Node] = []
    pending: list[dict[str, int]] = [{}]
    for choices in pending:
        parser = _Parser(tokens, notation, dict(choices), pending)
        try:
            found.append(parser.whole())
        except UnreadableError:
            return ()
        if len(pending) > _MAX_READINGS:
            return ()
    return tuple(found)


class _Parser(Grammar):
    """Adds the named functions and LaTeX's commands."""

    def _command(self, name: str) -> Node:
        if name == "pi":
            return Node("pi")
        if name == "boxed":
            return self._argument()
        if name in ("gcd", "lcm"):
            inside = takewhile(lambda token: token.text != ")", reversed(self._rest))
            if any(t.kind == "num" and t.end - t.start > len(t.text) for t in inside):
                raise UnreadableError  # (12,345) may be one number or two.
            if len(arguments := self._arguments()) < 2:
                raise UnreadableError
            return apply(name, *arguments)
        if name in ("sum", "prod", "int"):
            return self._integral() if name == "int" else self._series(name)
        if name == "frac" and self._accept("{", "d", "}", "{", "d"):
            letter = self._take().text
            self._take("}")
            return Node("derivative", (self._body(),), letter)
        if name == "frac" and _LEIBNIZ.match("".join(self._ahead(_LEIBNIZ_TOKENS))):
            raise UnreadableError
        if name in ("frac", "binom"):
            top, bottom = self._argument(), self._argument()
            if name == "binom":
                return apply(name, top, bottom)
            return apply("mul", top, apply("inverse", bottom))
        if name in ("sqrt", "cbrt"):
            return self._root(number(2 if name == "sqrt" else 3))
        if name in _PREFIX:
            return self._function(name)
        raise UnreadableError

    def _root(self, degree: Node) -> Node:
        if self._accept("["):
            degree = self._expression()
            self._take("]")
        self._descend()
        radicand = self._atom()
        self._depth -= 1
        return apply("root", radicand, degree)

    def _body(self) -> Node:
        """What a sum or a derivative applies to: a bracket or a term, or maybe all that follows."""
        if self._next.text in ("(", "[") and self._choose("bracket only"):
            return self._power()
        return self._expression() if self._choose("long body") else self._product()

    def _series(self, name: str) -> Node:
        self._take("_")
        self._take("{")
        index = self._take().text
        self._take("=")
        first = self._expression()
        self._take("}")
        self._take("^")
        return Node(name, (first, self._exponent(), self._body()), index)

    def _integral(self) -> Node:
        self._take("_")
        start = self._argument()
        self._take("^")
        end = self._argument()
        self._integrals += 1
        body = self._expression()
        self._integrals -= 1
        self._take("d")
        return Node("integral", (start, end, body), self._take().text)

    def _function(self, name: str) -> Node:
        base = self._base() if name == "log" and self._accept("_") else None
        power = self._exponent() if self._accept("^") else None
        if power == apply("neg", number(1)) and name in ("sin", "cos", "tan"):
            name, power = f"arc{name}", None
        if power == apply("neg", number(1)):
            raise UnreadableError
        takes_angle = name in (*_TRIGONOMETRIC, "cis")
        if takes_angle:
            self._angles += 1
        if self._next.text in ("(", "["):
            argument = self._atom()
            if self._next.text == "^" and self._choose("power of argument"):
                self._take()
                argument = apply("pow", argument, self._exponent())
        else:
            factors = [self._power()]
            while (
                (self._next.kind == "var" and self._starts_factor())
                or self._next.text == "pi"
                or (self._next.text in ("sqrt", "frac") and self._choose("long argument"))
            ):
                factors.append(self._power())
            if self._next.text == "/" and self._choose("divided argument"):
                self._take()
                factors.append(apply("inverse", self._power()))
            argument = apply("mul", *factors)
        if takes_angle:
            self._angles -= 1
        node = self._applied(name, argument, base)
        return apply("pow", node, power) if power else node

    def _base(self) -> Node:
        return read_number(self._take().text) if self._next.kind == "num" else self._argument()

    def _applied(self, name: str, argument: Node, base: Node | None) -> Node:
        if name in ("log", "lg"):
            bases = (number(10), apply("exp", number(1)), number(2))
            base = base or bases[self._choose("logarithm", len(bases))]
            return apply("mul", apply("ln", argument), apply("inverse", apply("ln", base)))
        if name in (*_TRIGONOMETRIC, "cis"):
            marked = any(
                part.op in ("degrees", "pi", "var") or "arc" in part.op for part in walk(argument)
            )
            in_radians = marked or self._choose("angle")
            return apply(name, argument if in_radians else apply("degrees", argument))
        if name == "arctan" and (turn := self._choose("quadrant", len(_HALF_TURNS))):
            shift = apply("mul", number(_HALF_TURNS[turn]), Node("pi"))
            return apply("add", apply(name, argument), shift)
        if name.startswith("arc") and not self._angles and self._choose("angle"):
            return apply("mul", apply(name, argument), apply("inverse", _DEGREE))
        return apply(name, argument)
