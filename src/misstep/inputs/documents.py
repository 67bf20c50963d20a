"""A text as a person writes it → a problem and its solution."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path

from misstep.inputs.record import Record


def _heading(words: str, number: str = "") -> re.Pattern[str]:
    ending = r"(?:[*_]*:[*_]*|[*_ \t]*$)"
    return re.compile(rf"^[#*_ \t]*+(?:{words}){number}{ending}", re.IGNORECASE | re.MULTILINE)


_TITLE = re.compile(r"\s*+(?:#.*\s*+)*+")
_PROBLEM = re.compile(
    r"^[#*_ \t]*+(?:problem|question|exercise)( ?#?\d+[a-z]?)?(?: \([^()\n]{1,20}\))?"
    r"(?:[*_ ]*:[*_]*|(?<=\d)\.[*_]*|\.[*_]+|[*_ \t]*$)",
    re.IGNORECASE | re.MULTILINE,
)
_SOLUTION = re.compile(
    r"^[#*_ \t]*+(?:my )?(?:solution|working)(?: ?#?\d+[a-z]?)?(?:[*_ ]*:[*_]*|\.[*_]*|[*_ \t]*$)",
    re.IGNORECASE | re.MULTILINE,
)
_FORMAT_1_HEADINGS = _heading("problem|question"), _heading("solution")
_TITLE_AND_NAME = re.compile(r"\s*+(?:(?:#.*|[\w* ]{1,20}:[^=\n]*)(?:\n|$)\s*+)*+")
# Without a heading, the solution begins after a blank line, or with a list or an equation.
_WORK_BEGINS = re.compile(
    r"\n(?=[^\S\n]*\n| *(?:\d+[.)] |[-*] |Step \d)|[^\n?]*=[^\n?]*$)", re.MULTILINE
)


@dataclass(eq=False)
class Typed:
    """A document that is given on the command line."""

    text: str
    name: str = "--text"
    path: Path | None = None

    def records(self) -> Iterator[Record]:
        return records(self.text, self.name)

    def schema(self) -> None:
        return None


def records(text: str, name: str, as_in_format_1: bool = False) -> Iterator[Record]:
    """One, unless it has several problems, each with a number or with a solution's heading."""
    problem, solution = _FORMAT_1_HEADINGS if as_in_format_1 else (_PROBLEM, _SOLUTION)
    title = _TITLE if as_in_format_1 else _TITLE_AND_NAME
    headings = list(problem.finditer(text))
    # Only a title may stand above the problem; anything else makes it part of the solution.
    if not headings or not title.fullmatch(text, 0, headings[0].start()):
        yield _record(name, solution=text)
        return
    edges = [*(heading.start() for heading in headings), len(text)]
    sections = [text[h.end() : end] for h, (_, end) in zip(headings, pairwise(edges), strict=True)]
    are_apart = all(map(solution.search, sections)) or all(
        heading.lastindex for heading in headings
    )
    if as_in_format_1 or not are_apart:
        sections = [text[headings[0].end() :]]
    for section in map(str.lstrip, sections) if not as_in_format_1 else sections:
        divider = solution.search(section)
        if divider is None and not as_in_format_1:
            divider = _WORK_BEGINS.search(section.rstrip()) or re.search(r"\n|$", section)
        if divider is None:
            yield _record(name, solution=text)
        else:
            statement = section[: divider.start()].strip()
            yield _record(name, problem=statement, solution=section[divider.end() :])


def _record(name: str, **fields: str) -> Record:
    record = Record(name, fields)
    record.split_style = "lists"
    return record
