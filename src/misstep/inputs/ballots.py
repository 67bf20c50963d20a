"""Saved votes → each person's last word on each solution."""

import warnings
from dataclasses import dataclass, field, replace

from misstep.errors import InputError
from misstep.inputs.sources import Source
from misstep.inputs.vote_files import Line, Vote, id_from, normal, read_lines
from misstep.item import Item
from misstep.support.tables import counted


@dataclass
class Ballot:
    item: Item
    votes: dict[str, Vote] = field(default_factory=dict)
    """By person, from the oldest to the newest."""
    names: set[str] = field(default_factory=set)
    """All under which those people have voted on it, also before a correction."""


class _Names:
    """The name that each person took last."""

    def __init__(self, lines: list[Line]) -> None:
        self._votes = [vote for line in lines for vote in (line.vote, *line.earlier)]
        by_age = sorted(self._votes, key=lambda vote: vote.named)
        self._latest = {normal(id): vote for vote in by_age for id in vote.ids}

    def renamed(self, vote: Vote) -> Vote:
        newest = max((self._latest[normal(id)] for id in vote.ids), key=lambda each: each.named)
        return replace(vote, name=newest.name, named=newest.named)

    def doubts(self) -> list[str]:
        changes = {(vote.person, self.renamed(vote).person) for vote in self._votes}
        present = {now for _, now in changes}
        return [
            f'"{now}" was once "{former}", and other votes still have that name. They count as two '
            "people. If they are one, write the new name into those files."
            for former, now in sorted(changes)
            if former != now and former in present
        ]


def read_ballots(files: Source) -> list[Ballot]:
    return ballots_of([line for lines in read_lines(files) for line in lines])


def ballots_of(lines: list[Line]) -> list[Ballot]:
    names, ballots = _Names(lines), {line.key: Ballot(line.item) for line in lines}
    # Files of earlier releases lack the input's columns, so any line that has them gives the item.
    ballots |= {line.key: Ballot(line.item) for line in lines if line.item.metadata}
    # Of votes without a time, those handed on are the oldest. Those in format 2 are the newest,
    # since the browser still held them. The rest go by their order.
    by_format = sorted(lines, key=lambda line: line.version)
    said = [(line.key, vote) for line in lines for vote in line.earlier]
    said += [(line.key, line.vote) for line in by_format if line.is_cast]
    for key, vote in sorted(said, key=lambda pair: pair[1].time):
        ballot, renamed = ballots[key], names.renamed(vote)
        ballot.votes.pop(renamed.person, None)
        ballot.votes[renamed.person] = renamed
        ballot.names |= {vote.person, renamed.person}
    for line in lines:
        _require_earlier_votes(line, ballots[line.key])
    for doubt in (*names.doubts(), *_cut_otherwise(lines), *_not_taken_over(lines)):
        warnings.warn(doubt, stacklevel=3)
    return list(ballots.values())


def _require_earlier_votes(line: Line, ballot: Ballot) -> None:
    heard = {*ballot.votes, *(normal(id) for vote in ballot.votes.values() for id in vote.ids)}
    for name in line.awaited:
        if not heard & {normal(name), normal(id_from(name))}:
            raise InputError(
                f"{name} voted on {line.item.solution.id} in an earlier round, and that vote is in "
                "none of these files. Give the earlier round's files too."
            )


def _cut_otherwise(lines: list[Line]) -> list[str]:
    steps: dict[tuple[str, str], set[str]] = {}
    for line in lines:
        solution = line.item.solution
        steps.setdefault((str(solution.id), solution.problem), set()).add(line.key)
    ids = [id for (id, _), keys in steps.items() if len(keys) > 1]
    return [
        f"{counted(len(ids), 'id')}, such as {first}, came with the same problem and other steps. "
        "Their votes are counted apart."
        for first in ids[:1]
    ]


def _not_taken_over(lines: list[Line]) -> list[str]:
    """Votes of format 1 that a later page, which took over that person's votes, did not find."""
    passed = [line for line in lines if not (line.is_cast or line.awaited or line.earlier)]
    lacking = {(line.key, normal(id)) for line in passed for id in line.vote.ids}
    lacking -= {
        (line.key, normal(id))
        for line in lines
        if line.is_cast and line.version > 1
        for id in line.vote.ids
    }
    kept = [
        line
        for line in lines
        if line.version == 1 and (line.key, normal(line.vote.ids[0])) in lacking
    ]
    return [
        f"A later file lacks {counted(len(kept), 'vote')} of format 1, such as {first.vote.name}'s "
        f"on {first.item.solution.id}. They count. If they were withdrawn, leave its file out."
        for first in kept[:1]
    ]
