"""Taking a formula apart at its outermost level."""

import re


def split(text: str, separator: str) -> list[str]:
    """At each match of a pattern outside all brackets, without empty pieces."""
    pieces, start, depths = [], 0, _depths(text)
    for match in re.finditer(separator, text):
        if not depths[match.start()]:
            pieces.append(text[start : match.start()].strip())
            start = match.end()
    return [piece for piece in (*pieces, text[start:].strip()) if piece]


def components(value: str) -> tuple[str, list[str]] | None:
    """The brackets and the entries of a tuple, an interval or a column vector."""
    if column := re.fullmatch(r"\\begin\{[pb]matrix\}([^&]*)\\end\{[pb]matrix\}", value):
        return "()", split(column[1], r"\\\\")
    if not re.fullmatch(r"[(\[].*[)\]]", value) or min(_depths(value)[1:]) < 1:
        return None
    entries = split(value[1:-1], "[,;]")
    return (value[0] + value[-1], entries) if len(entries) > 1 else None


def _depths(text: str) -> list[int]:
    """For each character, how many brackets are open before it."""
    depths, depth = [], 0
    for character in text:
        depths.append(depth)
        depth = max(depth + (character in "([{") - (character in ")]}"), 0)
    return depths
