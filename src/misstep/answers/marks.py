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
from misstep.answers.values import values_in, with_lines_below
from misstep.text.boxes import has_box

_LONGEST = 2_000
_NEAR = 80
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
      | 正确的?选项[是为] | (?:故|应|所以|因此)，?选择? (?=\W{0,9}[A-J])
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
# The sentence so far shows that it checks, supposes or rewrites the answer.
_ASIDE = re.compile(
    r"(?:\b(?:check|verify|confirm|test)\w* \w+ (?:final )?|(?:\bif you|\bform\b)[^.\n]*)\Z",
    re.IGNORECASE,
)
# The sentence so far only concludes or corrects. "As a decimal, the answer is" does neither.
_FIRM_OPENING = re.compile(
    r"""(?: [.!?:。\n] | \b(?:mistake|error|wrong)\b ) \W*
    (?:(?:so|thus|therefore|hence|but|and|oh|no|wait|sorry|actually|the|our|my|final|correct|right
      |所以|因此|故|正确|最终)\W*)*\Z""",
    re.IGNORECASE | re.VERBOSE,
)
_YES_OR_NO = re.compile(r"(?:yes|no|true|false)(?= *(?:[,.!\n]|\Z))", re.IGNORECASE)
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
    boxed = reversed(boxed_answers(prose.text, problem))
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
    if not said or has_box(said) or _NO_ANSWER.match(said) or _ASIDE.search(before[-_NEAR:]):
        return None
    if not is_last and (mark["modal"] or _DOUBT.search(after)):
        return None
    given = _given_at(start, end, prose, problem, is_last=is_last)
    is_a_label = not re.search(r"(?:is|be|of|[是为為选])\Z", mark[0])
    if has_box(before) and not is_a_label:
        # To take a box's place, a sentence must give an exact answer, and do nothing else.
        is_all = given and len(prose.plain[given.end : end].split()) <= 1
        is_firm = _FIRM_OPENING.search(before[-_NEAR:]) and not (lead_in["rough"] or mark["modal"])
        return given if is_all and is_firm else None
    if given or not is_last or mark["modal"]:
        return given
    if result := result_in(prose, start, end, problem):
        return result
    is_short = len(said.split()) <= _MOST_WORDS and not _ABOUT_THE_ANSWER.match(said)
    return Statement(start, end, said) if is_short else None


def _given_at(
    start: int, end: int, prose: Prose, problem: str, *, is_last: bool
) -> Statement | None:
    """The answer with which a sentence opens, if it opens with one."""
    if word := _YES_OR_NO.match(prose.plain, start):
        return Statement(*word.span(), word[0])
    if letters := _LETTERS.match(prose.plain, start):
        named = re.findall(r"(?<![a-z])[a-e](?![a-z])|[A-J]", letters[0])
        return Statement(*letters.span(), ", ".join(named).upper())
    values = values_in(prose, start, end, is_all_answer=True)
    if not values or values[0].start != start or "=" in prose.plain[values[0].end : end]:
        return None
    first, *others = values
    is_a_subject = others and first.text in re.findall(r"[\d.]*\d", problem) and is_last
    if is_a_subject or (_WORK.match(first.text) and not is_last):
        return None  # "17 rows need 391 tiles", or the first step of a whole solution.
    return statement_of(first if others else with_lines_below(prose, first, end), problem)
