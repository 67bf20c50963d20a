"""What a page sets as a formula or a drawing. In doubt it is text, which changes nothing.

`text.formulas.regions` finds the formulas. A page also sets boxes that stand alone, and takes more
dollar signs for prices, since a sentence that is set as a formula cannot be read.
"""

import re
from collections.abc import Iterator
from typing import Literal, NamedTuple

from misstep.text.boxes import boxes
from misstep.text.formulas import regions


class Stretch(NamedTuple):
    """`start:end` with its delimiters, and `content` without."""

    start: int
    end: int
    kind: Literal["math", "display", "drawing"]
    content: str


_CODE = re.compile(r"(?s:^ *```.*?^ *```)|(?<!`)`[^`\n]+`(?!`)|```|~~~", re.MULTILINE)
_DRAWING = re.compile(r"\[asy\](?:(?!\[asy\]).)*?\[/asy\]", re.DOTALL)
_MISLEADING = re.compile(
    r"\$(?=\$\d[^$\n\\]{0,200} \$\$\d)"  # $$5 and $$6 are prices.
    r"|[\d=](?=\$)"  # 50$\%$ and $1 + \pi =$ are not.
    r"|(?<=\$)\d(?=[^$\n]{0,200}\\)"  # Nor is $2 \leq abcd \leq 9 $.
    r"|\\(?:text|mbox)\{[^{}]*\}"  # A dollar sign in here ends no formula.
    r"|\\begin\{(?!(?:align(?:ed|at)?|array|cases|eqnarray|equation|flalign|gather(?:ed)?"
    r"|multline|split|[bBpvV]?matrix)\*?\})"  # Other environments hold prose.
)
_OPENER = re.compile(r"\\[(\[]|\\begin\{[A-Za-z]+\*?\}")
_CLOSERS = {r"\(": r"\)", r"\[": r"\]"}

_COMMAND = re.compile(r"\\(?:text\w*|mbox|mathrm|operatorname|begin|end)\s*\{[^{}]*\}|\\[A-Za-z]+")
_PROSE = re.compile(
    r"(?<![A-Za-z])(?:[A-Z]?[a-z]{2,}[,.:]?\s+[A-Z]?[a-z]{3,}"
    r"|(?:and|or|the|of|is|are|to|for|in|per|each|with|then|so|if|from)(?![A-Za-z]))"
)
_WORD = re.compile(r"[a-z]{3,}")


def stretches(text: str) -> Iterator[Stretch]:
    """The outermost ones, in order. Markdown's own code is passed over."""
    prose = _CODE.sub(_blank, text)
    found = [
        Stretch(*m.span(), "drawing", text[m.start() : m.end()]) for m in _DRAWING.finditer(prose)
    ]
    prose = _DRAWING.sub(_blank, prose)
    letters = list(_MISLEADING.sub(_blank, prose))
    for start, end, content in boxes(prose):
        if content is not None:
            found.append(Stretch(start, end, "math", text[start:end]))
            letters[start:end] = "_" * (end - start)
    position = 0
    for stretch in sorted([*found, *_formulas(text, "".join(letters))]):
        if stretch.start >= position:
            yield stretch
            position = stretch.end


def _blank(match: re.Match[str]) -> str:
    return "_" * len(match[0])


def _formulas(text: str, masked: str) -> Iterator[Stretch]:
    """`masked` is the text with blanks over all that the scanner must not see."""
    # Each restart of the scanner would search the whole rest again for a closer that is not there.
    for opener in set(_OPENER.findall(masked)):
        closer = _CLOSERS.get(opener) or opener.replace("begin", "end")
        rest = masked.rpartition(closer)[2]
        masked = masked[: len(masked) - len(rest)] + rest.replace(opener, "_" * len(opener))
    offset, remaining = 0, regions(masked)
    while region := next(remaining, None):
        start, left, right, end = (offset + edge for edge in region[:4])
        opener, inside = text[start:left], text[left:right]
        before, after = text[max(start - 2, 0) : start], text[end : end + 2]
        if opener == "$" and (not inside.strip() or _are_prices(before, inside, after)):
            # The second dollar sign may still open a formula.
            offset, remaining = left, regions(masked[left:])
        else:
            yield Stretch(start, end, "math" if opener in ("$", r"\(") else "display", inside)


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
