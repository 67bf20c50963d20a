"""When two texts are the same problem."""

import re

from misstep.support.jsonl import digest

_HASH_DIGITS = 8


def problem_key(problem: str) -> str:
    """The same for copies that differ only in spacing, letter case or math delimiters."""
    return re.sub(r"[\s$]|\\[()\[\]$]", "", problem).casefold()


def problem_hash(problem: str) -> str:
    return digest([problem_key(problem)])[:_HASH_DIGITS]
