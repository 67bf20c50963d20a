"""The two parts of a reasoning trace: the reasoning, and the answer after it."""

import re
from collections import deque
from collections.abc import Sequence
from typing import NamedTuple

Span = tuple[int, int]

_NAMES = "think|thinking|thought|reasoning"
# In backticks, a tag is spoken of and not used.
_TAG = re.compile(
    rf"(?<!`)(?:(?P<opening><(?:{_NAMES})>|<\|begin_of_thought\|>|(?-i:\[THINK\])"
    r"|<\|channel\|>analysis<\|message\|>)"
    r"|(?:<\|end\|><\|start\|>assistant)?<\|channel\|>final<\|message\|>"
    rf"|</(?:{_NAMES})>|<\|end_of_thought\|>|(?-i:\[/THINK\]))",
    re.IGNORECASE,
)
END_TOKEN = re.compile(
    r"<\|(?:im_end|endoftext|eot_id|end_of_text|end|return)\|>|</s>|<end_of_turn>|<eos>"
    r"|<｜end▁of▁sentence｜>"
)
_MARKUP = rf"</?(?:answer|solution|output)>|<\|(?:begin|end)_of_solution\|>|{END_TOKEN.pattern}"
_ONLY_MARKUP = re.compile(rf"(?:(?:{_MARKUP})\s*+)++", re.IGNORECASE)


class Parts(NamedTuple):
    """Ranges of a text, without the tags."""

    reasoning: list[Span]
    """Empty where the text is no trace."""
    answer: Span


def parts_of(text: str) -> Parts:
    """All up to the last closing tag is reasoning, since a chat template may have opened it.

    A trace that is cut off before its close has an empty answer.
    """
    reasoning, start, tags = [], 0, list(_TAG.finditer(text))
    for tag in tags:
        reasoning.append((start, tag.start()))
        start = tag.end()
    if tags and tags[-1]["opening"]:
        return Parts([*reasoning, (start, len(text))], (len(text), len(text)))
    return Parts(reasoning, (start, len(text)))


def is_open(text: str) -> bool:
    """Whether the last tag opens reasoning."""
    return any(tag["opening"] for tag in deque(_TAG.finditer(text), 1))


def is_no_trace(text: str) -> bool:
    """Whether a text that ends in tags has its answer before them, or within <reasoning>.

    Prompts ask for that tag, whereas no model thinks in it of its own accord.
    """
    first = _TAG.search(text)
    if not (first and first["opening"]) or text[slice(*parts_of(text).answer)].strip():
        return False
    return bool(text[: first.start()].strip()) or first[0] == "<reasoning>"


def is_markup(step: str) -> bool:
    return bool(_ONLY_MARKUP.fullmatch(step))


def tagged(reasoning: str, answer: str) -> str:
    """One text for a reply whose reasoning came apart from it."""
    return f"<think>\n{reasoning}\n</think>\n\n{answer}" if reasoning.strip() else answer


def text_of(steps: Sequence[str], answer_starts: int | None) -> str:
    """The steps as one text again. If the answer starts beyond them, the reasoning stays open."""
    if not answer_starts or any(map(_TAG.search, steps)):
        return "\n\n".join(steps)
    reasoning = "\n\n".join(steps[:answer_starts])
    if answer_starts >= len(steps):
        return f"<think>\n{reasoning}"
    return tagged(reasoning, "\n\n".join(steps[answer_starts:]))


def answer_start(steps: Sequence[str]) -> int | None:
    """For steps that were cut with the tags in them: the first that holds part of the answer."""
    text = "\n".join(steps)
    reasoning, (start, end) = parts_of(text)
    if not reasoning:
        return None
    first_character = end - len(text[start:].lstrip())
    offset = 0
    for index, step in enumerate(steps):
        offset += len(step) + 1
        if first_character < min(offset, end):
            return index
    return len(steps)
