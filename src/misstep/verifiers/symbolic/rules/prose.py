"""number-fact: "91 is prime". worded-calculation: "15% of 80 is 14"."""

import math
import re
from collections.abc import Callable, Iterator
from fractions import Fraction
from operator import mod

from misstep.verifiers.symbolic.analysis import Analysis
from misstep.verifiers.symbolic.numbers import shown
from misstep.verifiers.symbolic.quoting import in_the_form_of
from misstep.verifiers.symbolic.rulings import (
    CONFIRMED,
    Result,
    Ruling,
    left_alone,
    refuted,
)

_LONGEST_LEAD = 40
_WORK_PER_CLAIM = 100
_PRIME_TEST_LIMIT = 10**8
_MARKUP = re.compile(r"\\[()\[\]$]|\$|\*\*|\\(?=%)")
_INTEGER = r"(?:[1-9]\d{0,2}(?:,\d{3}){1,3}|\d{1,12})"
_DECIMAL = rf"{_INTEGER}(?:\.\d{{1,9}})?"
# In "a number that ends in 5 is prime", or "the sum of 3 and 4 is prime", 5 and 4 are no subjects.
_OPENS = re.compile(
    r"(?:^|[.:;\n] |\n|^ *[-*] |\n *[-*] |[a-z] \(|\b(?:since|because|so|but|thus|therefore|hence"
    r"|however|clearly|indeed|now|then|actually|okay|hmm|wait|well|finally"
    r"|(?:first|next|also)(?=,)"
    r"|(?:note|know|see|notice|find|found|observe) that),? )\s*$",
    re.IGNORECASE,
)
_ENDS = (
    r"(?=\s*(?:$|[.;:)](?![\d.])|,\s+[a-z]|,\s*$|\n|\([a-z]"
    r"|(?:and|so|because|since|but|which|as)\s+[a-z]))"
)
_ENDS_OR_UNIT = rf"(?:{_ENDS}|(?=\s+(?:dollars|students|people)\b))"


def _pattern(text: str) -> re.Pattern[str]:
    return re.compile(
        r"(?<![\w.,^/{])" + text.replace(" ", r" {1,6}").replace("~", " {0,3}"), re.IGNORECASE
    )


_OPPOSITES = {"composite": "prime", "odd": "even"}
_WHICH = r"(?:\s{0,4},\s{1,3}which)?"
_PROPERTY = _pattern(
    rf"({_INTEGER}){_WHICH} is (not )?(?:an? )?(prime|composite|even|odd|perfect square"
    rf"|perfect cube)(?: number| integer)?(?: itself)?{_ENDS}"
)
_DIVIDES = _pattern(
    rf"({_INTEGER}){_WHICH} is (not )?(divisible by|a multiple of|a factor of|a divisor of) "
    rf"({_INTEGER}){_ENDS}"
)
_IS = "(?:is|equals|gives|is equal to)"
_Calculation = Callable[[Fraction, Fraction], Fraction]
_CALCULATIONS: dict[str, _Calculation] = {
    "A% of B": lambda a, b: a * b / 100,
    "A percent of B": lambda a, b: a * b / 100,
    "the sum of A and B": lambda a, b: a + b,
    "the product of A and B": lambda a, b: a * b,
    "the (?:positive )?difference (?:between|of) A and B": lambda a, b: abs(a - b),
    "the (?:average|mean) of A and B": lambda a, b: (a + b) / 2,
    "A(?: plus |~\\+~)B": lambda a, b: a + b,
    "A(?: minus |~-~)B": lambda a, b: a - b,
    r"A(?: times | multiplied by |~(?:[*×·]|\\times|\\cdot)~)B": lambda a, b: a * b,
    "multiplying A by B": lambda a, b: a * b,
    "adding A (?:and|to) B": lambda a, b: a + b,
    "subtracting A from B": lambda a, b: b - a,
    "A divided by B": lambda a, b: a / b,
    "the remainder (?:when|of) A (?:is )?divided by B": mod,
    r"the (?:greatest common (?:divisor|factor)|gcd|gcf)(?: \(\w+\))? of A and B": lambda a, b: (
        Fraction(math.gcd(int(a), int(b)))
    ),
    r"the (?:least common multiple|lcm)(?: \(\w+\))? of A and B": lambda a, b: Fraction(
        math.lcm(int(a), int(b))
    ),
}
_WORDED = [
    (
        _pattern(
            f"({re.sub('[AB]', lambda _: f'({_DECIMAL})', words)}) {_IS} "
            f"({_DECIMAL}){_ENDS_OR_UNIT}"
        ),
        calculation,
    )
    for words, calculation in _CALCULATIONS.items()
]
_DIVISION = rf"(({_INTEGER}) (?:is )?(?:divided by|÷|\\div) ({_INTEGER}))"
_WORDED += [
    (_pattern(rf"{form} ({_INTEGER}){_ENDS}"), mod)
    for form in (
        rf"{_DIVISION} (?:leaves|gives|has) a remainder of",
        rf"when {_DIVISION} *, the remainder is".replace(" *", r"\s{0,4}"),
        rf"{_DIVISION} is \d{{1,12}},? (?:and the remainder is|with a remainder of|remainder)",
    )
]
# Most steps have nothing of the kind, and these tell so quickly.
_FACT_HINT = re.compile(
    r" is (?:not )?(?:an? )?(?:prime|compos|even|odd|perfect|divis|multiple|factor)"
)
_CALCULATION_HINT = re.compile(
    r" (?:(?<=[\d$)] )(?:is|equals|gives) [^a-zA-Z=]{0,5}(?:\d|eq)|remainder)"
)


