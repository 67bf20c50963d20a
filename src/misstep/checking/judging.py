"""Items and a verifier → verdicts in input order, kept in a run folder if there is one."""

import warnings
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from dataclasses import replace
from functools import partial
from itertools import pairwise
from pathlib import Path

from misstep.answers.grading import is_right
from misstep.errors import InputError
from misstep.inputs.items import stated_answer
from misstep.item import Item
from misstep.runs.folder import manifest_in, opened, planned
from misstep.runs.format import SOLUTIONS, VERIFIER, Manifest
from misstep.runs.migrate import precision_of
from misstep.runs.stored import NOT_YET, StoredRun
from misstep.solution import obstacle
from misstep.support import jsonl
from misstep.support.progress import progress_bar
from misstep.verdict import Verdict, checked_threshold
from misstep.verifiers import write_toml
from misstep.verifiers.base import BaseVerifier, checked_stream, saveable
from misstep.verifiers.jobs import Job
from misstep.verifiers.setting import within
from misstep.verifiers.stopping import require_same_threshold

NEEDLESS = "filter did not need a verdict on it"

_Judging = Callable[[Iterable[tuple[int, Item]]], Iterator[tuple[int, Item, Verdict]]]


def describe(
    task: str,
    items: Iterable[Item],
    verifier: BaseVerifier,
    threshold: float | None,
    out: str | Path | None,
    *,
    partial: bool = False,
) -> tuple[Iterable[Item], Manifest]:
    """What `judge` takes: the items as the run works on them, and the run's manifest."""
    threshold = verifier.threshold if threshold is None else checked_threshold(threshold)
    require_same_threshold(verifier, threshold)
    items, manifest = planned(task, items, identity_in(out, verifier), out)
    manifest = replace(manifest, partial=partial)
    if threshold is None:
        return items, replace(manifest, threshold_label=verifier.own_threshold)
    return items, with_threshold(manifest, threshold, "given")


def identity_in(out: str | Path | None, verifier: BaseVerifier) -> dict[str, str]:
    """The verifier's identity as it would work on this folder, whose precision a PRM keeps."""
    with within(precision=precision_of(manifest_in(out))):
        return verifier.identity()


def with_threshold(manifest: Manifest, threshold: float, origin: str) -> Manifest:
    return replace(manifest, threshold=threshold, threshold_label=f"{threshold} ({origin})")


def judge(
    items: Iterable[Item],
    verifier: BaseVerifier,
    manifest: Manifest,
    out: str | Path | None,
    progress: bool,
    is_needless: Callable[[Item], bool] = lambda _: False,
) -> Iterator[tuple[Item, Verdict]]:
    """Without `out`, work is done as the result is read; with it, before this returns.

    The verifier is not asked about an item that `is_needless`. A resumed run may yet judge it.
    """
    judged = partial(_judged, verifier=verifier, task=manifest.task, is_needless=is_needless)
    if out is None:
        return _in_order(items, judged, manifest, progress)
    folder = Path(out).expanduser()
    if not hasattr(verifier, "signature"):
        warnings.warn(
            f"{manifest.verifier['verifier']} has no signature attribute, so {folder} cannot tell "
            "it from another verifier of the same class.",
            stacklevel=3,
        )
    with opened(folder, manifest) as run:
        jsonl.write_lines(folder / SOLUTIONS, map(Item.to_dict, items))
        if config := saveable(verifier):
            with suppress(InputError):  # Options from Python need not be ones that TOML can hold.
                write_toml.save(config, folder / VERIFIER)
        with within(folder=folder, precision=run.precision, replies=run.replies(), owner=verifier):
            _finish(StoredRun(folder), judged, progress)
        return StoredRun(folder).results()


def graded(item: Item, verdict: Verdict) -> Verdict:
    """With the solution's `final_answer`, and with `answer_correct` if it has a reference."""
    stated, reference = stated_answer(item), item.reference
    is_correct = is_right(reference, stated, item.solution.problem) if reference else None
    return replace(verdict, final_answer=stated, answer_correct=is_correct)


def _judged(
    items: Iterable[tuple[int, Item]],
    verifier: BaseVerifier,
    task: str,
    is_needless: Callable[[Item], bool],
) -> Iterator[tuple[int, Item, Verdict]]:
    """As they are ready. The verifier is given the solutions alone, and never a reference."""
    waiting: dict[int, Item] = {}

    def jobs() -> Iterator[Job]:
        for position, item in items:
            waiting[position], solution = item, item.solution
            is_spared = not obstacle(solution) and is_needless(item)
            yield position, replace(solution, fault=NEEDLESS) if is_spared else solution

    for position, verdict in checked_stream(verifier, jobs()):
        item = waiting.pop(position)
        verdict = replace(verdict, transient=True) if verdict.reason == NEEDLESS else verdict
        yield position, item, graded(item, verdict) if task == "check" else verdict


def _in_order(
    items: Iterable[Item], judged: _Judging, manifest: Manifest, progress: bool
) -> Iterator[tuple[Item, Verdict]]:
    ready: dict[int, tuple[Item, Verdict]] = {}
    due = 0
    with progress_bar("Judging", manifest.count, shown=progress) as advance:
        for position, item, verdict in judged(enumerate(items)):
            advance()
            ready[position] = item, verdict.at_threshold(manifest.threshold)
            while due in ready:
                yield ready.pop(due)
                due += 1


def _finish(run: StoredRun, judged: _Judging, progress: bool) -> None:
    """Judge what has no verdict yet, and leave the verdicts in input order."""
    offsets, journal = run.offsets, run.journal
    for position in run.retries:
        offsets[position] = NOT_YET
    done = len(offsets) - offsets.count(NOT_YET)
    is_regraded = run.manifest.task == "check" and done > 0 and _regrade(run)
    items = ((n, item) for n, item in enumerate(run.items()) if offsets[n] == NOT_YET)
    with progress_bar("Judging", len(offsets), shown=progress, done=done) as advance:
        for position, _, verdict in judged(items):
            offsets[position] = journal.append({**verdict.to_dict(), "position": position})
            advance()
    if run.retries or is_regraded or any(earlier > later for earlier, later in pairwise(offsets)):
        jsonl.write_lines(journal.path, map(journal.at, offsets))


def _regrade(run: StoredRun) -> bool:
    """Grade the stored verdicts' answers anew, which costs no verifier. True if one has changed."""
    has_changed = False
    for position, item in enumerate(run.items()):
        if run.offsets[position] != NOT_YET:
            stored = Verdict.from_dict(run.journal.at(run.offsets[position]))
            if (verdict := graded(item, stored)) != stored:
                run.offsets[position] = run.journal.append(
                    verdict.to_dict() | {"position": position}
                )
                has_changed = True
    return has_changed
