from collections.abc import Sequence
from pathlib import Path
from typing import Annotated, Any

import typer

import misstep
from misstep.cli import terminal
from misstep.cli.options import (
    FieldOptions,
    Flags,
    Given,
    Json,
    LabelFieldOptions,
    Out,
    Page,
    Policy,
    Seed,
    VerifierOptions,
    load,
    only_model,
)
from misstep.generation.results import RowResult
from misstep.llm.options import Connection, ServedTokenizer, Writing
from misstep.support import jsonl
from misstep.support.tables import counted, first_few

Solutions = Annotated[list[str], typer.Argument(metavar="INPUT", help="Solutions, or a pool.")]
Labels = Annotated[str, typer.Argument(metavar="LABELS", help="A file or run folder of labels.")]

_IDS_SHOWN = 20


def rollouts(
    source: Solutions,
    *,
    model: Policy,
    n: Annotated[int, typer.Option("-n", help="How many completions to draw from each step.")] = 8,
    bisect: Annotated[
        bool,
        typer.Option(
            "--bisect", help="Find the first wrong step by binary search, with fewer rollouts."
        ),
    ] = False,
    writing: Annotated[Given, Flags(Writing, Connection, ServedTokenizer)],
    fields: FieldOptions,
    out: Out = None,
    as_json: Json = False,
) -> None:
    """Label each step by whether a model can still reach the reference answer from it.

    Example: `misstep label rollouts runs/pool -m openai:NAME --base-url URL --out runs/mc`
    """
    options = writing | fields
    rows = misstep.label_rollouts(
        source,
        only_model(model),
        n=n,
        bisect=bisect,
        out=out,
        progress=True,
        **options,
    )
    _print(rows, out, as_json, "Labelled")
    terminal.finish_generation([RowResult.from_dict(row) for row in rows])


def judge(
    source: Solutions,
    *,
    verifier: VerifierOptions,
    fields: FieldOptions,
    out: Out = None,
    as_json: Json = False,
) -> None:
    """Label steps with any verifier.

    Example: `misstep label judge runs/pool -m openai:NAME --out runs/judge`
    """
    rows = misstep.label_judge(source, load(verifier), out=out, progress=True, **fields)
    _print(rows, out, as_json, "Labelled")
    terminal.finish_generation([RowResult.from_dict(row) for row in rows])


def consensus(
    first: Labels,
    second: Labels,
    *,
    fields: LabelFieldOptions,
    out: Out = None,
    as_json: Json = False,
) -> None:
    """Keep the solutions where two sets of labels agree on the first error.

    Example: `misstep label consensus runs/mc runs/judge --out runs/agreed`
    """
    result = misstep.label_consensus(first, second, out=out, **fields)
    terminal.remark(
        f"Left out: {result.disagreed:,} on which they disagree, and {result.unmatched:,} that "
        "are not labelled in both."
    )
    _print(result.kept, out, as_json, "Kept")


def _print(rows: Sequence[dict[str, Any]], out: Path | None, as_json: bool, verb: str) -> None:
    labels = [row["label"] for row in rows if "label" in row]
    summary = f"{verb} {counted(len(labels), 'solution')}, {labels.count(-1):,} of them clean"
    terminal.print_records(rows, out, as_json, summary)


def page(
    source: Solutions,
    *,
    page: Page,
    limit: Annotated[
        int | None, typer.Option(metavar="N", help="Label only a random sample of this many.")
    ] = None,
    seed: Seed = 0,
    fields: FieldOptions,
) -> None:
    """Write a page on which a person marks each first wrong step.

    Example: `misstep label page solutions.jsonl -o label.html`
    """
    written = misstep.label_page(source, page, limit=limit, seed=seed, **fields)
    terminal.remark(f"Wrote {written}", "")


def votes(
    files: Annotated[
        list[Path], typer.Argument(metavar="FILE", help="Files of votes, saved from the page.")
    ],
    *,
    settled: Annotated[
        Path | None,
        typer.Option("-o", "--out", metavar="FILE", help="The file for the agreed labels."),
    ] = None,
    pending: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="The file for solutions that need another vote."),
    ] = None,
    agree: Annotated[
        int,
        typer.Option(metavar="N", help="How many people must agree. To label alone, give 1."),
    ] = 3,
    as_json: Json = False,
) -> None:
    """Count votes, and keep the labels on which enough people agree.

    Example: `misstep label votes votes-*.jsonl --agree 2 -o labelled.jsonl --pending again.jsonl`
    """
    targets = [path.resolve() for path in (settled, pending) if path]
    if len(set(targets) - {file.resolve() for file in files}) < len(targets):
        raise misstep.InputError(
            "Each output needs a file of its own, and none of the votes' files."
        )
    from misstep.inputs.ballots import read_ballots
    from misstep.labelling.votes import counted_votes, refuse_to_lose

    ballots = read_ballots(files)
    for target in filter(None, (settled, pending)):
        refuse_to_lose(target, ballots, agree, is_for_settled=target is settled)
    result = counted_votes(ballots, agree)
    for path, rows in ((settled, result.settled), (pending, result.pending)):
        if path:
            jsonl.write_lines(path, rows)
    if as_json or not settled:
        for row in result.settled:
            terminal.print_json(row)
    terminal.remark(
        f"Settled {len(result.settled):,}, dropped {len(result.dropped):,}, "
        f"and {len(result.pending):,} need another vote.",
        "",
    )
    voters = ", ".join(f"{name} ({count:,})" for name, count in result.voters.items())
    terminal.remark(f"Votes: {voters or 'none'}.", "")
    if result.pending:
        ids = first_few([row["id"] for row in result.pending], _IDS_SHOWN, "--pending")
        terminal.remark(f"Another vote: {ids}", "")
    pairwise, unanimous, kappa = result.agreement.values()
    if pairwise is not None:
        by_chance = "" if kappa is None else f"; Fleiss's kappa {kappa:.2f}"
        terminal.remark(
            f"Agreement: {pairwise:.1f}% of pairs; {unanimous:.1f}% of items unanimous{by_chance}.",
            "",
        )
