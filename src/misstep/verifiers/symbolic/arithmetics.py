"""Which other arithmetic than the ordinary one a problem or its solution names."""

import re
from collections.abc import Sequence
from functools import cached_property

_MOST_MODULI = 20
_LARGEST_BASE = 16
_MODULUS = re.compile(r"(?:mod(?:ulo)?|divided by)[\s{}$\\(]*(\d{1,9})")
_MODULAR = re.compile(r"mod(?:ulo|ular)?\b|remainder|congruen|\\equiv|≡")
_RING = re.compile(
    r"(?:(?:\\mathbb\{[ZF]\}|\b[ZF]|[ℤ𝔽])[_/]\{?|GF\("
    r"|characteristic[ $\\(]+|field (?:with|of)\W+)(\d{1,9})"
)
_CONGRUENT = re.compile(
    r"[Mm]od(?:ulo)?\W*(?:\d|\b[a-z]\b)|\\equiv|≡"
    r"|characteristic\W+[\dp]\b|GF\(|(?:\\mathbb\{[ZF]\}|[ℤ𝔽])[_/]\{?[\dnp]"
)
_LAST_DIGITS = re.compile(r"(?:last|units?|ones|final) (?:(\w+) )?digit")
_CLOCK = re.compile(r"\b(12|24)-hour clock")
_COUNTS = {"two": 2, "2": 2, "three": 3, "3": 3, "four": 4, "4": 4}
# A parallelogram has a base too.
_NUMERALS = (
    r"(?:number|numeral|represent|digit|integer|system|notation|expansion|arithmetic|form|string"
    r"|equivalent|palindrome|addition)"
)
_BASE = r"[-\s$\\(]{0,6}(\d{1,2})\b"
_BASES = (
    re.compile(rf"base(?:(?<=\b[Ii]n base)|(?<=to base)|(?<=from base)|(?<=[Uu]se base)){_BASE}"),
    re.compile(rf"\(base{_BASE}[\s$\\]{{0,3}}\)"),
    re.compile(rf"ase(?<=\b[Bb]ase){_BASE}[\s$\\)]{{1,4}}{_NUMERALS}"),
    re.compile(r"_(?:(?<=[^a-z_^]\d_)|(?<=\d[})]_))\{?(\d{1,2})\b"),
)
_BASE_NAMES = {"binary": 2, "ternary": 3, "octal": 8, "hexadecimal": 16} | {
    f"base {word}": base
    for base, word in enumerate("two three four five six seven eight nine".split(), 2)
}
# What a problem names, and the claims in which the usual signs then mean something else.
_OTHER_ALGEBRAS = {
    r"(?:tropical|m(?:in|ax)-plus|\bnim|ordinal)[- ](?:algebra|semi|arithm|add|sum\b|mult|product)"
    r"|quaternion|non-?commutative": "",
    r"boolean": r"[a-z]|^[^2-9]*$",
    r"(?:\*|\\ast).*operation\b|operation\b.*(?:\*|\\ast)"
    r"|(?:define|let|if|suppose)[^.]{0,40}\b[a-z] ?(?:\*|\\ast) ?[a-z]\W{0,3}=": r"\*|\\ast",
}
_LONGEST_PROBLEM = 2_000


class Arithmetics:
    def __init__(self, problem: str, steps: Sequence[str], text: str) -> None:
        """`text` is all of both."""
        self._problem, self._steps, self._text = problem, steps, text

    def is_modular(self, step: int) -> bool:
        """Whether an equation with unknowns in this step may silently be a congruence."""
        nearby = self._steps[max(step - 1, 0) : step + 1]
        return any(map(_CONGRUENT.search, [self._problem, *nearby]))

    @cached_property
    def moduli(self) -> list[int]:
        """What an equals sign may silently be taken modulo."""
        text = self._text.lower()  # A search that ignores case takes several times as long.
        found = _MODULUS.findall(text) if _MODULAR.search(text) else []
        moduli = set(
            map(int, found + _RING.findall(self._text) + _CLOCK.findall(self._problem))
        ) - {0, 1}
        for count in _LAST_DIGITS.findall(text) if "digit" in text else []:
            moduli |= {10, 10 ** _COUNTS.get(count, 1)}
        return sorted(moduli)[:_MOST_MODULI]

    @cached_property
    def bases(self) -> list[int]:
        """Other bases in which plain digits may be meant."""
        named = {
            base
            for name, base in _BASE_NAMES.items()
            if name in self._text
            and re.search(rf"(?:[Ii]n|to|[Uu]se) {name}|{name} {_NUMERALS}", self._text)
        }
        written = {int(base) for pattern in _BASES for base in pattern.findall(self._text)}
        return sorted(base for base in named | written if 2 <= base <= _LARGEST_BASE and base != 10)

    def may_be_in_a_base(self, claim: str) -> bool:
        """Whether some numeral in it may have another value than it has in base ten."""
        numerals = re.findall(r"\d{2,}", claim) if self.bases else []
        return bool(numerals) and int(max("".join(numerals))) < max(self.bases)

    def has_other_signs(self, claim: str) -> bool:
        """A solution can name Legendre's symbol, but no algebra that switches checks off."""
        return any(re.search(signs, claim, re.IGNORECASE) for signs in self._other_signs)

    @cached_property
    def _other_signs(self) -> list[str]:
        problem = self._problem[:_LONGEST_PROBLEM].lower()
        found = [signs for name, signs in _OTHER_ALGEBRAS.items() if re.search(name, problem, re.S)]
        has_symbols = re.search("Legendre|Jacobi|reciprocity", self._text)
        return [*found, r"(?:frac|/).*=[\s$]*-?1\W*$"] if has_symbols else found
