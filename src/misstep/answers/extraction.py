"""A solution's text → its final answer, as written. Never just the last number."""

import re

from misstep.text.boxes import has_box, last_box
from misstep.text.formulas import regions

_TAIL = 2_000
_BARE_BOX = re.compile(r"\\boxed +([^\s${][^$\n]*)\$")
_HASHES = re.compile(r"(?:^|\s)####[ \t]*(?![A-Za-z*]{2})(\S.*)\Z")
_UNFINISHED = re.compile(r"\\[\[(]|\$\$|\\begin\{|\\(?:frac|sqrt|cdot)")

# In a sentence, each formula is replaced by one private-use character.
_FIRST_FORMULA = 0xF0000
_FORMULA = "[\U000f0000-\U000ffffd]"
_NUMBER = (
    r"(?<![\w.])[-−]?\$?(?:\d{1,3}(?:,\d{3})+|\d+)(?:\.\d+|(?: \d+)?/\d+)?%?(?![\w^/]|[.,:-]\d)"
)
_VALUE = rf"(?:{_FORMULA}|{_NUMBER})"
_VALUES = rf"({_VALUE}(?:(?:,? and |,? or |, ){_VALUE})*)"
_SENTENCE_END = re.compile(r"(?<=[.!?])\s+|\n\s*(?=[A-Z*#])")
_ANNOUNCED = re.compile(
    r"(?:answer|correct (?:option|choice))[*\s]*(?:is\b[*\s]*:?|:)"
    r"[*\s]*(.+?)[*\s]*(?:\.(?:\s|$)|\n|$)",
    re.IGNORECASE,
)
_CONCLUDES = re.compile(r"[*\s]*(?:therefore|thus|so|hence|finally|in conclusion)\b", re.IGNORECASE)
_VERB = r"(?:\b(?:is|are|was|were|be|equals?(?: to)?|remains as)\b|=)"
_STATED = re.compile(rf"{_VERB}[:*\s]*(?:(?:approximately|about|exactly|indeed) )?{_VALUES}")
_LETTER = re.compile(r"(?:[Oo]ption |[Cc]hoice )?(?:\(([A-J])\)|([A-J])(?:$|[.):,](?:\s|$)))")


def final_answer(text: str, problem: str = "") -> str | None:
    """From the last box, a `####` line, "the answer is", or a closing sentence; else None.

    With the `problem`, a closing sentence's result can be told from the numbers that it repeats.
    """
    text = text.strip()
    if has_box(text) and (boxed := last_box(text)) != "":
        return boxed
    if marked := _BARE_BOX.findall(text[-_TAIL:]) or _HASHES.findall(text[-_TAIL:]):
        return str(marked[-1]).strip()
    prose, formulas = _with_formulas_set_aside(text)
    found = _announced(prose) or _concluded(prose, formulas, problem)
    return found.translate(formulas).strip(" .") or None if found else None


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


def _announced(prose: str) -> str | None:
    last = max(_ANNOUNCED.finditer(prose), key=re.Match.start, default=None)
    # Much more after it, and the solution went on.
    if last is None or len(prose) - last.end() > 200 or _UNFINISHED.search(prose, last.start()):
        return None
    if letter := _LETTER.match(last[1]):
        return letter[1] or letter[2]
    if values := re.match(rf"(?:approximately |about )?{_VALUES}(?: [a-z]{{2}}|\.?$|, )", last[1]):
        return _listed(values[1])
    return last[1] if len(last[1].split()) <= 5 else None


def _concluded(prose: str, formulas: dict[int, str], problem: str) -> str | None:
    sentence = _SENTENCE_END.split(prose)[-1]
    stated = list(_STATED.finditer(sentence))
    closes = bool(stated) and not sentence[stated[-1].end() :].strip("*.! \n")
    complete = sentence.rstrip("*").endswith((".", "!"))
    if _UNFINISHED.search(sentence):
        return None
    if not _CONCLUDES.match(sentence):
        return (
            _listed(stated[-1][1]) if closes and complete and sentence.startswith("The ") else None
        )
    if closes and (complete or ord(sentence[-1]) in formulas):
        return _listed(stated[-1][1])
    if not complete:
        return None
    if bold := re.findall(rf"\*\*{_VALUES}", sentence):
        return _listed(bold[-1])
    if word := re.search(r"\*\*([A-Za-z]+)\*\*\.$", sentence):
        return word[1]
    values = list(dict.fromkeys(re.findall(_VALUE, sentence)))
    given = re.findall(_NUMBER, problem.replace("\\", "").replace("$", ""))
    new = [
        value
        for value in values
        if (written := value.translate(formulas).strip("$\\ ")) not in given
        and (written[:1].isdigit() or written not in problem)
    ]
    if len(new) == 1:
        return str(new[0])
    if stated:
        return _listed(stated[-1][1])
    return values[0] if len(values) == 1 and ord(values[0][0]) in formulas else None


def _listed(values: str) -> str:
    return re.sub(r",? (?:and|or) ", ", ", values)
