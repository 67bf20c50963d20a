"""An answer as written → the same answer in one spelling: plain LaTeX, with its words marked."""

import re
import unicodedata
from collections.abc import Callable
from fractions import Fraction

from misstep.answers.words import FUNCTIONS, WORD, with_words_marked
from misstep.text.numbers import SCALES

_Rewriting = tuple[tuple[str, str | Callable[[re.Match[str]], str]], ...]

_COMMANDS = (
    "×times ·cdot ⋅cdot πpi ∞infty ∪cup ∩cap ∈in ±pm ≤le ⩽le ≥ge ⩾ge ≠ne ≈approx ∅emptyset ∀forall "
    "αalpha βbeta θtheta λlambda ℝmathbb{R}"
)
_SYMBOLS = str.maketrans(
    {entry[0]: rf"\{entry[1:]} " for entry in _COMMANDS.split()}
    | {"−": "-", "–": "-", "÷": "/", "⁄": "/", "≡": "=", "°": r"^\circ ", "√": " sqrt", WORD: " "}
    | {"、": ",", "。": "", "或": " or ", "和": " and ", "且": " and "}
)
_SYNONYMS = {
    **dict.fromkeys(("dfrac", "tfrac", "cfrac"), r"\frac"),
    **dict.fromkeys(("dbinom", "tbinom"), r"\binom"),
    **dict.fromkeys(("le", "leq", "leqslant"), r"\le "),
    **dict.fromkeys(("ge", "geq", "geqslant"), r"\ge "),
    **dict.fromkeys(
        "mbox operatorname mathrm mathit mathbf textbf textit textrm".split(), r"\text"
    ),
    **dict.fromkeys("left right big bigg Big Bigg bigl bigr displaystyle boxed".split(), ""),
    **dict.fromkeys(("quad", "qquad"), " "),
    "neq": r"\ne ",
    "lt": "<",
    "gt": ">",
    "equiv": "=",
    "langle": "(",
    "rangle": ")",
    "varnothing": r"\emptyset",
    "degree": r"^\circ ",
}
_CURRENCIES = {"$": "usd", "€": "eur", "£": "gbp", "¥": "yen"}


def _repeating(decimal: re.Match[str]) -> str:
    whole, places, period = decimal.groups()
    tail = Fraction(int(period), (10 ** len(period) - 1) * 10 ** len(places))
    value = Fraction(f"{whole or 0}.{places or 0}") + tail
    return rf"\frac{{{value.numerator}}}{{{value.denominator}}}"


