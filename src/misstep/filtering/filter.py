"""Streaming a data set into the rows to keep and those to drop."""

from collections import Counter
from contextlib import ExitStack
from copy import copy
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import islice
from operator import attrgetter
from pathlib import Path
from typing import Any

from misstep.checking.judging import NEEDLESS, describe, judge
from misstep.errors import InputError
from misstep.filtering.conditions import Conditions
from misstep.filtering.decisions import counts_in, decision, is_ruled_out
from misstep.filtering.writers import checked_target, schema_for, writer
from misstep.inputs.fields import Fields
from misstep.inputs.items import Items, items_of, unreadable
from misstep.inputs.record import Record
from misstep.inputs.rows import Row
from misstep.inputs.solutions import solution_rows
from misstep.inputs.sources import Source
from misstep.item import Item
from misstep.support import jsonl
from misstep.support.options import picked, takes
from misstep.verdict import Verdict, has_an_opinion, is_right_by_a_wrong_step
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
    kept_without_reference: int = 0
    """Kept rows whose answer could not be graded."""
    kept_unchecked: int = 0
    """Kept rows in which the verifier had no opinion on any step."""
    usage: Counter[str] = field(default_factory=Counter)
    """The counts of a language model's tokens and replies."""

    def add(self, outcome: dict[str, Any], verdicts: list[Verdict]) -> None:
        for verdict in verdicts:
            self.usage.update(verdict.usage or {})
        self.unjudged += sum(not v.judged and v.reason != NEEDLESS for v in verdicts)
        self.right_by_a_wrong_step += sum(map(is_right_by_a_wrong_step, verdicts))
        if outcome["kept"]:
            self.kept += 1
            self.kept_without_reference += outcome["answer_correct"] is None
            self.kept_unchecked += not any(map(has_an_opinion, verdicts))
        else:
            self.dropped += 1
            self.reasons[outcome["reason"]] += 1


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

    A row is kept if it is not cut off, has the right answer or no reference, was judged, and has
    no flagged step. The verifier is not asked about a solution that its answer rules out.
    In a chat with several replies, each reply is a step, since a fine-tune learns from all.

    Args:
        source: Any input of `read_solutions`.
        verifier: A spec or a verifier.
        keep: A .jsonl (also .gz or .zst) or .parquet file. It appears only once it is whole.
        drop: The file for the other rows. One of the two files may be left out.
        threshold: A step passes above this score. By default the verifier decides.
        problem: The problem, for an input that states none.
        out: A run folder, from which a second call takes the verdicts that exist already.
        progress: Show a progress bar on a terminal.
        options: `allow_unjudged`, `allow_flagged`, `allow_wrong_answer`, `allow_no_answer` and
            `allow_cut_off` each lift a condition. With `any_solution`, a row of several solutions
            needs only one to pass. The rest say how the input is read, as in `read_solutions`.
    """
    conditions = picked(Conditions, options)
    rows = copy(solution_rows(source, picked(Fields, options), problem))
    rows.fields = replace(rows.fields, turns=rows.fields.turns or "several")
    taken = [*rows.paths, *([Path(out).expanduser()] if out else [])]
    targets = {
        is_kept: checked_target(path, taken)
        for is_kept, path in {True: keep, False: drop}.items()
        if path
    }
    if len({path.resolve() for path in targets.values()}) < max(len(targets), 1):
        raise InputError("Give `keep`, `drop`, or both, each with a file of its own.")
    resolved = resolve(verifier)
    given = Items(rows)
    planned, manifest = describe("check", given, resolved, threshold, out)
    schema = schema_for(rows.parts, (r for r, _ in rows.read(_with_items, _bad)), targets.values())
    # A folder of an earlier release may have cut the same solutions into other steps.
    counts, compared = Filtered(), attrgetter("solution" if planned is given else "solution.id")
    with ExitStack() as files:
        writers = {is_kept: writer(path, schema, files) for is_kept, path in targets.items()}
        is_needless = partial(is_ruled_out, conditions=conditions)
        results = judge(planned, resolved, manifest, out, progress, is_needless)
        for record, items in rows.read(_with_items, _bad):
            judged = list(islice(results, len(items)))
            is_same = list(map(compared, items)) == [compared(item) for item, _ in judged]
            if not (is_same or record.fault):
                raise record.error("the row has changed while it was judged. Filter a copy.")
            judged = [(item, verdict) for item, verdict in judged if counts_in(item, conditions)]
            outcome = decision(record, judged, conditions)
            if outcome["kept"] in writers:
                writers[outcome["kept"]].write(record.as_given, outcome)
            counts.add(outcome, [verdict for _, verdict in judged])
        # Neither file takes its place before both are whole.
        for each in writers.values():
            each.close()
    return counts


def _with_items(row: Row) -> tuple[Record, list[Item]]:
    return row.record, items_of(row)


def _bad(row: Row, reason: str) -> tuple[Record, list[Item]]:
    record = row.record
    record.fault = record.fault or InputError(reason)
    record.raw = record.raw or jsonl.encode(record.fields).decode().rstrip()
    return record, unreadable(row, reason)
