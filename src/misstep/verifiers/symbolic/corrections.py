"""Whether a solution later gives the right value for a claim that it got wrong."""

import re
from contextlib import suppress

from misstep.verifiers.symbolic.analysis import Analysis
from misstep.verifiers.symbolic.numbers import UncheckableError
from misstep.verifiers.symbolic.rulings import Result

_CLAUSE = r"(?:^|[.!?,;:(—…\n])\W{0,4}"
_AMENDS = (
    r"(?i:(?:\b(?:it|that|this|which|answer|total|product|sum|result) |" + _CLAUSE + ")"
    r"should (?:be|have been)|I meant?|correct (?:value|product|sum|result) is"
    rf"|{_CLAUSE}(?:(?:wait|no|oops|sorry|actually|correction)\W+){{1,3}}"
    r"(?:(?<=[,:—-] )|(?:it|that)(?:'s| is)))"
)
_REDOES = re.compile(
    r"\bre-?(?:comput|calculat|check|do\b)|double-check|let(?: me|'s) (?:check|verify)"
    rf"|(?:that|this|it) again|{_CLAUSE}(?:(?:wait|hmm+|oops),|correction)",
    re.IGNORECASE,
)
_FUNCTIONS = (
    r"sqrt|√|root",
    r"!|factorial",
    r"gc[df]|greatest",
    r"lcm|least",
    r"log|ln",
    r"sin|cos|tan",
    r"binom|choose|C\(",
    r"floor|ceil|[⌊⌈]",
)
_NAME_LENGTH = len("greatest common divisor of ")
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
_EQUALS = r"(?:[=≈≡]|\\approx|\\equiv)"
_GIVES = (
    rf"(?:{_EQUALS}|\b(?:is|equals|gives|leaves))"
    r"(?:[\s$\\({]|actually|boxed|d?frac){0,12}"
)
_COMPARED = r" *(?:[=≠<>≤≥]|!=|\\[nlg]eq?) *"

_AT_ONCE = 200
"""Within so many characters, "no, 391" needs no subject."""
_REDONE_WITHIN = 300
_CHAIN_WORK = 5
_SEARCH_WORK = 100
_PATTERN_WORK = 1_000
_CHARACTERS_PER_WORK = 100


def is_corrected(result: Result, analysis: Analysis) -> bool:
    return _is_derived_again(result, analysis) or _has_its_value_given(result, analysis)


def _is_derived_again(result: Result, analysis: Analysis) -> bool:
    if not (is_mended_by := result.ruling.is_mended_by):
        return False
    analysis.evaluator.begin_claim(0)
    for chain in analysis.chains:
        if chain.relations and chain.position > (result.step, result.span[0]):
            analysis.evaluator.charge(_CHAIN_WORK)
            with suppress(UncheckableError):
                if is_mended_by(chain):
                    return True
    return False


def _has_its_value_given(result: Result, analysis: Analysis) -> bool:
    _, _, subject, value, claimed, _ = result.ruling
    if not _ATOM.search(value):
        return False
    steps, (_, end) = analysis.context.steps, result.span
    later = "\n".join([steps[result.step][end:], *steps[result.step + 1 :]])
    analysis.evaluator.charge(_SEARCH_WORK + len(later) // _CHARACTERS_PER_WORK)
    later = _THOUSANDS.sub("", later)
    if not _occurs(value, later):
        return False
    analysis.evaluator.charge(_PATTERN_WORK + len(later) // _CHARACTERS_PER_WORK)
    right = _number(value) + _ENDS
    if _occurs(subject, later) and _is_calculated_again(subject, right, later):
        return True
    forms = []
    if _ATOM.search(claimed) and _occurs(claimed, later):
        wrong = _number(claimed) + _ENDS
        forms += [
            rf"{right}\W+(?:not|instead of|rather than)\W+{wrong}",
            rf"not\W+{wrong}\W+(?:but|it is|it's)\W+{right}",
            rf"{wrong}{_GAP} should (?:be|have been)\W+{right}",
            # A trial that is worked out to its end: 1 = √9 + 4, so 1 = 7.
            rf"{_OPENS}(?:{right}{_COMPARED}{wrong}|{wrong}{_COMPARED}{right})",
        ]
    return _is_amended_at_once(right, later) or any(re.search(form, later) for form in forms)


def _is_calculated_again(subject: str, right: str, later: str) -> bool:
    again = rf"{_OPENS}(?:{_calculation(subject)})[^\w=]{{0,9}}(?:{_EQUALS}{_SAME_CHAIN})?"
    functions = [names for names in _FUNCTIONS if re.search(names, subject)]
    return any(
        all(
            re.search(
                names, later[max(match.start() - _NAME_LENGTH, 0) : match.end()], re.IGNORECASE
            )
            for names in functions
        )
        for match in re.finditer(again + _GIVES + right, later)
    )


def _is_amended_at_once(right: str, later: str) -> bool:
    """ "No, 391", or a second try that is announced and comes to it."""
    soon = later[:_AT_ONCE]
    if re.search(_AMENDS, soon) and re.search(rf"{_AMENDS}\W{{0,6}}{right}", soon):
        return True
    redo = _REDOES.search(soon)
    return bool(redo and re.search(_GIVES + right, later[redo.end() : redo.end() + _REDONE_WITHIN]))


def _occurs(text: str, later: str) -> bool:
    """Whether all of its numbers do. That is far quicker to tell than to build a pattern."""
    return all(
        atom in later for atom in _ATOM.findall(_THOUSANDS.sub("", text)) if not atom.isalpha()
    )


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
