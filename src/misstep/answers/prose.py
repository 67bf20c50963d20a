"""A solution's text as prose: its sentences, without formulas and markup in the way."""

import re

from misstep.text.formulas import regions
from misstep.text.reasoning import Span

# Private-use characters stand for a formula: its first character, and each further one.
FORMULA, MORE = "\ue000", "\ue001"

_DECORATION = re.compile(
    r"""
      ^[ \t]* (?:[#>]+[ ] | [-*•+][ ])*+                       # a heading's hashes, a bullet
        (?:\** (?:Step[ ]\d+[.):]? | \d{1,2}[.):](?=\**[ \t]+[^\s=])))?   # and an item's number
    | (?<![\w)])\*\*+ | \*\*+(?![\w(]) | (?<=[^\W\d]{2})\*\*   # bold, but not 2**3
    | ` | (?<!\w)__ | __(?!\w)
    | [ ]\( (?!or\b | (?:[^()]*[^a-z()])?(?:sqrt|sin|cos|tan|log|mod)(?![a-z]))
        [^()\n]{0,200}? [a-z]{3} [^()\n]{0,200} \)             # a remark in brackets
    """,
    re.MULTILINE | re.VERBOSE,
)
_SENTENCE_END = re.compile(
    rf"""
      (?:(?<=[.?]) | (?<=[^\W\d]{{2}}!))                       # but no factorial
        (?<!\bMrs\.) (?<!\b[MD][rs]\.) (?<!\b[ap]\.m\.) (?<!\bi\.e\.) \s+
    | (?<=[。！？])
    | \n (?![ \t\n]{{0,20}} (?:[=≈{FORMULA}] | [a-z]{{2,}}[ ]))  # unless the next line goes on
    """,
    re.VERBOSE,
)
_STOP_IN_A_FORMULA = re.compile(r"(?<!right)(?<!\.)\.\s*(?:\\end\{\w+\*?\})?$")


class Prose:
    """`plain` is the text with its formulas masked, and its markup and remarks blanked.

    Both have the same length, so that a place in one is the same place in the other.
    """

    def __init__(self, text: str) -> None:
        self.text = text
        self._formulas: dict[int, str] = {}
        bare = text.replace(FORMULA, " ").replace(MORE, " ")
        pieces, position = [], 0
        for region in regions(text):
            size = region.end - region.start
            formula = self._formulas[region.start] = text[region.left : region.right].strip()
            stop = ". " if _STOP_IN_A_FORMULA.search(formula[-40:]) else ""
            mask = " " * size if region.code else FORMULA + MORE * (size - 1 - len(stop)) + stop
            pieces += [bare[position : region.start], mask]
            position = region.end
        masked = "".join(pieces) + bare[position:]
        self.plain = _DECORATION.sub(lambda match: " " * len(match[0]), masked)

    def written(self, start: int, end: int) -> str:
        """That part of the text, without markup and without the delimiters of formulas."""
        unmasked = re.sub(
            f"{FORMULA}{MORE}*",
            lambda match: self._formulas[start + match.start()].rstrip(".,; \n"),
            self.plain[start:end],
        )
        return " ".join(unmasked.replace(MORE, "").split())

    def sentences(self, start: int = 0) -> list[Span]:
        cuts = [start, *(match.end() for match in _SENTENCE_END.finditer(self.plain, start))]
        spans = zip(cuts, [*cuts[1:], len(self.plain)], strict=True)
        return [(left, right) for left, right in spans if self.plain[left:right].strip()]

    def sentence_end(self, start: int, limit: int) -> int:
        """Where the sentence at `start` ends, within `limit` characters."""
        found = _SENTENCE_END.search(self.plain, start + 1, start + limit)
        return found.start() if found else min(start + limit, len(self.plain))
