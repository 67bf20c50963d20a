"""The words after a value: whether two such units may be the same."""

import re
from typing import NamedTuple

# A line for each kind of measure, and between semicolons the names of each, without their plurals.
_KINDS = (
    "mm millimeter millimetre 毫米; cm centimeter centimetre 厘米; dm decimeter decimetre 分米; "
    "m meter metre 米; km kilometer kilometre 千米 公里; in inch; ft foot feet; yd yard; mi mile",
    "ml milliliter millilitre 毫升; l liter litre 升; gal gallon; qt quart; pint; cup",
    "mg milligram; g gram 克; kg kilogram kilo 千克 公斤; ton tonne 吨; oz ounce; lb pound",
    "ms millisecond; s sec second 秒; min minute 分钟; h hr hour 小时; "
    "day 天; week; month; yr year 年",
    "usd dollar; cent; eur euro; gbp; yuan yen 元; 角; rupee",
    *"ha hectare 公顷; acre|deg degree 度; rad radian|celsius; fahrenheit; kelvin".split("|"),
    *"am; pm|percent pct|joule; kj|watt; kw|volt|newton|hz|mol mole".split("|"),
)
_NAMES = [(kind, names.split()) for kind in _KINDS for names in kind.split(";")]
_MEASURE = {name: names[0] for _, names in _NAMES for name in names}
_KIND = {names[0]: kind for kind, names in _NAMES}
_POWERS = {"square": "^2", "sq": "^2", "cubic": "^3"}
_SPELLED_OUT = (
    (r"\bmph\b", "mi/h"),
    (r"\bkm?ph\b", "km/h"),
    (r"\bdegrees? (?:c|celsius)\b", "celsius"),
    (r"\bdegrees? (?:f|fahrenheit)\b", "fahrenheit"),
    (r"\bpounds sterling\b", "gbp"),
    (r"\bin (?=\w)|[{}]", ""),
    (r" ?\bsquared\b", "^2"),
    (r" ?\bcubed\b", "^3"),
    (r"平方(\w+)", r"\1^2"),
    (r"立方(\w+)", r"\1^3"),
    (r" (?:per|an?|each|every) |/", " / "),
)
_MONEY = ("usd", "eur", "gbp", "yuan")
_EMPTY_WORDS = ("unit", "total", "of", "the", "in", "each", "left", "all", "per", "个")


class Unit(NamedTuple):
    measures: tuple[str, ...] = ()
    """Such as ("km", "h") for a speed, ("cm^2",) or ("base 6",)."""
    nouns: frozenset[str] = frozenset()
    """What is counted, such as apples."""

    def agrees_with(self, other: "Unit") -> bool:
        """A unit may be absent on one side. Where both have one, it must be the same."""
        if not any(self) or not any(other):
            return True
        if not (self.measures and other.measures):
            return bool(self.nouns & other.nouns) or _is_only_money(self) or _is_only_money(other)
        shorter, longer = sorted((self.measures, other.measures), key=len)
        if self.nouns and other.nouns and not self.nouns & other.nouns:
            return False  # 5 miles east, and 5 miles west.
        # A wage of $5 is one of $5 an hour.
        return shorter == longer or (shorter == longer[:1] and shorter[0] in _MONEY)


def _is_only_money(unit: Unit) -> bool:
    return len(unit.measures) == 1 and unit.measures[0] in _MONEY and not unit.nouns


def are_of_one_kind(first: Unit, second: Unit) -> bool:
    """As hours and minutes are."""
    kinds = [_KIND.get(measure) for measure in (*first.measures, *second.measures)]
    return first != second and len(kinds) == 2 and kinds[0] == kinds[1]


def measure_of(word: str) -> str | None:
    """The usual short name of a unit of measure; None for any other word."""
    word = word.lower()
    singulars = [word.removesuffix("s"), word.removesuffix("es")] if len(word) > 2 else []
    return next((_MEASURE[name] for name in (word, *singulars) if name in _MEASURE), None)


def unit_of(words: str) -> Unit:
    words = words.lower().strip()
    if system := re.fullmatch(r"(?:in )?((?:base|mod) \w+)", words):
        return Unit((system[1],))
    for pattern, replacement in _SPELLED_OUT:
        words = re.sub(pattern, replacement, words)
    measures, nouns, next_power = [], set(), ""
    for word, power in re.findall(r"([^\W\d]+) ?(\^-?\d)?", words):
        if measure := measure_of(word):
            measures.append(measure + (power or next_power))
        elif word not in _POWERS and (noun := re.sub("(?<=..)(?:ies|es|[sey])$", "", word)):
            nouns |= set() if word.removesuffix("s") in _EMPTY_WORDS else {noun}
        next_power = _POWERS.get(word, "")
    return Unit(tuple(measures), frozenset(nouns))
