"""Where the formulas and code blocks of a text lie."""

import re
from collections.abc import Iterator
from typing import NamedTuple


class Region(NamedTuple):
    """A formula or code block: `start:end` with its delimiters, `left:right` without."""

    start: int
    left: int
    right: int
    end: int
    code: bool


# Escaped backslashes and dollars are matched too, so that they are stepped over.
_OPENER = re.compile(r"\\[\\$]|```|~~~|\$\$?|\\[\[(]|\\begin\{([A-Za-z]{1,20}\*?)\}")
_CLOSERS = {"```": "```", "~~~": "~~~", "$$": "$$", r"\[": r"\]", r"\(": r"\)"}
_INLINE = re.compile(r"((?:[^$\\\n]|\\.|\n(?![ \t]*\n)){1,1000}+)\$(?![\d<])", re.DOTALL)
_TEXT = re.compile(r"\\(?:text|mbox|mathrm)\w*\{[^{}]*\}")
_WORD = re.compile(r"(?<![\\A-Za-z])[A-Za-z]{2,}\s")
_TWO_WORDS = re.compile(r"(?<![\\A-Za-z])[a-z]{2,}[,.]? [A-Za-z]{3,}")


def regions(text: str) -> Iterator[Region]:
    """The outermost formulas and code blocks, in order. An unclosed one is ordinary text."""
    unclosed: set[str] = set()
    position = 0
    while match := _OPENER.search(text, position):
        opener, position = match[0], match.end()
        if opener == "$":
            inline = _INLINE.match(text, position)
            if inline and not _is_money(text[max(match.start() - 1, 0) : match.start()], inline[1]):
                yield Region(match.start(), position, inline.end(1), inline.end(), code=False)
                position = inline.end()
            continue
        environment = match[1]
        closer = rf"\end{{{environment}}}" if environment else _CLOSERS.get(opener)
        if closer is None or closer in unclosed:
            continue
        right = text.find(closer, position)
        if right < 0:
            unclosed.add(closer)
            continue
        end = right + len(closer)
        if environment:
            yield Region(match.start(), match.start(), end, end, code=False)
        else:
            yield Region(match.start(), position, right, end, code=opener in ("```", "~~~"))
        position = end


def _is_money(before: str, between: str) -> bool:
    """Whether two dollar signs are prices, and what lies between them no formula."""
    if before.isdigit():
        return True
    plain = _TEXT.sub("", between)
    if not plain.lstrip(" .(")[:1].isdigit():
        return plain[:1].isspace() and bool(_TWO_WORDS.search(plain))
    dangling = plain.rstrip()[-1] in "+-*/=(×"
    spaced = plain[-1].isspace() and (bool(_WORD.search(plain)) or "\n" in plain)
    return dangling or spaced or bool(_TWO_WORDS.search(plain))
