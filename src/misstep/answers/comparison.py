"""Whether two answers are the same. Safe in any thread, and it cannot hang.

Math-Verify bounds its time with signals, which work only in a main thread and cannot interrupt a
long multiplication. So it runs in a helper process, which can be killed.
"""

import atexit
import json
import re
import subprocess
import sys
from collections.abc import Hashable
from fractions import Fraction
from functools import lru_cache
from queue import Empty, LifoQueue, SimpleQueue
from threading import Thread
from typing import IO, Any, NamedTuple

from misstep.errors import MisstepError

_SECONDS = 4
_START_SECONDS = 300
_MAX_CHARACTERS = 1_000
# Both are bounded, so that memory does not grow with the input.
_RECENT = 1_024
_REMEMBERED = 16_384

_NUMBER = re.compile(r"-?\d{1,200}(?:\.\d{1,200})?(?:e[-+]?\d{1,3})?")
_LETTER = re.compile(
    r"(?:\\text(?:bf)?\{ ?)?(?:\(([A-J])\)|([A-J])(?=[.:)] |\.?\}?$)[.:)]?)\}?(.*)"
)
# Further answers where a unit or a remark would be passed over.
_OR = r"(?:(?:or|and|\(?(?:maybe|perhaps|possibly)) )"
_HEDGE = re.compile(
    r"\d[ }]*\\text\w*\{[ ,;]*"
    rf"(?:{_OR}+-?\d|-?\d[\d.]*(?:[ ,;]+{_OR}*\d| *\}}))"
)
_ROW_OF_LETTERS = re.compile(
    r"(?:\([A-J]\)(?:[ ,;./|&]|or|and)*){2,}|(?:[A-J][.)] ?){2,}[A-J][.)]?"
)
_POWERS = {"thousand": 3, "万": 4, "million": 6, "亿": 8, "billion": 9}
_TIDYING = (
    (r"\\[dt]frac", r"\\frac"),
    (r"(?<=\d),\\! *(?=\d{3})", ","),
    (r"\\(?:left|right|displaystyle)\b|\\!|\\?\$", ""),
    (r"\\mbox\b", r"\\text"),
    (r"(?<!\\)\\[,;: ]|~", " "),
    (r"\{,\}", ","),
    (r"−", "-"),
    (r"°", r"^\\circ"),
    (r"π|(?<![A-Za-z\\])[Pp]i(?![A-Za-z])", r"\\pi "),
    (
        r"(?<![A-Za-z\\])(?:sqrt|√) ?(?:\(((?:[^()]|\([^()]*\))*)\)|(\d+(?:\.\d+)?))",
        r"\\sqrt{\1\2}",
    ),
    (r"[€£¥]", ""),
    (r"(?<=[\w )])\*\*(?=[\w(])", "^"),
    (r"^(-?\d+) (\d+)/(\d+)$", r"\1\\frac{\2}{\3}"),
    (r"^(\d+) out of (\d+)$", r"\1/\2"),
    (rf"^(-?[\d.]+) ?({'|'.join(_POWERS)})", lambda match: f"{match[1]}e+0{_POWERS[match[2]]}"),
    (r"^(-?[\d,]+(?:\.\d+)?)(?: (?!sqrt|pi\b)[a-z]{3,}| ?[个元人米天只本岁])$", r"\1"),
    (r"\s+", " "),
    (r"^ | ?\.? ?$", ""),
    (r"^-?[1-9]\d{0,2}(?:[, ]\d{3})+(?:\.\d+)?$", lambda match: re.sub("[, ]", "", match[0])),
    (r"(?<![\w.])(\d+(?:\.\d+)?)e([-+]?\d\d+|-\d|\d$)", r"\1 \\times 10^{\2}"),
)


def same_answer(reference: str, answer: str) -> bool:
    """Whether `answer` says what `reference` does. Too costly to decide counts as different."""
    return _same(_tidied(reference), _tidied(answer))


class Likeness(NamedTuple):
    """Two answers can be the same only if they share a name, or nearly a magnitude."""

    names: list[Hashable]
    magnitudes: list[float] | None
    """None if they are not known, and it might equal anything."""
    is_plain_number: bool = False


def likeness(answer: str) -> Likeness:
    answer = _tidied(answer)
    names: list[Hashable] = [_spelling(answer)]
    if _NUMBER.fullmatch(answer):
        number = Fraction(answer)
        return Likeness([*names, number], [min(abs(float(answer)), sys.float_info.max)], True)
    magnitudes = _magnitudes(answer) if _is_tractable(answer) else []
    if chosen := _LETTER.fullmatch(answer):
        names.append(("letter", chosen[1] or chosen[2]))
        if text := _after_letter(answer):
            rest = likeness(text)
            names += rest.names
            is_known = magnitudes is not None and rest.magnitudes is not None
            magnitudes = [*(magnitudes or []), *(rest.magnitudes or [])] if is_known else None
    return Likeness(names, magnitudes)


