r"""The \boxed{…} of a text."""

import re
from collections.abc import Iterator
from typing import NamedTuple

_OPENING = re.compile(r"\\(?:boxed|fbox)\s*\{")
_OPENING_OR_BRACE = re.compile(rf"({_OPENING.pattern})|\\.|[{{}}]", re.DOTALL)


class Box(NamedTuple):
    start: int
    end: int
    content: str | None
    """None if the box is never closed."""


def has_box(text: str) -> bool:
    return bool(_OPENING.search(text))


def boxes(text: str) -> Iterator[Box]:
    """In order. A box that holds another, or is left open before another, is passed over."""
    first = _OPENING.search(text)
    opening, depth = None, 0
    for token in _OPENING_OR_BRACE.finditer(text, first.start() if first else len(text)):
        if token[1]:
            opening, depth = token, 1
        elif opening and not (depth := depth + (token[0] == "{") - (token[0] == "}")):
            yield Box(opening.start(), token.end(), text[opening.end() : token.start()].strip())
            opening = None
    if opening:
        yield Box(opening.start(), len(text), None)


def last_box(text: str) -> str | None:
    """Its content. None without a box, or if the last is unclosed: an earlier one is no answer."""
    return next((box.content for box in reversed(list(boxes(text)))), None)
