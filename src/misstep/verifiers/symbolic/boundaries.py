"""Whether a phrase is a whole side, or a fragment of one that goes on in words.

A word may be an operand ("desk cost - 90") or take one ("day 1", "half of 10"). What it then stands
for is unknown, so the side is not read.
"""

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
        is_counted = before[0].kind == "num" and first.kind == "num"  # 8 packs of 5 bags
        if is_counted or previous.kind not in ("word", "stop") or previous.text in _TAKES_OF:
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
