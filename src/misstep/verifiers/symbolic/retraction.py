"""Whether a solution stands by a false claim.

It does, unless a side is in doubt, another arithmetic is in force, the claim leads to a
contradiction, or the solution asks, denies or corrects it. And whatever a solution says, it stands
by a value that it goes on to use.
"""

import re
from collections.abc import Iterator

from misstep.verifiers.symbolic.analysis import Analysis
from misstep.verifiers.symbolic.corrections import is_corrected
from misstep.verifiers.symbolic.other_arithmetic import why_it_may_hold
from misstep.verifiers.symbolic.quoting import typeset
from misstep.verifiers.symbolic.rulings import Outcome, Result, Ruling, left_alone
from misstep.verifiers.symbolic.suppositions import Suppositions
from misstep.verifiers.symbolic.uses import Uses

_ASKS = re.compile(
    r"\b(?:whether|(?:check|see|test|verify|wonder)(?:ing)? if"
    r"|(?:suppos|assum)(?:e|ing)(?:[a-z, ]{0,40}(?:that|contradiction|contrary))?"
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
_ASKED, _DENIED, _CORRECTED = "only asks or supposes it", "denies it", "corrects it later"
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
    suppositions, uses = Suppositions(analysis), Uses(analysis)
    for result in results:
        if result.ruling.outcome is Outcome.REFUTED:
            place = result.step, result.span
            is_redone = last_confirmed.get(_key(result.ruling.subject), place) > place
            ruling = _ruling(result, is_redone, suppositions, uses, analysis)
            result = result._replace(ruling=ruling)
        elif result.rule == "arithmetic" and result.ruling.message:
            suppositions.follow(result)  # What was taken for rounding may be supposed.
        yield result


def _ruling(
    result: Result, is_redone: bool, suppositions: Suppositions, uses: Uses, analysis: Analysis
) -> Ruling:
    ruling = result.ruling
    analysis.evaluator.begin_claim(result.span[1] - result.span[0])
    doubt = result.claim and result.claim.chain.doubt(result.claim.right)
    if reason := doubt or why_it_may_hold(result, analysis):
        return left_alone(reason)
    contradiction, how = suppositions.follow(result), _disowned(result, analysis)
    if contradiction and how != _DENIED:
        how = "draws a contradiction from it"
    if not how and (is_redone or is_corrected(result, analysis)):
        how = _CORRECTED
    if not how:
        return ruling
    # A wrong number may be used even after its correction. Algebra that is done again is mended.
    is_algebra = result.claim and result.claim.left.variables
    is_mended = is_algebra and (how == _CORRECTED or is_redone or is_corrected(result, analysis))
    if not is_mended and uses.is_built_on(result, how != _ASKED, contradiction):
        return ruling._replace(message=f"{ruling.message}, and the solution goes on to use it")
    return Ruling(Outcome.TAKEN_BACK, f"{ruling.message}; the solution {how}")


def _key(subject: str) -> str:
    return _TYPOGRAPHY.sub("", typeset(subject))


def _disowned(result: Result, analysis: Analysis) -> str | None:
    lead = analysis.context.before(result.step, result.statement)
    rest, following = analysis.context.after(result.step, result.statement)
    rest = _MODULUS.sub("", rest)
    is_question = rest.endswith("?") and (len(rest) < _SHORT or _OPENS_A_QUESTION.match(lead))
    if is_question or _QUESTION_MARK.match(rest) or (result.may_be_trial and _ASKS.search(lead)):
        return _ASKED
    # What follows a unit or a closing bracket still speaks of the claim; a later clause does not.
    clause = re.sub(r"^(?: [a-z]+){1,2}(?=[,;(])", "", rest)
    remarks = [clause] if re.search(r"\w\W+\w+\W+\w", clause) else [clause, following]
    patterns = [_DENIES, _REJECTS] if result.may_be_trial else [_DENIES]
    denied = any(pattern.match(remark) for pattern in patterns for remark in remarks)
    return _DENIED if denied else None
