"""A solution's text → its final answer, as written. Never just the last number."""

import re

from misstep.answers.prose import stated_in
from misstep.text.boxes import has_box, last_box
from misstep.text.reasoning import END_TOKEN, parts_of

_TAIL = 2_000
_MOST_AFTER_A_MARK = 600

_TAGGED = re.compile(r"<answer>((?:(?!</?answer>).)*+)</answer>", re.IGNORECASE | re.DOTALL)
_BARE_BOX = re.compile(r"\\boxed +([^\s${][^$\n]*)\$")
_QUANTITY = r"[*`]*(-?\\?\$? ?-?\d[\d,]*(?:[./]\d+)?%?)[*`]*"
_UNIT = r"(?: [a-z]+){0,3}"
_LAST_LINE = re.compile(
    r"(?:(?:^|\s)####[ \t]*(?![A-Za-z*]{2})|(?:^|\n)A: *(?=\S{1,40}\Z))(\S.*)\Z"
)
# Elsewhere than in the last line, four hashes are mostly a heading: "#### 1. Add".
_HASHES = re.compile(
    rf"(?:^|\s)####[ \t]*{_QUANTITY}{_UNIT}(?:\.?[ \t]*$|\.? +(?=The answer|Let me|I hope))",
    re.MULTILINE,
)
_PLAIN_QUANTITY = re.compile(rf"{_QUANTITY}(?: [a-z]{{2,}}){{0,3}}\.?")
_NUMBERED_HEADING = re.compile(r"\d+[.)] +\**[A-Za-z]")
_NEW_QUESTION = re.compile(
    r"\n[#*\[ \t]*(?:Question|Problem|Q|Human|User|问题|题目) ?\d*[*\] \t]*(?:[:：]|\n)"
)
_PART_OF_THE_WORK = re.compile(r"(?<!final )answer:", re.IGNORECASE)
_PROBLEMS_OPENING = 40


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
    if (question := _NEW_QUESTION.search(text)) and (
        answer := _before_running_on(text, question, problem)
    ):
        return answer
    return _answer_in(text, problem)


def _before_running_on(text: str, question: re.Match[str], problem: str) -> str | None:
    """A model without a stop token goes on to pose and solve questions of its own."""
    own, rest = text[: question.start()].strip(), text[question.end() :]
    restates = bool(problem) and problem[:_PROBLEMS_OPENING] in rest[:_TAIL]
    # Some solutions ask and answer their way to the result.
    asks_itself = _PART_OF_THE_WORK.search(own) and _NEW_QUESTION.match(f"\n{own}")
    return None if restates or (asks_itself and not _is_marked(own)) else _answer_in(own, problem)


def _is_marked(text: str) -> bool:
    return has_box(text) or bool(_HASHES.search(text))


def _answer_in(text: str, problem: str) -> str | None:
    if tagged := _TAGGED.findall(text):
        content = tagged[-1].strip()
        return _answer_in(content, problem) or stated_in(content, problem, is_the_answer=True)
    if has_box(text) and (boxed := last_box(text)) != "":
        return boxed
    tail = text[-_TAIL:]
    if bare := _BARE_BOX.findall(tail):
        return str(bare[-1]).strip()
    if (line := _LAST_LINE.search(tail)) and not _NUMBERED_HEADING.match(line[1]):
        quantity = _PLAIN_QUANTITY.fullmatch(line[1].strip()) or _HASHES.search(line[0])
        return (quantity or line)[1].strip()
    if mark := max(_HASHES.finditer(tail), key=re.Match.start, default=None):
        rest = tail[mark.end() :]
        goes_on = "=" in rest or len(rest) > _MOST_AFTER_A_MARK
        return (goes_on and stated_in(rest, problem)) or mark[1]
    return stated_in(text, problem)
