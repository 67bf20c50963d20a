"""Units of measure, as far as they can explain why two sides differ."""

from collections.abc import Iterable
from fractions import Fraction
from operator import mul

from misstep.verifiers.symbolic.numbers import Number, alike, equal

_DIMENSIONS = {
    "time": "second:sec:s=1 minute:min=60 hour:hr:h:mph:kph=3600 day=86400 week=604800"
    " month=2592000 year=31536000",
    "calendar": "week=12 month=52 quarter=156 year=624 decade=6240",
    "length": "millimeter:millimetre:mm=1 centimeter:centimetre:cm=10 meter:metre:m=1000"
    " kilometer:kilometre:km=1000000",
    "imperial": "inch:inche=1 foot:feet:ft=12 yard:yd=36 mile:mi:mph=63360",
    "mass": "milligram:mg=1 gram:g=1000 kilogram:kg=1000000 tonne=1000000000",
    "weight": "ounce:oz=1 pound:lb=16 ton=32000",
    "volume": "milliliter:millilitre:ml=1 liter:litre:l=1000",
    "kitchen": "teaspoon=1 tablespoon=3 cup=48 pint=96 quart=192 gallon=768",
    "money": "cent:penny:pennie:pence=1 nickel=5 dime=10 quarter=25 dollar:euro=100",
    "count": "piece=1 pair=2 dozen=12 hundred:percent=100 thousand:k=1000 million=1000000"
    " billion=1000000000",
}
_KILOMETRES_AN_HOUR = Fraction(3600, 1000)
"""In one metre a second."""


def _sizes(entries: str) -> dict[str, int]:
    pairs = (entry.split("=") for entry in entries.split())
    return {name: int(size) for names, size in pairs for name in names.split(":")}


_SIZES = {dimension: _sizes(entries) for dimension, entries in _DIMENSIONS.items()}
_KNOWN = {name for sizes in _SIZES.values() for name in sizes}


def measure(word: str) -> str | None:
    """The unit that a word names, in the singular."""
    if word in _KNOWN:
        return word
    return word[:-1] if word[-1] == "s" and word[:-1] in _KNOWN else None


def are_mixed(words: Iterable[str]) -> bool:
    """Whether a conversion may hide anywhere, as in "1 hour + 30 minutes" or "2 dozen + 3"."""
    units = set(filter(None, map(measure, words)))
    scaled = any(_SIZES["count"].get(unit, 1) > 1 for unit in units)
    return scaled or any(
        len({sizes[unit] for unit in units if unit in sizes}) > 1 for sizes in _SIZES.values()
    )


def conversion_factors(words: Iterable[str]) -> set[Fraction]:
    """What converts one of these units to another of its kind, or back."""
    units = set(filter(None, map(measure, words)))
    factors = {
        Fraction(sizes[unit], other)
        for sizes in _SIZES.values()
        for unit in units & sizes.keys()
        for other in sizes.values()
    }
    if units & {"km", "m"} and units & {"h", "s"}:
        factors.add(_KILOMETRES_AN_HOUR)
    return (factors | {1 / factor for factor in factors}) - {Fraction(1)}


def converts(value: Number, converted: Number, factors: Iterable[Fraction]) -> bool:
    return any(equal(mul(*alike(value, factor)), converted) for factor in factors)
