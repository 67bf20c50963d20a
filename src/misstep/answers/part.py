"""One part of an answer: a value, with the name before it and the unit after it."""

import re
from typing import NamedTuple

from misstep.answers.brackets import split
from misstep.answers.units import Unit, measure_of, unit_of
from misstep.answers.words import WORD
from misstep.text.numbers import SCALES

OR, AND = r" \lor ", r" \land "
"""Between the conditions of one part, such as x < 1 or x > 2."""
VARIABLE = re.compile(rf"(?<![A-Za-z\\{WORD}])[a-z]")
INEQUALITY = re.compile(r"[<>]|\\(?:le|ge|ne)(?![a-z])")

_W = rf"{WORD}[^\W\d_]++"
# After a value, these words change it, and so are neither a unit nor a remark.
_QUALIFIER = re.compile(
    rf"{WORD}(?:not|no|or|than|plus|minus|below|maybe|perhaps|possibly|factorial|half|wrong|"
    rf"incorrect|[mb]illion)\b|^{WORD}(?:squared|cubed)"
    rf"|{WORD}(?:least|most|halves|thirds|(?:four|fif|six|seven|eigh|nin|ten|hundred)ths?)\W*$",
    re.IGNORECASE,
)
_FILLER = re.compile(
    rf"^(?:{WORD}(?:about|approx(?:imately)?|roughly|exactly|only|just|option)\b *|\\approx)+"
    rf"|,? *(?:{WORD}for {WORD}(?:all|any|some|every|each)\b|\\forall )[^=<>,]*$",
    re.IGNORECASE,
)
_REMARK = re.compile(rf"(?<=\S) *\( *{WORD}[^()]*\)$")
_CONVERSION = re.compile(
    rf"(?P<first>[^,]*{WORD}(?P<unit>\w+))[ ,(]*{WORD}or [\d.]+ {WORD}(?P<other>\w+) ?\)?"
)
_LABEL = re.compile(rf"((?:{_W} *)+?(?:\d+|[A-Z])?) *(?::|=|{WORD}is\b) *(?=\S)")
_SCALE = re.compile(rf"(?<=[\d}}]) *{WORD}({'|'.join(SCALES)})(?:s?\b|(?<![a-z]))", re.IGNORECASE)
_UNIT = re.compile(
    rf"""(?>
      \^\\circ[ ]*
    | (?:{WORD}in[ ])? {WORD}(?:base|mod)[ ]\w+$
    | {_W} (?:[ ]*\^\{{?-?\d\}}?)? [-'/. ]*         # cm^2, km/, sq.
    | (?<=[a-z][ ])[aCF]\b[ ]*                      # 5 dollars a day, 20 degrees C
    | (?:/|\\cdot)[ ]*(?={WORD})
    )+$""",
    re.VERBOSE,
)
_COMMAND_OF_A_NUMBER = re.compile(r"\\(?:frac|sqrt|pi|binom|log|ln|sin|cos|tan|times|cdot)")


class Part(NamedTuple):
    forms: tuple[str, ...]
    """The ways in which its value is written: "x = 1/2 = 0.5" has two."""
    name: str = ""
    unit: Unit = Unit()
    rounded: str = ""
    """What follows "≈"."""
    letter: str = ""
    """The B of the choice "(B) 5"."""

    @property
    def value(self) -> str:
        return self.forms[-1]

    @property
    def symbol(self) -> str:
        """Its name, unless that is a label in words. f(x) and f(n) are both f."""
        return "" if WORD in self.name else re.sub(r"[{}]|\([a-z]\)", "", self.name)

    @property
    def is_equation(self) -> bool:
        """Such as 2x + 3y = 6, which gives no name to a value."""
        return "=" in self.value and OR not in self.value and AND not in self.value

    @property
    def equation(self) -> str:
        """The part as an equation, or nothing if it has only a value."""
        return self.value if self.is_equation else self.symbol and f"{self.name}={self.value}"


def part_in(text: str) -> Part:
    """From text that is `spelled`."""
    text = without_remarks(text)
    label = _LABEL.match(text)
    name, text = (label[1].strip(), text[label.end() :]) if label else ("", text)
    exact, *rounded = split(text, r"\\approx") or [""]
    sides = split(exact, r"=|\\in(?![a-z])") or [""]
    if len(sides) == 2 and re.fullmatch("[a-z]", sides[1]) and not VARIABLE.search(sides[0]):
        sides.reverse()
    if len(sides) + len(rounded) > 1 and _is_name(sides[0]):
        name, *sides = sides
    if not sides:
        sides, rounded = rounded, []
    elif len(sides) > 1 and VARIABLE.search(sides[0]) and not name:
        return Part(("=".join(sides),))
    quantities = [_quantity(each) for each in (*sides, *rounded[-1:])]
    last, unit = quantities[-1]
    # In "90 minutes = 1.5 hours", only the last is the answer.
    forms = [value for value, own in quantities[: len(sides)] if own.agrees_with(unit)]
    name = name.replace(" ", "")
    return Part(tuple(forms or [last]), name, unit, last if rounded and forms else "")


def without_remarks(text: str) -> str:
    """Without "about", "for all x", "(in total)", or "(or 1.5 hours)" after 90 minutes."""
    text = _FILLER.sub("", text).strip()
    if again := _CONVERSION.fullmatch(text):
        measures = {measure_of(again["unit"]), measure_of(again["other"])} - {None}
        return again["first"] if len(measures) == 2 else text
    remark = _REMARK.search(text)
    if not remark or _QUALIFIER.search(remark[0]):
        return text
    words = remark[0].strip("( )")
    is_a_unit = unit_of(words.replace(WORD, "")).measures and len(words.split()) <= 2
    return text[: remark.start()] + (f" {words}" if is_a_unit else "")


def _is_name(side: str) -> bool:
    """Such as x, a_n, f(x), |AB| or (x, y), and not 2x, x^2 or x + y."""
    outer = re.sub(r"_\{[^{}]*\}|_\w|(?<=[A-Za-z}])\([^()]*\)|\^\{-1\}", "", side)
    has_letters = re.search("[A-Za-z]", _COMMAND_OF_A_NUMBER.sub("", outer))
    return bool(has_letters) and not (re.search(r"[-+^]|^\d", outer) or INEQUALITY.search(outer))


def _quantity(text: str) -> tuple[str, Unit]:
    """A value, and the unit after it. A scale word is part of the value."""
    text = _SCALE.sub(lambda word: rf" \times 10^{{{SCALES[word[1].lower()]}}} {WORD}", text)
    text = re.sub(rf"{WORD}(?![^\W\d_])", "", text).strip()
    unit = _UNIT.search(text)
    value = text[: unit.start()].strip() if unit else ""
    if not unit or not value or WORD in value or _QUALIFIER.search(unit[0]):
        return text, Unit()
    words = unit[0].replace(WORD, "").replace(r"^\circ", "degrees ").replace(r"\cdot", "")
    return value, unit_of(" ".join(words.split()).replace(" ^", "^"))
