"""What the words around a claim say about how to read it."""

import re
from collections.abc import Sequence
from functools import cached_property

from misstep.verifiers.symbolic.chains import Chain

_NEARBY = 240
_SENTENCE_END = re.compile(r"[.!?](?=\s)|\n\n")
_SUPPOSED = re.compile(
    r"\b(?:whether|check if|see if|test if|verify if|would (?:mean|imply|require|give|lead|need)"
    r"|impossible|contradict\w*|absurd|false|not true|incorrect\w*|mistake\w*|wrong\w*"
    r"|cannot have|can't have|claim\w*)\b",
    re.IGNORECASE,
)
_REJECTED = re.compile(
    r"\b(?:false|contradict\w*|absurd|impossible|incorrect|invalid|wrong|mistakes?|errors?|oops|wait"
    r"|fails?|inconsistent|extraneous|discrepancy|reject\w*|discard\w*|miscalculat\w*|misstep"
    r"|no (?:\w+ )?solutions?|so,? no|too (?:big|small|large|high|low|many|few)|I meant?|correction"
    r"|(?:not|never|cannot|n't) (?:\w+ ){0,2}?(?:true|possible|valid|correct|right|holds?|works?"
    r"|satisf\w+|solutions?|equal|match\w*|the case|consistent|make sense|met|meet|happen))\b"
    r"|n't (?:work|hold|satisfy|match|true|right|correct|possible|make sense|equal)"
    r"|^\W*no\b|^[\s$\\)\]]*\?|[✗✘❌]",
    re.IGNORECASE,
)
_MODULUS = re.compile(r"(?:mod(?:ulo)?|divided by)[\s{}$\\(]*(\d{1,9})", re.IGNORECASE)
_MODULAR = re.compile(r"mod(?:ulo|ular)?\b|remainder|congruen|\\equiv|≡", re.IGNORECASE)
_LAST_DIGITS = re.compile(r"(?:last|units?|ones|final) (?:\w+ )?digit", re.IGNORECASE)
_BASE = re.compile(r"\bbase[-\s$\\(]*(\d{1,2})\b|\d\}?_\{?(\d{1,2})\b", re.IGNORECASE)
_BASE_NAMES = {"binary": 2, "ternary": 3, "octal": 8}
_OWN_OPERATION = re.compile(
    r"operation|(?:define|let|if|suppose)[^.]{0,40}\b[a-z] ?(?:\*|\\ast) ?[a-z]\W{0,3}=",
    re.IGNORECASE,
)


class Context:
    def __init__(self, problem: str, steps: Sequence[str]) -> None:
        self.problem = problem
        self.steps = steps

    @cached_property
    def _text(self) -> str:
        return "\n".join([self.problem, *self.steps])

    def before(self, chain: Chain) -> str:
        """The sentence up to the chain."""
        start = chain.span[0]
        return _SENTENCE_END.split(chain.text[max(start - _NEARBY, 0) : start])[-1]

    def after(self, chain: Chain) -> str:
        """The rest of the chain's sentence and the next one, which may open the next step."""
        end = chain.span[1]
        following = " ".join(step[:_NEARBY] for step in self.steps[chain.step + 1 : chain.step + 2])
        text = f"{chain.text[end : end + _NEARBY]} {following}"[:_NEARBY]
        return ". ".join(_SENTENCE_END.split(text)[:2])

    def disowns(self, chain: Chain) -> bool:
        """Whether the claim is a trial that is meant to fail, or a slip that is taken back."""
        return bool(_SUPPOSED.search(self.before(chain)) or _REJECTED.search(self.after(chain)))

    @cached_property
    def moduli(self) -> list[int]:
        """What an equals sign may silently be taken modulo."""
        found = _MODULUS.findall(self._text) if _MODULAR.search(self._text) else []
        moduli = set(map(int, found)) - {0, 1}
        if _LAST_DIGITS.search(self._text):
            moduli.add(10)
        return sorted(moduli)[:20]

    @cached_property
    def bases(self) -> list[int]:
        """Other bases in which plain digits may be meant."""
        named = {base for name, base in _BASE_NAMES.items() if name in self._text}
        written = {int(first or second) for first, second in _BASE.findall(self._text)}
        return sorted(base for base in named | written if 2 <= base <= 16 and base != 10)

    @cached_property
    def has_own_operation(self) -> bool:
        """Whether the problem gives the asterisk a meaning of its own."""
        starred = "*" in self.problem or "\\ast" in self.problem
        return starred and bool(_OWN_OPERATION.search(self.problem))
