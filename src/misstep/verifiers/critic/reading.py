"""A critic's replies → a verdict."""

import json
import re
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from statistics import fmean
from typing import Any

from misstep.errors import InputError
from misstep.llm.replies import Reply
from misstep.solution import Solution
from misstep.text.boxes import has_box, last_box
from misstep.usage import Usage
from misstep.verdict import Finding, Verdict

_OFFICIAL_BOX = re.compile(r"\\boxed\{([^}]{0,2000})\}")
_DECORATION = re.compile(
    r"\\(?:text\w*|math\w+|[,;! ])|paragraph|index|[\s{}$*_<>#:\\]", re.IGNORECASE
)
_STATED = re.compile(
    r"(?:^|(?:answer|index)(?: is)?)[\s:*$=]*([-−]?\d{1,6})[\s.*$]*$", re.IGNORECASE
)

_CONCLUSION_LENGTH = 200


def _official(text: str) -> str | None:
    """ProcessBench's rule: the last box, up to its first closing brace."""
    boxes = _OFFICIAL_BOX.findall(text)
    return boxes[-1].strip() if boxes else None


def _lenient(text: str) -> str | None:
    if has_box(text):
        content = _DECORATION.sub("", last_box(text) or "")
    else:
        stated = _STATED.search(text.strip()[-_CONCLUSION_LENGTH:])
        content = stated[1] if stated else ""
    match = re.fullmatch(r"([-+]?\d{1,6})(?:\.0*)?", re.sub("[−–]", "-", content))
    return str(int(match[1])) if match else None


READINGS: dict[str, Callable[[str], str | None]] = {"official": _official, "lenient": _lenient}


def checked_reading(reading: str | None) -> str | None:
    if reading not in (None, *READINGS):
        raise InputError(f'--reading is "official" or "lenient", not "{reading}".')
    return reading


def _index(answer: str | None, count: int) -> int | None:
    try:
        index = int(answer or "")
    except ValueError:
        return None
    return index if -1 <= index < count else None


def first_error_verdict(
    solution: Solution, replies: Sequence[Reply], reading: str, usage: Mapping[str, int]
) -> Verdict:
    """By majority; of equals, the first to occur wins."""
    count = len(solution.steps)
    answers = [None if reply.cut_off else READINGS[reading](reply.text) for reply in replies]
    unreadable = [
        reply
        for reply, answer in zip(replies, answers, strict=True)
        if _index(answer, count) is None
    ]
    extras = _extras(replies, {**usage, "unreadable": len(unreadable)})
    if reading == "official":
        recoverable = [
            reply for reply in unreadable if _index(_lenient(reply.text), count) is not None
        ]
        extras["usage"]["recoverable"] = sum(not reply.cut_off for reply in recoverable)
        # There, any box is a vote, and one that is no index can win.
        votes = Counter(answer for answer in answers if answer is not None)
    else:
        votes = Counter(
            answer for answer in answers if answer and _index(answer, count) is not None
        )
    winner, support = votes.most_common(1)[0] if votes else (answers[0], 0)
    reply, index = replies[answers.index(winner)], _index(winner, count)
    if index is None:
        named = f'names "{winner:.40}", which is no paragraph' if winner else "names no paragraph"
        return _unread(solution, reply, named, extras)
    verdict = Verdict.from_first_error(solution, index, **extras)
    return replace(
        verdict,
        findings=[Finding(index, reply.text.strip())] if index >= 0 else [],
        agreement=support / len(replies) if len(replies) > 1 else None,
    )


def per_step_verdict(
    solution: Solution, replies: Sequence[Reply], usage: Mapping[str, int]
) -> Verdict:
    """The mean of the readable replies, moved from -1…1 to 0…1 so that 0.5 divides them."""
    count = len(solution.steps)
    lists = [
        (_scores(reply, "validity", count), _scores(reply, "redundancy", count))
        for reply in replies
    ]
    readable = [(validity, redundancy) for validity, redundancy in lists if validity and redundancy]
    extras = _extras(replies, {**usage, "unreadable": len(replies) - len(readable)})
    if not readable:
        fault = f"does not give each of the {count} steps two scores from -1 to 1"
        return _unread(solution, replies[0], fault, extras)
    scores, redundancy = (
        [(fmean(step) + 1) / 2 for step in zip(*kind, strict=True)]
        for kind in zip(*readable, strict=True)
    )
    return Verdict(scores=list(scores), redundancy=list(redundancy), **extras)


def sections_verdict(
    solution: Solution, replies: Sequence[Reply], usage: Mapping[str, int]
) -> Verdict:
    """A step's score is the share of the readable replies that do not name it."""
    steps = range(len(solution.steps))
    readable = [named for reply in replies if (named := _sections(reply, steps)) is not None]
    extras = _extras(replies, {**usage, "unreadable": len(replies) - len(readable)})
    if not readable:
        return _unread(solution, replies[0], "has no conclusion that fits the sections", extras)
    explanations = {step: text for named in reversed(readable) for step, text in named.items()}
    return Verdict(
        scores=[fmean(step not in named for named in readable) for step in steps],
        findings=[Finding(step, text) for step, text in sorted(explanations.items()) if text],
        **extras,
    )


def _sections(reply: Reply, steps: range) -> dict[int, str] | None:
    """The steps that a reply names, each with its explanation."""
    head, *errors = re.split(r"(?i)error section numbers?[\s*]*:", reply.text)
    conclusions = re.findall(r"(?i)conclusion[\s*]*:[\s*]*(yes|no)\b", head)
    if reply.cut_off or not conclusions:
        return None
    if conclusions[-1].lower() == "no":
        return {}
    named = {}
    for error in errors:
        numbers, *explanation = re.split(r"(?i)explanation[\s*]*:\**", error, maxsplit=1)
        # As in DeltaBench's scorer, only the first number counts.
        if (number := re.search(r"\d{1,9}", numbers)) and int(number[0]) - 1 in steps:
            named[int(number[0]) - 1] = "".join(explanation).strip("* \n")
    return named or None


def _scores(reply: Reply, name: str, count: int) -> list[float] | None:
    found = re.findall(rf"""{name}["'*\s]*+[:=]\s*+(\[[^\[\]]*\])""", reply.text, re.IGNORECASE)
    try:
        scores = [float(n) for n in json.loads(found[-1].replace("−", "-").replace("+", ""))]
    except (IndexError, ValueError, TypeError, OverflowError):
        return None
    fits = not reply.cut_off and len(scores) == count and all(-1 <= score <= 1 for score in scores)
    return scores if fits else None


def _extras(replies: Sequence[Reply], usage: Mapping[str, int]) -> dict[str, Any]:
    reasoning = [reply.reasoning for reply in replies]
    return {
        "critiques": [reply.text for reply in replies],
        "reasoning": reasoning if any(reasoning) else None,
        "usage": {**usage, "replies": len(replies)},
    }


def _unread(solution: Solution, reply: Reply, fault: str, extras: dict[str, Any]) -> Verdict:
    if reply.cut_off and (limits := Usage.from_dict(extras["usage"]).lowered):
        reason = f"the reply was cut off at {max(limits):,} tokens, and the server allows no more"
        return Verdict.unjudged(solution, reason, transient=True, **extras)
    if reply.cut_off:
        fault = "was cut off; --max-tokens may be too low"
    elif not reply.text.strip():
        fault = "is empty"
    return Verdict.unjudged(solution, f"the reply {fault}", **extras)