@lru_cache(maxsize=_RECENT)
def _tidied(answer: str) -> str:
    if len(answer) <= _MAX_CHARACTERS:
        for pattern, replacement in _TIDYING:
            answer = re.sub(pattern, replacement, answer)
        if _ROW_OF_LETTERS.fullmatch(_without_text_commands(answer)):
            return ", ".join(re.findall("[A-J]", answer))
    return answer


@lru_cache(maxsize=_RECENT)
def _same(reference: str, answer: str) -> bool:
    if _spelling(reference) == _spelling(answer):
        return True
    if _NUMBER.fullmatch(reference) and _NUMBER.fullmatch(answer):
        return Fraction(reference) == Fraction(answer)
    if _HEDGE.search(answer) and not _HEDGE.search(reference):
        return False
    wanted, chosen = _LETTER.fullmatch(reference), _LETTER.fullmatch(answer)
    if wanted and chosen:
        return (wanted[1] or wanted[2]) == (chosen[1] or chosen[2])
    if text := _after_letter(answer):
        return _same(reference, text)
    # Read as a product of letters, "east" would equal "seat".
    words = all(re.fullmatch(r"[a-z]{4,}", _spelling(each)) for each in (reference, answer))
    if words or not (_is_tractable(reference) and _is_tractable(answer)):
        return False
    return bool(_asked("same", reference, answer))


def _after_letter(answer: str) -> str | None:
    """The 5 of "(B) 5". A row of letters names no one choice."""
    chosen = _LETTER.fullmatch(answer)
    text = chosen[3].strip() if chosen else ""
    further = _LETTER.fullmatch(text)
    return None if further and further[3].strip() else text or None


def _without_text_commands(answer: str) -> str:
    return re.sub(r"\\text\w*\{([^{}]*)\}", r"\1", answer)


def _spelling(answer: str) -> str:
    bare = re.sub(r"(?<!\d) | (?!\d)", "", _without_text_commands(answer))
    return bare.lower() if len(bare) > 2 and bare.isalpha() else bare


def _is_tractable(answer: str) -> bool:
    """Parsed on its own first, so that a monstrous answer costs one wait, not one a comparison."""
    return 0 < len(answer) <= _MAX_CHARACTERS and bool(_asked("tractable", answer))


def _magnitudes(answer: str) -> list[float] | None:
    found: list[float] | None = _asked("magnitudes", answer)
    return found


@lru_cache(maxsize=_REMEMBERED)
def _asked(question: str, *answers: str) -> Any:
    """None if the helper fails, or takes too long."""
    helper = _idle_helpers.get()
    try:
        return helper.ask(question, *answers)
    finally:
        _idle_helpers.put(helper)


class _Helper:
    def __init__(self) -> None:
        self._process: subprocess.Popen[str] | None = None
        self._lines: SimpleQueue[str] = SimpleQueue()
        atexit.register(self._stop)

    def ask(self, *words: str) -> Any:
        reply = ""
        try:
            if self._process is None or self._process.poll() is not None:
                self._start()
            assert self._process and self._process.stdin
            print(json.dumps(words), file=self._process.stdin, flush=True)
            reply = self._next_line(_SECONDS)
        finally:
            # Also after Ctrl-C: a late reply must not be taken for the next question's.
            if not reply:
                self._stop()
        return json.loads(reply or "null")

    def _start(self) -> None:
        self._lines = SimpleQueue()
        self._process = subprocess.Popen(
            [sys.executable, "-P", "-m", "misstep.answers.helper"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            text=True,
        )
        Thread(target=_relay, args=(self._process.stdout, self._lines), daemon=True).start()
        if self._next_line(_START_SECONDS) != "ready":
            raise MisstepError(
                "Math-Verify did not start. To see why: python -m misstep.answers.helper"
            )

    def _next_line(self, seconds: float) -> str:
        try:
            return self._lines.get(timeout=seconds)
        except Empty:
            return ""

    def _stop(self) -> None:
        if self._process:
            self._process.kill()
            self._process.wait()
            self._process = None


def _relay(stream: IO[str], lines: SimpleQueue[str]) -> None:
    with stream:
        for line in stream:
            lines.put(line.strip())
    lines.put("")


# The second starts only while the first is busy, so a costly answer holds up no other thread.
_idle_helpers: LifoQueue[_Helper] = LifoQueue()
_idle_helpers.put(_Helper())
_idle_helpers.put(_Helper())
