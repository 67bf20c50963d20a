"""Whether a phrase is a whole side, or a fragment of one that goes on in words.

A word may be an operand ("desk cost - 90") or take one ("day 1", "half of 10"). What it then stands
for is unknown, so the side is not read. Where that is only in doubt, the side is read, and can be
confirmed but never refuted.
"""

import re
from collections.abc import Sequence
from itertools import takewhile

from misstep.verifiers.symbolic.lexer import Token
from misstep.verifiers.symbolic.units import measure

ARITHMETIC = frozenset(
    "times plus minus divided multiplied over squared cubed factorial modulo choose twice half"
    " halves third thirds fourth fourths fifths tenths double triple power root raised".split()
)
CONNECTIVES = frozenset(
    "is are was were be been so and or then thus hence therefore which that because since if when"
    " where while we get gets gives give have has had equals equal as but means yields becomes"
    " find write factor note now also indeed check produces obtain us implies need"
    " satisfies".split()
)
"""They join statements, and are never part of a side."""
_CONTINUES_LEFT = (ARITHMETIC - {"raised"}) | set("than less base negative floor ceiling".split())
_CHANGES = frozenset("increased decreased increases decreases divisible".split())
"""What follows their "by" is an amount of its own."""
_CONTINUES_RIGHT = ARITHMETIC | {"more", "less", "fewer", "greater", "out", "percent", "base"}
_COMPARES = frozenset("more less fewer times".split())
_TAKES_OF = ARITHMETIC | set(
    "percent quarter quarters fifth sixth eighth tenth square cube reciprocal inverse out floor"
    " ceiling logarithm sine cosine tangent digits digit part magnitude derivative"
    " antiderivative integral conjugate coefficient degree limit remainder".split()
)
_KEEPS_THE_VALUE = frozenset(
    "total value factorization factorisation factor area volume probability".split()
)
"""The value of 2³ is 2³, but its sum of divisors is not."""
_PREPOSITIONS = frozenset("of to for at on from".split())
_NUMBERED = frozenset(
    "day days week weeks month months year years round step case level grade stage phase part"
    " option group team class store box bag tank floor game trip lap test row".split()
)
_DETERMINERS = frozenset("a an the per each every one that this first second last".split())
_PLACES = _PREPOSITIONS | set("in with under above below over".split())
_TIME_OF_DAY = re.compile(r"\d ?(?:[AaPp]\.?[Mm]\b|o'clock)")
_OPERATORS = ("+", "-", "*", "/", "÷")


def whole_left(before: list[Token], phrase: list[Token]) -> bool:
    first = phrase[0]
    if first.text == "+" or _opens_with_a_mark(phrase):
        return False
    if not before or before[-1].kind != "word":
        return True
    *earlier, word = before
    if word.text == "choose" and first.kind == "var":
        return True
    if word.end == first.start or word.text in _CONTINUES_LEFT:
        return False
    previous = earlier[-1] if earlier else Token("stop", ".", -1, -1)
    if word.text == "by" and (previous.text not in _CHANGES or before[0].kind != "word"):
        return False
    if word.text == "and":
        follows_a_result = (
            before[0].kind == "rel"
            and first.kind == "num"
            and all(token.text != "/" for token in phrase[1:2])
        )
        joins_numbers = previous.kind == "num" and first.kind != "var" and not follows_a_result
        return not joins_numbers and before[0].text not in ("of", "between")
    if word.text in CONNECTIVES:
        return True
    if previous.kind == "op" and previous.text in _OPERATORS[:3]:
        return False
    if first.text == "-":
        return len(phrase) > 1 and phrase[1].start == first.end
    if word.text == "of":
        if previous.kind not in ("word", "stop") or previous.text in _TAKES_OF:
            return False
        if previous.text in _KEEPS_THE_VALUE:
            return True
        if len(phrase) > 1 and phrase[1].kind == "unit" and not measure(phrase[1].text.split()[0]):
            return False  # The cost of 2 monitors.
    if word.text in _NUMBERED and first.kind == "num" and previous.text not in _DETERMINERS:
        return False
    return not (_takes(word, phrase) or (previous.kind == "num" and first.text == "("))


def _opens_with_a_mark(phrase: list[Token]) -> bool:
    """An equation's number, or a remark on a word: "(2) x + y", "June (30) + 19"."""
    if len(phrase) < 4 or phrase[0].text != "(":
        return False
    _, inside, close, following = phrase[:4]
    apart = close.end < following.start and following.text not in ("*", "/", "÷")
    return inside.kind == "num" and close.text == ")" and apart


