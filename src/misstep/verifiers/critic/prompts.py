"""Prompt templates, and how a solution is set in one."""

import hashlib
import re
from functools import cached_property
from pathlib import Path
from string import Formatter

from misstep.errors import InputError
from misstep.solution import Solution
from misstep.support.downloads import github_file

_OFFICIAL_NAME = "critique_template.txt"
_OFFICIAL_COMMIT = "e8024636bcabdf8bd514440551b531d3f90dd18b"
_OFFICIAL_SHA256 = "0e7dba24bfaa9dea379907e11b8dc701c6cd6e74453ab2ffc9b1d63237cc4434"

_NAMES = ("problem", "tagged_response", "step_count")
_PLACEHOLDER = re.compile(rf"\{{({'|'.join(_NAMES)})\}}")
_TAG = re.compile(r"<(?=/?paragraph_\d+>)")


class Prompt:
    def __init__(self, origin: str, template: str) -> None:
        self.origin, self._template = origin, template

    @cached_property
    def template(self) -> str:
        return self._template

    @property
    def sha256(self) -> str:
        return hashlib.sha256(self.template.encode()).hexdigest()

    def __str__(self) -> str:
        return f"{self.origin}#{self.sha256[:8]}"

    def render(self, solution: Solution, first: int = 0) -> str:
        """The paragraphs are numbered from `first`."""
        # A tag in a user's text must not open or close a paragraph.
        problem, *steps = (_TAG.sub("&lt;", text) for text in (solution.problem, *solution.steps))
        tagged = [
            f"<paragraph_{n}>\n{step}\n</paragraph_{n}>" for n, step in enumerate(steps, first)
        ]
        values = dict(zip(_NAMES, (problem, "\n\n".join(tagged), str(len(steps))), strict=True))
        if _is_format_string(self.template):
            return self.template.format_map(values)
        return _PLACEHOLDER.sub(lambda match: values[match[1]], self.template)


def _is_format_string(template: str) -> bool:
    """Whether other braces are doubled, as in the official prompt, or stand for themselves."""
    try:
        parts = list(Formatter().parse(template))
    except ValueError:
        return False
    return all(name in (None, *_NAMES) and not (spec or kind) for _, name, spec, kind in parts)


def read_prompt(path: str | Path) -> Prompt:
    try:
        template = Path(path).expanduser().read_text(encoding="utf-8-sig").strip()
    except (OSError, UnicodeError) as error:
        raise InputError(f"{path} cannot be read as a UTF-8 prompt ({error}).") from None
    for name in ("{problem}", "{tagged_response}"):
        if name not in template:
            raise InputError(f"{path} lacks the placeholder {name}.")
    return Prompt("file", template)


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
                f"{path} is not ProcessBench's official prompt. Delete it, or use it with --prompt."
            )
        return prompt.template
