"""What a reader takes for a formula or for code. In doubt it is text, which changes nothing.

The checker and the splitter have `text.formulas`, whose steps are stored and so cannot change.
"""

import re
from collections.abc import Iterator
from typing import Literal, NamedTuple


class Stretch(NamedTuple):
    """`start:end` with its delimiters, and `content` without."""

    start: int
    end: int
    kind: Literal["math", "display", "drawing"]
    content: str


_ENVIRONMENTS = (
    r"(?:align(?:ed|at)?|array|cases|eqnarray|equation|flalign|gather(?:ed)?|multline|split"
    r"|[bBpvV]?matrix)\*?"
)
_OPENER = re.compile(
    r"(?P<passed>\\[\\$]|(?s:^ *```.*?^ *```)|(?<!`)`[^`\n]+`(?!`))"
    r"|(?P<box>\\(?:boxed|fbox)\s*\{)"
    rf"|\\begin\{{(?P<environment>{_ENVIRONMENTS})\}}|\$\$?|\\[\[(]|\[asy\]",
    re.MULTILINE,
)
_CLOSERS = {"$$": "$$", r"\[": r"\]", r"\(": r"\)", "[asy]": "[/asy]"}
_SIGNIFICANT = re.compile(r"\\.|[{}$]|\n[ \t]*\n")
_DOUBLED_PRICES = re.compile(r"\$\$\d[^$\n\\]{0,200} \$\$\d")
_LONGEST_INLINE = 2_000

_COMMAND = re.compile(r"\\(?:text\w*|mbox|mathrm|operatorname|begin|end)\s*\{[^{}]*\}|\\[A-Za-z]+")
_PROSE = re.compile(
    r"(?<![A-Za-z])(?:[A-Z]?[a-z]{2,}[,.:]?\s+[A-Z]?[a-z]{3,}"
    r"|(?:and|or|the|of|is|are|to|for|in|per|each|with|then|so|if|from)(?![A-Za-z]))"
)
_WORD = re.compile(r"[a-z]{3,}")


def stretches(text: str) -> Iterator[Stretch]:
    """The outermost ones, in order. Markdown's own code is passed over."""
    position = 0
    unclosed: set[str] = set()
    while match := _OPENER.search(text, position):
        position = match.end()
        if match["passed"] or match[0] in unclosed or _DOUBLED_PRICES.match(text, match.start()):
            continue
        if match[0] == "$" or match["box"]:
            found = _box(text, match) if match["box"] else _between_dollars(text, match)
        elif not (found := _delimited(text, match)):
            unclosed.add(match[0])
        if found:
            yield found
            position = found.end


def _delimited(text: str, opener: re.Match[str]) -> Stretch | None:
    environment = opener["environment"]
    closer = rf"\end{{{environment}}}" if environment else _CLOSERS[opener[0]]
    if (right := text.find(closer, opener.end())) < 0:
        return None
    start, end = opener.start(), right + len(closer)
    if opener[0] == "[asy]":
        return Stretch(start, end, "drawing", text[start:end])
    content = text[start:end] if environment else text[opener.end() : right]
    return Stretch(start, end, "math" if opener[0] == r"\(" else "display", content)


def _closing(text: str, start: int, closer: str) -> int | None:
    """Where `closer` next stands outside all braces, in the same paragraph."""
    depth = 0
    for sign in _SIGNIFICANT.finditer(text, start, start + _LONGEST_INLINE):
        if sign[0] == closer and not depth:
            return sign.start()
        depth += (sign[0] == "{") - (sign[0] == "}")
        if depth < 0 or sign[0].isspace():
            break
    return None


def _box(text: str, opener: re.Match[str]) -> Stretch | None:
    right = _closing(text, opener.end(), "}")
    if right is None:
        return None
    return Stretch(opener.start(), right + 1, "math", text[opener.start() : right + 1])


def _between_dollars(text: str, opener: re.Match[str]) -> Stretch | None:
    start, right = opener.start(), _closing(text, opener.end(), "$")
    if right is None:
        return None
    before, after = text[max(start - 2, 0) : start], text[right + 1 : right + 3]
    inside = text[start + 1 : right]
    if not inside.strip() or _are_prices(before, inside, after):
        return None
    return Stretch(start, right + 1, "math", inside)


def _are_prices(before: str, inside: str, after: str) -> bool:
    """Whether two dollar signs belong to amounts, given the text around and between them."""
    if re.match(r"\.?\d|<<", after) or re.search(r"(?<!\\)\\[(\[]", inside):
        return True
    is_tex, is_padded = bool(re.search(r"[\\^_{]", inside)), inside != inside.strip()
    plain = _COMMAND.sub("#", inside)
    if _PROSE.search(plain) and (is_padded or not is_tex) and " " in plain:
        return True
    if is_tex:
        return False
    if before[-1:].isdigit() and not inside[0].isalpha():
        return True
    if re.fullmatch(r"\d ", before) and re.fullmatch(r" [-+*/=×].*\d ", inside):
        return True
    if not re.match(r"\s?[-.]?\d", inside):
        return False
    is_unfinished = inside.rstrip()[-1] in "+-*/=(×,.;:" and (is_padded or inside[-1] not in ",.")
    is_lopsided = inside[-1].isspace() and not inside[0].isspace()
    return is_unfinished or is_lopsided or "\n" in inside or bool(_WORD.search(plain) and is_padded)
