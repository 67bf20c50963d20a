"""The built-in rules that split a solution's text into steps."""

import re
from bisect import bisect_right
from collections.abc import Callable, Iterable, Iterator
from itertools import pairwise
from typing import NamedTuple

from misstep.errors import InputError
from misstep.text.formulas import regions
from misstep.text.reasoning import Span, is_markup, parts_of

_MARKER = r"(?:\*\*|__)?Step[ \t]?\d+(?:\*\*|__)?[ \t]?[:.)\-–—]"
_BLANK_LINE = re.compile(r"\n[^\S\n]*+\n")
_MARKED_LINE = re.compile(rf"\n(?=[ \t#]*+{_MARKER})", re.IGNORECASE)
_LINE = re.compile(r"\n")
_MARKER_IN_A_LINE = re.compile(rf"(?<!#) (?=(?:#{{1,6}} )?{_MARKER})")
# Not after a list's number or an abbreviation.
_SENTENCE = re.compile(
    r"\n|(?<=[。！？])|(?<=[.!?])(?<!\b[A-Z][a-z]\.)(?<!\bMrs\.)(?<!^\d\.)(?<!^\d\d\.) +(?=[A-Z])",
    re.MULTILINE,
)

_NUMBERED = re.compile(rf"( *)(?:\**\(?\d{{1,3}}[.)]\**\s|[ #]*{_MARKER})", re.IGNORECASE)
_BULLET = re.compile(r"( *)[-*•]\s")
_RELATION = re.compile(r"[=≈<>≤≥≡]|\\(?:approx|equiv|[lg]eq?)\b")
_RULE = re.compile(r"(?:[-*_=] *){3,}")
_HEADING = re.compile(r"#{1,6} +(?![-+$]?\d[\d,./]*$)[^\n=]*")

PARTS = ("all", "answer", "reasoning")


class Steps(NamedTuple):
    spans: list[Span]
    answer_starts: int | None
    """The number of steps of reasoning. None where the text is no trace."""


def find_steps(text: str, style: str = "paragraphs") -> Steps:
    """Each part of a trace is split on its own. A formula or a code block is never split."""
    reasoning, answer = parts_of(text)
    text = _with_plain_line_ends(text)

    def within(part: Span) -> Iterator[Span]:
        offset, piece = part[0], text[slice(*part)]
        for start, end in _STYLES[style](piece):
            step = piece[start:end]
            if not (is_markup(step) or is_rule(step)):
                yield offset + start, offset + end

    thoughts = [span for part in reasoning for span in within(part)]
    return Steps([*thoughts, *within(answer)], len(thoughts) if reasoning else None)


def is_rule(step: str) -> bool:
    """Whether it is only a horizontal line, such as "---"."""
    return bool(_RULE.fullmatch(step))


def paragraphs_of(text: str) -> list[str]:
    """A text's paragraphs as they stand, with any tags and horizontal lines."""
    return texts_at(_paragraphs(_with_plain_line_ends(text)), text)


def texts_at(spans: Iterable[Span], text: str) -> list[str]:
    return [re.sub(r"\r\n?", "\n", text[start:end]) for start, end in spans]


def chosen_steps(part: str, answer_starts: int | None) -> slice:
    """A text that is no trace is all answer."""
    if part == "all":
        return slice(None)
    return slice(answer_starts or 0) if part == "reasoning" else slice(answer_starts, None)


def check_choices(part: str, style: str | None) -> None:
    if part not in PARTS:
        raise InputError(f'`part` is one of {", ".join(PARTS)}, not "{part}".')
    if style not in (None, *_STYLES):
        raise InputError(f'`split` is one of {", ".join(_STYLES)}, not "{style}".')


def _with_plain_line_ends(text: str) -> str:
    """Of the same length, so that spans hold for the text as it came."""
    return text.replace("\r\n", " \n").replace("\r", "\n")


def _pieces(text: str, *breaks: re.Pattern[str]) -> list[Span]:
    """Cut at the first kind of break that occurs, and stripped."""
    first, last = len(text) - len(text.lstrip()), len(text.rstrip())
    edges = [edge for region in regions(text) for edge in (region.start, region.end)]
    cuts: list[int] = []
    for pattern in breaks:
        found = (match.start() for match in pattern.finditer(text, first, last))
        if cuts := [cut for cut in found if bisect_right(edges, cut) % 2 == 0]:
            break
    spans = []
    for start, end in pairwise([0, *cuts, len(text)]):
        if piece := text[start:end].lstrip():
            spans.append((end - len(piece), end - len(piece) + len(piece.rstrip())))
    return spans


def _paragraphs(text: str) -> list[Span]:
    return _pieces(text, _BLANK_LINE, _MARKED_LINE, _LINE, _MARKER_IN_A_LINE)


def _lists(text: str) -> list[Span]:
    """Paragraphs, in which each item of a list and each line of a column of equations is a step."""
    paragraphs = _pieces(text, _BLANK_LINE)
    spans = []
    for offset, end in paragraphs:
        paragraph = text[offset:end]
        inner = _items(paragraph) or (_paragraphs(paragraph) if len(paragraphs) == 1 else None)
        spans += [(offset + a, offset + b) for a, b in inner or _column(paragraph)]
    opens_a_step = [True] + [not _HEADING.fullmatch(text[slice(*span)]) for span in spans]
    return _joined(spans, opens_a_step)


def _items(paragraph: str) -> list[Span] | None:
    lines = _pieces(paragraph, _LINE)
    starts = [paragraph.rfind("\n", 0, start) + 1 for start, _ in lines]
    for kind in (_NUMBERED, _BULLET):
        items = [kind.match(paragraph, start) for start in starts]
        if any(items) and len(lines) > 1:
            # An item that is indented further belongs to the one above.
            margin = min(len(item[1]) for item in items if item) + 1
            return _joined(lines, [bool(item and len(item[1]) <= margin) for item in items])
    return None


def _column(paragraph: str) -> list[Span]:
    lines = _pieces(paragraph, _LINE)
    are_equations = [bool(_RELATION.search(paragraph, *line)) for line in lines]
    if sum(are_equations) < 2:
        return [(0, len(paragraph))]
    # Words lead up to the equation below them.
    return _joined(lines, [True, *are_equations])


def _joined(spans: list[Span], opens_a_step: list[bool]) -> list[Span]:
    steps: list[Span] = []
    for (start, end), opens in zip(spans, opens_a_step, strict=False):
        steps.append((start if opens or not steps else steps.pop()[0], end))
    return steps


_STYLES: dict[str, Callable[[str], list[Span]]] = {
    "paragraphs": _paragraphs,
    "lists": _lists,
    "lines": lambda text: _pieces(text, _LINE),
    "sentences": lambda text: _pieces(text, _SENTENCE),
}
