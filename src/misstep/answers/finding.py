"""A solution's text → its final answer, as written.

The last marked answer that the solution stands by is taken. Without one, its last result is.
"""

import re
from functools import lru_cache

from misstep.answers.marks import has_mark, marked_answers
from misstep.answers.prose import Prose
from misstep.answers.results import last_result
from misstep.answers.statement import Statement, stance_of
from misstep.text.boxes import has_box, last_box
from misstep.text.formulas import regions
from misstep.text.reasoning import END_TOKEN, parts_of

_TAIL = 2_000
_PROBLEMS_OPENING = 40
_FEW_WORDS = 12

_NO_PART_OF_IT = re.compile(r"<<[^<>\n]*>>|<eo[ae]>|\[asy\](?:(?!\[/?asy\]).)*+\[/asy\]", re.DOTALL)
_NEW_QUESTION = re.compile(
    r"(?:\n[#* \t]*|(?<=[.}]) ?)(?:\[(?:Question|Problem)\]"
    r"|(?:Question|Problem|Instruction|Q|Human|User|问题|题目) ?\d*[* \t]*(?:[:：]|\n))"
)
_OPEN_FORMULA = re.compile(
    r"""(?:
      (?:(?<!\\)\\[\[(] | \$\$ | \\begin\{ | (?<!\\)\$(?=\\[a-z] | [a-z][ =^_(]))   # a delimiter,
        (?:(?!\n\n | [a-z]{2}\.\Z | (?:[ ][a-z]{2,}){3}).)*                 # and no prose after it
    | (?:[^\W_]|\))[ ]?[+×÷=^] | [\d)][ ][-*/] | \\(?:[dt]?frac|sqrt|cdot|times|boxed)  # a sign
    | \\\w+ (?:\{[^{}]*\})? \{[^{}\n]*                                              # a brace
    | <answer>[^<]*
    )\Z""",
    re.DOTALL | re.VERBOSE,
)
_CHOICE = re.compile(r"\W*([A-J])\W*")


def final_answer(text: str, problem: str = "") -> str | None:
    """Return a solution's final answer, or None if it states none or is cut off.

    That is the last one in a box, in answer tags, or after `####` or "the answer is". Without any,
    it is the solution's last result. Reasoning in <think> tags is passed over, and so is a new
    question after the answer.

    Args:
        text: The whole solution.
        problem: The problem's text, which helps to tell a result from a number that was given.
    """
    statement = final_statement(text, problem)
    return statement.answer if statement else None


@lru_cache(maxsize=32)  # A text is read for its grade, its vote and its reward, and pools repeat.
def final_statement(text: str, problem: str) -> Statement | None:
    reply = _reply(text, problem)
    if reply is None or _breaks_off(reply):
        return None
    if choice := _CHOICE.fullmatch(reply):
        return Statement(0, len(reply), choice[1])
    prose = Prose(reply)
    denied: set[str] = set()
    hedged: set[str] = set()
    rest = 0
    for statement in marked_answers(prose, problem):
        stance = stance_of(statement, reply)
        # A later "or maybe 7" takes back an earlier answer, unless that was 7 too.
        if stance == "asserted" and statement.answer not in denied and hedged <= {statement.answer}:
            return statement
        (hedged if stance == "hedged" else denied).add(statement.answer)
        end = prose.sentence_end(statement.end, _TAIL) if hedged else statement.end
        rest = max(rest, end)
    result = last_result(prose, rest, problem)
    stands = result and result.answer not in denied and stance_of(result, reply) == "asserted"
    return result if stands else None


def is_only_an_answer(text: str, problem: str = "") -> bool:
    """Whether a solution has nothing but its final answer, and a few words to announce it."""
    statement = final_statement(text, problem)
    if statement is None or len(text) > _TAIL:
        return False
    rest = re.sub(r"</?\w+>|<\|\w+\|>|\\[a-z]+", " ", text.replace(statement.answer, " "))
    return not re.search(r"\d", rest) and len(re.findall(r"[A-Za-z]+|[^\W_]", rest)) <= _FEW_WORDS


def is_cut_off(text: str, problem: str = "") -> bool:
    """Whether a solution ends within its reasoning, a box or a formula."""
    reply = _reply(text, problem)
    return reply is None or _breaks_off(reply)


def _reply(text: str, problem: str) -> str | None:
    """What follows the reasoning, up to where a model runs on. None if nothing follows it."""
    turns = [turn for turn in END_TOKEN.split(text) if turn.strip()] or [""]
    parts = [(turn, parts_of(turn)) for turn in turns]
    replies = [turn[slice(*part.answer)].strip() for turn, part in parts]
    reply = next(filter(has_mark, replies), None) or next(filter(None, replies), "")
    if not reply and parts[0][1].reasoning:
        return None
    looked_to = 0
    for question in _NEW_QUESTION.finditer(reply):
        # A model without a stop token goes on to pose and solve questions of its own.
        start, end = question.span()
        if problem and problem[:_PROBLEMS_OPENING] in reply[end : end + _TAIL]:
            continue
        if _is_answered(reply[max(start - _TAIL, looked_to) : start]):
            return _NO_PART_OF_IT.sub("", reply[:start]).strip()
        looked_to = start
    return _NO_PART_OF_IT.sub("", reply).strip()


def _is_answered(text: str) -> bool:
    """A solution may also ask itself questions, and label what it finds "Answer:"."""
    return has_mark(re.sub(r"(?im)^\W*answer:", "", text))


def _breaks_off(reply: str) -> bool:
    if has_box(reply) and last_box(reply) is None:
        return True
    closed = max((region.end for region in regions(reply)), default=0)
    rest = re.sub(r"\\text\w*\{[^{}]*\}", "", reply[max(closed, len(reply) - _TAIL) :])
    return bool(_OPEN_FORMULA.search(rest.rstrip()))
