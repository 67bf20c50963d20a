"""Run folders of earlier releases. No other module knows how they differ from today's.

An earlier release cut some texts into other steps. Format 1 knew nothing of traces, lists or
dialogues, and both formats took a line of "---" for a step. Verdicts and replies belong to the
steps that were judged, so a resumed run goes on with the solutions that its folder has stored.
"""

import re
import warnings
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import replace
from itertools import zip_longest
from pathlib import Path
from typing import Any

from misstep.errors import MisstepError, RunError
from misstep.item import Item
from misstep.runs.format import OUTPUTS, SOLUTIONS, VERDICTS, Manifest
from misstep.runs.identity import WRAPS, of_each_member
from misstep.solution import MAX_CHARACTERS, Solution
from misstep.support.jsonl import Journal, digest
from misstep.support.tables import counted
from misstep.text.steps import is_rule

DEVICES_OWN = "the device's own"
"""The precision of a PRM that format 1 does not name: float32 on a CPU, and 16 bits on a GPU."""

_NO_CREDIT = re.compile(
    r"the server answered 4\d\d: .*(credit|balance|billing|quota|fund|budget|pay|afford|spend)",
    re.IGNORECASE | re.DOTALL,
)


def manifest_from(entries: Mapping[str, Any]) -> Manifest:
    """The content of run.json. Earlier releases name the tuning subset only in a label."""
    named = re.search(r"\(tuned on (\w+)\)$", entries.get("threshold_label", ""))
    return Manifest(**{"tuning_subset": named and named[1], **entries})


def is_open(entry: Mapping[str, Any]) -> bool:
    """Whether a stored verdict is a failure that a resumed run tries again.

    Earlier releases stored some refusals for lack of credit as final.
    """
    return bool(entry.get("transient") or _NO_CREDIT.search(str(entry.get("reason"))))


def precision_of(stored: Manifest | None) -> str | None:
    """The precision in which a run's PRMs began, if they all had the same."""
    if stored is None:
        return None
    if stored.format == 1 and "dtype" not in stored.verifier:
        return DEVICES_OWN
    precisions = of_each_member(stored.verifier, "dtype")
    return precisions.pop() if len(precisions) == 1 else None


def require_same_protocol(folder: Path, stored: Manifest, wanted: Manifest) -> None:
    """In format 1, two benchmarks' protocols did not reach a critic within a wrapper."""
    wraps_critic = WRAPS in wanted.verifier and "reading" in wanted.verifier
    had_protocol = stored.format == 1 and stored.task in ("processbench", "prmbench")
    if wraps_critic and had_protocol and WRAPS not in stored.verifier:
        raise RunError(
            f"In {folder}, the wrapped critic was not asked as {stored.task} prescribes, and now "
            f"it is. Give --out another folder, or score the old run with -m recorded:{folder}."
        )


def with_stored_steps(items: Iterable[Item], folder: Path, stored: Manifest) -> Iterator[Item]:
    """The items, each with the folder's solution where that is the same text, cut otherwise."""
    earlier, kept = _stored_items(folder, stored), 0
    for item in items:
        old = next(earlier, item)
        if old.solution != item.solution and _was_cut_otherwise(old, item, stored):
            item = replace(item, solution=old.solution)
            kept += old.labels.get("split") != "model"  # Where a model cut them, no release did.
        yield item
    if kept:
        warnings.warn(
            f"{folder} was begun by an earlier release, which cut {counted(kept, 'solution')} into "
            "other steps. The run goes on with those. For today's steps, give --out a new folder.",
            stacklevel=1,
        )


def stored_hash(folder: Path, stored: Manifest) -> str:
    """The hash of a folder's items as it is taken today. Its manifest may have an older one."""
    return digest(item.hashed() for item in _stored_items(folder, stored))


def holds(folder: Path, stored: Manifest, items: Iterable[Item]) -> bool:
    """Whether an earlier release's folder is a run on these items, although its hash is another.

    Format 1 read fewer references. No verdict depends on one, so today's references are used.
    """
    if stored.format > 1 and not any(map(_has_a_models_rule, _stored_items(folder, stored))):
        return False
    if not (_file_of_items(folder, stored).exists() or (folder / VERDICTS).exists()):
        return True  # It has only replies, and each is kept under a hash of its whole request.
    return all(
        old and new and new.labels.items() <= old.labels.items()
        and is_cut_otherwise(old.solution, new.solution)
        for old, new in zip_longest(_stored_items(folder, stored), items)
    )  # fmt: skip


def _has_a_models_rule(item: Item) -> bool:
    """Whether a model has cut the steps, which may leave a line of "---" within a step."""
    words = (word for step in item.solution.steps for word in step.split())
    return item.labels.get("split") == "model" and any(map(is_rule, words))


def _was_cut_otherwise(old: Item, new: Item, stored: Manifest) -> bool:
    if stored.format > 1 and not _has_a_models_rule(old):
        without_rules = [step for step in old.solution.steps if not is_rule(step)]
        is_same = (
            without_rules == new.solution.steps and old.solution.problem == new.solution.problem
        )
        if not (is_same or _are_too_long(old.solution, new.solution)):
            return False
    return is_cut_otherwise(old.solution, new.solution)


def is_cut_otherwise(old: Solution, new: Solution) -> bool:
    """Whether `old` may be what an earlier release made of the row that now gives `new`."""
    if old.id != new.id:
        return False
    if old == new or _are_too_long(old, new):
        return True
    ours, theirs = _words(*new.steps), _words(*old.steps)
    if new.problem and not old.problem and theirs != ours:
        # A document's headings were not known, so its problem stands among the steps.
        return _are_among(_words(new.problem, *new.steps), theirs)
    is_dialogue = new.problem.startswith("User: ")
    is_same_problem = old.problem == new.problem or (
        is_dialogue and _are_among(_words(old.problem), _words(new.problem))
    )
    # Reasoning in a field of its own was not read.
    return is_same_problem and theirs in (ours, _words(*new.steps[new.answer_starts or 0 :]))


def _are_too_long(*solutions: Solution) -> bool:
    """No verifier is given such a solution, however it is cut."""
    return all(sum(map(len, each.steps)) > MAX_CHARACTERS for each in solutions)


def _words(*texts: str) -> list[str]:
    """Without the tags of reasoning, and without horizontal lines."""
    steps = Solution.from_text("", "\n\n".join(texts)).steps
    return [word for step in steps for word in step.split() if not is_rule(word)]


def _are_among(words: list[str], others: list[str]) -> bool:
    remaining = iter(others)
    return all(word in remaining for word in words)


def _file_of_items(folder: Path, stored: Manifest) -> Path:
    solutions = folder / SOLUTIONS
    return solutions if solutions.exists() else folder / OUTPUTS.get(stored.task, SOLUTIONS)


def _stored_items(folder: Path, stored: Manifest) -> Iterator[Item]:
    """As far as they can be read, since a resumed run writes them anew."""
    with suppress(MisstepError, TypeError):
        for _, entry in Journal(_file_of_items(folder, stored)):
            yield Item.from_dict({"steps": [], **entry})  # A pool's row has only a problem.
