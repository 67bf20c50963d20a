"""What a solution's letters stand for."""

import re
from functools import partial
from typing import NamedTuple

# It starts at the bracket, which is far rarer than a letter.
_ARGUMENT = re.compile(r"\((?:(?:-?[a-z]|\\theta)\s*(?:\\right)?\)|[^(),]{1,12},)")
_APPLIED = re.compile(r"(?<![A-Za-z\\])([A-Za-z])'*(?:\\left)?$")
_LONGEST_APPLIED = len(r"f''\left")
_INDEX = re.compile(
    r"i(?<![A-Za-z]i)(?: ?(?:=(?! ?\\sqrt)|\\le|<|\\in\b)(?<![\d+-] i =)|(?<=[_{]i)\b(?![\s\\])"
    r"|\W{0,4}th\b)|nterest"
)
_AFTER_A_NUMBER = re.compile(r" (?<=[\d)}] )([gmhsLNJW])\b")
_EULER = re.compile(r"e\^(?!2|\{2\})|\\ln")
_DEFINED_E = re.compile(r"e(?<![A-Za-z]e) ?=|d ?[,+] ?e\b")


class Notation(NamedTuple):
    functions: frozenset[str] = frozenset()
    """Letters after which a bracket holds an argument, and is no factor."""
    imaginary: bool = False
    euler: bool = False
    units: frozenset[str] = frozenset()
    """Letters that only ever stand a space after a number, or in a rate, as in 70 g or 3 m/s."""


def notation_of(text: str) -> Notation:
    brackets = (match.start() for match in _ARGUMENT.finditer(text))
    letters = (_APPLIED.search(text, max(end - _LONGEST_APPLIED, 0), end) for end in brackets)
    return Notation(
        functions=frozenset(match[1] for match in letters if match) | frozenset("fghφστμ"),
        imaginary=not _INDEX.search(text),
        euler=bool(_EULER.search(text)) and not _DEFINED_E.search(text),
        units=frozenset(filter(partial(_is_no_unknown, text), set(_AFTER_A_NUMBER.findall(text)))),
    )


def _is_no_unknown(text: str, letter: str) -> bool:
    return not re.search(
        rf"{letter}(?<![A-Za-z'/.\\]{letter})(?<![\d)}}{{] {letter})(?![A-Za-z}}/])", text
    )
