"""Run folders of earlier releases, brought up to date as they are opened.

An earlier release read some rows otherwise. Format 1 knew nothing of traces, lists or dialogues,
and both formats took a line of "---" for a step. Verdicts and replies belong to the steps that
were judged, so a resumed run goes on with the solutions as the folder had them. The folder's hash
proves whether those were found: nothing is resumed on a likeness alone.

`identity.py` knows how earlier releases spelled a verifier's identity.
"""

import json
import re
import warnings
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import filterfalse
from pathlib import Path
from typing import Any

from misstep.errors import MisstepError, RunError
from misstep.item import Item
from misstep.runs.format import MANIFEST, OUTPUTS, SOLUTIONS, VERDICTS, Manifest
from misstep.runs.identity import (
    IF_CUT_OFF,
    WINDOWS,
    WRAPS,
    differences,
    limits_in,
    of_each_member,
    with_other_limit,
)
from misstep.solution import MAX_CHARACTERS, Solution
from misstep.support.jsonl import Journal, digest
from misstep.support.tables import counted
from misstep.text.steps import is_rule, paragraphs_of
from misstep.usage import Usage

DEVICES_OWN = "the device's own"
"""The precision of a PRM that format 1 does not name: float32 on a CPU, and 16 bits on a GPU."""

_NO_CREDIT = re.compile(
    r"the server answered 4\d\d: .*(?:\b|_)(?:credits?|billing|quota|payment|afford"
    r"|(?:insufficient|account|your)[ _](?:balance|funds)"
    r"|(?:key|spend|spending|usage|monthly) limits?|budget(?: has been)?[ _]exceeded"
    r"|exceeded budget)(?:\b|_)",
    re.IGNORECASE | re.DOTALL,
)


def manifest_from(entries: Mapping[str, Any]) -> Manifest:
    """The content of run.json. An earlier release named the tuning subset only in a label."""
    named = re.search(r"\(tuned on (\w+)\)$", entries.get("threshold_label", ""))
    return Manifest(**{"migrated": True, "tuning_subset": named and named[1], **entries})


def reopen_refusals(folder: Path) -> None:
    """Mark as transient each refusal for lack of credit that an earlier release stored as final."""
    if "migrated" in json.loads((folder / MANIFEST).read_bytes()):
        return  # No earlier release wrote that key, so this has been done or is not needed.
    journal = Journal(folder / VERDICTS)
    latest = {
        str(entry.get("position")): entry if _NO_CREDIT.search(str(entry.get("reason"))) else None
        for _, entry in journal
    }
    for entry in filter(None, latest.values()):
        journal.append(entry | {"transient": True})


def precision_of(stored: Manifest | None) -> str | None:
    """The precision in which a run's PRMs began, if they all had the same."""
    if stored is None:
        return None
    if stored.format == 1 and "dtype" not in stored.verifier:
        return DEVICES_OWN
    precisions = of_each_member(stored.verifier, "dtype")
    return precisions.pop() if len(precisions) == 1 else None


def asks_again(manifest: Manifest) -> bool:
    """An earlier release asked for no cut-off reply again, and its runs go on as they began."""
    return IF_CUT_OFF in manifest.verifier or not manifest.migrated


def as_begun(identity: dict[str, str], stored: Manifest | None) -> dict[str, str]:
    """A verifier's identity in the run that it resumes."""
    if stored is None or asks_again(stored):
        return identity
    return {name: text for name, text in identity.items() if name != IF_CUT_OFF}


def earlier_limits(manifest: Manifest) -> list[int]:
    """The token limits with which a run began, if they have been raised since."""
    return limits_in(manifest.raised_from or "")


def with_limit(entry: dict[str, Any], limit: int) -> dict[str, Any]:
    """An earlier release's stored reply named its token limit only if the server had lowered it."""
    return {"limit": min([limit, *Usage.from_dict(entry["usage"]).lowered])} | entry


