"""A place that states an answer, and whether the words around it stand by it."""

import re
from typing import Literal, NamedTuple

_REACH = 160

# These read lower case without markup: see _words.
_DENIED_BEFORE = re.compile(
    r"(?:\b(?:not|never|cannot|can't|isn't|wasn't|aren't|don't think|rather than|instead of)"
    r"(?: (?:be|equal|to|simply|just|the|answer(?: is)?|it(?: is|'s)?|that|say|get))*"
    r"|\b(?:wrong|incorrect) answer(?: is| would be)?|answer is (?:\w+ than|at least|at most)"
    r"|≠|\\neq?|不是|不等于|不能?选)[ :]*\Z"
)
# A problem may ask which statement is false.
_NAMES_A_STATEMENT = re.compile(r"(?:statement|option|choice|说法|选项) ?\Z")
_IS_WRONG = (
    r"(?:(?:is|was|would be|'s) (?:\w+ly )?(?:wrong|incorrect|false|a mistake|impossible"
    r"|not (?:\w+ly )?(?:right|correct|it|the (?:\w+ )?answer))|(?:isn't|can't be|cannot be) "
    r"(?:right|correct|the answer))"
)
_DENIED_AFTER = re.compile(
    rf"[ ,]*(?:(?:but )?(?:which|that|this) ?)?{_IS_WRONG}"
    rf"|\W*(?:(?:wait|no|but|oh|hmm|actually|however)\W+)*(?:that|this)(?: answer)? ?{_IS_WRONG}"
    r"|\W*(?:(?:wait|but|oh|hmm|actually)\W+)*no[,.!]\s*(?:wait|that|it\b|let|i\b|actually|the|\Z)"
    r"|[ ,，]*是?(?:错|不对|不正确)"
)
_HEDGED_BEFORE = re.compile(
    r"(?:\b(?:maybe|perhaps|not sure|unsure)\b[^.!?\n,;]*"
    r"|\b(?:might|(?:answer|it|that|this) (?:may|could))(?: \w+)? be|\bpossibly|也许是?|可能是"
    r"|\b(?:if|suppose|assume) (?:that )?the answer (?:is|were))[ :]*\Z"
)
_HEDGED_AFTER = re.compile(r"(?: [a-z]+)? ?[?？]")

# A rival answer beside the stated one: "381 or 391", "391 tiles. It could also be 381 tiles."
_PLAIN = r"-?\d[\d,]*+(?:\.\d+)?+|\(?[a-j]\)?"
_RIVAL_BEFORE = re.compile(rf"(?<![\w/^.])(?P<rival>{_PLAIN}),? ?(?:or(?: maybe| perhaps)?|或) ?\Z")
_RIVAL_AFTER = re.compile(
    rf"""
    (?P<unit>[ ](?!or[ ])[a-z]+)?+ [\s.,;(，。]*
    (?:(?:but|though|and|i(?:[ ]am|'m)[ ]not[ ]sure[;,.]?)[ ])*
    (?: (?:or | maybe | perhaps | possibly | alternatively | unless | 或者?是? | 也可能是
        | (?:it|the[ ]answer)[ ](?:might|could|may)[ ](?:also[ ])?be) ,?[ ]? )+
    (?:it's[ ] | it[ ]is[ ])?
    (?P<rival>{_PLAIN}) (?P=unit)? (?=[ ]?(?:[^\w\s%/\\^*+=-] | \n | \Z | or[ ]))
    """,
    re.VERBOSE,
)

Stance = Literal["asserted", "denied", "hedged"]


class Statement(NamedTuple):
    start: int
    end: int
    answer: str
    unit: str = ""
    """The unit of measure that follows the answer in prose."""

    @property
    def with_unit(self) -> str:
        return f"{self.answer} {self.unit}".rstrip()


def stance_of(statement: Statement, text: str) -> Stance:
    before = _words(text[max(statement.start - _REACH, 0) : statement.start])
    after = _words(text[statement.end : statement.end + _REACH])
    is_called_wrong = _DENIED_AFTER.match(after) and not _NAMES_A_STATEMENT.search(before)
    if _DENIED_BEFORE.search(before) or is_called_wrong:
        return "denied"
    is_unsure = _HEDGED_BEFORE.search(before) or _HEDGED_AFTER.match(after)
    others = filter(None, (_RIVAL_BEFORE.search(before), _RIVAL_AFTER.match(after)))
    has_rival = any(_are_rivals(statement.answer, other["rival"]) for other in others)
    return "hedged" if is_unsure or has_rival else "asserted"


def _are_rivals(answer: str, other: str) -> bool:
    """Two plain numbers, or two letters, that differ. "1/2 or 0.5" is one answer."""
    first, second = (_words(each).strip("() ").replace(",", "") for each in (answer, other))
    if not re.fullmatch(_PLAIN, first) or first.isalpha() != second.isalpha():
        return False
    return first != second if first.isalpha() else float(first) != float(second)


def _words(text: str) -> str:
    """In lower case, without emphasis and the delimiters of formulas."""
    bare = re.sub(r"\\[()\[\]$]|\\text\w*|\\q?quad|[$*{}]", "", text.lower().replace("’", "'"))
    return re.sub(r"[^\S\n]+", " ", bare)
