"""A final answer that is given in words: "the answer is", or a closing sentence."""

import re

from misstep.text.formulas import regions

_TAIL = 2_000
_MOST_WORDS = 5
_MOST_AFTER_AN_ANSWER = 200
_UNFINISHED = re.compile(r"\\[\[(]|\$\$|\\begin\{|\\(?:frac|sqrt|cdot)")

# In a sentence, each formula is replaced by one private-use character.
_FIRST_FORMULA = 0xF0000
_FORMULA = "[\U000f0000-\U000ffffd]"
_NUMBER = (
    r"(?<![A-Za-z0-9_.])(?:[-−]|negative )?(?:\\?\$|[€£¥])?"
    r"(?:\d{1,3}(?:[, \u202f]\d{3})+(?!/)|\d+)(?:\.\d+|(?: \d+)?/\d+)?"
    r"(?:\\?%| ?(?:pi\b|π|(?:sqrt|√)\(?\d+\)?|[万亿])| (?:thousand|[mb]illion)\b| out of \d+)?+"
    r"(?![A-Za-z0-9_^/]|[.,:]\d|-\w)"
)
_VALUE = rf"(?:{_FORMULA}|{_NUMBER})"
_VALUES = rf"({_VALUE}(?:(?:,? and |,? or |, ){_VALUE})*)"
_ROUGHLY = r"(?:(?:approximately|about|exactly|indeed|therefore|thus|then|still|just),? )?"

_CHINESE = "[\u3000-\uffef]"
_UNIT = r"(?: (?!(?:and|or|plus|minus|times|so|in|of|the|an?|to|for|with)\b)[a-z]+){0,3}"

_ANNOUNCEMENT = re.compile(
    r"(?:answer|correct (?:option|choice))(?: to (?:the|this) \w+)?[*_\s]*"
    r"(?:(?:is|would be|should be|must be|will be)\b[*\s]*:?|:|=)"
    r"|^[^\w\n]*(?:final )?answer[*_ \t]*$"
    r"|【答案】|答案[*\s]*(?:[是为為选]|应[该选]?[是为]?|(?=[:：]))[*\s]*[:：]?"
    r"|(?:故|应|所以|因此)选[择:：]*(?=[ *(（]*[A-J])",
    re.IGNORECASE | re.MULTILINE,
)
_REST_OF_THE_SENTENCE = re.compile(
    r"[*_`#>\s]*+(?:[-•] |\d\. )?+(.+?)[*_`\s]*(?:[.!](?:[\s*]|$)|[。！\n]|$)"
)
_LETTER = re.compile(
    r"(?:[Oo]ption |[Cc]hoice |选项 ?)?"
    rf"(?:[(（]([A-J])[)）]|([A-J])(?:$|[.):,](?:\s|$)|(?= ?{_CHINESE})))"
)
_OPENS_WITH_VALUES = re.compile(
    rf"{_ROUGHLY}{_VALUES}(?: ?{_CHINESE}|°$| \(| [A-Za-z]{{2}}|\.?$|, )"
)
_LETTERS = re.compile(r"\(?[A-J]\)?(?:(?:,? (?:and|or) |, ?|、|(?<=\))[ /]+(?=\())\(?[A-J]\)?)+")
_SEVERAL_UNITS = re.compile(r"\d+ [a-z]+,? (?:and )?\d+ [a-z]+")
_UNFINISHED_WORDS = re.compile(
    r"(?:[-+*/=×]|\b(?:the|an?|of|to|approximately|about))$", re.IGNORECASE
)
_NO_ANSWER = re.compile(
    r"(?:an?|not|also|indeed) |(?:correct|right|wrong|reasonable|consistent|valid|unclear)\b",
    re.IGNORECASE,
)
_DOUBTS = re.compile(r"\b(?:wait|no,|actually|hmm)", re.IGNORECASE)
_EMPHASIS = re.compile(r"\*\*+|`|__")

# A factorial or a title ends no sentence.
_SENTENCE_END = re.compile(
    r"(?:(?<=[.?])|(?<=[a-z]{2}!))(?<!\bMrs\.)(?<!\b[MD][rs]\.)\**\s+"
    r"|(?<=[。！？])\s*(?=\S)|\n\s*(?=[A-Z*#]|\d+\. )"
)
_COURTESY = re.compile(
    r"[*\s]*(?:I hope|Hope this|Let me know|Feel free|If you have|Would you like|Do you want|希望)",
    re.IGNORECASE,
)
_CONCLUDES = re.compile(
    r"[-*\s]*(?:(?:Step )?\d+[.:] *)?[*\s]*"
    r"(?:(?:therefore|thus|so|hence|finally|consequently|in (?:conclusion|total|all)|altogether)\b"
    r"|所以|因此|故|综上|答[:：])",
    re.IGNORECASE,
)
_GOES_ON = re.compile(
    r"\W*(?:Now|Next|Then|First|Let|We (?:need|now|will|can|then)|To find|Step)\b"
)
_EQUALS = r"(?<![<>!])="
_VERB = rf"(?:\b(?:is|are|was|were|be|equals?(?: to)?|remains as)\b|{_EQUALS}|[是为]|等于)"
_STATED = re.compile(rf"{_VERB}[:*\s]*{_ROUGHLY}{_VALUES}")
_TOTAL = re.compile(
    r"(?:\b(?:totall?ing|total of|adds? up to|comes to|amounts to)|[总一]共\D{0,4}?)"
    rf"[*\s]*{_ROUGHLY}({_VALUE})"
)
_RESULT = re.compile(rf"{_EQUALS}[*\s]*({_VALUE})")
_CALCULATION = re.compile(rf"[-+*/×÷] ?\(?-?\$?\d.*= *({_NUMBER}){_UNIT}\.?$")
_PLAINLY_CONCLUDES = re.compile(r"\b(?:Therefore|Thus|Hence)\b")
_CIRCUMSTANCE = re.compile(r",? (?:achieved|attained|which occurs|since|because)\b.*")
_ASIDE = re.compile(r" \((?:[^()]|\([^()]*\))*\)")
_SPELLED = "zero one two three four five six seven eight nine ten eleven twelve".split()


