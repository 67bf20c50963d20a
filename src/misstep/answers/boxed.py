"""The answers that a solution puts in boxes. Boxes that are listed together are one answer."""

import re

from misstep.answers.equations import is_asked
from misstep.answers.statement import Statement
from misstep.answers.values import unit_after
from misstep.text.boxes import Box, boxes

_LONGEST = 300
_MOST = 200

_PLACEHOLDER = re.compile(r"(?:\\(?:text|quad|[lc]?dots|phantom\{\w*\})|answer|[\s\\{}.,;_?])*+")
_DELIMITERS = re.compile(r"\\[()\[\],; ]|\\q?quad|\\text|[$*{}]")
# What may stand between two boxes of a list: a comma with a unit or a name, or "and".
_LISTING = re.compile(
    r"[\s,;，、；]*+(?:[a-z]+ ?[,;]\s*)?(?:\w{1,9} ?=\s*)?|.{0,60}(?:\band\b|\bor\b|[和或]).{0,60}",
    re.IGNORECASE | re.DOTALL,
)
_MOVING_ON = re.compile(
    r"\b(?:no|not|wait|so|thus|therefore|hence|then|which|giv\w+|actually|rather|instead|i\.e|"
    r"that is|approx\w*|equivalently|answer|wrong)\b|[.!?]\s|。",
    re.IGNORECASE,
)
_EQUATION = re.compile(r"([^=,]*[a-z][^=,]*[-+][^=,]*)=([^=,]+)")


def boxed_answers(text: str, problem: str) -> list[Statement]:
    groups: list[list[Box]] = []
    for box in boxes(text):
        if _PLACEHOLDER.fullmatch(box.content or ""):
            continue
        if groups and _joins_a_list(text[groups[-1][-1].end : box.start]):
            groups[-1].append(box)
        else:
            groups.append([box])
    return [
        Statement(group[0].start, group[-1].end, _answer(group, problem), _unit(text, group))
        for group in groups[-_MOST:]
    ]


def _unit(text: str, group: list[Box]) -> str:
    """The unit after a box that has only a number."""
    if len(group) > 1 or not re.fullmatch(r"[-\d.,]+", str(group[0].content)):
        return ""
    return unit_after(_DELIMITERS.sub("", text[group[0].end : group[0].end + _LONGEST]), 0)


def _joins_a_list(gap: str) -> bool:
    if len(gap) > _LONGEST:
        return False
    words = _DELIMITERS.sub("", gap)
    return bool(_LISTING.fullmatch(words)) and not _MOVING_ON.search(words)


def _answer(group: list[Box], problem: str) -> str:
    """Of "a + b = 7", the 7, if a + b is what was asked for."""
    answer = ", ".join(dict.fromkeys(str(box.content) for box in group))
    equation = _EQUATION.fullmatch(answer) if len(answer) < _LONGEST else None
    return equation[2].strip() if equation and is_asked(equation[1], problem) else answer
