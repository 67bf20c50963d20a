"""What the words around a claim say about how to read it."""

import re
from collections.abc import Sequence
from functools import cached_property

_NEARBY = 240
_STEP_OPENING = 20
_MOST_MODULI = 20
_LARGEST_BASE = 16
_SENTENCE_END = re.compile(r"(?<=[.!?])(?=\s)|\n\n")
_MODULUS = re.compile(r"(?:mod(?:ulo)?|divided by)[\s{}$\\(]*(\d{1,9})")
_MODULAR = re.compile(r"mod(?:ulo|ular)?\b|remainder|congruen|\\equiv|≡")
_RING = re.compile(r"(?:\\mathbb\{[ZF]\}[_/]\{?|GF\()(\d{1,9})")
_CONGRUENT = re.compile(r"[Mm]od(?:ulo)?\b|\\equiv|≡|characteristic \d|\\mathbb\{[ZF]\}_\{?\d")
_LAST_DIGITS = re.compile(r"(?:last|units?|ones|final) (?:(\w+) )?digit")
_COUNTS = {"two": 2, "2": 2, "three": 3, "3": 3, "four": 4, "4": 4}
# A parallelogram has a base too.
_NUMERALS = (
    r"(?:number|numeral|represent|digit|integer|system|notation|expansion|arithmetic|form|string"
    r"|equivalent|palindrome|addition)"
)
_BASE = r"[-\s$\\(]{0,6}(\d{1,2})\b"
_BASES = (
    re.compile(rf"base(?:(?<=\b[Ii]n base)|(?<=to base)|(?<=from base)){_BASE}"),
    re.compile(rf"\(base{_BASE}[\s$\\]{{0,3}}\)"),
    re.compile(rf"ase(?<=\b[Bb]ase){_BASE}[\s$\\)]{{1,4}}{_NUMERALS}"),
    re.compile(r"_(?:(?<=[^a-z_^]\d_)|(?<=\d[})]_))\{?(\d{1,2})\b"),
)
_BASE_NAMES = {"binary": 2, "ternary": 3, "octal": 8, "hexadecimal": 16} | {
    f"base {word}": base
    for base, word in enumerate("two three four five six seven eight nine".split(), 2)
}
_OWN_OPERATION = re.compile(
    r"operation|(?:define|let|if|suppose)[^.]{0,40}\b[a-z] ?(?:\*|\\ast) ?[a-z]\W{0,3}=",
    re.IGNORECASE,
)


class Context:
    def __init__(self, problem: str, steps: Sequence[str]) -> None:
        self.problem = problem
        self.steps = steps

    @cached_property
    def text(self) -> str:
        return "\n".join([self.problem, *self.steps])

    def _of(self, step: int) -> str:
        return self.steps[step] if step >= 0 else self.problem

    def before(self, step: int, span: tuple[int, int]) -> str:
        """The sentence up to a claim."""
        start, _ = span
        opens_step = step > 0 and start < _STEP_OPENING
        earlier = f"{self.steps[step - 1][-_NEARBY:]} " if opens_step else ""
        text = earlier + self._of(step)[max(start - _NEARBY, 0) : start]
        return _SENTENCE_END.split(text)[-1]

    def after(self, step: int, span: tuple[int, int]) -> tuple[str, str]:
        """The rest of a claim's sentence, and the next one, which may open the next step."""
        following = "".join(text[:_NEARBY] for text in self.steps[step + 1 : step + 2])
        _, end = span
        text = f"{self._of(step)[end : end + _NEARBY]}\n\n{following}"
        rest, *others = _SENTENCE_END.split(text)
        return rest, next((other for other in others if other.strip()), "")

    def sentence(self, step: int, span: tuple[int, int]) -> str:
        """All of the sentence that holds a claim."""
        return self.before(step, span) + self._of(step)[slice(*span)] + self.after(step, span)[0]

    def is_modular(self, step: int) -> bool:
        """Whether an equation in this step may silently be a congruence."""
        return any(self._modular_steps[max(step - 1, 0) : step + 1])

    @cached_property
    def _modular_steps(self) -> list[bool]:
        return [bool(_CONGRUENT.search(text)) for text in self.steps]

    @cached_property
    def moduli(self) -> list[int]:
        """What an equals sign may silently be taken modulo."""
        text = self.text.lower()  # A search that ignores case takes several times as long.
        found = _MODULUS.findall(text) if _MODULAR.search(text) else []
        moduli = set(map(int, found + _RING.findall(self.text))) - {0, 1}
        for count in _LAST_DIGITS.findall(text) if "digit" in text else []:
            moduli |= {10, 10 ** _COUNTS.get(count, 1)}
        return sorted(moduli)[:_MOST_MODULI]

    @cached_property
    def bases(self) -> list[int]:
        """Other bases in which plain digits may be meant."""
        named = {
            base
            for name, base in _BASE_NAMES.items()
            if name in self.text
            and re.search(rf"(?:[Ii]n|to) {name}|{name} {_NUMERALS}", self.text)
        }
        written = {int(base) for pattern in _BASES for base in pattern.findall(self.text)}
        return sorted(base for base in named | written if 2 <= base <= _LARGEST_BASE and base != 10)

    def may_be_in_a_base(self, claim: str) -> bool:
        """Whether some numeral in it may have another value than it has in base ten."""
        numerals = re.findall(r"\d{2,}", claim) if self.bases else []
        return bool(numerals) and int(max("".join(numerals))) < max(self.bases)

    @cached_property
    def has_own_operation(self) -> bool:
        """Whether the problem gives the asterisk a meaning of its own."""
        starred = "*" in self.problem or "\\ast" in self.problem
        return starred and bool(_OWN_OPERATION.search(self.problem))
