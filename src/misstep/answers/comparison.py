"""Whether two answers are the same. All of each counts, and in doubt they differ."""

import re
from collections.abc import Sequence
from decimal import Decimal
from fractions import Fraction

from misstep.answers.brackets import components
from misstep.answers.helper import ask
from misstep.answers.listing import answer_parts, parts_in
from misstep.answers.part import Part
from misstep.answers.words import WORD

NUMBER = re.compile(r"-?(?:\d{1,200}(?:\.\d{1,200})?|\.\d{1,200})")

_MAX_CHARACTERS = 1_000
_MAX_BRACKETS = 100
_LETTER = re.compile(r"\\[A-Za-z]+|\+ ?[Cc]$|([A-Za-z])")
_SPARE_NAMES = "xi", "chi", "psi", "eta", "kappa", "iota", "upsilon", "nu"
_TIME = re.compile(r"0?(\d{1,2}):([0-5]\d)|(\d{4}-\d\d-\d\d)")
# A decimal may be rounded if it has two places and three digits, and is no simple fraction.
_SIMPLE_FRACTION = 20
_ROUNDED = re.compile(r"-?(?:[1-9]\d*\.\d{2,}|0\.0*[1-9]\d{2,})")


def same_answer(reference: str, answer: str) -> bool:
    """Return whether two answers are equal. If that is too costly to decide, they differ."""
    if not (is_readable(reference) and is_readable(answer)):
        return reference.split() == answer.split()
    return _same_lists(answer_parts(reference), answer_parts(answer))


def is_readable(answer: str) -> bool:
    return len(answer) <= _MAX_CHARACTERS and answer.count("(") + answer.count("[") <= _MAX_BRACKETS


def _same_lists(wanted: Sequence[Part], given: Sequence[Part]) -> bool:
    if len(wanted) == 1 < len(given) and not _entries(wanted[0]):
        return _is_said_again(wanted[0], given)
    if len(wanted) != len(given):
        # One side may have as a tuple what the other lists.
        return _same_in_order(_in_order(wanted), _in_order(given))
    if _has_names(wanted) and not any(part.name for part in given):
        return _same_in_order(_in_order(wanted), given)
    if _has_names(wanted) and {p.name.lower() for p in wanted} == {p.name.lower() for p in given}:
        return _same_in_order(
            *(sorted(each, key=lambda p: p.name.lower()) for each in (wanted, given))
        )
    rest = list(given)
    for part in wanted:
        match = next((other for other in rest if _same_parts(part, other)), None)
        if match is None:
            return False
        rest.remove(match)
    return True


def _is_said_again(wanted: Part, given: Sequence[Part]) -> bool:
    """As in "0.5 or 1/2". A second answer that differs is a hedge."""
    agree = all(_same_parts(given[0], part) for part in given[1:])
    return agree and not _has_names(given) and any(_same_parts(wanted, part) for part in given)


def _has_names(parts: Sequence[Part]) -> bool:
    return len({part.name for part in parts} - {""}) == len(parts) > 1


def _entries(part: Part) -> list[Part]:
    """Those of a tuple."""
    brackets, entries = components(part.value) or ("", [])
    return [part for entry in entries for part in parts_in(entry)] if brackets == "()" else []


def _in_order(parts: Sequence[Part]) -> Sequence[Part]:
    """As written, except that x comes before y, and a before b."""
    if len(parts) == 1:
        return _entries(parts[0]) or parts
    names = "".join(sorted(part.name for part in parts))
    is_usual = _has_names(parts) and (names in "xyz" or names in "abcde")
    return sorted(parts, key=lambda part: part.name) if is_usual else parts


def _same_in_order(wanted: Sequence[Part], given: Sequence[Part]) -> bool:
    return len(wanted) == len(given) and all(map(_same_parts, wanted, given))