def stated_in(text: str, problem: str, *, is_the_answer: bool = False) -> str | None:
    """With `is_the_answer`, the text is known to be the answer, and may be a bare value."""
    prose, formulas = _with_formulas_set_aside(text)
    if is_the_answer:
        found = _value_of(" ".join(prose.split()).rstrip(".")) or _concluded(
            f"So {prose}.", formulas, problem
        )
        found = found or prose
    else:
        found = _announced(prose, formulas, problem) or _concluded(prose, formulas, problem)
    return _result_of(found.translate(formulas).strip(" ."), problem) if found else None


def _result_of(answer: str, problem: str) -> str | None:
    """Of "a + b = 7", 7, if that is what was asked for. Otherwise an equation is the answer."""
    first, *others = re.split(r"=(?![^{}]*\})", answer)
    if not others or "," in _plain(answer) or re.search(r"(?<![A-Za-z\\])[a-z]\b", others[-1]):
        return answer or None
    side = re.escape("".join(first.split()))
    is_asked = len(first.strip()) > 1 and re.search(
        rf"{side}(?![-+=\w^])", "".join(problem.split())
    )
    converts_units = "\\text" in first and "\\text" in others[-1]
    return others[-1].strip() if is_asked or converts_units or len(others) > 1 else answer


def _with_formulas_set_aside(text: str) -> tuple[str, dict[int, str]]:
    pieces: list[str] = []
    formulas: dict[int, str] = {}
    position = max(len(text) - _TAIL, 0)
    for region in regions(text):
        if region.end > position:
            code = _FIRST_FORMULA + len(formulas)
            formulas[code] = text[region.left : region.right].strip().rstrip(".,")
            pieces += [text[position : region.start], " " if region.code else chr(code)]
            position = region.end
    return "".join(pieces) + text[position:], formulas


def _announced(prose: str, formulas: dict[int, str], problem: str) -> str | None:
    announcements = [
        (match, words)
        for match in _ANNOUNCEMENT.finditer(prose)
        if (words := _REST_OF_THE_SENTENCE.match(prose, match.end()))
        and not _NO_ANSWER.match(words[1])
    ]
    if not announcements:
        return None
    last, said = announcements[-1]
    if _UNFINISHED.search(prose, last.start()) or _DOUBTS.search(prose, said.end()):
        return None
    # Much more after it, and the solution went on. Chinese books explain after the answer.
    if len(prose) - said.end() > _MOST_AFTER_AN_ANSWER and last[0] != "【答案】":
        return None
    found = _value_of(said[1])
    # "The answer must be positive" says something about it, and does not give it.
    if found and (
        re.search(_VALUE, found) or len(found) == 1 or not last[0].rstrip().endswith("be")
    ):
        return found
    is_complete = said[0].rstrip("* \n").endswith((".", "!", "。")) or ":" in last[0]
    is_last = not re.search(_VALUE, prose[said.end() :])
    if is_complete and is_last:
        return _in_sentence(said[1], prose[: last.start()], formulas, problem)
    return None


def _value_of(said: str) -> str | None:
    """Of the words that follow "the answer is"."""
    said = _EMPHASIS.sub("", said).strip()
    if _UNFINISHED_WORDS.search(said) and said != "A":
        return None
    if _LETTERS.fullmatch(said):
        return ", ".join(re.findall("[A-J]", said))
    if _SEVERAL_UNITS.fullmatch(said):
        return said
    if letter := _LETTER.match(said):
        return letter[1] or letter[2]
    if values := _OPENS_WITH_VALUES.match(said):
        return None if "=" in said else _listed(values[1])
    is_sentence = re.search(rf"[a-z]{{3}} {_VALUE}|[\u4e00-\u9fff] ?{_VALUE}|\d ?= ?\$?\d", said)
    return said if len(said.split()) <= _MOST_WORDS and not is_sentence else None


