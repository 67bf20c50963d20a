"""Which letters of an answer are words, and which are variables."""

import re

from misstep.answers.units import measure_of
from misstep.text.numbers import NUMBER_WORD, in_digits

WORD = "§"
"""Stands before each word, so that the unit "m" differs from the variable m."""

FUNCTIONS = "[Pp]i|infinity|(?:arc)?(?:sin|cos|tan|cot|sec|csc)h?|log|ln|exp|sqrt"

_TEXT = re.compile(r"\\text ?\{([^{}]*)\}")
_LETTERS = re.compile(
    rf"(?<![\\A-Za-z_^{{{WORD}])[A-Za-z]++(?![_(])|(?<![{WORD}\u4e00-\u9fff])[\u4e00-\u9fff]+"
)
_AFTER_A_NUMBER = re.compile(
    r"(?:^|[=, ])-?[\d.:]+(?P<gap> ?)(?:square |cubic )?(?P<per>[A-Za-z]+ ?/ ?)?\Z"
)
_SHORT_WORDS = ("or", "is", "of", "to", "in", "no", "at", "if", "any", "yes")


def with_words_marked(text: str) -> str:
    r"""With each \text{…} opened, and with digits for a number that is spelled."""
    text = _TEXT.sub(_opened, text)
    if NUMBER_WORD.match(bare := text.replace(WORD, "").strip()):
        text = in_digits(bare)
    text = re.sub(rf"(?<=base) +{WORD}?([a-z]+)", lambda base: f" {in_digits(base[1])}", text)
    text = re.sub(r"(?<=\d) ?[Rr] (?=\d)", f" {WORD}remainder ", text)
    text = re.sub(rf"\d+-{WORD}?([a-z]{{3}})", rf"{WORD}\1", text)  # 3 20-dollar bills
    return _LETTERS.sub(lambda each: f" {WORD}{each[0]}" if _is_word(each) else each[0], text)


def _opened(text: re.Match[str]) -> str:
    r"""\mathrm{e}, \text{sin} and a choice's letter are no words. "5 \text{ sec}" has one."""
    if re.fullmatch(rf" *(?:[deijx]|{FUNCTIONS}) *", text[1]) and text[1] != " sec":
        return ("" if text.string[: text.start()][-1:].isdigit() else " ") + text[1].strip()
    words = re.sub(r"(?<![\\A-Za-z])(?![A-K]+\b)[^\W\d_]+", rf"{WORD}\g<0>", text[1])
    return f" {words} " if WORD in words else words


def _is_word(match: re.Match[str]) -> bool:
    r"""Outside \text{…}, letters may as well be a product: "2m", "abc"."""
    letters, before = match[0], match.string[: match.start()]
    if not letters.isascii():
        return True
    number = _AFTER_A_NUMBER.search(before)
    if number and (measure_of(letters) or letters in ("mph", "kph")):
        is_also_a_variable = len(letters) == 1 and letters not in "gL"
        return bool(number["gap"] or number["per"]) or not is_also_a_variable
    if letters.lower() in _SHORT_WORDS:
        return not before[-1:].isalnum()
    is_product = letters.isupper() or (len(letters) == 3 and list(letters) == sorted(set(letters)))
    has_vowel = bool(re.search("[aeiouy]", letters, re.IGNORECASE))
    return len(letters) > 2 and has_vowel and not (is_product or re.fullmatch(FUNCTIONS, letters))
