"""The tokens of one side → a tree for each reasonable way to read them."""

import re
from collections.abc import Sequence
from fractions import Fraction

from misstep.verifiers.symbolic.expression import Node, apply, number, walk
from misstep.verifiers.symbolic.lexer import Token

MAX_TOKENS = 600
MAX_DEPTH = 24
_MAX_DIGITS = 600
_MAX_READINGS = 12

_END = Token("end", "", -1, -1)
_CLOSERS = {"(": ")", "[": "]", "{": "}", "⌊": "⌋", "⌈": "⌉"}
_TRIGONOMETRIC = ("sin", "cos", "tan", "cot", "sec", "csc")
_PREFIX = (*_TRIGONOMETRIC, "arcsin", "arccos", "arctan", "log", "ln", "lg", "exp", "abs", "ceil")
_DEGREE = apply("mul", Node("pi"), number(Fraction(1, 180)))
_NUMBER = re.compile(r"(\d*)(?:\.(\d*)(?:\\\w+\{(\d+)\})?)?(?:[eE]([-+]?\d+))?")


class UnreadableError(Exception):
    """The side holds something that the checker does not know."""


def readings(tokens: Sequence[Token]) -> tuple[Node, ...]:
    """The usual reading first. Empty if the side cannot be read, or in too many ways."""
    if not 0 < len(tokens) <= MAX_TOKENS:
        return ()
    found: list[Node] = []
    pending: list[dict[str, int]] = [{}]
    for choices in pending:
        parser = _Parser(tokens, dict(choices), pending)
        try:
            found.append(parser.whole())
        except UnreadableError:
            return ()
        if len(pending) > _MAX_READINGS:
            return ()
    return tuple(found)


def read_number(text: str) -> Node:
    match = _NUMBER.match(text)
    # With a leading zero, digits are a time of day or a code.
    if not match or len(text) > _MAX_DIGITS or re.match(r"0\d", text):
        raise UnreadableError
    whole, decimals, repeating, exponent = match.groups(default="")
    unit = Fraction(10) ** (int(exponent or 0) - len(decimals))
    value = int(whole + decimals or 0) * unit
    if repeating:
        return number(value + unit * Fraction(int(repeating), 10 ** len(repeating) - 1))
    return number(value, unit if decimals else None)


