"""Reading the files that a labelling page saves, of either format."""

import re
import unicodedata
import warnings
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import cached_property
from pathlib import Path
from typing import Any

from misstep.errors import InputError
from misstep.inputs.items import item_of
from misstep.inputs.reader import Rows
from misstep.inputs.record import NoRecordsError, Record
from misstep.inputs.rows import Row
from misstep.inputs.sources import Source, is_path, name_of, sources_in
from misstep.item import Item
from misstep.solution import Solution
from misstep.support import jsonl
from misstep.support.tables import counted

VOTES_FORMAT = 2
UNDATED = datetime.min.replace(tzinfo=UTC)
_COPY = re.compile(r"(.*?) ?\((\d+)\)")  # How browsers name a second download.


@dataclass(frozen=True)
class Vote:
    """What a person said of a solution. A `label` of None takes their vote back."""

    name: str
    ids: tuple[str, ...]
    """Votes that share one are one person's, even under two names."""
    named: datetime
    """When the person took this name."""
    time: datetime
    label: int | None

    @property
    def person(self) -> str:
        return normal(self.name)

    def to_dict(self) -> dict[str, Any]:
        times = {"named": self.named, "time": self.time}
        entries = {"annotator": self.name, "annotator_ids": list(self.ids), "label": self.label}
        return entries | {key: at.isoformat() for key, at in times.items() if at != UNDATED}


@dataclass(frozen=True)
class Line:
    version: int
    item: Item
    vote: Vote
    is_cast: bool
    """False where the person has passed the solution over."""
    earlier: list[Vote]
    awaited: list[str]
    """Who voted in an earlier round whose votes the line does not hold."""

    @cached_property
    def key(self) -> str:
        return key_of(self.item.solution)


def key_of(solution: Solution) -> str:
    """The same for a trace with its tags, as format 1 has it, and without."""
    steps = [re.sub("</?think>", "", step).strip() for step in solution.steps]
    return jsonl.digest([str(solution.id), solution.problem, steps])


def earlier_rounds(record: Record) -> dict[str, Any]:
    """What a pending row hands on, through the next round's page, to the files saved from it."""
    voted, votes = record.get("voted"), record.get("earlier_votes")
    if not isinstance(voted, list):
        return {}
    return {"voted": list(map(str, voted))} | ({"earlier_votes": votes} if votes else {})


def normal(name: str) -> str:
    return " ".join(unicodedata.normalize("NFC", name).split()).casefold()


def id_from(name: str) -> str:
    """The id of a person in a file of format 1, which has only names."""
    return f"name:{name}"


def read_lines(files: Source) -> Iterator[list[Line]]:
    read: dict[tuple[str, int], list[Line]] = {}
    empty = []
    for file in sources_in(files):
        try:
            lines = list(Rows(file, also=["label", "annotator"]).read(_line))
        except NoRecordsError:
            empty.append(name_of(file))
        else:
            read.setdefault(_original_and_copy(file), []).extend(lines)
    if empty and not read:
        raise InputError(f"There are no votes in {', '.join(empty)}.")
    for name in empty:
        warnings.warn(f"{name} is empty, and was passed over.", stacklevel=4)
    for original in dict.fromkeys(name for name, _ in read):
        copies = [read[key] for key in sorted(read) if key[0] == original]
        _warn_of_dropped_votes(original, copies)
        yield from copies


def _original_and_copy(file: Source) -> tuple[str, int]:
    if not is_path(file):
        return "", 0
    path = Path(str(file))
    copy = _COPY.fullmatch(path.stem)
    return (str(path.with_name(copy[1] + path.suffix)), int(copy[2])) if copy else (str(path), 0)


def _warn_of_dropped_votes(original: str, copies: list[list[Line]]) -> None:
    *earlier, last = [{line.key for line in lines} for lines in copies]
    is_undated = all(line.is_cast and line.vote.time == UNDATED for line in copies[-1])
    if is_undated and (dropped := set().union(*(keys for keys in earlier if keys & last)) - last):
        warnings.warn(
            f"The latest copy of {original} lacks {counted(len(dropped), 'vote')} of an earlier "
            "one, and format 1 does not say why. They count. If they were withdrawn, leave the "
            "earlier copy out.",
            stacklevel=5,
        )


def _line(row: Row) -> Line:
    record = row.record
    version = record.integer("votes_format") if record.get("votes_format") else 1
    if version > VOTES_FORMAT:
        raise record.error("these votes have a later format. Upgrade misstep to read them.")
    if version == 1 and record.get("label") in (None, ""):
        raise record.missing('"label"')  # Here, an empty one is no vote for "clean".
    solution, answer = item_of(row).solution, record.get("answer")
    columns = record.fields.get("columns") if version > 1 else None
    metadata = columns if isinstance(columns, dict) else {}
    item = Item(solution, reference=str(answer) if answer else None, metadata=metadata)
    vote, rounds = _vote(record, solution), earlier_rounds(record)
    handed_on = rounds.get("earlier_votes", [])
    if not isinstance(handed_on, list):
        raise record.error('"earlier_votes" must be a list.')
    earlier = [_vote(Record(record.where, entries), solution) for entries in handed_on]
    is_cast = vote.label is not None or vote.time != UNDATED
    awaited = [] if earlier else rounds.get("voted", [])
    return Line(version, item, vote, is_cast, earlier, awaited)


def _vote(record: Record, solution: Solution) -> Vote:
    if not (name := " ".join(str(record.get("annotator") or "").split())):
        raise record.missing('"annotator"')
    ids = record.get("annotator_ids") or [id_from(name)]
    if not isinstance(ids, list):
        raise record.error('"annotator_ids" must be a list.')
    label = None if record.get("label") in (None, "") else Row(record, 0).label(solution)
    return Vote(name, tuple(map(str, ids)), _time(record, "named"), _time(record, "time"), label)


def _time(record: Record, name: str) -> datetime:
    if not (text := record.get(name)):
        return UNDATED
    try:
        time = datetime.fromisoformat(str(text))
    except ValueError:
        raise record.error(f'"{name}" is no time such as 2026-01-31T09:30:00Z.') from None
    return time if time.tzinfo else time.replace(tzinfo=UTC)
