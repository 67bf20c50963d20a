from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Annotated, Any

import typer

import misstep
from misstep.cli import terminal
from misstep.cli.options import (
    FieldOptions,
    Json,
    Out,
    Policy,
    SamplingOptions,
    ServerOptions,
    System,
    Tokenizer,
    VerifierOptions,
)
from misstep.tables import counted

Solutions = Annotated[str, typer.Argument(metavar="INPUT", help="Solutions, or a pool.")]
Labels = Annotated[str, typer.Argument(metavar="LABELS", help="A file or run folder of labels.")]


def rollouts(
    source: Solutions,
    *,
    model: Policy,
    n: Annotated[int, typer.Option("-n", help="Completions from each step.")] = 8,
    bisect: Annotated[
        bool, typer.Option("--bisect", help="Search by halves: fewer rollouts.")
    ] = False,
    tokenizer: Tokenizer = None,
    system: System = None,
    sampling: SamplingOptions,
    server: ServerOptions,
    fields: FieldOptions,
    out: Out = None,
    as_json: Json = False,
) -> None:
    """Label each step by whether a model can still reach the reference answer from it.

    Example: `misstep label rollouts runs/pool -m openai:NAME --base-url URL --out runs/mc`
    """
    options = asdict(sampling) | asdict(server) | asdict(fields)
    rows = misstep.label_rollouts(
        source,
        model,
        n=n,
        bisect=bisect,
        tokenizer=tokenizer,
        system=system,
        out=out,
        progress=True,
        **options,
    )
    _finish(rows, out, as_json, "Labelled")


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
    rows = misstep.label_judge(source, verifier.load(), out=out, progress=True, **asdict(fields))
    _finish(rows, out, as_json, "Labelled")


def consensus(first: Labels, second: Labels, *, out: Out = None, as_json: Json = False) -> None:
    """Keep the solutions where two sets of labels agree on the first error.

    Example: `misstep label consensus runs/mc runs/judge --out runs/agreed`
    """
    result = misstep.label_consensus(first, second, out=out)
    terminal.remark(
        f"Left out: {result.disagreed:,} on which they disagree, and {result.unmatched:,} that "
        "are not labelled in both."
    )
    _finish(result.kept, out, as_json, "Kept")


def _finish(rows: Sequence[dict[str, Any]], out: Path | None, as_json: bool, verb: str) -> None:
    labels = [row["label"] for row in rows if "label" in row]
    summary = f"{verb} {counted(len(labels), 'solution')}, {labels.count(-1):,} of them clean"
    terminal.print_records(rows, out, as_json, summary)
    terminal.finish_generation(rows)
