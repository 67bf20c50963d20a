"""Tokens → phrases: the stretches of mathematics between words and punctuation."""

from collections.abc import Iterator
from itertools import takewhile
from typing import NamedTuple

from misstep.verifiers.symbolic.boundaries import ARITHMETIC, CONNECTIVES, whole_left, whole_right
from misstep.verifiers.symbolic.lexer import GRIDS, Token
from misstep.verifiers.symbolic.units import measure

_NO_UNITS = (
    ARITHMETIC
    | CONNECTIVES
    | set(
        "to than it he she they there would will can costs cost makes make with remainder r not by"
        " like example say says let base".split()
    )
)
_VALUE_END = ("num", "close", "unit")
_VALUE_MARKS = ("%", "°", "pi")
_NO_MATHEMATICS = frozenset(["word", "stop", "soft"])
_MAX_UNIT_TOKENS = 8
_TRAILING_WORDS = 3

# How many tokens are looked at.
_BEFORE_PHRASE = 3
_AFTER_PHRASE = 6
_AROUND_PHRASE = 24
_AFTER_BREAK = 40
_AFTER_VALUE = 18


class Phrase(NamedTuple):
    tokens: list[Token]
    whole_left: bool
    """False where words before it may be part of the calculation, as in "half of 10 + 2"."""
    whole_right: bool
    before: list[Token]
    after: list[Token]

    @property
    def trailing(self) -> list[str]:
        """The words right after it, which may be its last number's unit."""
        following = self.after[:_TRAILING_WORDS]
        is_word = following and following[0].kind == "word"
        return [word.text for word in following if word.kind == "word"] if is_word else []


def phrases(tokens: list[Token], text: str) -> Iterator[Phrase]:
    tokens = _with_brackets_sorted(_with_units(_joined(tokens, text)))
    depth = start = 0
    has_relation = False
    for index, token in enumerate([*tokens, Token("stop", ".", len(text), len(text))]):
        kind = token.kind
        if kind == "open":
            depth += 1
        elif kind == "close":
            depth -= 1
        elif kind == "rel":
            has_relation = True
        elif not depth and (kind in _NO_MATHEMATICS or token.text == ","):
            if start < index and (
                has_relation or index - start > 2 or tokens[start - 1].text in ("to", "$(")
            ):
                before = tokens[max(start - _AROUND_PHRASE, 0) : start]
                phrase, after = tokens[start:index], tokens[index : index + _AROUND_PHRASE]
                left = whole_left(before[-_BEFORE_PHRASE:], phrase)
                yield Phrase(phrase, left, whole_right(after[:_AFTER_PHRASE], text), before, after)
            start, has_relation = index + 1, False


def _joined(tokens: list[Token], text: str) -> list[Token]:
    """Without list bullets, alignment marks, and the breaks that a calculation runs across."""
    kept: list[Token] = []
    breaks: list[Token] = []
    grids = 0
    for index, token in enumerate(tokens):
        if token.text in GRIDS and token.kind != "word":
            grids = max(grids + (1 if token.kind == "open" else -1), 0)
        if grids and token.text in ("\\\\", "&"):
            token = token.read_as("op")
        elif token.kind == "soft" or token.text == "&":
            breaks.append(token)
            continue
        if breaks or not kept:
            opens_line = token.text in ("-", "*", "•") and (not kept or breaks[-1].text == "\n")
            if opens_line and text[token.end : token.end + 1] == " ":
                token = token.read_as("stop")
            elif kept and not grids and _is_break(kept[-1], breaks, tokens, index):
                kept.append(breaks[0].read_as("soft"))
            breaks = []
        kept.append(token)
    return kept


def _is_break(last: Token, breaks: list[Token], tokens: list[Token], index: int) -> bool:
    token = tokens[index]
    marks = {mark.text for mark in breaks}
    if "word" in (last.kind, token.kind) and marks <= {"$(", "$)", "\\n"}:
        return False
    if token.kind == "rel" or last.kind in ("rel", "open") or token.kind == "close":
        return False
    if last.text in ("+", "-", "*", "/", "÷", "…") or token.text in ("+", "*", "/", "÷", "%"):
        return False
    ahead = tokens[index : index + _AFTER_BREAK] if token.text == "-" or "\\n" in marks else []
    if marks == {"\\n"}:
        # To LaTeX a new line is a space, but models also use it between two equations.
        return token.kind == "var" and len(ahead) > 1 and ahead[1].kind == "rel"
    if token.text == "-":
        # After a break, a minus starts a new equation only if that line has its own relation.
        ends = next((t.kind for t in ahead if t.kind in ("rel", "soft", "stop")), "stop")
        return "\n" in marks or {"$(", "$)"} <= marks or ends == "rel"
    return True


