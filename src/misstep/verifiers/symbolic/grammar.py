"""Sums, products, powers, brackets, numbers and variables."""

import re
from fractions import Fraction
from functools import lru_cache

from misstep.verifiers.symbolic.cursor import END, Cursor, UnreadableError
from misstep.verifiers.symbolic.expression import Node, apply, number, variable, variables
from misstep.verifiers.symbolic.lexer import Token
from misstep.verifiers.symbolic.matrices import MAX_SIDE

MAX_DEPTH = 24
_MAX_DIGITS = 600
_SUFFIXES = frozenset("^!%°")
_ENDS_PRODUCT = ("end", "close")
_MAX_SUFFIXES = 4
_MIXED_FRACTION_TOKENS = len(["frac", "{", "n", "}", "{", "n", "}"])
_CLOSERS = {"(": ")", "[": "]", "{": "}", "⌊": "⌋", "⌈": "⌉", "⟨": "⟩"}
_NUMBER = re.compile(r"(\d*)(?:\.(\d*)(?:\\\w+\{(\d+)\})?)?(?:[eE]([-+]?\d+))?")


@lru_cache(maxsize=4_096)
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


def _matrix(rows: list[list[Node]]) -> Node:
    width = len(rows[0])
    if max(width, len(rows)) > MAX_SIDE or any(len(row) != width for row in rows):
        raise UnreadableError
    return Node("matrix", tuple(entry for row in rows for entry in row), value=Fraction(width))


def _is_binomial(arguments: tuple[Node, ...]) -> bool:
    if len(arguments) != 2 or any(argument.op != "num" for argument in arguments):
        return False
    total, chosen = arguments
    return total.value > 1 and total.value >= chosen.value


