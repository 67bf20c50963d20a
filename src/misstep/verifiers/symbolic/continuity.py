"""How one chain goes on from the one before it."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from enum import Enum
from itertools import pairwise

from misstep.verifiers.symbolic.chains import Chain, Link
from misstep.verifiers.symbolic.context import Context
from misstep.verifiers.symbolic.units import measure

# Searched for in lower case, which is several times quicker than ignoring the case.
_FOLLOWS = re.compile(
    r"simplif|expand|rearrang|multipl|divid|subtract|\badd(?:s|ed|ing)?\b|combin|solv|distribut"
    r"|factor(?!s? of)|isolat|mov(?:e|ing)"
    r"|squar(?:ing|e (?:both|each|it|this|root))|complet\w+ the square"
    r"|(?:calculat|comput|evaluat)ing(?: th(?:is|at))?\W+(?:we|gives)|perform\w* the"
    r"|(?:this|which|that|it) is equivalent|equivalently"
    r"|cancel|reduc|becomes|re-?writ|collect|clear|rightarrow|implies|⇒"
)
_SO = re.compile(
    r"\W*(?:(?:so|thus|hence|therefore|this|which|gives|yields|means|we|get|find|that|us|then|have)\W+)*",
    re.IGNORECASE,
)
_STARTS_ANEW = re.compile(
    r"\b(?:if|when|(?<!solving )(?<!solve )(?<!solutions )for"
    r"|(?<!yields two )(?<!gives two )solutions|case|let|also|other|another|second"
    r"|similarly|suppose|assum\w+|try|check\w*|now consider"
    r"|substitut\w+|plug\w*|using|from (?:the )?(?:eq|first|problem|step)|equations|systems?"
    r"|match\w*|round\w*|integer|whole|since|because"
    r"|but|however|given|know|derivative|differentiat\w+|replac\w+|swap\w*|approx\w*|modulo|ceiling|floor|convert\w*|total|instead"
    r"|remainder|coefficients?|equat(?:e|ing)|compar\w+|set(?:ting)?|inverse|next term|correct\w*"
    r"|original|either|these(?! values)|shift\w*|translat\w+|reflect\w*|rotat\w+|stretch\w*"
    r"|condition|constraint)\b"
    r"|(?:simplif|solv|rearrang|rewrit)\w* (?:\w+'s|the (?!above|previous|resulting|new|last|same"
    r"|quadratic|linear|cubic|simplified)\w+) equation|\bsolve (?:\$|\\\()?\s*$"
    r"|\b(?:equation \(?\d|(?:the|an) equation \$$)|(?:have|up|us|gives) the equation"
    r"|^\W*into\b|\s\W?\(\d\)|ing (?:\$|\\\()\s*$|, and\b",
    re.IGNORECASE,
)
_THE_PROBLEMS = re.compile(r"(?<=the )(?:given|original) |(?:the two|both|the) equations")
_SENTENCES = re.compile(r"\w\.\s|\n")
_BOTH_SIDES = re.compile(
    r"\W*(?:(?:now|next|then|first|finally|we|can|let's|\d+)\W+)*(?:add|subtract|multipl|divid)"
    r"(?!.*(?:first|second|original|other|\(\d\))).{0,40}both sides.{0,80}",
    re.IGNORECASE,
)
_PREMISE = re.compile(r"\b(?:given|since|using|because|substituting)(?: that)?\W*$", re.IGNORECASE)
_LISTS = re.compile(
    r"system|coefficients|equations|cases|possibilities|pair|factor|these|lines", re.IGNORECASE
)
_BECOMES = re.compile(
    r"\W*(?:(?:this|which|it|that|the|expression|further|then|now|can|be|and)\W+)*"
    r"(?:(?:simplif|factor|expand|reduc|re-?writ|writ|combin)\w*\W+(?:further\W+)?(?:to|as|into)|becomes"
    r"|(?:simplifying|expanding|factoring|combining like terms)\W+(?:(?:this|further|we)\W+)*"
    r"(?:get|gives(?: us)?)"
    r"|(?:simplify|expand|distribute|combine)(?:ing)?(?: further| like terms)?(?=:))\W*",
    re.IGNORECASE,
)
_LATEX = re.compile(r"\\(?:begin|end)\{\w+\*?\}|\\(?:q?quad|text|boxed|left|right)|\\[ ,]")
_NUMBERING = re.compile(r"\n[ #*]*(?:Step \d+[:.]\**|\d+\. )")
_NEW_LINE = re.compile(r"[\s$\\\[\](){}.?&]*|,\s*\\[\]\\][\s\\\[&]*")
_LONGEST_GAP = 200
_SHORTEST_CALCULATION = 3
"""In tokens: two operands and an operator."""


class Tie(Enum):
    NONE = "a new fact, for all one can tell"
    NEXT = "the next line, or joined by no more than a so"
    SAID = "said to follow"


def words_between(before: Chain, after: Chain, steps: Sequence[str] = ()) -> str | None:
    gap = after.gap_after(before, steps)
    return None if gap is None else _LATEX.sub(" ", _NUMBERING.sub("\n", gap))


def tie(before: Chain | None, words: str | None, context: Context) -> Tie:
    if words is None or "=" in words:
        return Tie.NONE
    if "both sides" in words and _BOTH_SIDES.fullmatch(
        _SENTENCES.split(words.rstrip("\n \\[$("))[-1]
    ):
        return Tie.SAID  # Whatever came between, such as a heading.
    if len(words) > _LONGEST_GAP or _STARTS_ANEW.search(words):
        return Tie.NONE
    lead = context.before(before.step, before.span) if before else ""
    if _PREMISE.search(lead):
        return Tie.NONE
    if _FOLLOWS.search(lowered := words.lower()):
        return Tie.SAID if _FOLLOWS.search(re.split(r"\w\.\s", lowered)[-1]) else Tie.NEXT
    if re.search(r"[A-Za-z]", words):
        return Tie.NEXT if _SO.fullmatch(words) else Tie.NONE
    if _LISTS.search(lead) or not _NEW_LINE.fullmatch(words):
        return Tie.NONE
    announced = _FOLLOWS.search(lead.lower()) or "substitut" in lead.lower()
    return Tie.SAID if announced else Tie.NEXT


def words_before(chain: Chain, since: int, context: Context) -> str:
    """The last two sentences before a chain, without those words that only point to the problem."""
    end = context.offset(*chain.position)
    words = _NUMBERING.sub("\n", "\n" + context.text[max(since, end - 2 * _LONGEST_GAP) : end])
    sentences = re.split(r"(?<=\w[.?])\s", _THE_PROBLEMS.sub("", _LATEX.sub(" ", words)))
    return " ".join(sentences[-2:])


def connected(found: Iterable[Chain]) -> list[Chain]:
    """A chain that starts with its relation goes on from the one that ended just before it."""
    joined: list[Chain] = []
    for chain in found:
        if joined and not chain.sides[0].tokens:
            last = joined[-1]
            gap = chain.gap_after(last)
            if gap and not any(map(str.isalnum, gap)) and not _is_aside(last, gap):
                chain.sides[0] = replace(last.sides[-1])
                chain.modulus = last.sides[-1].modulus or chain.modulus
                chain.continues = True
        joined.append(chain)
    return joined


def _is_aside(chain: Chain, gap: str) -> bool:
    """A remark in brackets, or a fact that is called on: "Since i² = -1:"."""
    marks = gap.replace("\\)", "").replace("\\,", "")
    return ")" in marks or (bool(chain.relations) and (":" in marks or "," in marks))


def restatements(chains: list[Chain], context: Context) -> Iterator[Link]:
    """Links between lines that repeat their left side: "Total = 20 + 23. Total = 43"."""
    for before, after in pairwise(chain for chain in chains if chain.relations):
        left, right = before.sides[-1], after.sides[1]
        if (
            before.relations[-1] != "="
            or after.relations[0] not in "=≈"
            or after.continues
            or len(left.tokens) < _SHORTEST_CALCULATION
        ):
            continue
        first = [token.text for token in before.sides[0].tokens]
        if first != [token.text for token in after.sides[0].tokens]:
            continue
        if (words := words_between(before, after)) is None:
            continue
        if units := "|".join(filter(measure, left.units)):
            words = re.sub(rf"^(?:[ {{}}/]*(?:{units})\b)+", "", words, flags=re.IGNORECASE)
        if not first:
            words = _without_label(words, _LATEX.sub(" ", context.before(before.step, before.span)))
        strength = tie(before, words, context)
        if strength is Tie.NONE or not (left.readings and right.readings) or left.literal:
            continue
        if units and not right.literal:
            continue  # "1959 penny + 2010 penny" may name what the next line counts.
        # Between numbers, the second is the first worked out. Otherwise it may be a second root.
        if left.variables or len(right.tokens) < len(left.tokens):
            yield Link(
                left,
                after.relations[0],
                right,
                after,
                left.modulus or right.modulus,
                restates=True,
                is_cued=strength is Tie.SAID,
            )


def rewordings(chains: list[Chain], context: Context) -> Iterator[Link]:
    """Links in words: an expression, "which simplifies to", and another."""
    for before, after in pairwise(chains):
        if not after.relations and _BECOMES.fullmatch(words_between(before, after) or ""):
            left, right = before.sides[-1], after.sides[0]
            # After an equation, "this" is the equation, unless that only names a value.
            named = not before.relations or (set(before.relations) == {"="} and not left.variables)
            named = named and not _PREMISE.search(context.before(before.step, before.span))
            if named and left.readings and right.readings and not left.literal:
                yield Link(left, "=", right, after, restates=True, is_cued=True)


def _without_label(words: str, lead: str) -> str | None:
    """The words between two lines, if they end in the name that the first line has too."""
    last = re.split(r"[.:,\n\[(]", words)[-1]
    label = re.findall(r"\w+", last)
    same = label and re.findall(r"\w+", re.split(r"[.:,\n\[(]", lead)[-1]) == label
    return words.removesuffix(last) if same else None
