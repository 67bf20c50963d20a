"""How a finding quotes a claim, and writes the right value."""

import re
from fractions import Fraction

from misstep.text.formulas import regions
from misstep.verifiers.symbolic.numbers import Number, inexact, mp, shown

_TYPESET = (
    (
        r"\\begin\{[pb]matrix\}(.*?)\\end\{[pb]matrix\}",
        lambda m: "(" + m[1].replace("\\\\", "; ").replace("&", ",") + ")",
    ),
    (r"\\(?:left|right)\b|\\[,;! ()\[\]\\]|&|<<[^<>]*>>", ""),
    (r"\\(?:boxed|text|mathrm)\{([^{}]*)\}", r"\1"),
    (r"(?<![\d}^/])\\[dt]?frac\{(\d+)\}\{(\d+)\}(?![\w^\\(])", r"\1/\2"),
    (r"\\times\b", "×"),
    (r"\\cdot\b", "·"),
    (r"\\div\b", "÷"),
    (r"\\pi\b", "π"),
    (r"\^\{\\circ\}|\^\\circ\b", "°"),
    (r"\{,\}", ","),
    (r"\\([%$])", r"\1"),
)

_LONGEST_QUOTE = 120
_QUOTE_HEAD = 70
_QUOTE_TAIL = 45
_CURRENCIES = "$€£¥₹"
_NEARBY = 1_000
_MIXED = re.compile(r"\d+ \d+/\d+")
_AMOUNT = re.compile(rf"-?([{_CURRENCIES}]?)([\d,]*)(\.\d+)?(%?)")


def quoted(text: str, span: tuple[int, int]) -> str:
    """On one line, with its currency signs, and with the plainest LaTeX typeset."""
    start, end = span
    low = max(start - _NEARBY, 0)
    delimiters = {
        low + place
        for region in regions(text[low : end + _NEARBY])
        for place in (*range(region.start, region.left), *range(region.right, region.end))
    }
    if start and text[start - 1] in _CURRENCIES:
        start -= 1
    quote = "".join(
        text[place] for place in range(start, end) if text[place] != "$" or place not in delimiters
    )
    quote += "}" * (quote.count("{") - quote.count("}"))
    quote = typeset(quote)
    if len(quote) <= _LONGEST_QUOTE:
        return quote
    return f"{quote[:_QUOTE_HEAD]} … {quote[-_QUOTE_TAIL:]}"


def typeset(formula: str) -> str:
    for pattern, replacement in _TYPESET:
        formula = re.sub(pattern, replacement, formula)
    return " ".join(formula.split())


def in_the_form_of(claimed: str, value: Number, *, decimal: bool) -> str:
    """A decimal for a decimal, money for money, a percentage for a percentage."""
    if claimed.endswith("π") and re.fullmatch(r"-?[\d/]+", share := shown(inexact(value) / mp.pi)):
        return f"({share})π" if "/" in share else f"{share}π"
    if _MIXED.fullmatch(claimed) and type(value) is Fraction and value > 1 and value % 1:
        return f"{value // 1} {shown(value % 1)}"
    amount = _AMOUNT.match(claimed)
    assert amount
    currency, whole, decimals, percent = amount.groups()
    if not whole or "/" in claimed or claimed[amount.end() :].strip()[:1] in set("+-*×·^(\\"):
        return shown(value, decimal=decimal)
    if percent and _is_nearer_as_a_share(value, whole + (decimals or "")):
        value *= 100
    text = shown(value, decimal=decimal or bool(currency or percent))
    parts = re.fullmatch(r"(about )?(-?)(\d+)(\.\d+)?", text)
    if not parts:
        return text
    about, sign, digits, fraction = parts.groups(default="")
    if currency and about:
        digits, _, cents = f"{float(abs(value)):.2f}".partition(".")
        fraction = f".{cents}"
    elif currency and (fraction or decimals):
        fraction = (fraction or ".").ljust(len(".00"), "0")
    if "," in whole:
        digits = f"{int(digits):,}"
    return f"{about}{sign}{currency}{digits}{fraction}{percent}"


def _is_nearer_as_a_share(value: Number, percentage: str) -> bool:
    """18/24 is a share, and 18/24 × 100 is a percentage already."""
    return bool(
        abs(inexact(value)) * 10 < mp.mpf(percentage.replace(",", "") or 0) or abs(value) <= 1
    )
