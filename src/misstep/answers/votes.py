"""Which answers say the same, without comparing each with each."""

import math
from collections import defaultdict
from collections.abc import Hashable, Sequence

from misstep.answers.comparison import Likeness, likeness, same_answer

# Equal answers have magnitudes within a part in 10,000, and so in the same or the next bucket.
_BUCKETS_PER_POWER_OF_E = 1_000
_ANY, _UNKNOWN = ("any",), ("unknown",)


def answer_groups(answers: Sequence[str | None]) -> list[int | None]:
    """For each answer, the index of the first one that says the same."""
    filed: defaultdict[Hashable, list[int]] = defaultdict(list)
    groups: dict[str | None, int | None] = {None: None}
    firsts: dict[int, str] = {}
    is_contest = len(set(answers) - {None}) > 1
    for index, answer in enumerate(answers):
        if answer is None or answer in groups:
            continue
        own, sought = _keys(likeness(answer)) if is_contest else ([], [])
        alike = (
            n
            for n in sorted({n for key in sought for n in filed[key]})
            if same_answer(firsts[n], answer) or same_answer(answer, firsts[n])
        )
        groups[answer] = next(alike, index)
        if groups[answer] == index:
            firsts[index] = answer
            for key in own:
                filed[key].append(index)
    return [groups[answer] for answer in answers]


def _keys(answer: Likeness) -> tuple[list[Hashable], list[Hashable]]:
    """Those under which it is filed, and those under which an equal one may be."""
    if answer.magnitudes is None:
        return [_ANY, _UNKNOWN], [_ANY]
    buckets = [
        round(_BUCKETS_PER_POWER_OF_E * math.log(magnitude)) if magnitude else -math.inf
        for magnitude in answer.magnitudes
    ]
    # Two plain numbers are equal only if they are exactly so, which their names tell.
    kinds = [False] if answer.is_plain_number else [False, True]
    near = [(kind, bucket + step) for kind in kinds for bucket in buckets for step in (-1, 0, 1)]
    own = [(answer.is_plain_number, bucket) for bucket in buckets]
    return [_ANY, *answer.names, *own], [_UNKNOWN, *answer.names, *near]
