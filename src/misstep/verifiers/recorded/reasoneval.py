"""The result files of ReasonEval's authors, which hold MR-MATH's recorded verdicts."""

import re
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path

from misstep.inputs.record import Record
from misstep.solution import Solution
from misstep.verdict import Verdict

BENCHMARK = "mr-math"
SUBSET_SIZES = {"invalid": 159, "redundant": 300}
"""Both number their solutions from 0, and a file holds the verdicts on one of them."""
JUDGEMENT = "correctness_pred"

_OUTCOMES = {"correct": 1, "absent": 1, "wrong": 0, "present": 0}
NEITHER = 0.5  # The authors' scorer counts any other wording as wrong, whatever the label.


def subset_of(file: Path, ids: Iterable[str]) -> str:
    """By the name of its folder or its own, or else by how far its ids count."""
    for name in (file.absolute().parent.name, file.name):
        if len(named := [subset for subset in SUBSET_SIZES if subset in name.lower()]) == 1:
            return named[0]
    highest = max((int(each) for each in ids if each.isdecimal()), default=0)
    return "invalid" if highest < SUBSET_SIZES["invalid"] else "redundant"


def companion(file: Path) -> Path | None:
    """The same verifier's file for the other subset, in the folder beside this one's."""
    folder = file.absolute().parent
    swaps = dict(zip(SUBSET_SIZES, reversed(SUBSET_SIZES), strict=True))
    name = re.sub("|".join(swaps), lambda subset: swaps[subset[0]], folder.name)
    other = folder.parent / name / file.name
    return other if name != folder.name and other.is_file() else None


def critique_verdict(record: Record, solution: Solution) -> Verdict:
    """A critic has judged the whole solution, and apart from that has named steps, from 1."""
    judgement = str(record.get(JUDGEMENT) or "").lower()
    named = [int(n) - 1 for n in re.findall(r"\d+", str(record.get("error_step_pred") or ""))]
    steps = range(len(solution.steps))
    if str(solution.id).startswith("redundant"):
        verdict = Verdict(scores=[None for _ in steps], redundancy=[n in named for n in steps])
    else:
        names_a_step = judgement != "correct" and named and named[0] in steps
        verdict = Verdict.from_first_error(solution, named[0] if names_a_step else -1)
    critique = str(record.get("response") or "")
    return replace(verdict, outcome=_OUTCOMES.get(judgement, NEITHER), critiques=[critique])
