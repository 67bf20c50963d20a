"""Phrases → chains: sides joined by relations, as in `a = b < c`."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

from misstep.verifiers.symbolic.expression import Node, literal, variables
from misstep.verifiers.symbolic.lexer import Token, tokenize
from misstep.verifiers.symbolic.parser import readings
from misstep.verifiers.symbolic.phrases import Phrase, phrases

_TYPESET = (
    (r"\\(?:left|right)\b|\\[,;! $()\[\]\\]|[$&]|<<[^<>]*>>", ""),
    (r"\\(?:boxed|text|mathrm)\{([^{}]*)\}", r"\1"),
    (r"(?<![\d}^/])\\[dt]?frac\{(\d+)\}\{(\d+)\}(?![\w^\\(])", r"\1/\2"),
    (r"\\times\b", "×"),
    (r"\\cdot\b", "·"),
    (r"\\div\b", "÷"),
    (r"\\%", "%"),
)


@dataclass
class Side:
    tokens: list[Token]
    whole: bool
    """False where the prose around it may be part of it."""
    units: list[str]

    @property
    def span(self) -> tuple[int, int]:
        return self.tokens[0].start, max(token.end for token in self.tokens[-3:])

    @cached_property
    def readings(self) -> tuple[Node, ...]:
        return readings(self.tokens) if self.whole else ()

    @cached_property
    def variables(self) -> frozenset[str]:
        return frozenset().union(*map(variables, self.readings))

    @property
    def literal(self) -> Node | None:
        """The number, if the side is just one."""
        return literal(self.readings[0]) if self.readings else None


@dataclass
class Link:
    left: Side
    relation: str
    right: Side
    chain: "Chain"

    @property
    def span(self) -> tuple[int, int]:
        return self.left.span[0], self.right.span[1]


@dataclass
class Chain:
    step: int
    text: str
    """The whole step."""
    sides: list[Side]
    relations: list[str]
    span: tuple[int, int]

    def links(self) -> Iterator[Link]:
        """The links whose sides can both be read."""
        for (left, right), relation in zip(pairwise(self.sides), self.relations, strict=True):
            if left.readings and right.readings:
                yield Link(left, relation, right, self)

    def quote(self, side: Side) -> str:
        """A side as a finding quotes it: on one line, and with the plainest LaTeX typeset."""
        text = self.text[slice(*side.span)]
        text += "}" * (text.count("{") - text.count("}"))
        for pattern, replacement in _TYPESET:
            text = re.sub(pattern, replacement, text)
        text = " ".join(text.split())
        return text if len(text) <= 120 else f"{text[:70]} … {text[-45:]}"


def chains(step: int, text: str) -> Iterator[Chain]:
    for phrase in phrases(tokenize(text), text):
        if any(token.kind == "rel" for token in phrase.tokens):
            yield _chain(step, text, phrase)


def _chain(step: int, text: str, phrase: Phrase) -> Chain:
    groups: list[list[Token]] = [[]]
    relations = []
    depth = 0
    for token in phrase.tokens:
        depth += (token.kind == "open") - (token.kind == "close")
        if token.kind == "rel" and depth == 0:
            relations.append(token.text)
            groups.append([])
        else:
            groups[-1].append(token)
    sides = [
        Side(group, True, [word for t in group if t.kind == "unit" for word in t.text.split()])
        for group in groups
    ]
    sides[0].whole = phrase.whole_left
    sides[-1].whole &= phrase.whole_right
    sides[-1].units += phrase.trailing
    return Chain(step, text, sides, relations, (phrase.tokens[0].start, phrase.tokens[-1].end))