class _Parser:
    def __init__(
        self, tokens: Sequence[Token], choices: dict[str, int], pending: list[dict[str, int]]
    ) -> None:
        self._rest = [_END, *(token for token in reversed(tokens) if token.kind != "unit")]
        self._choices = choices
        self._pending = pending
        self._depth = self._bars = self._angles = 0
        self._last = _END

    def _choose(self, question: str, options: int = 2) -> int:
        """This reading's answer to an ambiguity. The other answers are queued as readings."""
        if question not in self._choices:
            self._pending += [{**self._choices, question: other} for other in range(1, options)]
            self._choices[question] = 0
        return self._choices[question]

    @property
    def _next(self) -> Token:
        return self._rest[-1]

    def _ahead(self, count: int) -> list[str]:
        return [token.text for token in self._rest[: -count - 1 : -1]]

    def _take(self, expected: str | None = None) -> Token:
        if self._next is _END or expected not in (None, self._next.text):
            raise UnreadableError
        self._last = self._rest.pop()
        return self._last

    def _accept(self, *texts: str) -> bool:
        if self._ahead(len(texts)) != list(texts):
            return False
        for _ in texts:
            self._take()
        return True

    def whole(self) -> Node:
        node = self._expression()
        if self._next is not _END:
            raise UnreadableError
        return node

    def _expression(self) -> Node:
        terms = [self._product()]
        while self._next.text in ("+", "-"):
            negative = self._take().text == "-"
            term = self._product()
            if term.op == "percent" and terms[0].op != "percent" and self._choose("markup"):
                term = apply("mul", apply("add", *terms), term)  # 80 + 25% = 100
            terms.append(apply("neg", term) if negative else term)
        return terms[0] if len(terms) == 1 else apply("add", *terms)

    def _product(self) -> Node:
        factors = [self._signed()]
        divided = False
        while True:
            if self._next.text in ("*", "/", "÷"):
                sign = self._take()
                tight = sign.text == "/" and self._next.start == sign.end
                factor = self._signed()
                if sign.text == "*":
                    factors.append(factor)
                elif tight and divided and self._choose("slash"):
                    factors[-1] = apply("mul", factors[-1], factor)  # 6 ÷ 1/2
                else:
                    factors.append(apply("inverse", factor))
                divided = sign.text != "*" and not (tight and divided)
            elif self._starts_factor():
                factor = self._power()
                inside = factors[-1].op == "inverse" and self._choose("juxtaposed")
                factors.append(apply("inverse", factor) if inside else factor)  # 1/2x
            else:
                return factors[0] if len(factors) == 1 else apply("mul", *factors)

    def _starts_factor(self) -> bool:
        token = self._next
        if token.kind == "num":
            # "2 3" is no product, but "(1/2) 3" and "3! 4!" are.
            return self._last.text in (")", "!") or (
                self._ahead(2)[1:] == ["^"] and self._last.text == "}"
            )
        if token.text == "|":
            return not self._bars
        return token.kind in ("var", "open", "cmd") and token.text not in ("choose", "mod", "pmod")

    def _signed(self) -> Node:
        negative = False
        while self._next.text in ("+", "-"):
            negative ^= self._take().text == "-"
        node = self._power()
        return apply("neg", node) if negative else node

    def _power(self) -> Node:
        self._depth += 1
        if self._depth > MAX_DEPTH:
            raise UnreadableError
        node = self._atom()
        for _ in range(4):
            if self._accept("°") or self._accept("^", "°") or self._accept("^", "{", "°", "}"):
                node = apply("degrees", node) if self._angles or self._choose("radians") else node
            elif self._accept("^"):
                node = apply("pow", node, self._exponent())
            elif self._accept("!"):
                if self._next.text == "!":
                    raise UnreadableError
                node = apply("factorial", node)
            elif self._accept("%"):
                node = node if self._choose("percent") else apply("percent", node)
            else:
                break
        self._depth -= 1
        return node

    def _exponent(self) -> Node:
        if self._next.text == "{":
            node = self._argument()
            if self._next.text == "^":
                raise UnreadableError
            return node
        if self._next.kind == "var":
            return Node("var", name=self._take().text)
        if self._next.text.isdigit() and self._next.text[1:] and self._choose("one digit"):
            # LaTeX raises one character, so 3^24 may be 3² × 4.
            node = self._argument()
            self._rest.append(_END._replace(kind="op", text="*"))
            return node
        if self._next.kind == "num" and self._ahead(2)[1:] != ["^"]:
            node = read_number(self._take().text)
            if self._next.text == "/" and node.value == 1 and self._choose("root"):
                self._take()
                return apply("inverse", self._power())  # 8^1/3
            return node
        return self._signed()

    def _argument(self) -> Node:
        """What a LaTeX command takes: a group, or one character."""
        token = self._next
        if token.kind == "num" and token.text.isdigit():
            self._take()
            if token.text[1:]:
                self._rest.append(token._replace(text=token.text[1:]))
            return number(int(token.text[0]))
        if token.kind == "var":
            return Node("var", name=self._take().text)
        if token.text not in ("{", "pi"):
            raise UnreadableError
        return self._atom()

    def _atom(self) -> Node:
        token = self._take()
        if token.kind == "num":
            return self._number(token)
        if token.kind == "var":
            return self._variable(token.text)
        if token.kind == "cmd":
            return self._command(token.text)
        if token.text == "|":
            self._bars += 1
            node = self._expression()
            self._bars -= 1
            self._take("|")
            return apply("abs", node)
        if token.text in _CLOSERS:
            return self._group(token.text)
        raise UnreadableError

    def _group(self, opener: str) -> Node:
        bars, self._bars = self._bars, 0
        node = self._expression()
        if self._accept("choose"):
            node = apply("binom", node, self._expression())
        self._take(_CLOSERS[opener])
        self._bars = bars
        if opener in "⌊⌈":
            return apply("floor" if opener == "⌊" else "ceil", node)
        return apply("floor", node) if opener == "[" and self._choose("floor") else node

    def _number(self, token: Token) -> Node:
        node = read_number(token.text)
        if not token.text.isdigit():
            return node
        shape = "".join("n" if text.isdigit() else text for text in self._ahead(7))
        if shape.startswith("n/n"):
            top, _, bottom = (read_number(self._take().text.strip("/") or "0") for _ in range(3))
            return apply("add", node, apply("mul", top, apply("inverse", bottom)))
        if shape.startswith(("frac{n}{n}", "fracn")) and not self._choose("mixed"):
            return apply("add", node, self._atom())
        return node

    def _variable(self, name: str) -> Node:
        if self._accept("_"):
            name += "_" + self._subscript()
        while self._accept("'"):
            name += "'"
        if self._next.text == "(":
            raise UnreadableError
        return Node("var", name=name)

    def _subscript(self) -> str:
        if not self._accept("{"):
            return self._take().text
        parts = []
        while not self._accept("}"):
            parts.append(self._take().text)
        return "".join(parts)

    def _command(self, name: str) -> Node:
        if name == "pi":
            return Node("pi")
        if name == "boxed":
            return self._argument()
        if name in ("frac", "binom"):
            top, bottom = self._argument(), self._argument()
            return (
                apply("mul", top, apply("inverse", bottom))
                if name == "frac"
                else apply(name, top, bottom)
            )
        if name in ("sqrt", "cbrt"):
            degree = number(2 if name == "sqrt" else 3)
            if self._accept("["):
                degree = self._expression()
                self._take("]")
            return apply("root", self._atom(), degree)
        if name in _PREFIX:
            return self._function(name)
        raise UnreadableError

    def _function(self, name: str) -> Node:
        base = self._base() if name == "log" and self._accept("_") else None
        power = self._exponent() if self._accept("^") else None
        if power == apply("neg", number(1)) and name in ("sin", "cos", "tan"):
            name, power = f"arc{name}", None
        self._angles += name in _TRIGONOMETRIC
        if self._next.text in ("(", "["):
            argument = self._atom()
            if self._next.text == "^" and self._choose("power of argument"):
                self._take()
                argument = apply("pow", argument, self._exponent())
        else:
            factors = [self._power()]
            while (
                self._next.kind == "var"
                or self._next.text == "pi"
                or (self._next.text in ("sqrt", "frac") and self._choose("long argument"))
            ):
                factors.append(self._power())
            if self._next.text == "/" and self._choose("divided argument"):
                self._take()
                factors.append(apply("inverse", self._power()))
            argument = apply("mul", *factors)
        self._angles -= name in _TRIGONOMETRIC
        node = self._applied(name, argument, base)
        return apply("pow", node, power) if power else node

    def _base(self) -> Node:
        return read_number(self._take().text) if self._next.kind == "num" else self._argument()

    def _applied(self, name: str, argument: Node, base: Node | None) -> Node:
        if name in ("log", "lg"):
            bases = (number(10), apply("exp", number(1)), number(2))
            base = base or bases[self._choose("logarithm", len(bases))]
            return apply("mul", apply("ln", argument), apply("inverse", apply("ln", base)))
        if name in _TRIGONOMETRIC:
            marked = any(
                part.op in ("degrees", "pi", "var") or "arc" in part.op for part in walk(argument)
            )
            return apply(
                name, argument if marked or self._choose("angle") else apply("degrees", argument)
            )
        if name == "arctan" and (turn := self._choose("quadrant", 3)):
            return apply(
                "add", apply(name, argument), apply("mul", number(3 - 2 * turn), Node("pi"))
            )
        if name.startswith("arc") and not self._angles and self._choose("angle"):
            return apply("mul", apply(name, argument), apply("inverse", _DEGREE))
        return apply(name, argument)
