"""The built-in rules that split a solution's text into steps."""

import re
from bisect import bisect_right
from collections.abc import Iterable
from itertools import accumulate, pairwise

from misstep.text.formulas import regions

_MARKER = r"(?:\*\*|__)?Step[ \t]?\d+(?:\*\*|__)?[ \t]?[:.)\-–—]"

# Tried in this order; the first kind that occurs is the only one used.
_BREAKS = (
    re.compile(r"\n[^\S\n]*+\n"),
    re.compile(rf"\n(?=[ \t#]*+{_MARKER})", re.IGNORECASE),
    re.compile(r"\n"),
    re.compile(rf"(?<!#) (?=(?:#{{1,6}} )?{_MARKER})"),
)


def split_steps(text: str) -> list[str]:
    """Split at blank lines; without any, at "Step N:" markers or single lines.

    A formula or a code block is never split.
    """
    text = re.sub(r"\r\n?", "\n", text).strip()
    edges = [edge for region in regions(text) for edge in (region.start, region.end)]
    for pattern in _BREAKS:
        cuts = [
            m.start() for m in pattern.finditer(text) if bisect_right(edges, m.start()) % 2 == 0
        ]
        if cuts:
            pieces = (text[start:end].strip() for start, end in pairwise([0, *cuts, len(text)]))
            return [piece for piece in pieces if piece]
    return [text] if text else []


def spans_of(steps: Iterable[str], text: str) -> list[tuple[int, int]]:
    """Where in a text its steps lie. They have its words, in order, with any space between."""
    words = [word.span() for word in re.finditer(r"\S+", text)]
    cuts = accumulate((len(step.split()) for step in steps), initial=0)
    return [(words[first][0], words[after - 1][1]) for first, after in pairwise(cuts)]
