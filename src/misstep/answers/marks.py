"""The places that a solution marks as its answer: boxes, tags, and "the answer is"."""

import re
from collections import deque
from collections.abc import Iterator
from heapq import merge

from misstep.answers.boxed import boxed_answers
from misstep.answers.equations import statement_of
from misstep.answers.prose import FORMULA, Prose
from misstep.answers.results import result_in
from misstep.answers.statement import Statement
from misstep.answers.values import values_in
from misstep.text.boxes import has_box

_LONGEST = 2_000
_MOST_WORDS = 5
_MOST_MARKS = 200

_MARK = re.compile(
    r"""
    # These enclose the answer.
      <(?:final[_ ])?answer> (?P<tagged>(?:(?!</?(?:final[_ ])?answer>).)*+) </(?:final[_ ])?answer>
    | <\|begin_of_box\|> (?P<tokens>(?:(?!<\|).)*+) <\|end_of_box\|>
    | "(?:final_)?answer":[ ]*"? (?P<json>(?<=")[^"\n]++ | [^"{},\n]++) (?="?\s*[,}])
    | \\boxed[ ]+ (?P<bare>[^\s${][^$\n]{0,200}) (?=\$)
    # These announce it.
    | (?P<announcement>
        (?<!\S)\#{4}(?!\#)                         # but no heading: "#### 1. Add", "#### (b) Check"
          (?![^\w\\$]{0,9} (?:\d+[.)][ ] | \(?\w\)[ ])? [^\w\\$]{0,9} (?!pi\b|sqrt)[^\W\d_]{2})
      | (?-i:^A:) (?=.{1,40}\Z)
      | (?:answer | correct[ ](?:option|choice)) (?:[ ]to[ ](?:the|this)[ ]\w+)? [*_\s]*+
          (?:(?:is | (?<=final[ ]answer[ ])of | (?P<modal>would|should|must|will)[ ]be)\b | [:=：])
      | ^[^\w\n]{0,20} (?:final[ ])?answer [*_ \t]*$
      | 【答案】 | 答案[*\s]*+ (?:应[该当]?)? (?:[是为為]选? | 选 | (?=[:：]))
      | (?:故|应|所以|因此)，?选择? (?=\W{0,9}[A-J])
    )
    """,
    re.IGNORECASE | re.MULTILINE | re.DOTALL | re.VERBOSE,
)
_LEAD_IN = re.compile(
    rf"[^\w\\$€£¥(（\[{{±√{FORMULA}.−-]*+(?:(?:(?P<rough>approximately|about)|exactly|indeed|thus|"
    r"therefore|then|still|just|simply|actually|clearly|option|choice|选项)(?![a-z])[,\s]*+)*+",
    re.IGNORECASE,
)
# A capital letter is a choice, unless it opens a sentence or a formula: "A total of", "B + 1".
_CONJUNCTION = r"(?:or|and|because|since|as|which)\b"
_LETTER = rf"(?:[(（][A-Ja-e][)）]|[A-J](?![A-Za-z'’_^(]| (?!{_CONJUNCTION})[a-z]| *[-+*/=<>]))"
_LETTERS = re.compile(
    rf"{_LETTER}(?:(?:[ ,/|&、，和或]|\band\b|\bor\b)*{_LETTER})*|[A-J]{{2,5}}(?= *(?:$|。))",
    re.MULTILINE,
)
_CHECKING = re.compile(r"\b(?:check|verify|confirm|test)\w* \w+ (?:final )?\Z", re.IGNORECASE)
_DOUBT = re.compile(r"\b(?:wait|no,|actually|hmm)", re.IGNORECASE)
_WORK = re.compile(r"[^a-z=]*[\d)](?: ?[=*×]| [-+] )")
_NO_ANSWER = re.compile(r"(?:not|at least|at most|between|\w+ than)\b", re.IGNORECASE)
_ABOUT_THE_ANSWER = re.compile(
    r"(?:an?|also|the|as|to|in|that|it|this|given|found|based|below|above)\b|.*\b(?:\w{3,}ed|"
    r"correct|right|wrong|incorrect|reasonable|consistent|valid|unclear|unique|of|the)\W*$",
    re.IGNORECASE,
)


def has_mark(text: str) -> bool:
    """Whether a text names an answer as such, and does not merely end on a result."""
    return has_box(text) or any(not mark["modal"] for mark in _MARK.finditer(text))


def marked_answers(prose: Prose, problem: str) -> Iterator[Statement]:
    """From the last to the first. A mark whose words only speak of the answer gives none."""
    marks = reversed(deque(_MARK.finditer(prose.text), _MOST_MARKS))
    read = (
        _announced(mark, prose, problem) if mark["announcement"] else _enclosed(mark, problem)
        for mark in marks
    )
    boxed = reversed(boxed_answers(prose.text, problem)[-_MOST_MARKS:])
    return merge(boxed, filter(None, read), key=lambda statement: statement.start, reverse=True)


def _enclosed(mark: re.Match[str], problem: str) -> Statement | None:
    content = mark[str(mark.lastgroup)].strip()
    if not content or has_box(content):
        return None
    inner = Prose(content[-_LONGEST:])
    size = len(inner.plain)
    if not mark["bare"] and re.search(r"(?<![\\{a-z])[a-z]{3,}[ :]|\n", inner.plain):
        values = values_in(inner, 0, size, is_all_answer=True)
        opening = statement_of(values[0], problem) if len(values) == 1 else None
        last_sentence = (inner.sentences() or [(0, size)])[-1]
        found = next(marked_answers(inner, problem), opening)
        if found := found or result_in(inner, *last_sentence, problem):
            return found._replace(start=mark.start(), end=mark.end())
    return Statement(*mark.span(), inner.written(0, size).rstrip(".") or content)


def _announced(mark: re.Match[str], prose: Prose, problem: str) -> Statement | None:
    lead_in = _LEAD_IN.match(prose.plain, mark.end())
    assert lead_in is not None
    start = lead_in.end()
    end = prose.sentence_end(start, _LONGEST)
    said = prose.written(start, end).rstrip(".!。")
    before = prose.text[max(mark.start() - _LONGEST, 0) : mark.start()]
    after = prose.plain[end : end + _LONGEST]
    is_last = not re.search(rf"[\d{FORMULA}]", after)
    if not said or has_box(said) or _NO_ANSWER.match(said) or _CHECKING.search(before[-40:]):
        return None
    if lead_in["rough"] and has_box(before):
        return None  # It rounds the answer that the box has.
    if not is_last and (mark["modal"] or _DOUBT.search(after)):
        return None
    if letters := _LETTERS.match(prose.plain, start):
        named = re.findall(r"(?<![a-z])[a-e](?![a-z])|[A-J]", letters[0])
        return Statement(*letters.span(), ", ".join(named).upper())
    values = values_in(prose, start, end, is_all_answer=True)
    if values and values[0].start == start and "=" not in prose.plain[values[0].end : end]:
        is_a_step = _WORK.match(values[0].text) and not is_last
        return None if is_a_step else statement_of(values[0], problem)
    if not is_last or mark["modal"]:
        return None
    if values:
        return result_in(prose, start, end, problem)
    is_short = len(said.split()) <= _MOST_WORDS and not _ABOUT_THE_ANSWER.match(said)
    return Statement(start, end, said) if is_short else None
