"""A text as a person writes it → a problem and its solution."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path
from typing import IO

from misstep.inputs.formats.limits import MAX_ROW, too_large
from misstep.inputs.record import Record

_PROBLEM = re.compile(
    r"^[#*_ \t]*+(?:problem|question|exercise)( ?#?\d+[a-z]?)?(?: \([^()\n]{1,20}\))?"
    r"(?:[*_ ]*:[*_]*|(?<=\d)\.[*_]*|\.[*_]+|[*_ \t]*$)",
    re.IGNORECASE | re.MULTILINE,
)
_SOLUTION = re.compile(
    r"^[#*_ \t]*+(?:my )?(?:solution|working)(?: ?#?\d+[a-z]?)?(?:[*_ ]*:[*_]*|\.[*_]*|[*_ \t]*$)",
    re.IGNORECASE | re.MULTILINE,
)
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


def read(file: IO[str], name: str) -> Iterator[Record]:
    if len(text := file.read(MAX_ROW + 1)) > MAX_ROW:
        raise too_large(name)
    return records(text, name)


def records(text: str, name: str) -> Iterator[Record]:
    """One, unless it has several problems, each with a number or with a solution's heading."""
    headings = list(_PROBLEM.finditer(text))
    # Only a title may stand above the problem; anything else makes it part of the solution.
    if not headings or not _TITLE_AND_NAME.fullmatch(text, 0, headings[0].start()):
        yield _record(name, solution=text)
        return
    edges = [*(heading.start() for heading in headings), len(text)]
    sections = [text[h.end() : end] for h, (_, end) in zip(headings, pairwise(edges), strict=True)]
    if not (all(map(_SOLUTION.search, sections)) or all(each.lastindex for each in headings)):
        sections = [text[headings[0].end() :]]
    for section in map(str.lstrip, sections):
        divider = _SOLUTION.search(section) or _WORK_BEGINS.search(section.rstrip())
        divider = divider or re.search(r"\n|$", section)
        assert divider
        statement = section[: divider.start()].strip()
        yield _record(name, problem=statement, solution=section[divider.end() :])


def _record(name: str, **fields: str) -> Record:
    record = Record(name, fields)
    record.split_style = "lists"
    return record
