"""Items and a verifier → verdicts in input order, kept in a run folder if there is one."""

import warnings
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import replace
from itertools import pairwise
from pathlib import Path

from misstep.answers.comparison import same_answer
from misstep.errors import InputError
from misstep.llm.reply_log import ReplyLog
from misstep.runs.folder import claimed
from misstep.runs.format import DRAWN, SOLUTIONS, VERIFIER, Item, Manifest, manifest_in
from misstep.runs.stored import NOT_YET, StoredRun
from misstep.support import jsonl
from misstep.support.progress import progress_bar
from misstep.verdict import Verdict, checked_threshold
from misstep.verifiers import saving
from misstep.verifiers.base import BaseVerifier, checked_stream
from misstep.verifiers.jobs import Job
from misstep.verifiers.setting import within
from misstep.verifiers.stopping import require_same_threshold


def describe(
    task: str,
    items: Iterable[Item],
    verifier: BaseVerifier,
    threshold: float | None,
    out: str | Path | None,
    *,
    partial: bool = False,
) -> Manifest:
    with within(resumed=manifest_in(out)):
        identity = verifier.identity()
    threshold = verifier.threshold if threshold is None else checked_threshold(threshold)
    require_same_threshold(identity, threshold)
    rows = ({k: value for k, value in item.to_dict().items() if k != DRAWN} for item in items)
    manifest = Manifest.of(task, rows, identity)
    manifest = replace(manifest, partial=partial)
    if threshold is None:
        return replace(manifest, threshold_label=verifier.own_threshold)
    return with_threshold(manifest, threshold, "given")


def with_threshold(manifest: Manifest, threshold: float, origin: str) -> Manifest:
    return replace(manifest, threshold=threshold, threshold_label=f"{threshold} ({origin})")


def judge(
    items: Iterable[Item],
    verifier: BaseVerifier,
    manifest: Manifest,
    out: str | Path | None,
    progress: bool,
) -> Iterator[tuple[Item, Verdict]]:
    """Without `out`, work is done as the result is read; with it, before this returns."""
    if out is None:
        return _in_order(items, verifier, manifest, progress)
    folder = Path(out).expanduser()
    if not hasattr(verifier, "signature"):
        warnings.warn(
            f"{manifest.verifier['verifier']} has no signature attribute, so {folder} cannot tell "
            "it from another verifier of the same class.",
            stacklevel=3,
        )
    resumed = manifest_in(folder)
    with claimed(folder, manifest):
        jsonl.write_lines(folder / SOLUTIONS, (item.to_dict() for item in items))
        if verifier._saved:
            with suppress(InputError):  # Options from Python need not be ones that TOML can hold.
                saving.save(verifier._saved, folder / VERIFIER)
        with within(folder=folder, resumed=resumed, replies=ReplyLog(folder), owner=verifier):
            _finish(StoredRun(folder), verifier, progress)
        return StoredRun(folder).results()


def graded(item: Item, verdict: Verdict) -> Verdict:
    """With `answer_correct`, if the item has a reference and was read for grading."""
    if "stated_answer" not in item.labels or "answer" not in item.labels:
        return verdict
    stated = item.labels["stated_answer"]
    return replace(
        verdict, answer_correct=stated is not None and same_answer(item.labels["answer"], stated)
    )


def _judged(
    items: Iterable[tuple[int, Item]], verifier: BaseVerifier, task: str
) -> Iterator[tuple[int, Item, Verdict]]:
    """As they are ready. The verifier is given the solutions alone, and never a reference."""
    waiting: dict[int, Item] = {}

    def jobs() -> Iterator[Job]:
        for position, item in items:
            waiting[position] = item
            yield position, item.solution

    for position, verdict in checked_stream(verifier, jobs()):
        item = waiting.pop(position)
        yield position, item, graded(item, verdict) if task == "check" else verdict


def _in_order(
    items: Iterable[Item], verifier: BaseVerifier, manifest: Manifest, progress: bool
) -> Iterator[tuple[Item, Verdict]]:
    ready: dict[int, tuple[Item, Verdict]] = {}
    due = 0
    with progress_bar("Judging", manifest.count, shown=progress) as advance:
        for position, item, verdict in _judged(enumerate(items), verifier, manifest.task):
            advance()
            ready[position] = item, verdict.at_threshold(manifest.threshold)
            while due in ready:
                yield ready.pop(due)
                due += 1


def _finish(run: StoredRun, verifier: BaseVerifier, progress: bool) -> None:
    """Judge what has no verdict yet, and leave the verdicts in input order."""
    offsets, journal = run.offsets, run.journal
    for position in run.retries:
        offsets[position] = NOT_YET
    items = ((n, item) for n, item in enumerate(run.items()) if offsets[n] == NOT_YET)
    done = len(offsets) - offsets.count(NOT_YET)
    with progress_bar("Judging", len(offsets), shown=progress, done=done) as advance:
        for position, _, verdict in _judged(items, verifier, run.manifest.task):
            offsets[position] = journal.append({**verdict.to_dict(), "position": position})
            advance()
    if run.retries or any(earlier > later for earlier, later in pairwise(offsets)):
        jsonl.write_lines(journal.path, map(journal.at, offsets))
