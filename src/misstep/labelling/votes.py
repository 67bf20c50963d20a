"""People's votes → settled labels, by the rule with which ProcessBench was made."""

import json
from collections import Counter
from dataclasses import dataclass, field
from itertools import combinations
from pathlib import Path
from statistics import fmean
from typing import Any

from misstep.errors import InputError
from misstep.inputs.ballots import Ballot, read_ballots
from misstep.inputs.sources import Source
from misstep.inputs.vote_files import key_of, normal
from misstep.item import Item
from misstep.labelling.labels import labelled
from misstep.support.tables import counted

_AGREEING = 3
_MOST_VOTES = 5


@dataclass(frozen=True)
class Votes:
    settled: list[dict[str, Any]]
    pending: list[dict[str, Any]]
    """Solutions that need another vote, with who has `voted` on them, and their `earlier_votes`."""
    dropped: list[dict[str, Any]]
    agreement: dict[str, float | None]
    voters: dict[str, int] = field(default_factory=dict)
    """How many votes each person has."""


def label_votes(files: Source) -> Votes:
    """Three who agree settle an item; five without that drop it; otherwise it needs another vote.

    Args:
        files: Saved from the page, in any order. A person's latest choice on an item counts.
    """
    return tally(read_ballots(files))


def tally(ballots: list[Ballot]) -> Votes:
    settled: list[dict[str, Any]] = []
    pending: list[dict[str, Any]] = []
    dropped: list[dict[str, Any]] = []
    choices, voters, spellings = [], Counter[str](), dict[str, str]()
    for ballot in ballots:
        votes = {who: vote.label for who, vote in ballot.votes.items() if vote.label is not None}
        choices.append(list(votes.values()))
        voters.update(votes.keys())
        spellings |= {who: vote.name for who, vote in ballot.votes.items()}
        first = dict(list(votes.items())[:_MOST_VOTES])
        label, support = next(iter(Counter(first.values()).most_common(1)), (-1, 0))
        if support >= _AGREEING:
            source = {"method": "votes", "votes": first}
            settled.append(labelled(ballot.item, label, source).to_dict())
        else:
            earlier = [vote.to_dict() for vote in ballot.votes.values()]
            row = {**ballot.item.to_dict(), "voted": list(votes), "earlier_votes": earlier}
            (dropped if len(first) == _MOST_VOTES else pending).append(row)
    named = {spellings[who]: count for who, count in sorted(voters.items())}
    return Votes(settled, pending, dropped, _agreement(choices), named)


def refuse_to_lose(path: Path, ballots: list[Ballot], *, is_for_settled: bool) -> None:
    """Stop before a file is replaced, unless an earlier count of these votes made all its rows."""
    by_key = {key_of(ballot.item.solution): ballot for ballot in ballots}

    def is_counted_again(line: bytes) -> bool:
        try:
            row = json.loads(line)
            voters = set(row["source"]["votes"] if is_for_settled else row["voted"])
            heard = by_key[key_of(Item.from_dict(row).solution)]
            earlier = {
                normal(v["annotator"]): v["annotator_ids"] for v in row.get("earlier_votes", [])
            }
        except (ValueError, LookupError, TypeError):
            return False
        # A name may have been corrected since. Then the person's id, or the outcome, is the same.
        ids = {id for vote in heard.votes.values() for id in vote.ids}
        if all(who in heard.names or ids.intersection(earlier.get(who, ())) for who in voters):
            return True
        return is_for_settled and [r["label"] for r in tally([heard]).settled] == [row.get("label")]

    lines = path.read_bytes().splitlines() if path.is_file() else []
    if lost := [
        n for n, line in enumerate(lines, 1) if line.strip() and not is_counted_again(line)
    ]:
        raise InputError(
            f"{path} has {counted(len(lost), 'row')}, such as line {lost[0]}, whose votes are not "
            "all in these files. Give the earlier files too, or another name with "
            f"{'-o' if is_for_settled else '--pending'}."
        )


def _agreement(items: list[list[int]]) -> dict[str, float | None]:
    """Among the items with two votes or more: shares in percent, and Fleiss's kappa."""
    shared = [votes for votes in items if len(votes) > 1]
    if not shared:
        return {"pairwise": None, "unanimous": None, "kappa": None}
    observed = fmean(fmean(a == b for a, b in combinations(votes, 2)) for votes in shared)
    counts = Counter(vote for votes in shared for vote in votes)
    by_chance = sum((count / counts.total()) ** 2 for count in counts.values())
    return {
        "pairwise": 100 * observed,
        "unanimous": 100 * fmean(len(set(votes)) == 1 for votes in shared),
        "kappa": (observed - by_chance) / (1 - by_chance) if len(counts) > 1 else None,
    }
