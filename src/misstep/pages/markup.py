"""A text → the tree that a page shows: Markdown, formulas, and the marks of findings.

Only as much Markdown is read as cannot be mistaken for mathematics. Links, quotes, escapes, raw
HTML and underscores stay as they were typed.
"""

import re
from collections.abc import Iterable, Iterator, Sequence
from functools import cache
from itertools import pairwise
from typing import TYPE_CHECKING, Any, NamedTuple, NotRequired, TypedDict

from misstep.pages.formulas import stretches
from misstep.text.reasoning import Span

if TYPE_CHECKING:
    from markdown_it import MarkdownIt
    from markdown_it.token import Token

Node = str | list[Any]
"""Text, or a tag and its children. The first child of "li" is its marker as it was typed."""


class Text(TypedDict):
    source: str
    nodes: NotRequired[list[Node]]
    """Left out where it is only the source."""


class _Held(NamedTuple):
    """What Markdown must not see. `node` is None for an edge of a mark."""

    source: str
    node: Node | None


_HOLE = "\ue000"
# "# of apples" is no heading.
_LITERAL = re.compile(rf"{_HOLE}|\x00|\\[$%*]|\*+|_+|(?<!#)#(?= +[a-z=])")
# A star is a product, a power or a sign, unless it is in a bullet, a rule or plain emphasis.
_BULLET_OR_RULE = re.compile(r"^ *(\*(?= )|\*{3,}$)", re.MULTILINE)
_EMPHASIS = re.compile(
    r"(?<![^\s(\"“])(\*{2,3}(?=[^\s*|)\]])|\*(?=[^\W\d_]{2}))"
    r".{0,500}?[^\s*(\[{^|\\](\1)(?=[.,:;!?)\"”]*(?:\s|$))"
)
_HAS_MARKDOWN = re.compile(r"[*`|]|^\s*(?:[-+#]|\d+[.)]\s)", re.MULTILINE)
_NOT_MARKUP = re.compile(r"[^\s*`|#:~+-]")


def rich_text(source: str, marks: Sequence[Span] = ()) -> Text:
    masked, held = _masked(source, marks)
    nodes = _markdown(masked) if _HAS_MARKDOWN.search(masked) else [masked]
    if _NOT_MARKUP.findall("".join(_strings(nodes))) != _NOT_MARKUP.findall(masked):
        nodes = [masked]  # Markdown would lose something, such as a table's surplus cells.
    nodes = _Filling(held).filled(nodes)
    return {"source": source} if nodes == [source] else {"source": source, "nodes": nodes}


def rich_answer(source: str) -> Text:
    """A final answer, which is TeX without delimiters, or plain text."""
    if any(stretches(source)) or not re.search(r"[\\^_{]", source):
        masked, held = _masked(source, ())
        return {"source": source, "nodes": _Filling(held).filled([masked])}
    return {"source": source, "nodes": [["math", source]]}


def _masked(source: str, marks: Sequence[Span]) -> tuple[str, list[_Held]]:
    """The text with a hole for each formula, literal sign and mark's edge, and what they hold."""
    whole: dict[Span, Node] = {(s.start, s.end): [s.kind, s.content] for s in stretches(source)}
    for sign in _literal_signs(source, whole):
        whole[sign.span()] = sign[0][1:] if sign[0] in (r"\$", r"\%") else sign[0]
    edges = [(edge, edge) for mark in _widened(marks, whole, len(source)) for edge in mark]
    holes = sorted([*edges, *whole])
    between = pairwise([(0, 0), *holes, (len(source), 0)])
    masked = _HOLE.join(source[left:right] for (_, left), (right, _) in between)
    return masked, [_Held(source[start:end], whole.get((start, end))) for start, end in holes]


def _literal_signs(source: str, formulas: Iterable[Span]) -> list[re.Match[str]]:
    letters = list(source)
    for start, end in formulas:
        letters[start:end] = "x" * (end - start)
    prose = "".join(letters)
    markup = {match.span(1) for match in _BULLET_OR_RULE.finditer(prose)}
    markup |= {match.span(side) for match in _EMPHASIS.finditer(prose) for side in (1, 2)}
    return [sign for sign in _LITERAL.finditer(prose) if sign.span() not in markup]


def _widened(marks: Sequence[Span], whole: Iterable[Span], length: int) -> list[Span]:
    """Marks that neither overlap nor cut a formula."""
    merged: list[Span] = []
    for low, high in sorted((max(low, 0), min(high, length)) for low, high in marks):
        for start, end in whole:
            if start < high and low < end:
                low, high = min(low, start), max(high, end)
        if merged and low <= merged[-1][1]:
            earlier = merged.pop()
            low, high = min(low, earlier[0]), max(high, earlier[1])
        if low < high:
            merged.append((low, high))
    return merged


@cache
def _parser() -> "MarkdownIt":
    from markdown_it import MarkdownIt

    return MarkdownIt("zero").enable(
        ["backticks", "emphasis", "fence", "heading", "hr", "list", "newline", "table"]
    )


def _markdown(masked: str) -> list[Node]:
    return _tree(_parser().parse(masked))


def _tree(tokens: Iterable["Token"]) -> list[Node]:
    opened: list[list[Any]] = [[]]
    for token in tokens:
        if token.nesting > 0:
            marker = [token.info + token.markup] if token.tag == "li" else []
            opened[-1].append(node := [token.tag, *marker])
            opened.append(node)
        elif token.nesting < 0:
            opened.pop()
        elif token.type == "inline":
            opened[-1] += _tree(token.children or [])
        elif token.type == "fence":
            opened[-1].append(["pre", ["small", token.info], token.content])
        elif token.type in ("code_inline", "hr"):
            opened[-1].append([token.tag, token.content])
        else:
            opened[-1].append(token.content if token.type == "text" else "\n")
    return opened[0]


def _strings(nodes: Iterable[Node]) -> Iterator[str]:
    for node in nodes:
        yield from [node] if isinstance(node, str) else _strings(node[1:])


class _Filling:
    """Puts back what the holes held, in their order."""

    def __init__(self, held: list[_Held]) -> None:
        self._held, self._is_marked = iter(held), False

    def filled(self, nodes: Iterable[Node], *, is_code: bool = False) -> list[Node]:
        result: list[Node] = []
        for node in nodes:
            if isinstance(node, str):
                result += self._filled_text(node, is_code)
                continue
            kept = 2 if node[0] == "li" else 1
            is_verbatim = is_code or node[0] in ("code", "pre")
            result.append([*node[:kept], *self.filled(node[kept:], is_code=is_verbatim)])
        return result

    def _filled_text(self, text: str, is_code: bool) -> list[Node]:
        parts: list[Node] = []
        for piece in re.split(f"({_HOLE})", text):
            source, node = next(self._held) if piece == _HOLE else (piece, piece)
            if node is None:
                self._is_marked = not self._is_marked
            elif source:
                _append(parts, source if is_code else node, self._is_marked)
        return parts


def _append(parts: list[Node], node: Node, is_marked: bool) -> None:
    if is_marked:
        if not parts or isinstance(parts[-1], str) or parts[-1][0] != "mark":
            parts.append(["mark"])
        assert isinstance(parts[-1], list)
        parts[-1].append(node)
    elif isinstance(node, str) and parts and isinstance(parts[-1], str):
        parts[-1] += node
    else:
        parts.append(node)
