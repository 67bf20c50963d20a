"""From an option's keyword in Python to its flag on the command line."""

import re
from collections.abc import Container

_RENAMED = {"verifier": "-m", "model": "-m", "n": "-n", "how": "--combine"}
_KEYWORD = re.compile(r"`(\w+)(?:=(?:'([^`]*)'|([^`]+)))?`")


def flag(keyword: str) -> str:
    return _RENAMED.get(keyword) or "--" + keyword.replace("_", "-")


def with_flags(message: str, keywords: Container[str]) -> str:
    """The message with `max_cost` as --max-cost, and `dtype='int8'` as --dtype int8.

    Only the given keywords change, since a message may quote another library's.
    """

    def spelled(match: re.Match[str]) -> str:
        keyword, text, literal = match.groups()
        if keyword not in keywords and keyword not in _RENAMED:
            return match[0]
        if literal == "False":
            return flag(f"no_{keyword}")
        value = text or literal
        return flag(keyword) if value in (None, "True") else f"{flag(keyword)} {value}"

    return _KEYWORD.sub(spelled, message)
