"""Streaming a data set into the rows to keep and those to drop."""

from collections import Counter
from contextlib import ExitStack
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path
from typing import Any

from misstep.checking.judging import describe, judge
from misstep.errors import InputError
from misstep.filtering.decisions import Conditions, decision
from misstep.filtering.writers import checked_target, schema_for, writer
from misstep.inputs.fields import Fields
from misstep.inputs.record import Record
from misstep.inputs.rows import Row
from misstep.inputs.solutions import items_in, items_of, solution_rows
from misstep.inputs.sources import Source
from misstep.llm.replies import log_savings, total_usage
from misstep.support import jsonl
from misstep.support.options import picked, takes
from misstep.verdict import is_right_by_a_wrong_step
from misstep.verifiers.loading import VerifierLike, resolve


@dataclass
class Filtered:
    """The counts of what `filter` did."""

    kept: int = 0
    dropped: int = 0
    reasons: Counter[str] = field(default_factory=Counter)
    """The dropped rows by their reason."""
    unjudged: int = 0
    """Solutions, in kept and dropped rows."""
    right_by_a_wrong_step: int = 0
    """Solutions that have the right answer and a flagged step."""


@takes(Conditions, Fields)
def filter(
    source: Source,
    verifier: VerifierLike = "symbolic",
    *,
    keep: str | Path | None = None,
    drop: str | Path | None = None,
    threshold: float | None = None,
    problem: str | None = None,
    out: str | Path | None = None,
    progress: bool = False,
    **options: Any,
) -> Filtered:
    """Write each row to `keep` or to `drop`, as it came, with a field "misstep" that says why.

    A row is kept if it was judged, has no flagged step, and has the right answer or no reference.

    Args:
        source: Any input of `read_solutions`.
        verifier: A spec or a verifier.
        keep: A .jsonl (also .gz or .zst) or .parquet file. It appears only once it is whole.
        drop: Another. One of the two may be left out.
        threshold: A step passes above this score. By default the verifier decides.
        problem: The problem, for an input that states none.
        out: A run folder, from which a second call takes the verdicts that exist already.
        progress: Show a progress bar on a terminal.
        options: `allow_unjudged`, `allow_flagged`, `allow_wrong_answer` and `allow_no_answer` each
            lift a condition. With `any_solution`, a row of several solutions needs only one to
            pass. The rest say how the input is read, as in `read_solutions`.
    """
    conditions = picked(Conditions, options)
    rows = solution_rows(source, picked(Fields, options), problem)
    taken = [*rows.paths, *([Path(out).expanduser()] if out else [])]
    targets = {
        is_kept: checked_target(path, taken)
        for is_kept, path in {True: keep, False: drop}.items()
        if path
    }
    if len({path.resolve() for path in targets.values()}) < max(len(targets), 1):
        raise InputError("Give --keep, --drop, or both, each with a file of its own.")
    resolved = resolve(verifier)
    manifest = describe("check", items_in(rows), resolved, threshold, out)
    schema = schema_for(rows.parts, (r for r, _ in rows.read(_with_count, _bad)), targets.values())
    counts, usage = Filtered(), Counter[str]()
    with ExitStack() as files:
        writers = {is_kept: writer(path, schema, files) for is_kept, path in targets.items()}
        results = judge(items_in(rows), resolved, manifest, out, progress)
        for record, count in rows.read(_with_count, _bad):
            judged = list(islice(results, count))
            outcome = decision(record, judged, conditions)
            if outcome["kept"] in writers:
                writers[outcome["kept"]].write(record.fields, outcome)
            usage.update(total_usage(verdict.usage for _, verdict in judged))
            counts.kept += outcome["kept"]
            counts.dropped += not outcome["kept"]
            counts.reasons.update([] if outcome["kept"] else [outcome["reason"]])
            counts.unjudged += sum(not verdict.judged for _, verdict in judged)
            counts.right_by_a_wrong_step += sum(is_right_by_a_wrong_step(v) for _, v in judged)
        # Neither file takes its place before both are whole.
        for each in writers.values():
            each.close()
    log_savings(usage)
    return counts


def _with_count(row: Row) -> tuple[Record, int]:
    return row.record, len(items_of(row))


def _bad(row: Row, reason: str) -> tuple[Record, int]:
    record = row.record
    record.fault = record.fault or InputError(reason)
    record.raw = record.raw or jsonl.encode(record.fields).decode().rstrip()
    return record, 1
