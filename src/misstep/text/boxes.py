r"""The last \boxed{…} of a text."""

import re

_OPENING = re.compile(r"\\(?:boxed|fbox)\s*\{")
_BRACE = re.compile(r"\\.|[{}]", re.DOTALL)


def has_box(text: str) -> bool:
    return bool(_OPENING.search(text))


def last_box(text: str) -> str | None:
    """Its content. None without a box, or if the last is unclosed: an earlier one is no answer."""
    start = max((match.end() for match in _OPENING.finditer(text)), default=None)
    if start is None:
        return None
    depth = 1
    for brace in _BRACE.finditer(text, start):
        depth += (brace[0] == "{") - (brace[0] == "}")
        if not depth:
            return text[start : brace.start()].strip()
    return None
