"""Lists that a spreadsheet cell holds as text."""

import json
import re
from typing import Any

_STRING = r"""(?:"(?:[^"\\]|\\.)*+"|'(?:[^'\\]|\\.)*+')"""
# Without commas, it is how NumPy prints an array, and so how pandas saves one.
_STRINGS = re.compile(rf"\[\s*+(?:{_STRING}\s*+,?\s*+)*+\]", re.DOTALL)
_ESCAPE = re.compile(r"\\(x[0-9a-fA-F]{2}|u[0-9a-fA-F]{4}|U000[0-9a-fA-F]{5}|.)", re.DOTALL)
# What no writer of lists produces: an unknown escape, or a control character before letters.
_LATEX = re.compile(
    r"\\\\|(\\(?:[bfrt][a-z]|neq?\b|x(?![0-9a-f]{2})|u(?![0-9a-fA-F]{4})|[^\"'/bfnrtuUx]))"
)
_CHARACTERS = {"b": "\b", "f": "\f", "n": "\n", "r": "\r", "t": "\t"}


def unpacked(value: Any) -> Any:
    """The list that a text spells in JSON, Python or NumPy style; any other value as it is."""
    if not isinstance(value, str) or not value.lstrip().startswith("["):
        return value
    text = value.strip()
    if _STRINGS.fullmatch(text):
        items = [item[1:-1] for item in re.findall(_STRING, text, re.DOTALL)]
        # Typed by hand, LaTeX has single backslashes, and \times holds no tab.
        return items if any(_LATEX.findall(text)) else [_unescaped(item) for item in items]
    try:
        return json.loads(text)
    except (ValueError, RecursionError):
        return value


def _unescaped(text: str) -> str:
    def character(match: re.Match[str]) -> str:
        code = match[1]
        return chr(int(code[1:], 16)) if len(code) > 1 else _CHARACTERS.get(code, code)

    # JSON writes a character beyond U+FFFF as two escapes, which this joins.
    halves = _ESCAPE.sub(character, text).encode("utf-16", "surrogatepass")
    return halves.decode("utf-16", "surrogatepass")
