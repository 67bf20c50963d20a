"""Which of a sentence's values is its result, and which result a solution ends with."""

import re
from typing import NamedTuple

from misstep.answers.equations import result_of, statement_of
from misstep.answers.prose import Prose
from misstep.answers.statement import Statement
from misstep.answers.values import Value, values_in
from misstep.text.numbers import NUMBER_WORD, in_digits
from misstep.text.reasoning import Span

_TAIL = 2_000
_NEAR = 300

# Kinds of sentence.
_ASIDE = re.compile(
    r"\W*(?:I hope|Hope this|Let me know|Feel free|If you have|Would you like|Do you want|Note\b|"
    r"For example|希望)",
    re.IGNORECASE,
)
_CHECK = re.compile(
    r"\bverif(?:y|ying|ication)\b|double.check|\bcheck(?:ing)?(?: *:| (?:our|my|the|this) "
    r"(?:answer|solution|work|result))|\bmakes sense because|检验|验证",
    re.IGNORECASE,
)
_CONCLUSION = re.compile(r"\W*(?:(?:therefore|thus|so|hence|finally)\b|所以|因此)", re.IGNORECASE)
_PLAN = re.compile(
    r"\b(?:let's|let us|let me|(?:we|I)(?:'ll| will| need to| try| have to|(?: can)?(?: \w+ly| "
    r"first| then| now)? (?:add|subtract|multiply|divide|calculate|compute|solve)))\b",
    re.IGNORECASE,
)
_NO_RESULT = re.compile(r"\b(?:no|not|cannot|impossible)\b|无解")
_EXPLANATION = re.compile(r"\W*(?:here's|here is|explanation|breakdown)\b", re.IGNORECASE)
_RIGHT_CHOICE = re.compile(
    r"(?:[Oo]ption|[Cc]hoice|选项|(?<=[，。])) *\(?([A-J])\)? *"
    r"(?:is (?:the )?(?:correct|right|answer)|是?正确)"
    r"|\b(?:matches|corresponds to|is) (?:option|choice) *\(?([A-J])\b"
)
_BOLD_WORD = re.compile(r"(?<=[a-z] )\*\*([A-Za-z]+)\*\*\.\s*\Z")
# It ends on a word that no sentence ends on, or within a new sentence that has no value yet.
_BROKEN_OFF = re.compile(
    r"(?::|\b(?:the|an?|of|is|are|and|approximately|about|so)"
    r"|[.\n] *[A-Z][a-z]+,?(?: [a-z]+){2,})\Z"
)

# What stands before and after a value.
_EQUALS = re.compile(r"(?:[=≈]|\bequals|\bequal to|等于)\s*\Z")
_VERB = re.compile(
    r"(?:\b(?:is|are|was|were|be|get|gives?(?: us)?|obtain|leaves?|leaving|making|totall?ing|"
    r"total of|(?:adds? up|comes|amounts|rounds?(?: up| down)?) to)|[是为得]|共\D{0,4})[:：\s]*"
    r"(?:(?:approximately|about|exactly|indeed|therefore|thus|then|still|just|only),? +)?\Z"
)
_CONSEQUENCE = re.compile(r"\b(?:find|see|conclude) that\b|, (?:so|giving|resulting|which)\b")
_OPERATOR = r"(?:[-+*/×÷]|\b(?:x|plus|minus|(?:multiplied|divided) by)\b)"
_OPERATOR_BEFORE = re.compile(rf"(?:{_OPERATOR}|\btimes|\d (?:more|fewer|less) than) +\Z")
_OPERATOR_AFTER = re.compile(
    rf"(?: +(?!(?:when|if|where|at|for|and|so)\b)[A-Za-z/]+){{0,3}}? +(?:{_OPERATOR} +\W?\d|=)"
    r"|-[a-z]{2}| (?:more|fewer|less) than \W?\d"
)
_SIDE_CLAUSE = re.compile(
    r"""
      \b(?:since|because|as[ ]there|corresponding|achieved|attained|occurs|occurring)\b
        (?:(?!,[ ])[^:;])*\Z
    | \b(?:when|if|where|whose|after|before|given|assuming|such[ ]that)\b
        (?:(?!,[ ] | \b(?:is|are)[ ]+\Z)[^:;])*\Z    # The main verb may follow without a comma.
    """,
    re.IGNORECASE | re.VERBOSE,
)


class _Rank(NamedTuple):
    """What speaks for a value as its sentence's result, the weightiest first."""

    stands_alone: bool
    """It is no operand of a calculation, and no remark in brackets."""
    is_bold: bool
    is_in_the_main_clause: bool
    closes_the_sentence: bool
    is_found: bool
    """It was calculated, or at least the problem does not give it."""
    is_no_mere_name: bool
    is_exact: bool
    is_stated: bool
    """It follows "=" or a verb such as "is"."""
    repeats_the_work: bool
    """The sentence only sums up, and this is what the last calculation gave."""