def _with_units(tokens: list[Token]) -> list[Token]:
    """Words inside a calculation become units: "6 girls * 2 boys/girl = 12"."""
    kept: list[Token] = []
    end = 0
    for index, token in enumerate(tokens):
        if index < end:
            continue
        may_start = token.kind in ("word", "var") or token.text in ("/", "(", "sec", "boxed")
        if may_start and kept and (kept[-1].kind in _VALUE_END or kept[-1].text in _VALUE_MARKS):
            if _is_times(tokens, index) or _is_share_of(tokens, index):
                token = token.read_as("op", "*")
            elif token.text == "boxed":
                kept.append(token.read_as("stop", "."))  # The result once more.
            elif (end := _unit_end(tokens, index)) > index:
                words = [t.text.lower() for t in tokens[index:end] if t.text.isalpha()]
                token = Token("unit", " ".join(words), token.start, tokens[end - 1].end)
        kept.append(token)
    return kept


def _is_times(tokens: list[Token], index: int) -> bool:
    """A letter x between two numbers."""
    if tokens[index].text not in ("x", "X") or index + 1 == len(tokens):
        return False
    before, letter, after = tokens[index - 1 : index + 2]
    spaced = before.end < letter.start and letter.end < after.start
    if not (spaced and after.text in ("(", "frac")):
        return after.kind == "num"
    # In 2 x (1 - x) it is the unknown.
    inside = takewhile(lambda token: token.text != ")", tokens[index + 1 : index + _AFTER_VALUE])
    return after.text == "frac" or all(token.kind != "var" for token in inside)


def _is_share_of(tokens: list[Token], index: int) -> bool:
    """The "of" in "20% of 80" or "3/4 of 80"."""
    if tokens[index].text != "of" or index + 1 == len(tokens) or tokens[index + 1].kind != "num":
        return False
    before = "".join("n" if t.kind == "num" else t.text for t in tokens[max(index - 7, 0) : index])
    return before.endswith(("n%", "n/n", "(n/n)", "frac{n}{n}"))


def _unit_end(tokens: list[Token], start: int) -> int:
    """Where the unit that starts here ends; `start` if there is none."""
    if tokens[start].kind == "var":
        return start
    ahead = tokens[start : start + _AFTER_VALUE]
    if ahead[0].text == "(":
        close = next((n for n, t in enumerate(ahead) if t.text == ")"), 0)
        aside = close and ahead[1].kind == "word" and ahead[0].start > tokens[start - 1].end
        plain = all(t.kind != "rel" and t.kind != "open" for t in ahead[1:close])
        end = start + close + 1
        return end if aside and plain and _goes_on(tokens, end) else start
    count = 0
    while count < len(ahead) and not _is_times(tokens, start + count):
        token, following = ahead[count], ahead[count + 1 : count + 4]
        is_per = count and ahead[count - 1].text == "per"
        if token.kind == "word" and (is_per or token.text not in _NO_UNITS):
            count += 1
        elif token.text in ("/", "-") and following and following[0].kind == "word":
            if token.text == "-" and not token.start + 1 == token.end == following[0].start:
                break
            count += 2
        elif token.text == "/" and count and following and following[0].text == "sec":
            count += 2
        elif token.text == "^" and count and following:
            count += len("^{2}") if following[0].text == "{" else len("^2")
        elif token.text == "sec":
            count += 1
        else:
            break
    glued = tokens[start - 1].end == ahead[0].start and ahead[0].kind == "word"
    if glued and not measure(ahead[0].text):
        return start
    return start + count if count <= _MAX_UNIT_TOKENS and _goes_on(tokens, start + count) else start


def _goes_on(tokens: list[Token], index: int) -> bool:
    if index >= len(tokens) or tokens[index].kind == "stop":  # Such as a list's bullet.
        return False
    token = tokens[index]
    if token.text == "-" and index + 1 < len(tokens):
        # A minus is spaced alike on both sides; otherwise it is a sign or a hyphen.
        return (tokens[index - 1].end < token.start) == (token.end < tokens[index + 1].start)
    operator = token.text in ("+", "*", "/", "÷")
    return operator or token.kind in ("rel", "close") or _is_times(tokens, index)


def _with_brackets_sorted(tokens: list[Token]) -> list[Token]:
    """Brackets that belong to the prose, or that have no partner, end a phrase."""
    tokens = list(tokens)
    stack: list[tuple[int, set[str]]] = []

    def mark(kind: str, *indices: int) -> None:
        for index in indices:
            tokens[index] = tokens[index].read_as(kind)

    for index, token in enumerate(tokens):
        if token.kind == "open":
            stack.append((index, set()))
        elif token.kind == "close" and not stack:
            mark("stop", index)
        elif token.kind == "close":
            opener, inside = stack.pop()
            before = tokens[opener - 1] if opener else Token("stop", ".", -1, -1)
            if before.text == "boxed" and inside & {"rel", "word"}:
                mark("gone", opener - 1, opener, index)
            elif tokens[opener].text in "([" and inside & {"rel", "word", "stop"}:
                attached = before.kind in ("op", "cmd") and before.text != ","
                if not attached and (before.end < tokens[opener].start or before.kind == "stop"):
                    mark("stop", opener, index)
        elif stack:
            stack[-1][1].add(token.kind)
    for opener, _ in stack:
        mark("junk", opener)
    return [token for token in tokens if token.kind != "gone"]