def check_facts(analysis: Analysis) -> Iterator[Result]:
    yield from _each(analysis, _FACT_HINT, [(_PROPERTY, _property), (_DIVIDES, _divisibility)])


def check_calculations(analysis: Analysis) -> Iterator[Result]:
    yield from _each(analysis, _CALCULATION_HINT, _WORDED_RULES)


_Decide = Callable[[re.Match[str]], Ruling | None]


def _each(
    analysis: Analysis, hint: re.Pattern[str], rules: list[tuple[re.Pattern[str], _Decide]]
) -> Iterator[Result]:
    for step, marked in enumerate(analysis.context.steps):
        if not hint.search(marked):
            continue
        text = _MARKUP.sub(lambda markup: " " * len(markup[0]), marked).replace(" %", "% ")
        for pattern, decide in rules:
            for match in pattern.finditer(text):
                start = match.start()
                lead = text[max(start - _LONGEST_LEAD, 0) : start]
                if start > _LONGEST_LEAD:
                    lead = f"x{lead}"  # So that the cut does not pass for the start of the step.
                # In "7 × 3 = 21, which is odd", a rejection that follows is the conclusion.
                is_result = lead.rstrip().endswith("=") and pattern in (_PROPERTY, _DIVIDES)
                trial = not is_result
                if trial and ("which" in match[0] or not _OPENS.search(lead)):
                    continue
                analysis.evaluator.charge(_WORK_PER_CLAIM)
                if ruling := decide(match):
                    yield Result(step, match.span(), ruling, may_be_trial=trial)


def _value(text: str) -> Fraction:
    return Fraction(text.replace(",", ""))


def _property(match: re.Match[str]) -> Ruling | None:
    digits, negated, kind = match.groups()
    value, kind, factors = int(_value(digits)), kind.lower(), ""
    if kind in ("prime", "composite"):
        if not 1 < value < _PRIME_TEST_LIMIT:
            return None
        factor = next((n for n in range(2, math.isqrt(value) + 1) if value % n == 0), None)
        holds = (factor is None) == (kind == "prime")
        factors = f"{factor} × {value // factor}" if factor else ""
        fact = f"not prime: {value} = {factors}" if factor else "prime"
    elif kind in ("even", "odd"):
        fact = "odd" if value % 2 else "even"
        holds = fact == kind
    else:
        power = 2 if kind == "perfect square" else 3
        root = round(value ** (1 / power))
        holds = root**power == value
        fact = f"{'a' if holds else 'no'} {kind}: {root}^{power} is {root**power}"
    subject = f"{value} is {_OPPOSITES.get(kind, kind)}"
    return (
        CONFIRMED._replace(subject=subject)
        if holds != bool(negated)
        else refuted(f"{value} is {fact}", subject, factors)
    )


def _divisibility(match: re.Match[str]) -> Ruling | None:
    subject, negated, relation, other = match.groups()
    first, second = int(_value(subject)), int(_value(other))
    subject_divides = relation.lower().startswith(("a f", "a d"))  # A factor, or a divisor.
    whole, part = (second, first) if subject_divides else (first, second)
    if not part:
        return None
    quotient, rest = divmod(whole, part)
    fact = (
        f"{whole} is not divisible by {part}: {whole} = {part} × {quotient} + {rest}"
        if rest
        else f"{whole} is divisible by {part}: {whole} = {part} × {quotient}"
    )
    subject = f"{part} divides {whole}"
    return (
        CONFIRMED._replace(subject=subject)
        if bool(rest) == bool(negated)
        else refuted(fact, subject)
    )


def _calculated_by(calculation: _Calculation) -> _Decide:
    def decide(match: re.Match[str]) -> Ruling | None:
        phrase, first_text, second_text, claimed_text = match.groups()
        first, second, claimed = map(_value, (first_text, second_text, claimed_text))
        if not second:
            return None
        exact = calculation(first, second)
        places = len(claimed_text.partition(".")[2])
        last_digit = Fraction(1, 10**places)
        if exact == claimed:
            return CONFIRMED
        if -last_digit / 2 <= exact - claimed < last_digit:
            return left_alone("it is rounded")
        if calculation is mod:
            return refuted(
                f"{first_text} divided by {second_text} leaves {shown(exact)}, not {claimed_text}",
                f"{first_text} {second_text}",
                shown(exact),
            )
        words = " ".join(phrase.split())
        value = in_the_form_of(claimed_text, exact, decimal=True)
        return refuted(
            f"{words} gives {value}, not {claimed_text}", words, value, shown(claimed, decimal=True)
        )

    return decide


_WORDED_RULES = [(pattern, _calculated_by(calculation)) for pattern, calculation in _WORDED]
