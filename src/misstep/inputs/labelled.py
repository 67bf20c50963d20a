"""Rows that are read for their labels. Among them, saved votes count once for each person."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import Any

from misstep.inputs.ballots import ballots_of
from misstep.inputs.fields import Fields
from misstep.inputs.formats.memory import InMemory
from misstep.inputs.reader import Rows
from misstep.inputs.sources import Part, Source
from misstep.inputs.vote_files import read_lines


def labelled_rows(
    source: Source,
    fields: Fields | None,
    also: Iterable[str] = (),
    problem: str | None = None,
    *,
    unanimous: bool = False,
) -> Rows:
    """With `unanimous`, votes give one row for a solution, with a label only if all agree."""
    rows = Rows(source, fields, also=["label", *also], problem=problem)
    if votes := [part for part in rows.parts if _holds_votes(part)]:
        others = [part for part in rows.parts if part not in votes]
        rows.parts = [*others, InMemory(list(_latest_votes(votes, unanimous)))]
    return rows


def voters_in(source: Source) -> list[str]:
    """The names of those whose saved votes it holds."""
    parts = filter(_holds_votes, Rows(source, also=["label", "id"]).parts)
    names = (record.get("annotator") for part in parts for record in part.records())
    return sorted({str(name) for name in names if name})


def _holds_votes(part: Part) -> bool:
    """Format 1 has no mark but the name under which the page saves it."""
    sign = "annotator" if part.path and part.path.name.startswith("votes-") else "votes_format"
    return next((sign in record for record in part.records()), False)


def _latest_votes(parts: list[Part], unanimous: bool) -> Iterator[dict[str, Any]]:
    """A row for each person's vote on a solution, and one without a label if nobody has a vote."""
    files = [part.path or [record.fields for record in part.records()] for part in parts]
    # The votes that a second round hands on are other people's, and have files of their own.
    lines = [replace(line, earlier=[], awaited=[]) for own in read_lines(files) for line in own]
    for ballot in ballots_of(lines):
        labels = [vote.label for vote in ballot.votes.values() if vote.label is not None]
        if unanimous:
            labels = labels[:1] if len(set(labels)) == 1 else []
        row = {**ballot.item.metadata, **ballot.item.to_dict()}
        yield from [row | {"label": label} for label in labels] or [row | {"status": "unjudged"}]
