"""A solution's text → its final answer, as written. Never just the last number."""

import re

from misstep.answers.prose import stated_in
from misstep.text.boxes import has_box, last_box
from misstep.text.reasoning import END_TOKEN, parts_of

_TAIL = 2_000
_PROBLEMS_OPENING = 40

_TAGGED = re.compile(
    r"(?:<(?:final[_ ])?answer>|<\|begin_of_box\|>)((?:(?!</?(?:final[_ ])?answer>|<\|).)*+)"
    r"(?:</(?:final[_ ])?answer>|<\|end_of_box\|>)",
    re.IGNORECASE | re.DOTALL,
)
_IN_JSON = re.compile(r'"(?:final_)?answer": *"?([^"{}\n]+?)"?\s*\}[\s`]*\Z', re.IGNORECASE)
_BARE_BOX = re.compile(r"\\boxed +([^\s${][^$\n]*)\$")
_QUANTITY = r"[*`]*(-?\\?\$? ?-?\d[\d,]*(?:[./]\d+)?%?)[*`]*"
_LAST_LINE = re.compile(r"(?:(?:^|\s)####[ \t]*|(?:^|\n)A: *(?=.{1,40}\Z))(\S.*)\Z")
# Four hashes are also a heading: "#### 1. Add", "#### (b) Check".
_HEADING = re.compile(r"[^\w\\$]*(?:\d+[.)] |\(?\w\) )?[^\w\\$]*(?!pi\b|sqrt)[^\W\d_]{2}")
_HASHES = re.compile(
    rf"(?:^|\s)####[ \t]*{_QUANTITY}(?: [a-z]+){{0,3}}"
    r"(?:\.?[ \t]*$|\.? +(?=The answer|Let me|I hope))",
    re.MULTILINE,
)
_BARE_VALUE = re.compile(rf"{_QUANTITY}|\(?([A-J])\)?")
_NEW_QUESTION = re.compile(
    r"(?:\n[#* \t]*|(?<=[.}]) ?)(?:\[(?:Question|Problem)\]"
    r"|(?:Question|Problem|Instruction|Q|Human|User|问题|题目) ?\d*[* \t]*(?:[:：]|\n))"
)
_SAYS_IT_IS_THE_ANSWER = re.compile(r"answer is|final answer|</answer>|\nA: |答案", re.IGNORECASE)


def final_answer(text: str, problem: str = "") -> str | None:
    """The answer that a solution ends with, or None if it states none or breaks off.

    It is taken from answer tags, the last box, a `####` or `A:` line, "the answer is", or a closing
    sentence. Reasoning in <think> tags is passed over, and so is a new question after the answer.

    Args:
        text: The whole solution.
        problem: With it, a closing sentence's result can be told from the numbers that it repeats.
    """
    answers = (_of_one_turn(turn, problem) for turn in END_TOKEN.split(text))
    return next((answer for answer in answers if answer is not None), None)


def _of_one_turn(text: str, problem: str) -> str | None:
    text = text[slice(*parts_of(text).answer)].strip()
    looked_to = 0
    for question in _NEW_QUESTION.finditer(text):
        # A model without a stop token goes on to pose and solve questions of its own.
        start, end = question.span()
        restates = bool(problem) and problem[:_PROBLEMS_OPENING] in text[end : end + _TAIL]
        if not restates and is_marked(text[max(start - _TAIL, looked_to) : start]):
            return _answer_in(text[:start].strip(), problem) or _answer_in(text, problem)
        looked_to = looked_to if restates else start
    return _answer_in(text, problem)


def is_marked(text: str) -> bool:
    """Whether it names an answer as such, and does not merely end on a result."""
    return has_box(text) or bool(_HASHES.search(text) or _SAYS_IT_IS_THE_ANSWER.search(text))


def _answer_in(text: str, problem: str) -> str | None:
    if tagged := max(_TAGGED.finditer(text), key=re.Match.start, default=None):
        content, rest = tagged[1].strip(), text[tagged.end() :]
        # Tags may also be spoken of, before the answer is given in another way.
        later = _answer_in(rest, problem) if is_marked(rest) else None
        return (
            later or _answer_in(content, problem) or stated_in(content, problem, is_the_answer=True)
        )
    if has_box(text) and (boxed := last_box(text)) != "":
        return boxed
    tail = text[-_TAIL:]
    if marked := _BARE_BOX.findall(tail) or _IN_JSON.findall(tail):
        return str(marked[-1]).strip()
    if bare := _BARE_VALUE.fullmatch(text):
        return bare[1] or bare[2]
    if (line := _LAST_LINE.search(tail)) and not _HEADING.match(line[1]):
        return stated_in(line[1], problem, is_the_answer=True)
    if mark := max(_HASHES.finditer(tail), key=re.Match.start, default=None):
        rest = tail[mark.end() :]
        return (is_marked(rest) and "=" in rest and stated_in(rest, problem)) or mark[1]
    return stated_in(text, problem)
