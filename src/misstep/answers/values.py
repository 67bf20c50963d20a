"""The values that stand in a sentence: numbers, formulas, calculations, and lists of them."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from misstep.answers.prose import FORMULA, MORE, Prose
from misstep.answers.units import are_of_one_kind, unit_of
from misstep.text.numbers import SCALES

# A run of mathematics is terms with operators between them. A term is pieces with no space between.
_NUMBER = r"""
    (?:\\?\$ | [€£¥])?
    (?:\d{1,3} (?:(?:[, \u202f]|\{,\}) \d{3}(?![\d/]))+ | \d+ | (?=\.\d))     # 1,200
    (?:\.\d+ | [ ]\d+/\d+ | (?::\d+)+)?                                       # 2.5, 2 1/2, 4:30
"""
_PIECE = rf"""(?:
      {FORMULA}{MORE}* | {_NUMBER}
    | [(\[] (?:[^()\[\]\n] | \([^()\n]{{0,80}}\)){{1,120}} [)\]]              # (x + 1), [0, 2)
    | \\?\{{ (?:[^{{}}\n] | \{{[^{{}}]{{0,80}}\}}){{1,120}} \}}
    | \\(?!text)[A-Za-z]+ | (?:sqrt|pi|sin|cos|tan|log|ln)(?![a-z])
    | (?:(?<!{MORE})[a-z]{{1,2}} | [A-Z]{{1,3}}) (?![A-Za-z'’])               # letters, but no word
    | [π√∞°²³½⅓⅔¼¾] | \\?% | [\^_]-? | !(?=[ )]*[-+*/×=] | [?.,])
)"""
_TERM = rf"""
    (?:(?:[-−±] | negative[ ] | (?:half|(?:square|cube)[ ]root)[ ]of[ ] | twice[ ]) (?=\S))?
    (?![a-z]{{2}}(?<!pi)(?<!ln)\b) {_PIECE}{{1,40}}+
    (?:[ ](?=\\?pi\b|\\?sqrt|[π√]) {_PIECE}{{1,9}}+)?                         # 2 pi
    (?:[ ]?(?:{"|".join(SCALES)})(?![a-z]) | [ ]out[ ]of[ ]\d+ | [ ]?[AaPp]\.?[Mm]\b
      | [ ](?:squared|cubed|factorial|and[ ]a[ ]half|or[ ](?:more|less|fewer)|in[ ]base[ ]\d+)\b)?
"""
_OPERATOR = r"""(?:
      [<>]= | [+*/×÷·=≈<>≤≥≡±∪] | \\(?:times|cdot|div|approx) | 倍?根号
    | (?<=[ ]) (?:[-−–x]|plus|minus|times|(?:multiplied|divided)[ ]by|remainder) (?=[ ])
)"""
_RUN = re.compile(
    rf"""(?<![A-Za-z0-9\#\\.]) (?<![a-z]['’])
    {_TERM} (?:(?:[ ]*{_OPERATOR}[ ]* | [-−]) {_TERM}){{0,60}}+ (?:[ ]+\(mod[ ]\d+\))?""",
    re.VERBOSE,
)
_HOLDS_A_VALUE = re.compile(rf"[\d{FORMULA}π∞½⅓⅔¼¾]|\bpi\b|\\[a-z]|[a-z] ?[-+=^] ?[a-z]\b")
_WORD_AFTER = re.compile(
    r"(?: +(?:square |cubic |sq\.? )?(?!(?:and|or|is|are|in|of|to|so)\b)[A-Za-z]+(?:\^[23]|[²³])?"
    r"(?:(?:/| per )[a-z]+)?| ?[\u4e00-\u9fff]{1,4})?"
)
_JOINER = re.compile(r" *(?:, +|[、和]|,? +and +|(?P<or>,? +\(?or(?: maybe| perhaps)? +|或)) *")
_CONDITION = re.compile(r"\b(?:[Ww]hen|[Ii]f|[Ff]or|[Ss]ince) ([^,.]*)\Z")
_NEXT_LINE = re.compile(r"\n *+([^\n]{1,200}?)[ ,.]*(?=\n|\Z)")
_NAMED = re.compile(r"[A-Za-z\\][\w{}]* *= *[^=]+")


class Value(NamedTuple):
    start: int
    end: int
    text: str
    """As written, without the delimiters of formulas."""
    unit: str = ""
    """The unit of measure that follows, if one does."""


def values_in(prose: Prose, start: int, end: int, *, is_all_answer: bool = False) -> list[Value]:
    """In order. Those that are listed together, as in "2 and -3", are one.

    "3 cats and 4 dogs" are two facts, unless the text `is_all_answer`.
    """
    values: list[Value] = []
    for value in _single_values(prose, start, end):
        joined = values and (
            _compound(prose, values[-1], value) or _list(prose, values[-1], value, is_all_answer)
        )
        if joined:
            values[-1] = joined
        else:
            values.append(value)
    return values


def with_lines_below(prose: Prose, value: Value, end: int) -> Value:
    """A value that ends its line at `end`, with those that are listed alone on the next lines."""
    while not prose.plain[value.end : end].strip(" ,") and (
        line := _NEXT_LINE.match(prose.plain, end)
    ):
        below = values_in(prose, *line.span(1))
        if (
            len(below) != 1
            or below[0][:2] != line.span(1)
            or _is_named(below[0]) != _is_named(value)
        ):
            break
        value, end = Value(value.start, line.end(1), f"{value.text}, {below[0].text}"), line.end()
    return value


def _is_named(value: Value) -> bool:
    return bool(_NAMED.fullmatch(value.text.rpartition(", ")[2]))


def _single_values(prose: Prose, start: int, end: int) -> Iterator[Value]:
    for run in _RUN.finditer(prose.plain, start, end):
        if _HOLDS_A_VALUE.search(run[0]):
            text = prose.written(*run.span()).replace("negative ", "-")
            yield Value(*run.span(), text, unit_after(prose.plain, run.end()))


def unit_after(text: str, position: int) -> str:
    """The unit of measure that stands there, or nothing."""
    word = _WORD_AFTER.match(text, position)
    return word[0].strip() if word and unit_of(word[0]).measures else ""


def _word_after(prose: Prose, position: int) -> str:
    found = _WORD_AFTER.match(prose.plain, position)
    return found[0] if found else ""


def _compound(prose: Prose, first: Value, second: Value) -> Value | None:
    """One quantity in two units: "2 hours and 15 minutes"."""
    between = prose.plain[first.end : second.start].split()
    is_next = between in ([first.unit], [first.unit, "and"]) and second.text.isdigit()
    if not (is_next and are_of_one_kind(unit_of(first.unit), unit_of(second.unit))):
        return None
    end = second.end + len(_word_after(prose, second.end))
    return Value(first.start, end, f"{first.text} {first.unit} {second.text} {second.unit}")


def _list(prose: Prose, first: Value, second: Value, is_all_answer: bool) -> Value | None:
    between = re.sub(r"\\text\{|\}", "", prose.plain[first.end : second.start])
    word = "" if _JOINER.fullmatch(between) else _word_after(prose, first.end)
    joiner = _JOINER.fullmatch(between.removeprefix(word))
    units = [unit_of(each.unit or "dollars" * ("$" in each.text)) for each in (first, second)]
    if not joiner or not units[0].agrees_with(units[1]):
        return None  # "60 minutes, or 1 hour" says one thing twice.
    if word and not (joiner["or"] or is_all_answer):
        return None
    lead = prose.plain[max(first.start - 80, 0) : first.start]
    condition = _CONDITION.search(lead) if joiner[0] == ", " else None
    if condition and (not condition[1].strip() or _word_after(prose, second.end)):
        return None  # "When x = 6, y = 7", "If it costs $5, 9 people buy it".
    is_named = [_is_named(first), _is_named(second)]
    if "=" in second.text and not all(is_named):
        return None
    if "=" in first.text and not (is_named[1] or joiner["or"]):
        return None
    are_conditions = joiner["or"] and re.search(r"[<>≤≥]|\\[lg]e", first.text)
    text = first.text + (" or " if are_conditions else ", ") + second.text
    return Value(first.start, second.end, text, second.unit)
