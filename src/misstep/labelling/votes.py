"""People's votes → settled labels, by the rule with which ProcessBench was made."""

import json
import warnings
from collections import Counter
from dataclasses import dataclass, field, replace
from itertools import combinations
from pathlib import Path
from statistics import fmean, multimode
from typing import Any

from misstep.errors import InputError
from misstep.generation.results import RowResult
from misstep.inputs.ballots import Ballot, read_ballots
from misstep.inputs.sources import Source
from misstep.inputs.vote_files import key_of, normal
from misstep.item import Item
from misstep.labelling.labels import labelled
from misstep.support.options import takes
from misstep.support.tables import counted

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


@takes()
def label_votes(files: Source, *, agree: int = 3) -> Votes:
    """Count votes. The result has the rows that are `settled`, `pending` and `dropped`.

    Args:
        files: Files of votes, in any order. A person's latest vote on a solution counts.
        agree: How many people must agree. Give 1 if you label alone.
    """
    return counted_votes(read_ballots(files), agree)


def counted_votes(ballots: list[Ballot], agree: int) -> Votes:
    if agree < 1:
        raise InputError(f"`agree` must be at least 1, not {agree}.")
    votes = _tally(ballots, agree)
    if 0 < (count := len(votes.voters)) < agree:
        warnings.warn(
            f"{agree} people must agree, and only {count} {'has' if count == 1 else 'have'} voted, "
            f"so nothing is settled. If nobody else will vote, give `agree={count}`.",
            stacklevel=4,
        )
    return votes


def _tally(ballots: list[Ballot], agree: int) -> Votes:
    settled: list[dict[str, Any]] = []
    pending: list[dict[str, Any]] = []
    dropped: list[dict[str, Any]] = []
    choices, voters, spellings = [], Counter[str](), dict[str, str]()
    most = max(_MOST_VOTES, 2 * agree - 1)
    for ballot in ballots:
        votes = {who: vote.label for who, vote in ballot.votes.items() if vote.label is not None}
        choices.append(list(votes.values()))
        voters.update(votes.keys())
        spellings |= {who: vote.name for who, vote in ballot.votes.items()}
        first, item = dict(list(votes.items())[:most]), ballot.item
        leading = multimode(first.values())
        if len(leading) == 1 and list(first.values()).count(leading[0]) >= agree:
            row = labelled(item, leading[0], {"method": "votes", "votes": first})
            settled.append(replace(row, metadata=item.metadata).to_dict())
        else:
            earlier = [vote.to_dict() for vote in ballot.votes.values()]
            entries = {**item.to_dict(), "voted": list(votes), "earlier_votes": earlier}
            row = RowResult(entries, metadata=item.metadata)
            (dropped if len(first) == most else pending).append(row.to_dict())
    named = {spellings[who]: count for who, count in sorted(voters.items())}
    return Votes(settled, pending, dropped, _agreement(choices), named)


def refuse_to_lose(path: Path, ballots: list[Ballot], agree: int, *, is_for_settled: bool) -> None:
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
        labels = [each["label"] for each in _tally([heard], agree).settled]
        if is_for_settled and len(voters) < agree and not labels:
            raise InputError(
                f"{path} has labels that fewer than {agree} people settled. Give the same --agree "
                "again, or another name with -o."
            )
        # A name may have been corrected since. Then the person's id, or the outcome, is the same.
        ids = {id for vote in heard.votes.values() for id in vote.ids}
        if all(who in heard.names or ids.intersection(earlier.get(who, ())) for who in voters):
            return True
        return is_for_settled and labels == [row.get("label")]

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