def last_result(prose: Prose, start: int, problem: str) -> Statement | None:
    """The result of the last sentence that has one, unless the text breaks off or plans more."""
    if _BROKEN_OFF.search(prose.plain.rstrip()[-_NEAR:]):
        return None
    for left, right in reversed(_of_the_work(prose, max(start, len(prose.plain) - _TAIL))):
        result = result_in(prose, left, right, problem) or _spelled_result(prose, left, right)
        plan = _PLAN.search(prose.plain, left, right)
        if plan and not (result and _is_carried_out(prose, plan.end(), result)):
            return None
        if result:
            return result
        if _CONCLUSION.match(prose.plain, left) and _NO_RESULT.search(prose.plain, left, right):
            return None
    return None


def _spelled_result(prose: Prose, start: int, end: int) -> Statement | None:
    """As in "So she has five apples." The word "one" is too often no number."""
    words = [w for w in NUMBER_WORD.finditer(prose.plain, start, end) if w[0].lower() != "one"]
    is_plain = len(words) == 1 and "=" not in prose.text and _CONCLUSION.match(prose.plain, start)
    return Statement(*words[0].span(), in_digits(words[0][0])) if is_plain else None


def _of_the_work(prose: Prose, start: int) -> list[Span]:
    """The sentences, without asides and without a closing check or explanation of the result."""
    sentences = [span for span in prose.sentences(start) if not _ASIDE.match(prose.plain, *span)]
    for number in reversed(range(1, len(sentences))):
        if _CHECK.search(prose.plain, *sentences[number]):
            return sentences[:number]
        if _CONCLUSION.match(prose.plain, *sentences[number]):
            break
        follows_a_result = re.search(r"\*\*\W?\d", prose.text[slice(*sentences[number - 1])])
        if follows_a_result and _EXPLANATION.match(prose.plain, *sentences[number]):
            return sentences[:number]
    return sentences


def _is_carried_out(prose: Prose, plan: int, result: Statement) -> bool:
    """Whether a plan has its result, as "we divide 36 by 4 to get 9" does."""
    before = prose.plain[plan : result.start]
    is_calculated = "=" in prose.written(result.start, result.end) or _EQUALS.search(before)
    return bool(is_calculated or _VERB.search(before) or _CONSEQUENCE.search(before))


def result_in(prose: Prose, start: int, end: int, problem: str) -> Statement | None:
    """The value that a sentence is there to give. Of equals, the last."""
    if choice := _RIGHT_CHOICE.search(prose.plain, start, end):
        return Statement(*choice.span(choice.lastindex or 1), choice[1] or choice[2])
    given = set(_numbers(in_digits(problem)))
    _, sign, worked = prose.text[max(start - _TAIL, 0) : start].rpartition("=")
    last_computed = _numbers(worked)[:1] if sign else None
    sums_up = "=" not in prose.text[start:end]

    def rank(value: Value) -> _Rank:
        before = prose.plain[max(start, value.start - _NEAR) : value.start]
        after = prose.plain[value.end : min(end, value.end + _NEAR)]
        result = result_of(value.text)
        numbers = _numbers(result)
        is_calculated = result != value.text or bool(_EQUALS.search(before))
        is_stated = is_calculated or bool(_VERB.search(before))
        closes = is_stated and len(after.split()) <= 1 + bool(value.unit)
        is_new = not given.issuperset(numbers) if numbers else closes and result not in problem
        is_found = is_new or is_calculated or numbers == last_computed
        is_operand = not is_calculated and bool(_OPERATOR_BEFORE.search(before))
        is_remark = value.text.startswith("(") and "," not in value.text and not is_stated
        return _Rank(
            stands_alone=not (is_operand or is_remark or _OPERATOR_AFTER.match(after)),
            is_bold=prose.text.count("**", start, value.start) % 2 == 1 and (is_new or is_stated),
            is_in_the_main_clause=not _SIDE_CLAUSE.search(before),
            closes_the_sentence=closes and is_found,
            is_found=is_found,
            is_no_mere_name=bool(numbers) or closes,
            is_exact=not before.rstrip().endswith(("approximately", "about")),
            is_stated=is_stated,
            repeats_the_work=sums_up and numbers == last_computed,
        )

    values = [each for each in values_in(prose, start, end) if not _is_a_premise(each, problem)]
    best = max(reversed(values), key=rank, default=None)
    word = _BOLD_WORD.search(prose.text, start, end)
    if word and not (best and rank(best).is_found):
        return Statement(*word.span(1), word[1])
    return best and statement_of(best, problem, prose.plain[start:end])


def _is_a_premise(value: Value, problem: str) -> bool:
    return "=" in value.text and "".join(value.text.split()) in "".join(problem.split())


def _numbers(text: str) -> list[str]:
    found = re.findall(r"\d+(?:\.\d+)?", re.sub(r"(?<=\d)\{?,\}?(?=\d{3})", "", text))
    return [re.sub(r"\.0+$", "", number) for number in found]