def row_names(identity: Mapping[str, str], id: object, limits: Iterable[int]) -> list[object]:
    """What an earlier release called a solution, in keeping replies of a verifier within another.

    The name held the verifier's identity, whose token limit may have been one of `limits`.
    """
    then = {name: identity[name] for name in identity if name not in (IF_CUT_OFF, WINDOWS)}
    samplings = [then["sampling"], *(with_other_limit(then["sampling"], n) for n in limits)]
    return [[then | {"sampling": each}, id] for each in dict.fromkeys(samplings)]


def had_the_same_model(stored: Mapping[str, str], wanted: Mapping[str, str]) -> bool:
    """Whether another folder's replies can be this model's, with its sampling at any limit.

    A model that had the run to itself named its replies by position alone. Any other's name holds
    its identity, which then decides.
    """

    def essence(identity: Mapping[str, str]) -> dict[str, str]:
        parts = {name: identity.get(name, "") for name in ("verifier", "sampling", "extra-body")}
        return parts | {"sampling": with_other_limit(parts["sampling"], 0)}

    return not (was_alone(stored) and differences(essence(stored), essence(wanted)))


def was_alone(stored: Mapping[str, str]) -> bool:
    return stored.get("verifier", "").startswith("openai:")


def require_same_protocol(folder: Path, stored: Manifest, wanted: Manifest) -> None:
    """In format 1, two benchmarks' protocols did not reach a critic within a wrapper."""
    wraps_critic = WRAPS in wanted.verifier and "reading" in wanted.verifier
    had_protocol = stored.format == 1 and stored.task in ("processbench", "prmbench")
    if wraps_critic and had_protocol and WRAPS not in stored.verifier:
        raise RunError(
            f"In {folder}, the wrapped critic was not asked as {stored.task} prescribes, and now "
            f"it is. Give `out` another folder, or score the old run with "
            f"`verifier='recorded:{folder}'`."
        )


def advice_on_other_data(stored: Manifest) -> str:
    """How a message goes on that refuses an input, which today's reader may read otherwise."""
    can_be_its_input = stored.format == 1 and stored.task == "check"
    return ", or resume with the folder itself as the input" if can_be_its_input else ""


def as_it_was(
    items: Iterable[Item], folder: Path, stored: Manifest, hashed: Callable[[Item], object]
) -> Iterable[Item] | None:
    """The items as the folder's release read them, or None if the folder holds other data."""
    hashes = _hashes_of_its_data(folder, stored)
    for cut in (_in_format_1, _as_one_step) if stored.format == 1 else (_in_format_2,):
        earlier = _AsItWas(items, folder, stored, cut)
        readings: list[Iterable[Item]] = [earlier]
        readings += [earlier.with_its_references()] if stored.format == 1 else []
        if any(digest(map(hashed, reading)) in hashes for reading in readings):
            break
    else:
        return None
    if recut := earlier.count_recut():
        warnings.warn(
            f"{folder} was begun by an earlier release, which cut {counted(recut, 'solution')} "
            "into other steps. The run goes on with those. For today's, give `out` a new folder.",
            stacklevel=3,
        )
    return earlier


def _hashes_of_its_data(folder: Path, stored: Manifest) -> set[str | None]:
    """Format 2 hashed the answers that it had found, so its items are hashed anew without them.

    Verdicts are matched by position. So beside verdicts, the items must be the ones first hashed.
    """
    hashes = {stored.data, stored.rehashed}
    with suppress(MisstepError):
        lines = (entry for _, entry in Journal(folder / SOLUTIONS))
        rows = ({key: entry[key] for key in entry if key != "how_drawn"} for entry in lines)
        if not (folder / VERDICTS).exists() or digest(rows) == stored.data:
            hashes.add(digest(map(Item.hashed, _stored_items(folder, stored))))
    return hashes