def _takes(word: Token, phrase: list[Token]) -> bool:
    """Whether the first side is one operand, which may be the word's: "day 1", "divisors of 3²"."""
    side = list(takewhile(lambda token: token.kind != "rel", phrase))
    if len(side) == 1:
        return side[0].kind == "num"
    if word.text not in _PREPOSITIONS:
        return False
    depth = 0
    for token in side:
        depth += (token.kind == "open") - (token.kind == "close")
        if token.kind == "var" or (not depth and (token.kind == "cmd" or token.text in _OPERATORS)):
            return False
    return True


def _is_compared_with(token: Token) -> bool:
    if token.kind == "word":
        return token.text in "than the as that what his her its their more less".split()
    return token.kind not in ("stop", "soft") and token.text != ","


def _has_operator(after: list[Token]) -> bool:
    return any(token.text in "+*/÷" for token in after[1:2])


def _is_rate(after: list[Token]) -> bool:
    """ "dollars/year", where the calculation ends."""
    if len(after) < 3 or after[1].text != "/" or after[2].kind != "word":
        return False
    return after[0].end == after[1].start and not _has_operator(after[2:])


def whole_right(after: list[Token], text: str) -> bool:
    if not after or after[0].kind != "word" or text[after[0].start].isupper():
        return True
    words = [token.text for token in after]
    if words[0] in _COMPARES and not any(map(_is_compared_with, after[1:2])):
        return True  # 5 more cookies, 15 times.
    if words[0] in _CONTINUES_RIGHT or words[:3] == ["and", "a", "half"]:
        return False
    if words[0] in ("of", "and", "to") and len(after) > 1 and after[1].kind in ("num", "cmd"):
        return words[0] == "and" and not {"/", "frac"} & set(words[1:3])
    if words[:3] == ["to", "the", "power"] or (_has_operator(after) and not _is_rate(after)):
        return False
    # "2 hours and 30 minutes"
    rest = [token for token in after[1:] if token.text not in ("and", ",")]
    compound = len(rest) > 1 and rest[0].kind == "num" and rest[1].kind == "word"
    return not (compound and measure(words[0]) and measure(rest[1].text))


def doubt(
    before: list[Token], sides: Sequence[list[Token]], after: list[Token], text: str, left: int
) -> str | None:
    """Why the side with the number `left`, or the next one, may be part of something else."""
    first, second = sides[left : left + 2]
    opens = left == 0 and bool(first)
    if _is_an_item(before[::-1]) and _is_an_item(after):
        return "it may set two lists equal"
    if (opens and _is_in_a_name(before, first, second)) or _counts_what_has_a_value(
        first, second, after
    ):
        return "words stand for a number in it"
    if _TIME_OF_DAY.search(text, (first or second)[0].start, second[-1].end + len(" o'clock")):
        return "it holds a time of day"
    return None


def _is_an_item(outward: list[Token]) -> bool:
    """Whether a comma is followed by a term, and not by words or by a claim of its own."""
    item = list(takewhile(lambda token: token.kind not in ("word", "stop", "soft"), outward[1:]))
    is_term = bool(item) and all(token.kind != "rel" for token in item)
    return is_term and outward[0].text == ","


def _is_in_a_name(before: list[Token], side: list[Token], next_side: list[Token]) -> bool:
    """Numbers that describe a noun: "the 2 x 6 planks", or "900 pupils under 12 years * 1/2"."""
    words = list(takewhile(lambda token: token.kind == "word", reversed(before)))
    if not words or side[0].kind != "num":
        return False
    is_size = side[-1].kind == "unit" and all(t.kind == "num" or t.text == "*" for t in side[:-1])
    if is_size and (words[0].text in _DETERMINERS or any(t.kind == "op" for t in next_side[1:])):
        return True  # A size and its noun, whose worth is then calculated.
    is_counted = len(words) < len(before) and before[-1 - len(words)].kind == "num"
    is_one_phrase = is_counted and not any(word.text in (*CONNECTIVES, "to") for word in words)
    has_a_noun = words[0].text == "of" or any(token.kind == "unit" for token in side[1:2])
    return is_one_phrase and words[0].text in _PLACES and 1 < len(words) < 5 and has_a_noun


def _counts_what_has_a_value(side: list[Token], result: list[Token], after: list[Token]) -> bool:
    """In "3 cells in the top row - 3 cells in the bottom row = 6", the 6 is no number of cells."""
    phrases = [token.text.split() or [""] for token in side if token.kind == "unit"]
    described = [words for words in phrases if _PLACES.intersection(words)]
    if any(words[0] == "of" for words in described):
        return True
    noun = {word for token in [*result, *after[:1]] for word in token.text.split()}
    adds = all(token.text in "+-" for token in side if token.kind == "op")
    return adds and any(words[0] not in noun | _PLACES for words in described)
