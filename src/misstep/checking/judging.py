"""Items and a verifier → verdicts in input order, kept in a run folder if there is one."""

import logging
import warnings
from collections import deque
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
from misstep.llm.rehearsal import is_dry, needs_rehearsal, rehearse
from misstep.llm.store import ReplyStore
from misstep.runs.columns import columns_of
from misstep.runs.folder import manifest_in, opened, planned
from misstep.runs.format import SOLUTIONS, VERIFIER, Manifest
from misstep.runs.identity import FOR_AGENTS, REFERENCES
from misstep.runs.migrate import precision_of
from misstep.runs.stored import NOT_YET, StoredRun
from misstep.solution import obstacle, references_of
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
    if verifier.sees_references():
        manifest = replace(manifest, verifier=manifest.verifier | {REFERENCES: _references(items)})
        logging.getLogger("misstep").info("The critic is shown each row's reference.")
    if (prompts := verifier.prompts_for_agents()) and any(i.solution.trajectory for i in items):
        manifest = replace(manifest, verifier=manifest.verifier | {FOR_AGENTS: " + ".join(prompts)})
    if threshold is None:
        return items, replace(manifest, threshold_label=verifier.own_threshold)
    return items, with_threshold(manifest, threshold, "given")


def _references(items: Iterable[Item]) -> str:
    """Their hash. It is not in that of the data, so that runs with and without them compare."""
    if not any(references_of(item.solution) for item in items):
        raise InputError(
            "The critic is to be shown references, and no row has one. In a file of your own, "
            "`answer_field` and `reference_field` name their fields."
        )
    return jsonl.digest(references_of(item.solution) for item in items)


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
    models = verifier.language_models()
    if out is None and not needs_rehearsal(models):
        return _in_order(items, judged, manifest, progress)
    if out is not None and not hasattr(verifier, "signature"):
        warnings.warn(
            f"{manifest.verifier['verifier']} has no signature attribute, so {out} cannot tell "
            "it from another verifier of the same class.",
            stacklevel=3,
        )
    with opened(out, manifest, is_read_only=is_dry(models)) as run:
        if run.folder and not run.is_read_only:
            _begin(run.folder, items, verifier)
        stored, store = run.folder and StoredRun(run.folder, run.manifest), ReplyStore.of(run)

        def rehearsed() -> None:
            due = ((n, item) for n, item in enumerate(items) if not stored or stored.is_due(n))
            deque(_judged(due, verifier, "rehearsal", is_needless), maxlen=0)

        with within(folder=run.folder, precision=run.precision, replies=store, owner=verifier):
            rehearse(models, store, rehearsed, progress)
            if not stored:
                return iter(list(_in_order(items, judged, manifest, progress)))
            _finish(stored, judged, progress)
        return StoredRun(stored.folder).results()


def _begin(folder: Path, items: Iterable[Item], verifier: BaseVerifier) -> None:
    line = Item.as_shown if verifier.sees_references() else Item.to_dict
    with columns_of(folder) as noted:
        jsonl.write_lines(folder / SOLUTIONS, map(line, map(noted, items)))
    if config := saveable(verifier):
        with suppress(InputError):  # Options from Python need not be ones that TOML can hold.
            write_toml.save(config, folder / VERIFIER)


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
    """As they are ready."""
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
