"""Whether a solution stands by a false claim. It does, unless it asks, denies or corrects it."""

import re
from collections.abc import Iterator

from misstep.verifiers.symbolic.analysis import Analysis
from misstep.verifiers.symbolic.corrections import is_corrected
from misstep.verifiers.symbolic.quoting import typeset
from misstep.verifiers.symbolic.rulings import Outcome, Result, Ruling

_ASKS = re.compile(
    r"\b(?:whether|(?:check|see|test|verify|wonder)(?:ing)? if"
    r"|(?:suppose|assume|assuming)(?: that)?"
    r"|would (?:mean|imply|require)(?: that)?|(?:cannot|can't) have"
    r"|(?:false|not true|wrong|incorrect|impossible) (?:that|to say(?: that)?)|claims? that"
    r"|(?:contradiction|false statement|false equation))[\s:,$\\(\[]*$",
    re.IGNORECASE,
)
_OPENS_A_QUESTION = re.compile(
    r"\W*(?:(?:so|but|wait|hmm)\W+)*(?:is|does|could|can|would)\b", re.IGNORECASE
)
_QUESTION_MARK = re.compile(r"[\s$\\)\],*]*\?")
_LEAD_IN = (
    r"\W*(?:(?:wait|oops|hmm+|oh|hold on|sorry|no|but|however|actually|so|thus|hence|therefore|and"
    r"|clearly|since|text|quad)\W+)*"
)
_IT = (
    r"(?:(?:which|that|this|it|the)"
    r"(?: (?:last |above )?(?:equation|statement|equality|inequality|calculation|result|case"
    r"|root))?"
    r"(?:'s| is| was| would be| gives| leads to| yields)? |is |was )?"
    r"(?:(?:clearly|obviously|also|again|still|simply) )?(?:an? )?"
)
_ENDS = r"(?=\s*(?:$|[^\w\s])|\s+(?:because|since|as|so|and|for|either|here|too)\b)"
_FALSE = (
    r"false(?: statement)?|wrong|incorrect|mistake|typo|miscalculation|I miscalculated"
    r"|I made an? (?:\w+ )?(?:mistake|error)|scratch that"
    r"|(?:not|never|isn't|can't be|cannot be|does(?: not|n't) (?:seem|look)) (?:true|right|correct)"
)
_REJECTED = (
    r"contradiction|contradictory|absurd|impossible|invalid|fails|inconsistent|extraneous"
    r"|(?:cannot|can't) be|no solutions?|no(?!, (?!so|wait|that|it))"
    r"|(?:not|isn't) (?:possible|valid|satisfied|equal|the case|consistent|a (?:valid )?solution)"
    r"|(?:does not|doesn't|cannot) (?:hold(?: true)?|work|happen|make sense)"
)
_DENIES = re.compile(rf"{_LEAD_IN}{_IT}(?:{_FALSE}){_ENDS}", re.IGNORECASE)
_REJECTS = re.compile(
    rf"{_LEAD_IN}(?:{_IT}(?:(?:{_REJECTED}){_ENDS}|contradicts|(?:does not|doesn't) satisfy))"
    r"|\W*[✗✘❌]",
    re.IGNORECASE,
)
_TYPOGRAPHY = re.compile(r"[\s,$]")
_MODULUS = re.compile(r"^\W*[pb]?mod(?:ulo)?\W*\d+")
_SHORT = 16
"""In so few characters, a question mark still belongs to the claim."""


def reconsidered(results: list[Result], analysis: Analysis) -> Iterator[Result]:
    """The results, with those refutations withdrawn that the solution itself makes."""
    if not any(result.ruling.outcome is Outcome.REFUTED for result in results):
        yield from results
        return
    last_confirmed = {
        _key(result.ruling.subject): (result.step, result.span)
        for result in results
        if result.ruling.outcome is Outcome.CONFIRMED and result.ruling.subject
    }
    for result in results:
        ruling, place = result.ruling, (result.step, result.span)
        how = None
        if ruling.outcome is Outcome.REFUTED:
            is_redone = last_confirmed.get(_key(ruling.subject), place) > place
            how = _disowned(result, analysis)
            if not how and (is_redone or is_corrected(result, analysis)):
                how = "corrects it later"
        if how:
            message = f"{ruling.message}; the solution {how}"
            result = result._replace(ruling=Ruling(Outcome.TAKEN_BACK, message))
        yield result


def _key(subject: str) -> str:
    return _TYPOGRAPHY.sub("", typeset(subject))


def _disowned(result: Result, analysis: Analysis) -> str | None:
    lead = analysis.context.before(result.step, result.span)
    rest, following = analysis.context.after(result.step, result.span)
    rest = _MODULUS.sub("", rest)
    is_question = rest.endswith("?") and (len(rest) < _SHORT or _OPENS_A_QUESTION.match(lead))
    if is_question or _QUESTION_MARK.match(rest) or (result.may_be_trial and _ASKS.search(lead)):
        return "only asks or supposes it"
    # What follows a unit or a closing bracket still speaks of the claim; a later clause does not.
    clause = re.sub(r"^(?: [a-z]+){1,2}(?=[,;(])", "", rest)
    remarks = [clause] if re.search(r"\w\W+\w+\W+\w", clause) else [clause, following]
    patterns = [_DENIES, _REJECTS] if result.may_be_trial else [_DENIES]
    denied = any(pattern.match(remark) for pattern in patterns for remark in remarks)
    return "denies it" if denied else None