class Grammar(Cursor):
    def whole(self) -> Node:
        node = self._expression()
        if self._next is not END:
            raise UnreadableError
        return node

    def _expression(self) -> Node:
        terms = [self._product()]
        while self._next.text in ("+", "-"):
            negative = self._take().text == "-"
            term = self._product()
            signed = apply("neg", term) if negative else term
            if term.op == "percent" and terms[0].op != "percent" and self._choose("markup"):
                self._descend()  # 80 + 25% = 100. All that went before moves down a level.
                terms = [apply("mul", apply("add", *terms), apply("add", number(1), signed))]
            else:
                terms.append(signed)
        return terms[0] if len(terms) == 1 else apply("add", *terms)

    def _product(self) -> Node:
        factors = [self._signed()]
        divided = False
        while True:
            if self._next.text in ("*", "/", "÷"):
                sign = self._take()
                tight = sign.text == "/" and self._next.start == sign.end
                factor = self._signed()
                if (
                    sign.text == "*"
                    and factor.op == "matrix"
                    and len(factor.args) == 3
                    and factors[-1].op == "matrix"
                    and self._choose("cross")
                ):
                    factors[-1] = apply("cross", factors[-1], factor)
                elif sign.text == "*":
                    factors.append(factor)
                elif tight and divided and self._choose("slash"):
                    factors[-1] = apply("mul", factors[-1], factor)  # 6 ÷ 1/2
                else:
                    factors.append(apply("inverse", factor))
                divided = sign.text != "*" and not (tight and divided)
            elif self._next.kind not in _ENDS_PRODUCT and self._starts_factor():
                set_off = self._next.text == "(" and self._last.end < self._next.start
                factor = self._power()
                if set_off and not variables(factor) and self._choose("remark"):
                    continue  # 45 (1-9) + 855 (10-99)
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
        if token.text in ("|", "‖"):
            return not self._bars
        if token.text == "d" and self._integrals:
            return False
        return token.kind in ("var", "open", "cmd") and token.text not in ("choose", "mod", "pmod")

    def _signed(self) -> Node:
        negative = False
        while self._next.text in ("+", "-"):
            negative ^= self._take().text == "-"
        node = self._power()
        return apply("neg", node) if negative else node

    def _power(self) -> Node:
        self._descend()
        node = self._atom()
        if self._next.text in _SUFFIXES:
            node = self._with_suffixes(node)
        self._depth -= 1
        return node

    def _descend(self) -> None:
        """Whatever can deepen the tree again and again must pass here."""
        self._depth += 1
        if self._depth > MAX_DEPTH:
            raise UnreadableError

    def _with_suffixes(self, node: Node) -> Node:
        for _ in range(_MAX_SUFFIXES):
            if self._next.text not in _SUFFIXES:
                break
            if "°" in self._ahead(3) and (
                self._accept("°") or self._accept("^", "°") or self._accept("^", "{", "°", "}")
            ):
                node = apply("degrees", node) if self._angles or self._choose("radians") else node
            elif self._accept("^"):
                node = apply("pow", node, self._exponent())
            elif self._accept("!"):
                if self._next.text == "!":
                    raise UnreadableError
                node = apply("factorial", node)
            elif self._accept("%"):
                node = node if self._choose("percent") else apply("percent", node)
        return node

    def _exponent(self) -> Node:
        if self._next.text == "{":
            node = self._argument()
            if self._next.text == "^":
                raise UnreadableError
            return node
        if self._next.kind == "var":
            return self._letter(self._take().text)
        if self._next.text == "+":
            raise UnreadableError  # A limit from the right.
        if self._next.text.isdigit() and self._next.text[1:] and self._choose("one digit"):
            # LaTeX raises one character, so 3^24 may be 3² × 4.
            node = self._argument()
            self._put_back(END.read_as("op", "*"))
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
                self._put_back(token.read_as("num", token.text[1:]))
            return number(int(token.text[0]))
        if token.kind == "var":
            return self._letter(self._take().text)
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
        if token.kind == "open" and token.text.endswith("matrix"):
            grid = self._grid(token.text)
            return apply("det", grid) if token.text == "vmatrix" else grid
        if token.text in ("|", "‖"):
            self._bars += 1
            node = self._expression()
            self._bars -= 1
            self._take(token.text)
            return apply("abs", node)
        if token.text in _CLOSERS:
            return self._group(token.text)
        raise UnreadableError

    def _group(self, opener: str) -> Node:
        bars, self._bars = self._bars, 0
        node = self._expression()
        if self._accept("choose"):
            node = apply("binom", node, self._expression())
        elif opener in "(⟨" and (self._accept(",") or self._accept(",,")):
            node = _matrix([[node, *self._list()]])
        self._take(_CLOSERS[opener])
        self._bars = bars
        if opener in "⌊⌈":
            return apply("floor" if opener == "⌊" else "ceil", node)
        return apply("floor", node) if opener == "[" and self._choose("floor") else node

    def _list(self, separator: str = ",") -> list[Node]:
        items = [self._expression()]
        while self._accept(separator) or (separator == "," and self._accept(",,")):
            items.append(self._expression())
        return items

    def _arguments(self) -> list[Node]:
        self._take("(")
        items = self._list()
        self._take(")")
        return items

    def _grid(self, name: str) -> Node:
        rows = [self._list("&")]
        while self._accept("\\\\") and self._next.text != name:
            rows.append(self._list("&"))
        self._take(name)
        return _matrix(rows)

    def _number(self, token: Token) -> Node:
        node = read_number(token.text)
        if not (self._next.kind == "num" or self._next.text in ("_", "frac")):
            return node
        if not token.text.isdigit():
            if node.unit and self._next.text == "frac" and self._choose("mixed"):
                return apply("add", node, apply("mul", number(node.unit), self._atom()))  # 1.66⅔
            return node
        if self._accept("_"):
            try:
                return number(int(token.text, int(self._subscript()) or 1))
            except ValueError:
                raise UnreadableError from None
        ahead = self._ahead(_MIXED_FRACTION_TOKENS)
        shape = "".join("n" if text.isdigit() else text for text in ahead)
        if shape.startswith("n/n"):
            top, _, bottom = (read_number(self._take().text.strip("/") or "0") for _ in range(3))
            return apply("add", node, apply("mul", top, apply("inverse", bottom)))
        if shape.startswith(("frac{n}{n}", "fracn")) and not self._choose("mixed"):
            return apply("add", node, self._atom())
        return node

    def _variable(self, name: str) -> Node:
        if self._next.text not in ("_", "'", "(", "^"):
            return self._letter(name)
        if self._accept("_"):
            name += "_" + self._subscript()
        while self._accept("'"):
            name += "'"
        if self._next.text == "(" and (
            name[0] in self._notation.functions or not name.islower() or name[1:]
        ):
            ahead = self._rest[::-1]
            arguments = tuple(self._arguments())
            if name == "C" and _is_binomial(arguments):
                return Node("binom", arguments)
            written = "".join(token.text for token in ahead[: len(ahead) - len(self._rest)])
            return Node("call", arguments, name, written=name + written)
        if self._next.text == "^" and name in "fgh" and self._ahead(3) == ["^", "{", "-"]:
            raise UnreadableError
        return self._letter(name)

    def _letter(self, name: str) -> Node:
        if name == "i" and self._notation.imaginary:
            return Node("i")
        if name == "e" and self._notation.euler:
            return apply("exp", number(1))
        return variable(name)

    def _subscript(self) -> str:
        if not self._accept("{"):
            return self._take().text
        parts = []
        while not self._accept("}"):
            parts.append(self._take().text)
        return "".join(parts)

    def _command(self, name: str) -> Node:
        raise NotImplementedError