_BEFORE_WORDS: _Rewriting = (
    # Commands and spacing.
    (r"\\\\(?=(?:d?frac|pi|sqrt|bigg?|left|right)\b)", r"\\"),
    (r"(?<!\\)\\([A-Za-z]+)", lambda command: _SYNONYMS.get(command[1], command[0])),
    (r"(?<=\d)(?:,\\! *|\{,\}|\\,)(?=\d{3}(?!\d))", ""),
    (r"\\!|(?<!\\)\\[()\[\]]", ""),
    (r"(?<!\\)\\[,;: ]|~|\s", " "),
    (r"\{\\rm ", r"\\text{"),
    (r"\\(?:text)?color\{\w+\}\{(.*)\}$|^ *\*\*(.+)\*\* *$", r"\1\2"),
    # As typed on a keyboard.
    (r"<sup>(.*?)</sup>", r"^{\1}"),
    (r"[<>!]=", lambda sign: {"<=": r"\le ", ">=": r"\ge ", "!=": r"\ne "}[sign[0]]),
    (r"(?<=[\w )])\*\*(?=[\w(])", "^"),
    (r"(?<=\d) (?:x|times|multiplied by) (?=\d)", r" \\times "),
    (
        r"(?<=\d) (plus|minus|divided by) (?=\d)",
        lambda word: {"p": "+", "m": "-", "d": "/"}[word[1][0]],
    ),
    # What follows a number: 9th, 30°, 4 p.m., (mod 7), 143_6.
    (r"(?<=\d)(?:\^?\{?\\text\{ ?(?:st|nd|rd|th)\}|\^\{(?:st|nd|rd|th))\}?", ""),
    (r"(?<=\d)(?:st|nd|rd|th)\b", ""),
    (r"\^ ?(?:\\circ|\{ ?\\circ ?\})", r"^\\circ "),
    (r"\^\\circ +(?:\\text\{ ?)?([CF])\b\}?", r"\\text{ degrees \1}"),
    (r"\b(sq|cu)\b\.? ?", lambda word: {"sq": "square ", "cu": "cubic "}[word[1]]),
    (r"(?i)(?<![a-z\\])([ap])\. ?m\b\.?", r"\1m"),
    (r"\\pmod ?\{?(\w+)\}?|\((?:\\b?|\\text\{)?mod ?\}? *(\w+)\)", r"\\text{ mod} \1\2"),
    (r"(?<![\w.}])(\d[\dA-F.]*)_(?:\{(?:\\text\{)?(\w+)\}\}?|(\d+))", r"\1 \\text{base} \2\3"),
)
_AFTER_WORDS: _Rewriting = (
    # Functions and powers.
    (rf"(?<![A-Za-z\\{WORD}])(?:{FUNCTIONS})(?![A-Za-z])", lambda name: rf"\{name[0].lower()} "),
    (r"\\infinity", r"\\infty"),
    (r"(?<![\w})\]])\+ *\\infty", r"\\infty"),
    (r"\\sqrt *(?:\(((?:[^()]|\([^()]*\))*)\)|(?<= )(\d+(?:\.\d+)?))", r"\\sqrt{\1\2}"),
    (r"\^(?:\(([^()]*)\)|(-\d+|\d\d+))", r"^{\1\2}"),
    (r"\\(sin|cos|tan)\^\{-1\}", r"\\arc\1"),
    # Numbers: \frac12, 2 1/2, 3 out of 4, 0.333…, negative 5, 4e10, 5%.
    (r"\\frac *(\d) *(\d+)", r"\\frac{\1}{\2}"),
    (r"(?<![\d.])(\d+) +(\d+)/(\d+)", r"\1\\frac{\2}{\3}"),
    (rf"(\d+) +{WORD}out +{WORD}of +(\d+)", r"\1/\2"),
    (r"(\d*)\.(\d*)\\overline\{(\d+)\}", _repeating),
    (rf"{WORD}(?:negative|minus) +(?=[\d\\])", "-"),
    (r"(?<![\w.])(\d+(?:\.\d+)?)[eE]([-+]?\d\d+|-\d|\d$)", r"\1 \\times 10^{\2}"),
    (r"\\?%", f" {WORD}percent"),
    (r" +", " "),
    (r"^ | ?(?<!\.)\.? ?$", ""),
)


def spelled(answer: str) -> str:
    text = _with_currency_after(_rewritten(_in_ascii(answer), _BEFORE_WORDS))
    return _rewritten(with_words_marked(text), _AFTER_WORDS)


def _rewritten(text: str, rules: _Rewriting) -> str:
    for pattern, replacement in rules:
        text = re.sub(pattern, replacement, text)
    return text


def _in_ascii(text: str) -> str:
    """With x^{2} for x², and 3 1/2 for 3½."""
    text = re.sub("[⁰¹²³⁴⁵⁶⁷⁸⁹⁻ⁿ]+", r"^{\g<0>}", text)
    text = re.sub("[₀-₉]+", r"_{\g<0>}", text)
    text = re.sub("[¼-¾⅐-⅞]", r" \g<0>", text).translate(_SYMBOLS)
    return unicodedata.normalize("NFKC", text).translate(_SYMBOLS)


def _with_currency_after(text: str) -> str:
    """A dollar sign before a number is a unit, unless it is one of a pair around a formula."""
    if len(re.findall(r"(?<!\\)\$", text)) % 2 == 0:
        text = re.sub(r"(?<!\\)\$", " ", text)
    amount = rf"\d(?:[\d.]|,(?=\d{{3}}))*(?: *(?:\\text\{{ *)?(?:{'|'.join(SCALES)})\b\}}?)?"
    text = re.sub(
        rf"\\?([$€£¥]) *(-?{amount})", lambda m: rf"{m[2]} \text{{{_CURRENCIES[m[1]]}}} ", text
    )
    return re.sub(r"\\?[$€£¥]", " ", text)