def _same_parts(wanted: Part, given: Part) -> bool:
    if wanted == given or (wanted.letter and given.letter):
        return wanted.letter == given.letter
    if not (wanted.unit.agrees_with(given.unit) and _is_consistent(given)):
        return False
    if wanted.is_equation or given.is_equation or len({wanted.symbol, given.symbol} - {""}) == 2:
        return _same_values(wanted.equation, given.equation)
    return any(
        _same_values(value, other)
        for value in values_of(wanted, given)
        for other in values_of(given, wanted)
    )


def _is_consistent(part: Part) -> bool:
    """Whether its forms agree: "381 = 391" is no way to write 391."""
    if not all(_same_values(part.value, form) for form in part.forms[:-1]):
        return False
    return not part.rounded or bool(ask("is near", part.value, part.rounded))


def values_of(part: Part, other: Part | None = None) -> list[str]:
    """What a part may stand for, beside the other. 25% is 25 or 0.25, but not beside 0.25%."""
    values = [part.value, *filter(None, [part.rounded])]
    if other is None or not any(other.unit):
        if part.unit.measures == ("percent",):
            # Nobody would write 0.25 for 0.25%, since that reads as a quarter.
            values = [
                *([] if other and part.value.startswith("0.") else values),
                _hundredth(part.value),
            ]
        values += [rf"({part.value})\pi/180"] * (part.unit.measures == ("deg",))
    if argument := re.fullmatch(r"\w+\(([a-z])\)", part.name):
        has_x = re.search(r"(?<![A-Za-z\\])x", part.value)
        renamed = re.sub(rf"(?<![A-Za-z\\]){argument[1]}(?![a-z])", "x", part.value)
        values += [] if has_x else [renamed]
    return list(dict.fromkeys(values))


def _hundredth(value: str) -> str:
    return f"{Decimal(value).scaleb(-2):f}" if NUMBER.fullmatch(value) else f"({value})/100"


def as_text(value: str) -> str:
    """Without the spaces that mean nothing, and with words in lower case."""
    bare = re.sub(rf"{WORD}|(?<!\d) | (?!\d)", "", value)
    return bare.lower() if WORD in value and len(bare) > 1 else bare


def _same_values(wanted: str, given: str) -> bool:
    if as_text(wanted) == as_text(given):
        return True
    if NUMBER.fullmatch(wanted) and NUMBER.fullmatch(given):
        return Fraction(wanted) == Fraction(given)
    if (time := _TIME.fullmatch(wanted)) and (other_time := _TIME.fullmatch(given)):
        return time.groups() == other_time.groups()
    if (first := components(wanted)) and (second := components(given)):
        entries = zip(map(parts_in, first[1]), map(parts_in, second[1]), strict=False)
        has_the_shape = first[0] == second[0] and len(first[1]) == len(second[1])
        return has_the_shape and all(_same_lists(*pair) for pair in entries)
    wanted, given = _with_cases_apart(wanted, given)
    if not (is_tractable(wanted) and is_tractable(given)):
        return False
    may_be_rounded = _ROUNDED.fullmatch(wanted) and Fraction(wanted).denominator > _SIMPLE_FRACTION
    is_rounded = may_be_rounded and ask("is rounded", wanted, given)
    return bool(is_rounded or ask("same", wanted, given))


def _with_cases_apart(*values: str) -> list[str]:
    """Math-Verify would take R for r. Only a constant of integration is C or c alike."""
    letters = {letter for value in values for letter in _LETTER.findall(value)}
    twins = sorted(each for each in letters if each.isupper() and each.lower() in letters)
    names = {letter: rf"\{name} " for letter, name in zip(twins, _SPARE_NAMES, strict=False)}
    return [_LETTER.sub(lambda each: names.get(each[0], each[0]), value) for value in values]


def is_tractable(value: str) -> bool:
    """Parsed on its own first, so that a monstrous answer costs one wait, not one a comparison."""
    return bool(value) and WORD not in value and bool(ask("tractable", value))
