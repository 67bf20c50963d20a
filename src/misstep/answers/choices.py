"""The options that a multiple-choice problem offers."""

import re
from itertools import pairwise
from string import ascii_uppercase

_LETTER = re.compile(
    r"(?<![\w\\])(?:\\text\w*\{ ?)?(?:[(（]([A-J])[)）]|([A-J])[.):．、](?=\D))[ }]*"
)
_AROUND = re.compile(r"\\q?quad|^(?:\\?\s)+|(?:\\?\s|[,;，；])+$")


def choices_in(problem: str) -> dict[str, str]:
    """Each letter with its text, from the last run of A, B, C and so on. Empty without one."""
    run: list[re.Match[str]] = []
    for mark in _LETTER.finditer(problem):
        letter = mark[1] or mark[2]
        if letter == "A":
            run = [mark]
        elif letter == ascii_uppercase[len(run)]:
            run.append(mark)
    if len(run) < 2:
        return {}
    edges = [*(mark.start() for mark in run), len(problem)]
    texts = (problem[mark.end() : end] for mark, (_, end) in zip(run, pairwise(edges), strict=True))
    lines = (text.strip().partition("\n")[0] for text in texts)
    return dict(zip(ascii_uppercase, (_AROUND.sub("", line) for line in lines), strict=False))


def before_the_choices(problem: str) -> str:
    starts = [mark.start() for mark in _LETTER.finditer(problem) if "A" in mark.groups()]
    return problem[: starts[-1]] if choices_in(problem) else problem