def _concluded(prose: str, formulas: dict[int, str], problem: str) -> str | None:
    *earlier, sentence = _SENTENCE_END.split(prose)
    while earlier and _COURTESY.match(sentence):
        sentence = earlier.pop()
    if _UNFINISHED.search(sentence):
        return None
    has_bold = bool(re.search(rf"\*\*{_VALUE}[^*:=\n]*\*\*", sentence))
    is_complete = sentence.rstrip("*").endswith((".", "!", "。")) or (
        has_bold and not sentence[-1].isalnum()
    )
    states_a_fact = is_complete and sentence.startswith("The ")
    # Without a full stop, only the plainest words show that this is the end.
    calculation = _CALCULATION.search(sentence[-_MOST_AFTER_AN_ANSWER:])
    if calculation and (states_a_fact or _PLAINLY_CONCLUDES.search(sentence)):
        return calculation[1]
    if is_complete and re.search(_VALUE, main := _CIRCUMSTANCE.sub(".", sentence)):
        sentence = main
    stated = list(_STATED.finditer(sentence))
    closing = stated[-1] if stated and not sentence[stated[-1].end() :].strip("*.!。 \n") else None
    before, new = " ".join(earlier), _new_values(sentence, formulas, problem)
    if not (_CONCLUDES.match(sentence) or (has_bold and not _GOES_ON.match(sentence))):
        if closing and states_a_fact and len(stated) == 1:
            return _listed(closing[1])
        is_plain = len(new) == 1 and "=" not in sentence.translate(formulas)
        may_repeat_it = is_complete and is_plain and not _GOES_ON.match(sentence)
        return _repeated_result(sentence, before, formulas) if may_repeat_it else None
    if closing and (is_complete or ord(sentence[-1]) in formulas):
        # "There are 9 pairs whose mean is 20" closes with one of the problem's numbers.
        repeats_the_problem = _is_given(closing[1].translate(formulas), problem)
        if not (repeats_the_problem and _numbers(new, formulas)) or "=" in closing[0]:
            return _listed(closing[1])
    return _in_sentence(sentence, before, formulas, problem) if is_complete else None


def _in_sentence(sentence: str, before: str, formulas: dict[int, str], problem: str) -> str | None:
    """The result among the values of a sentence that is known to give it."""
    if bold := re.findall(rf"\*\*{_VALUES}", sentence):
        fresh = [value for value in bold if not _is_given(value.translate(formulas), problem)]
        return _listed((fresh or bold)[-1])
    if word := re.search(r"\*\*([A-Za-z]+)\*\*\.$", sentence):
        return word[1]
    sentence = _ASIDE.sub("", sentence)
    if re.search(_EQUALS, sentence):
        result = _RESULT.match(sentence, sentence.rindex("="))
        return result[1] if result else None
    new = _new_values(sentence, formulas, problem)
    exact = [value for value in new if f"approximately {value}" not in sentence]
    for values in (new, _numbers(exact, formulas), _numbers(new, formulas)):
        if len(values) == 1:
            return values[0]
    if totals := _TOTAL.findall(sentence):
        return str(totals[-1])
    if repeated := _repeated_result(sentence, before, formulas):
        return repeated
    if stated := list(_STATED.finditer(sentence)):
        return _listed(stated[-1][1])
    # The result may happen to be one of the problem's numbers, but not in an opening clause.
    values = re.findall(_VALUE, sentence)
    return values[0] if len(values) == 1 and values[0] in sentence.rpartition(", ")[2] else None


def _numbers(values: list[str], formulas: dict[int, str]) -> list[str]:
    return [value for value in values if re.match(r"-?\d", _plain(value.translate(formulas)))]


def _new_values(sentence: str, formulas: dict[int, str], problem: str) -> list[str]:
    values = dict.fromkeys(re.findall(_VALUE, sentence))
    return [value for value in values if not _is_given(value.translate(formulas), problem)]


def _repeated_result(sentence: str, before: str, formulas: dict[int, str]) -> str | None:
    """The value in a sentence that the last calculation before it ended with."""
    worked = _plain(before.translate(formulas))
    result = re.match(
        r"[\s*]*(?:boxed\{)?(-?\d+(?:\.\d+)?)(?![\d/^]| ?[-+*×] ?\d)", worked.rpartition("=")[2]
    )
    if not result or "=" not in worked:
        return None
    values = re.findall(_VALUE, sentence)
    return next((v for v in values if _is_number(v.translate(formulas), result[1])), None)


def _is_given(value: str, problem: str) -> bool:
    written = value.strip("$\\ ")
    if not re.fullmatch(r"\d[\d./]*", _plain(written)):
        return written in problem
    spelled = (str(n) for n, word in enumerate(_SPELLED) if re.search(rf"(?i)\b{word}\b", problem))
    return _plain(written) in (*re.findall(r"\d+(?:[./]\d+)?", _plain(problem)), *spelled)


def _is_number(value: str, number: str) -> bool:
    return re.sub(r"\.0+$", "", _plain(value)) == re.sub(r"\.0+$", "", number)


def _plain(text: str) -> str:
    return re.sub(r"[\\$€£%]|(?<=\d)\{?,\}?(?=\d{3})", "", text)


def _listed(values: str) -> str:
    return re.sub(r",? (?:and|or) ", ", ", values).replace("negative ", "-")
