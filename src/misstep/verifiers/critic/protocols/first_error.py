"""The critic names the first wrong step in a box, as in ProcessBench."""

import re
from collections import Counter
from dataclasses import dataclass, replace

from misstep.llm.replies import Replies
from misstep.solution import Solution
from misstep.text.boxes import has_box, last_box
from misstep.verdict import Finding, Verdict
from misstep.verifiers.critic.prompts import Prompt
from misstep.verifiers.critic.protocols.base import MATERIAL, CriticProtocol, remarks_of, unread

_PROMPT = Prompt(
    "first-error",
    f"""\
You are checking someone's mathematics.

{MATERIAL}

Work through the paragraphs in order, and redo each calculation and inference yourself.
A paragraph is wrong if it miscalculates, reasons invalidly, misreads the problem or relies on
something false, even if the final answer comes out right. Stop at the first wrong one, and say
what is wrong with it.

End your reply with that paragraph's number in \\boxed{{}}, or \\boxed{{-1}} if none is wrong.""",
)

_OFFICIAL_BOX = re.compile(r"\\boxed\{([^}]{0,2000})\}")
_DECORATION = re.compile(
    r"\\(?:text\w*|math\w+|[,;! ])|paragraph|index|[\s{}$*_<>#:\\]", re.IGNORECASE
)
_STATED = re.compile(
    r"(?:^|(?:answer|index)(?: is)?)[\s:*$=]*([-−]?\d{1,6})[\s.*$]*$", re.IGNORECASE
)

_CONCLUSION_LENGTH = 200


@dataclass(frozen=True)
class FirstError(CriticProtocol):
    prompt: Prompt = _PROMPT
    reading: str = "lenient"

    def verdict(self, solution: Solution, replies: Replies) -> Verdict:
        """The majority's. Of answers with equal votes, the first to occur wins."""
        count, is_official = len(solution.steps), self.reading == "official"
        read = _official if is_official else _lenient
        answers = [None if reply.cut_off else read(reply.text) for reply in replies.items]
        pairs = zip(replies.items, answers, strict=True)
        unreadable = [reply for reply, answer in pairs if _index(answer, count) is None]
        counts = {"unreadable": len(unreadable)}
        if is_official:
            whole = (reply.text for reply in unreadable if not reply.cut_off)
            counts["recoverable"] = sum(_index(_lenient(text), count) is not None for text in whole)
            # There, any box is a vote, and one that is no index can win.
            votes = Counter(answer for answer in answers if answer is not None)
        else:
            votes = Counter(each for each in answers if each and _index(each, count) is not None)
        winner, support = votes.most_common(1)[0] if votes else (answers[0], 0)
        reply, index = replies.items[answers.index(winner)], _index(winner, count)
        remarks = remarks_of(replies, **counts)
        if index is None:
            fault = f'"{winner:.40}", which is no paragraph' if winner else "no paragraph"
            return replace(unread(solution, replies, reply, f"names {fault}"), **remarks)
        return Verdict.from_first_error(
            solution,
            index,
            findings=[Finding(index, reply.text.strip())] if index >= 0 else [],
            agreement=support / len(answers) if len(answers) > 1 else None,
            **remarks,
        )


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


def _index(answer: str | None, count: int) -> int | None:
    try:
        index = int(answer or "")
    except ValueError:
        return None
    return index if -1 <= index < count else None
