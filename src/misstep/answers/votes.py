"""Which answers say the same, without comparing each with each."""

import math
import sys
from collections import defaultdict
from collections.abc import Hashable, Iterable, Iterator, Sequence
from fractions import Fraction
from typing import NamedTuple

from misstep.answers.brackets import components
from misstep.answers.comparison import (
    NUMBER,
    as_text,
    is_readable,
    is_tractable,
    same_answer,
    values_of,
)
from misstep.answers.helper import ask
from misstep.answers.listing import answer_parts, parts_in
from misstep.answers.part import Part

# Equal answers have magnitudes within a part in 10,000, and so in the same or the next bucket.
_BUCKETS_PER_POWER_OF_E = 1_000
_ANY, _UNKNOWN = ("any",), ("unknown",)


class _Likeness(NamedTuple):
    """Two answers can be the same only if they share a name, or nearly a magnitude."""

    names: list[Hashable]
    magnitudes: list[float] | None
    """None if they are not known, and the answer might equal any other."""
    is_plain_number: bool = False


def answer_groups(answers: Sequence[str | None]) -> list[int | None]:
    """For each answer, the index of the first one that says the same."""
    filed: defaultdict[Hashable, list[int]] = defaultdict(list)
    groups: dict[str | None, int | None] = {None: None}
    firsts: dict[int, str] = {}
    is_contest = len(set(answers) - {None}) > 1
    for index, answer in enumerate(answers):
        if answer is None or answer in groups:
            continue
        own, sought = _keys(_likeness(answer)) if is_contest else ([], [])
        alike = (
            n
            for n in sorted({n for key in sought for n in filed[key]})
            if same_answer(firsts[n], answer) and same_answer(answer, firsts[n])
        )
        groups[answer] = next(alike, index)
        if groups[answer] == index:
            firsts[index] = answer
            for key in own:
                filed[key].append(index)
    return [groups[answer] for answer in answers]


def _likeness(answer: str) -> _Likeness:
    if not is_readable(answer):
        return _Likeness([" ".join(answer.split())], [])
    parts = answer_parts(answer)
    entries = list(_entries(parts))
    values = [value for part in entries for value in values_of(part)]
    if len(values) == 1 and NUMBER.fullmatch(values[0]) and not entries[0].letter:
        size = min(abs(float(values[0])), sys.float_info.max)
        return _Likeness([Fraction(values[0])], [size], is_plain_number=True)
    names: list[Hashable] = [part.letter for part in entries if part.letter]
    names += [as_text(value) for value in values if len(entries) == 1 or not is_tractable(value)]
    if len(entries) != 1:
        # The magnitude of a list is that of its values together, if each has only one.
        if len(values) != len(entries):
            return _Likeness(names, None)
        values = [", ".join(filter(is_tractable, values))]
    elif entries[0].equation:
        values.append(entries[0].equation)
    found = [ask("magnitudes", value) for value in values if is_tractable(value)]
    return _Likeness(names, None if None in found else [size for each in found for size in each])


def _entries(parts: Iterable[Part]) -> Iterator[Part]:
    """The parts, with each tuple or interval taken apart."""
    for part in parts:
        if within := components(part.value):
            yield from _entries(each for entry in within[1] for each in parts_in(entry))
        else:
            yield part


def _keys(answer: _Likeness) -> tuple[list[Hashable], list[Hashable]]:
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
