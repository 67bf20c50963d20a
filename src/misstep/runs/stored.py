"""A run folder's solutions and verdicts, read back."""

from array import array
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

from misstep.errors import MisstepError, RunError
from misstep.item import Item
from misstep.runs.format import SOLUTIONS, VERDICTS, WITHOUT_VERDICTS, is_run, read_manifest
from misstep.solution import MAX_CHARACTERS
from misstep.support.jsonl import Journal, digest
from misstep.text.steps import is_rule
from misstep.verdict import Verdict

NOT_YET = -1


def with_stored_steps(items: Iterable[Item], out: str | Path | None) -> Iterator[Item]:
    """The items of a resumed run, cut as the folder has them.

    An earlier release counted a line of "---" as a step, and cut up texts that are far too long.
    """
    stored = _stored_items(out)
    for item in items:
        if earlier := next(stored, None):
            old, new = earlier.solution, item.solution
            if [step for step in old.steps if not is_rule(step)] == new.steps:
                item = replace(item, solution=replace(new, steps=old.steps))
            elif (
                old.id == new.id
                and min(sum(map(len, s.steps)) for s in (old, new)) > MAX_CHARACTERS
            ):
                item = replace(item, solution=old)
        yield item


def stored_data(out: str | Path | None) -> str:
    """The hash of a folder's solutions as it is taken today. The manifest may have an older one."""
    return digest(item.hashed() for item in _stored_items(out))


def _stored_items(out: str | Path | None) -> Iterator[Item]:
    """As far as they can be read, since a resumed run writes them anew."""
    if out is not None and is_run(folder := Path(out).expanduser()):
        with suppress(MisstepError, TypeError):
            yield from (Item.from_dict(entry) for _, entry in Journal(folder / SOLUTIONS))


class StoredRun:
    """A run folder, finished or not, opened for reading."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.manifest = read_manifest(folder)
        if self.manifest.task in WITHOUT_VERDICTS:
            raise RunError(f"{folder} is a run of {self.manifest.task}, and holds no verdicts.")
        self.journal = Journal(folder / VERDICTS)
        self.offsets = array("q", [NOT_YET]) * self.manifest.count
        """Where each position's verdict starts in the journal, or NOT_YET."""
        self.retries: set[int] = set()
        """The positions whose latest verdict is a failure in transit."""
        for offset, entry in self.journal:
            position: Any = entry.get("position")
            if position not in range(self.manifest.count):
                raise RunError(f"{self.journal.path} holds a verdict that is not of this run.")
            self.offsets[position] = offset
            if entry.get("transient"):
                self.retries.add(position)
            else:
                self.retries.discard(position)

    @property
    def finished(self) -> bool:
        return NOT_YET not in self.offsets

    def items(self) -> Iterator[Item]:
        count = 0
        for count, (_, entry) in enumerate(Journal(self.folder / SOLUTIONS), 1):
            if count > self.manifest.count:
                break
            yield Item.from_dict(entry)
        if count != self.manifest.count:
            raise RunError(
                f"{self.folder / SOLUTIONS} does not hold the run's {self.manifest.count:,} "
                "solutions. Run the command that made the folder again."
            )

    def results(self) -> Iterator[tuple[Item, Verdict]]:
        """In input order, at the threshold that the run was last given."""
        for position, item in enumerate(self.items()):
            if (offset := self.offsets[position]) == NOT_YET:
                yield item, Verdict.unjudged(item.solution, "the run stopped before this solution")
            else:
                verdict = Verdict.from_dict(self.journal.at(offset))
                yield item, verdict.at_threshold(self.manifest.threshold)
