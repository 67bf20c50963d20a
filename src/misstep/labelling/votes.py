"""People's votes → settled labels, by the rule with which ProcessBench was made."""

from collections import Counter
from dataclasses import dataclass
from itertools import combinations
from statistics import fmean
from typing import Any

from misstep.inputs.reader import Rows
from misstep.inputs.rows import Row
from misstep.inputs.sources import Source, sources_in
from misstep.labelling.labels import labelled
from misstep.runs.format import Item
from misstep.support import jsonl

VOTES_FORMAT = 1
_AGREEING = 3
_MOST_VOTES = 5


@dataclass(frozen=True)
class Votes:
    settled: list[dict[str, Any]]
    pending: list[dict[str, Any]]
    """Solutions that need another vote, with who has `voted` on them."""
    dropped: list[dict[str, Any]]
    agreement: dict[str, float | None]


def label_votes(files: Source) -> Votes:
    """Three who agree settle an item; five without that drop it; otherwise it needs another vote.

    Args:
        files: Saved from the page. Votes count in their order, and a person's later vote replaces
            their earlier one.
    """
    ballots = _read(files)
    settled: list[dict[str, Any]] = []
    pending: list[dict[str, Any]] = []
    dropped: list[dict[str, Any]] = []
    for item, votes in ballots:
        counted = dict(list(votes.items())[:_MOST_VOTES])
        [(label, support)] = Counter(counted.values()).most_common(1)
        if support >= _AGREEING:
            settled.append(labelled(item, label, {"method": "votes", "votes": counted}).to_dict())
        else:
            (dropped if len(counted) == _MOST_VOTES else pending).append(
                {**item.to_dict(), "voted": list(votes)}
            )
    return Votes(
        settled, pending, dropped, _agreement([list(votes.values()) for _, votes in ballots])
    )


def _read(files: Source) -> list[tuple[Item, dict[str, int]]]:
    ballots: dict[str, tuple[Item, dict[str, int]]] = {}
    for file in sources_in(files):
        for item, person, label in Rows(file, also=["label", "annotator"]).read(_vote):
            solution = item.solution
            key = jsonl.digest([str(solution.id), solution.problem, solution.steps])
            _, votes = ballots.setdefault(key, (item, {}))
            votes[person] = label
    return list(ballots.values())


def _vote(row: Row) -> tuple[Item, str, int]:
    record = row.record
    if record.get("votes_format") and record.integer("votes_format") > VOTES_FORMAT:
        raise record.error("these votes have a later format. Upgrade misstep to read them.")
    if not (person := " ".join(str(record.get("annotator") or "").split()).casefold()):
        raise record.missing('"annotator"')
    if record.get("label") in (None, ""):
        raise record.missing('"label"')  # Here, an empty one is no vote for "clean".
    solution = row.solution()
    item = Item(solution, {"answer": answer} if (answer := record.get("answer")) else {})
    return item, person, row.label(solution)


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
