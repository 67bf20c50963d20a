"""Prompt templates, and how a solution is set in one."""

import hashlib
import re
from functools import cached_property
from pathlib import Path
from string import Formatter
from typing import NamedTuple

from misstep.errors import InputError
from misstep.solution import Solution, references_of
from misstep.support.downloads import github_file
from misstep.support.options import suggestion
from misstep.verifiers.critic.tags import in_tags, without_tags

_OFFICIAL_NAME = "critique_template.txt"
_OFFICIAL_COMMIT = "e8024636bcabdf8bd514440551b531d3f90dd18b"
_OFFICIAL_SHA256 = "0e7dba24bfaa9dea379907e11b8dc701c6cd6e74453ab2ffc9b1d63237cc4434"

_OF_THE_SOLUTION = ("problem", "tagged_response", "step_count")
_OF_THE_REFERENCE = {"answer": "reference_answer", "reference_solution": "reference_solution"}
_NAMES = (*_OF_THE_SOLUTION, *_OF_THE_REFERENCE)
_BRACED = re.compile(r"(?<![\\{])\{([^{}\n]{1,60})\}|\{(problem|tagged_response|step_count)\}")
# A command with its earlier arguments, or the sign of an index. People type "\n" for a line break.
_ENDS_IN_TEX = re.compile(
    r"(?:\\(?![nt]$)[A-Za-z]+\*? ?(?:\[[^][]*\]|\{(?:[^{}]|\{[^{}]*\})*\})*|\^|(?:[^\W_]|\})_)$"
)
_LOOKED_BACK = 200
# One word, or a few that speak of a row's part.
_LIKE_A_PLACEHOLDER = re.compile(
    r" *[^\W\d][\w-]+ *|[\w .]*(?:answer|reference|solution|problem)[\w .!]*", re.IGNORECASE
)

_ON_THE_REFERENCE = (
    "What follows is known to be right, and is not under review. The attempt may take another "
    "route, and may be wrong although it reaches this answer."
)
_BEFORE_A_WINDOW = "[Earlier paragraphs are left out. Take the results that they reached as given.]"
_AFTER_A_WINDOW = "[The attempt goes on after this, so it need not be complete here.]"


Piece = tuple[str, str | None]
"""A part of a template: a text, and the placeholder that follows it."""


class Shown(NamedTuple):
    """What a critic reads: a solution, or a window of one."""

    solution: Solution
    begins_earlier: bool = False
    goes_on: bool = False
    can_shrink: bool = False
    """Whether fewer steps will be shown if the server refuses these."""
    overlap: int = 0
    """How many of its steps an earlier window has judged."""


class Prompt:
    tag = "paragraph"
    """What it calls a step."""

    def __init__(self, origin: str, template: str, tag: str = tag) -> None:
        self.origin, self._template, self.tag = origin, template, tag

    @cached_property
    def template(self) -> str:
        return self._template

    @property
    def sha256(self) -> str:
        return hashlib.sha256(self.template.encode()).hexdigest()

    def __str__(self) -> str:
        return f"{self.origin}#{self.sha256[:8]}"

    @cached_property
    def _pieces(self) -> list[Piece]:
        return _as_format_string(self.template) or _as_plain_text(self.template)

    @property
    def placeholders(self) -> list[str]:
        return [name for _, name in self._pieces if name]

    @property
    def references(self) -> set[str]:
        """Those of a solution's references for which it has a placeholder."""
        return {_OF_THE_REFERENCE[n] for n in self.placeholders if n in _OF_THE_REFERENCE}

    def render(self, shown: Shown, first: int = 0) -> str:
        """The paragraphs are numbered from `first`.

        A template with no placeholder for the solution's references gets them after the problem.
        """
        solution = shown.solution
        if solution.trajectory:
            problem, steps = in_tags(solution, solution.trajectory, self.tag, first)
        else:
            problem, *texts = map(without_tags, (solution.problem, *solution.steps))
            steps = [
                f"<{self.tag}_{n}>\n{t}\n</{self.tag}_{n}>" for n, t in enumerate(texts, first)
            ]
        references = {name: without_tags(text) for name, text in references_of(solution).items()}
        if references and not self.references:
            blocks = (f"<{name}>\n{text}\n</{name}>" for name, text in references.items())
            problem = "\n\n".join([problem, _ON_THE_REFERENCE, *blocks])
        earlier = _BEFORE_A_WINDOW.replace("paragraph", self.tag)
        tagged = [*[earlier] * shown.begins_earlier, *steps, *[_AFTER_A_WINDOW] * shown.goes_on]
        values = dict(
            zip(_OF_THE_SOLUTION, (problem, "\n\n".join(tagged), len(steps)), strict=True)
        )
        values |= {
            name: references.get(own, "not given") for name, own in _OF_THE_REFERENCE.items()
        }
        return "".join(text + (str(values[name]) if name else "") for text, name in self._pieces)


def _as_format_string(template: str) -> list[Piece] | None:
    """None unless all other braces are doubled, as in the official prompt."""
    try:
        parts = list(Formatter().parse(template))
    except ValueError:
        return None
    for text, name, spec, conversion in parts:
        is_ours = name in _OF_THE_SOLUTION or (name in _NAMES and not _ENDS_IN_TEX.search(text))
        if name is not None and (spec or conversion or not is_ours):
            return None
    return [(text, name) for text, name, _, _ in parts]


def _as_plain_text(template: str) -> list[Piece]:
    """Other braces stand for themselves."""
    pieces: list[Piece] = []
    end = 0
    for braced in _BRACED.finditer(template):
        name, start = braced[1] or braced[2], braced.start()
        is_tex = _ENDS_IN_TEX.search(template[max(start - _LOOKED_BACK, 0) : start])
        if name in _OF_THE_SOLUTION or (_LIKE_A_PLACEHOLDER.fullmatch(name) and not is_tex):
            pieces.append((template[end:start], name))
            end = braced.end()
    return [*pieces, (template[end:], None)]


def read_prompt(path: str | Path) -> Prompt:
    try:
        template = Path(path).expanduser().read_text(encoding="utf-8-sig").strip()
    except (OSError, UnicodeError) as error:
        raise InputError(f"{path} cannot be read as a UTF-8 prompt ({error}).") from None
    prompt = Prompt("file", template)
    for name in prompt.placeholders:
        if name not in _NAMES:
            raise InputError(
                f"{path} has the unknown placeholder {{{name}}}.{suggestion(name.lower(), _NAMES)} "
                f"The known ones are {', '.join(_NAMES)}. For plain braces, double all the others."
            )
    for name in ("problem", "tagged_response"):
        if name not in prompt.placeholders:
            raise InputError(f"{path} lacks the placeholder {{{name}}}.")
    return prompt


class OfficialPrompt(Prompt):
    """ProcessBench's own. It has no licence, so it is fetched, and only once a critic needs it."""

    def __init__(self, data: Path | None) -> None:
        self.origin, self._data = "processbench", data

    @cached_property
    def template(self) -> str:
        path = self._data / _OFFICIAL_NAME if self._data else None
        if path is None or not path.is_file():
            path = github_file(
                "QwenLM/ProcessBench", _OFFICIAL_COMMIT, f"code/templates/{_OFFICIAL_NAME}"
            )
        prompt = read_prompt(path)
        if prompt.sha256 != _OFFICIAL_SHA256:
            raise InputError(
                f"{path} is not ProcessBench's official prompt. Delete it, or use it with `prompt`."
            )
        return prompt.template
