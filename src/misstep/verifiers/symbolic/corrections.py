"""Whether a solution later gives the right value for a claim that it got wrong."""

import re

from misstep.verifiers.symbolic.analysis import Analysis
from misstep.verifiers.symbolic.rulings import Result

_AMENDS = (
    r"(?i:should (?:be|have been)|I meant?|correct (?:value|product|sum|result) is"
    r"|\b(?:wait|no|oops|sorry|actually|correction)\W+"
    r"(?:(?:no|actually)\W+)?(?:(?:it|that)(?:'s| is))?)"
)
_ATOM = re.compile(r"(\d+(?:\.\d+)?|\b[A-Za-z]\b)")
_THOUSANDS = re.compile(r"(?<=\d)(?:,|\{,\}|,\\!)(?=\d{3}\b)")
_OPERATORS = (
    r"\+|plus",
    r"-|minus",
    r"[*×·]|times|cdot|multiplied|\bx\b",
    r"[/÷]|div|\}\{|over",
    r"\^",
)
_GAP = r"[^\d.=\n]{0,12}"
_OPENS = r"(?<![-+*/×·^])(?<![-+*/×·^] )"
_ENDS = r"(?! ?[-+*/×·^!(] ?[\d(])"
_SAME_CHAIN = r"(?:[^.;\n]|\.\d){0,100}?"
_GIVES = (
    r"(?:[=≈≡]|\\approx|\\equiv|\b(?:is|equals|gives|leaves))"
    r"(?:[\s$\\({]|actually|boxed|d?frac){0,12}"
)
_IS_OR_NOT = r" *(?:=|≠|!=|\\neq?) *"

_AT_ONCE = 200
"""Within so many characters, "no, 391" needs no subject."""
_SEARCH_WORK = 100
_PATTERN_WORK = 1_000
_CHARACTERS_PER_WORK = 40


def is_corrected(result: Result, analysis: Analysis) -> bool:
    _, _, subject, value, claimed = result.ruling
    if not _ATOM.search(value):
        return False
    steps, (_, end) = analysis.context.steps, result.span
    later = "\n".join([steps[result.step][end:], *steps[result.step + 1 :]])
    analysis.evaluator.charge(_SEARCH_WORK + len(later) // _CHARACTERS_PER_WORK)
    later = _THOUSANDS.sub("", later)
    atoms = set(_ATOM.findall(later))
    if not _occurs(value, atoms):
        return False
    analysis.evaluator.charge(_PATTERN_WORK + len(later) // _CHARACTERS_PER_WORK)
    right = _number(value) + _ENDS
    forms = []
    if _occurs(subject, atoms):
        again = rf"{_OPENS}(?:{_calculation(subject)})[^\w=]{{0,9}}(?:={_SAME_CHAIN})?"
        forms.append(again + _GIVES + right)
    if _ATOM.search(claimed) and _occurs(claimed, atoms):
        wrong = _number(claimed) + _ENDS
        forms += [
            rf"{right}\W+(?:not|instead of|rather than)\W+{wrong}",
            rf"not\W+{wrong}\W+(?:but|it is|it's)\W+{right}",
            # A trial that is worked out to its end: 1 = √9 + 4, so 1 = 7.
            rf"{_OPENS}(?:{right}{_IS_OR_NOT}{wrong}|{wrong}{_IS_OR_NOT}{right})",
        ]
    soon = later[:_AT_ONCE]
    at_once = re.search(_AMENDS, soon) and re.search(rf"{_AMENDS}\W{{0,6}}{right}", soon)
    return bool(at_once) or any(re.search(form, later) for form in forms)


def _occurs(text: str, atoms: set[str]) -> bool:
    """Whether all of its numbers do. That is far quicker to tell than to build a pattern."""
    numbers = {atom for atom in _ATOM.findall(_THOUSANDS.sub("", text)) if not atom.isalpha()}
    return numbers <= atoms


def _number(text: str) -> str:
    sign = r"-[\s$\\a-z{]{0,8}" if text.removeprefix("about ").startswith("-") else "(?<!-)"
    return sign + _spelled(_ATOM.split(_THOUSANDS.sub("", text)))


def _calculation(text: str) -> str:
    """Two numbers may be added or multiplied in either order."""
    pieces = _ATOM.split(_THOUSANDS.sub("", text).replace(" x ", " × "))
    operators = pieces[2:-1:2]
    commutes = len(operators) == 1 and re.search(r"[+*×·]", operators[0])
    return f"{_spelled(pieces)}|{_spelled(pieces[::-1])}" if commutes else _spelled(pieces)


def _spelled(pieces: list[str]) -> str:
    """A pattern for the same numbers, letters and operators, however they are written.

    `pieces` are what `_ATOM` splits a text into: numbers and letters at the odd places.
    """
    pattern = ""
    for place, piece in enumerate(pieces[1:-1]):
        if place % 2 == 0:
            edge = r"\w" if piece.isalpha() else r"\d"
            pattern += rf"(?<![{edge}.]){re.escape(piece)}(?!{edge}|\.\d)"
        elif operator := next((each for each in _OPERATORS if re.search(each, piece)), None):
            pattern += f"{_GAP}(?:{operator}){_GAP}"
        else:
            pattern += _GAP * 2
    return pattern
