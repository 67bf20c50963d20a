"""An answer → the parts that it lists."""

import re
from functools import lru_cache

from misstep.answers.brackets import split
from misstep.answers.part import AND, INEQUALITY, OR, VARIABLE, Part, part_in, without_remarks
from misstep.answers.spelling import spelled
from misstep.answers.words import WORD

_SEPARATOR = rf"(?:[,;] *)?{WORD}(?:and|or)\b|[,;]"
_ALTERNATIVE = re.compile(rf"\( *({WORD}(?:or|and)\b[^()]*)\)$")
_THOUSANDS = re.compile(r"(?<![\d.,])[1-9]\d{0,2}(?:(?:,\d{3})+|(?: \d{3})+)(?!\d|,\d)")
_QUANTITY = re.compile(rf"[\d.]*\d (?!{WORD}(?:base|mod)){WORD}[^\W\d_]+")

_CHOICE = re.compile(
    rf"(?:{WORD}(?i:option|choice) )?(?:\(([A-Ja-e])\)(?: |$|(?=[\d\\]))|([A-J])(?:[.:)] |[.)]?$))"
)
_FURTHER_CHOICE = re.compile(rf"\(([A-J])\)|(?:[,;]|{WORD}or|{WORD}and) ([A-H])(?:[.:)] |$)")
_ONLY_LETTERS = re.compile(
    rf"(?:\(?[A-J][.)]*+(?:[ ,;./|&]|{WORD}or|{WORD}and)++)+\(?[A-J][.)]*"
    r"|(?:\([A-J]\))+|(?=..)A?B?C?D?E?"
)
_SET_BUILDER = re.compile(r"\\\{ *[a-z](?: *\\in *\\mathbb\{R\})? *(?:\||\\mid|:)(.*)\\\}")
_SET = re.compile(r"(?:[A-Za-z] *(?:=|\\in) *)?\\\{((?:(?!\\[{}]).)+)\\\}")


@lru_cache(maxsize=1_024)
def answer_parts(answer: str) -> tuple[Part, ...]:
    """One part, or those of a list or a set."""
    return tuple(parts_in(spelled(answer)))


def parts_in(text: str) -> list[Part]:
    """From text that is `spelled`."""
    if choices := _choices(text):
        return choices
    text = _ALTERNATIVE.sub(r"\1", without_remarks(text))
    if condition := _SET_BUILDER.fullmatch(text):
        return [_condition(condition[1], comma=AND)]
    if members := _SET.fullmatch(text):
        return [part_in(each) for each in split(members[1], ",")]
    pieces = split(_THOUSANDS.sub(_without_separators, text), _SEPARATOR)
    if len(pieces) > 1 and INEQUALITY.search(text) and len(set(VARIABLE.findall(text))) == 1:
        return [_condition(text, comma=OR)]
    return [part_in(each) for piece in pieces for each in _within(piece)]


def _choices(text: str) -> list[Part]:
    """The letters of a multiple choice. One letter may have its value after it: "(B) 5"."""
    if _ONLY_LETTERS.fullmatch(text):
        return [Part((letter,), letter=letter) for letter in re.findall("[A-J]", text)]
    if not (choice := _CHOICE.match(text)):
        return []
    letter, rest = (choice[1] or choice[2]).upper(), text[choice.end() :].strip()
    if further := ["".join(groups) for groups in _FURTHER_CHOICE.findall(f" {rest}")]:
        return [Part((each,), letter=each) for each in (letter, *further)]
    parts = parts_in(rest) if rest else []
    return [(parts[0] if len(parts) == 1 else Part((rest or letter,)))._replace(letter=letter)]


def _without_separators(number: re.Match[str]) -> str:
    """Within brackets, "(1,200)" is a pair."""
    before = number.string[: number.start()]
    is_bracketed = len(re.findall(r"[(\[]", before)) > len(re.findall(r"[)\]]", before))
    return number[0] if is_bracketed else re.sub("[, ]", "", number[0])


def _condition(text: str, comma: str) -> Part:
    for word, joiner in (("or", OR), ("and", AND)):
        text = joiner.join(split(text, rf",? *{WORD}{word}\b"))
    return Part((comma.join(split(text, ",")),))


def _within(piece: str) -> list[str]:
    """Both signs of a ±, each quantity of "2 hours 15 minutes", or each number of "18 19"."""
    if piece.count(r"\pm") == 1:
        return [re.sub(r"(^|[={(]) *\+", r"\1", piece.replace(r"\pm", sign)) for sign in "+-"]
    if re.fullmatch(r"[\d. ]+", piece):
        return piece.split()
    return [piece] if _QUANTITY.sub("", piece).strip() else _QUANTITY.findall(piece)
