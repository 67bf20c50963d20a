"""Phrases → chains: sides joined by relations, as in `a = b < c`."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise

from misstep.verifiers.symbolic.boundaries import doubt
from misstep.verifiers.symbolic.expression import Node, literal, variables
from misstep.verifiers.symbolic.lexer import Token, tokenize
from misstep.verifiers.symbolic.notation import Notation
from misstep.verifiers.symbolic.parser import readings
from misstep.verifiers.symbolic.phrases import Phrase, phrases
from misstep.verifiers.symbolic.quoting import quoted
from misstep.verifiers.symbolic.units import measure

_FARTHEST = 400
_MOST_STEPS_BETWEEN = 2
_ORDINAL = re.compile(r"(?<!per )\bsecond (?=\w)")


@dataclass(eq=False)
class Side:
    tokens: list[Token]
    text: str
    """The whole step."""
    notation: Notation
    whole: bool
    """False where the prose around it may be part of it."""
    units: list[str]
    modulus: Node | None = None

    @property
    def span(self) -> tuple[int, int]:
        return self.tokens[0].start, self.tokens[-1].end

    @cached_property
    def readings(self) -> tuple[Node, ...]:
        return readings(self.tokens, self.notation) if self.whole else ()

    def read_as(self, trees: list[Node]) -> "Side":
        other = replace(self)
        other.readings = tuple(trees)
        return other

    def with_either_sign(self) -> "Side":
        """A side of numbers with one ±, read once with each sign."""
        marks = [n for n, token in enumerate(self.tokens) if token.text == "±"]
        if len(marks) != 1 or not self.whole or any(t.kind == "var" for t in self.tokens):
            return self
        [mark], trees = marks, list[Node]()
        for sign in "+-":
            tokens = self.tokens.copy()
            tokens[mark] = tokens[mark].read_as("op", sign)
            trees += readings(tokens, self.notation)
        return self.read_as(trees)

    @cached_property
    def variables(self) -> frozenset[str]:
        trees = self.readings
        return variables(trees[0]) if len(trees) == 1 else frozenset().union(*map(variables, trees))

    @property
    def literal(self) -> Node | None:
        """The number, if the side is just one."""
        return literal(self.readings[0]) if self.readings else None

    @property
    def name(self) -> str | None:
        """The variable, if the side is just one."""
        return self.readings[0].name if self.readings and self.readings[0].op == "var" else None

    @property
    def is_measured(self) -> bool:
        """Whether it holds a unit or ends in one. After algebra, any other word is prose."""
        return any(map(measure, self.units)) or any(token.kind == "unit" for token in self.tokens)

    @property
    def follows_a_bullet(self) -> bool:
        return self.text.endswith("- ", 0, self.span[0])

    @cached_property
    def quote(self) -> str:
        return quoted(self.text, self.span)


@dataclass(eq=False)
class Link:
    left: Side
    relation: str
    right: Side
    chain: "Chain"
    modulus: Node | None = None
    restates: bool = False
    """Whether the sides end one line and open the next, which repeats its left side."""
    is_cued: bool = False
    """Whether words say that such a line follows from the one before."""


@dataclass(eq=False)
class Chain:
    """With one side and no relation, it is an expression that stands alone."""

    step: int
    text: str
    sides: list[Side]
    relations: list[str]
    span: tuple[int, int]
    phrase: Phrase
    modulus: Node | None = None
    continues: bool = False
    """Whether its first side is the last one of the chain before."""

    @property
    def position(self) -> tuple[int, int]:
        return self.step, self.span[0]

    @property
    def written(self) -> str:
        return self.text[slice(*self.span)]

    def links(self) -> Iterator[Link]:
        """The links whose sides can both be read."""
        alike = self.modulus and len({side.modulus for side in self.sides} - {None}) == 1
        for (left, right), relation in zip(pairwise(self.sides), self.relations, strict=True):
            if not (right.readings or left.readings):
                left, right = left.with_either_sign(), right.with_either_sign()
            if right.readings and left.readings:
                near = left.modulus or right.modulus or (self.modulus if relation == "≡" else None)
                yield Link(left, relation, right, self, near if alike else None)

    def doubt(self, right: Side) -> str | None:
        """Why this side, or the one before it, may be part of something else."""
        if right not in self.sides[1:]:
            return None
        sides, phrase = [side.tokens for side in self.sides], self.phrase
        return doubt(phrase.before, sides, phrase.after, self.text, self.sides.index(right) - 1)

    def gap_after(self, earlier: "Chain", steps: Sequence[str] = ()) -> str | None:
        """The text between the two, if it is short. Given the steps, it may hold whole ones."""
        (_, start), (end, _) = earlier.span, self.span
        if self.step == earlier.step:
            return self.text[start:end] if end - start < _FARTHEST else None
        skipped = self.step - earlier.step - 1
        if skipped > (_MOST_STEPS_BETWEEN if steps else 0):
            return None
        between = steps[earlier.step + 1 : self.step]
        if len(earlier.text) - start + sum(map(len, between)) + end >= _FARTHEST:
            return None
        return "\n".join([earlier.text[start:], *between, self.text[:end]])


def chains(step: int, text: str, notation: Notation) -> Iterator[Chain]:
    for phrase in phrases(tokenize(text, notation.units), text):
        chain = _chain(step, text, phrase, notation)
        if len(chain.relations) > 1 and len(parts := list(_apart(phrase))) > 1:
            yield from (_chain(step, text, part, notation) for part in parts)
        else:
            yield chain


def _apart(phrase: Phrase) -> Iterator[Phrase]:
    """Equations whose line break was lost: "2(x + 1) = 3(x - 1) 2x + 2 = 3x - 3"."""
    tokens = phrase.tokens
    relations = [place for place, token in enumerate(tokens) if token.kind == "rel"]
    start = 0
    for first, last in pairwise(relations):
        seams = [
            place
            for place in range(first + 2, last)
            if tokens[place].kind == "num" and _is_seam(tokens, place)
        ]
        if len(seams) == 1:
            yield Phrase(tokens[start : seams[0]], phrase.whole_left or start > 0, True, [], [])
            [start] = seams
    yield phrase._replace(tokens=tokens[start:], whole_left=True) if start else phrase


def _is_seam(tokens: list[Token], place: int) -> bool:
    """A number that follows a value after a mere space, and is no fraction or group of digits."""
    before, token, after = tokens[place - 1 : place + 2]
    if before.end == token.start or after.text == "^":
        return False
    if before.kind == "num":
        is_operand = tokens[place - 2].kind == "cmd" or tokens[place - 2].text in "_^"
        return not is_operand and after.text != "/" and len(token.text) != len("000")
    return before.text == ")"


def _chain(step: int, text: str, phrase: Phrase, notation: Notation) -> Chain:
    side = Side([], text, notation, True, [])
    sides = [side]
    relations = []
    depth, is_modular = 0, False
    for token in phrase.tokens:
        kind = token.kind
        if kind == "rel" and depth == 0:
            relations.append(token.text)
            sides.append(side := Side([], text, notation, True, []))
            continue
        side.tokens.append(token)
        if kind == "open":
            depth += 1
        elif kind == "close":
            depth -= 1
        elif kind == "cmd":
            is_modular |= token.text in ("mod", "pmod")
        elif kind == "unit":
            side.units += _ORDINAL.sub("", token.text).split()
    sides[0].whole = phrase.whole_left
    sides[-1].whole &= phrase.whole_right
    sides[-1].units += phrase.trailing
    if side.tokens and side.tokens[-1].text == "!":
        _allow_exclamation(side, phrase)
    span = phrase.tokens[0].start, phrase.tokens[-1].end
    moduli = [_split_off_modulus(side) for side in sides] if is_modular else []
    return Chain(step, text, sides, relations, span, phrase, next(filter(None, moduli), None))


def _allow_exclamation(last: Side, phrase: Phrase) -> None:
    """ "6 × 5 = 30!" may end in no factorial."""
    if len(last.tokens) == len("n!") and sum(token.text == "!" for token in phrase.tokens) == 1:
        last.readings = last.readings and readings(last.tokens[:1], last.notation) + last.readings


def _split_off_modulus(side: Side) -> Node | None:
    tokens = side.tokens
    marks = [n for n, token in enumerate(tokens) if token.text in ("mod", "pmod")]
    if len(marks) == 1 and (mark := marks[0]):
        bracketed = tokens[mark - 1].text == "(" and tokens[-1].text == ")"
        side_end, modulus_end = (mark - 1, -1) if bracketed else (mark, None)
        if moduli := readings(tokens[mark + 1 : modulus_end], side.notation):
            side.tokens, side.modulus = tokens[:side_end], moduli[0]
    return side.modulus
