"""When two texts are the same problem."""

import re


def problem_key(problem: str) -> str:
    """The same for copies that differ only in spacing, letter case or math delimiters."""
    return re.sub(r"[\s$]|\\[()\[\]$]", "", problem).casefold()