@dataclass(frozen=True)
class _AsItWas:
    """Items, each with the solution that an earlier release made of the same row.

    They can be iterated repeatedly, if `items` can.
    """

    items: Iterable[Item]
    folder: Path
    stored: Manifest
    cut: Callable[[Item, Solution | None], Solution]

    def __iter__(self) -> Iterator[Item]:
        return (replace(given, solution=solution) for given, solution, _ in self._each())

    def with_its_references(self) -> Iterator[Item]:
        """The same, as the earlier release hashed them.

        Format 1 found no reference in many rows, and took a whole worked one for the answer.
        """
        for given, solution, old in self._each():
            item = replace(given, solution=solution)
            reference = old.reference if old else None
            is_worked = reference and len(reference.split()) > 2
            is_as_read = not reference or (is_worked and str(item.reference) in reference)
            yield replace(item, reference=reference) if is_as_read else item

    def count_recut(self) -> int:
        """How many of the solutions are not as they are read today."""
        return sum(given.solution != solution for given, solution, _ in self._each())

    def _each(self) -> Iterator[tuple[Item, Solution, Item | None]]:
        """Each given item, its solution as it was, and the folder's item in the same place."""
        earlier = _stored_items(self.folder, self.stored)
        for item in self.items:
            old = next(earlier, None)
            solution = old.solution if old and old.solution.id == item.solution.id else None
            is_too_long = solution and min(map(_length, (solution, item.solution))) > MAX_CHARACTERS
            kept = solution if solution and is_too_long else self.cut(item, solution)
            yield item, kept, old


def _stored_items(folder: Path, stored: Manifest) -> Iterator[Item]:
    """A folder's items, as far as they can be read. An unfinished `sample` or `split` has none."""
    has_solutions = (folder / SOLUTIONS).exists()
    file = folder / (SOLUTIONS if has_solutions else OUTPUTS.get(stored.task, SOLUTIONS))
    with suppress(MisstepError, TypeError):
        for _, entry in Journal(file):
            item = Item.from_dict({"steps": [], **entry})  # A pool's row has only a problem.
            yield item if has_solutions else replace(item, labels={})


def _in_format_2(item: Item, old: Solution | None) -> Solution:
    """The item's solution with its lines of "---", which were steps."""
    new = item.solution
    if item.text is not None and not (old and _has_rules_besides(old, new)):
        old = replace(new, steps=paragraphs_of(item.text), answer_starts=None)
    return old if old and _has_rules_besides(old, new) else new


def _has_rules_besides(old: Solution, new: Solution) -> bool:
    others = [step for step in old.steps if not is_rule(step)]
    return (old.problem, others) == (new.problem, new.steps) and others != old.steps


def _in_format_1(item: Item, old: Solution | None) -> Solution:
    """The item's solution as format 1 read it. `old` is the folder's, if the folder has one."""
    new = item.solution
    if old and item.text is not None and _is_the_whole_document(old, new):
        return old
    steps = new.steps if item.text is None else paragraphs_of(item.text)
    if old and old.steps == [item.text]:  # A list of one text was one step.
        steps = old.steps
    elif old and item.text is None and new.answer_starts is not None:
        # A program has cut the trace itself, with Solution.from_text.
        is_same = Solution.from_text("", "\n\n".join(old.steps)).steps == new.steps
        steps = old.steps if is_same else steps
    problem = new.problem
    if problem.startswith("User: ") and not (old and old.problem == problem):
        # Of a dialogue, only the user's turns were read.
        _, *turns = re.split(r"(?:^|\n\n)(User|Assistant|Tool): ", problem)
        spoken = zip(turns[::2], turns[1::2], strict=True)
        problem = "\n\n".join(text for role, text in spoken if role == "User")
    return replace(new, problem=problem, steps=steps, answer_starts=None)


def _as_one_step(item: Item, old: Solution | None) -> Solution:
    """Format 1 read a list of one text as one step, which a model's `split` does not show."""
    solution = _in_format_1(item, old)
    return solution if item.text is None else replace(solution, steps=[item.text])


def _is_the_whole_document(old: Solution, new: Solution) -> bool:
    """Whether format 1 missed a document's headings, and left the problem among the steps."""
    problem, work, whole = (
        " ".join(" ".join(filterfalse(is_rule, "\n".join(texts).splitlines())).split())
        for texts in ([new.problem], new.steps, old.steps)
    )
    heading = whole.removesuffix(work).rpartition(problem or " ")[2]
    has_both = bool(problem) and problem in whole and whole.endswith(work)
    return not old.problem and has_both and len(heading.split()) <= 3


def _length(solution: Solution) -> int:
    return sum(map(len, solution.steps))
