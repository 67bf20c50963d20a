"""How a finding quotes a claim, and writes the right value."""

import re

from misstep.text.formulas import regions
from misstep.verifiers.symbolic.numbers import Number, shown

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
    (r"\\([%$])", r"\1"),
)

_LONGEST_QUOTE = 120
_QUOTE_HEAD = 70
_QUOTE_TAIL = 45
_CURRENCIES = "$€£¥₹"
_NEARBY = 1_000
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
    for pattern, replacement in _TYPESET:
        quote = re.sub(pattern, replacement, quote)
    quote = " ".join(quote.split())
    if len(quote) <= _LONGEST_QUOTE:
        return quote
    return f"{quote[:_QUOTE_HEAD]} … {quote[-_QUOTE_TAIL:]}"


def in_the_form_of(claimed: str, value: Number, *, decimal: bool) -> str:
    """A decimal for a decimal, money for money, a percentage for a percentage."""
    amount = _AMOUNT.match(claimed)
    assert amount
    currency, whole, decimals, percent = amount.groups()
    if not whole or "/" in claimed or claimed[amount.end() :].strip()[:1] in set("+-*×·^(\\"):
        return shown(value, decimal=decimal)
    text = shown(value * 100 if percent else value, decimal=decimal or bool(currency or percent))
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
