from pathlib import Path
from typing import Annotated

import typer

import misstep
from misstep.cli import terminal
from misstep.cli.options import Format, Json, LabelFieldOptions, OwnBenchmark, Seed


def command(
    run: Annotated[Path, typer.Argument(metavar="RUN", help="A folder made with --out.")],
    *,
    draw: Annotated[
        int | None, typer.Option(metavar="N", help="Draw a random sample to be labelled.")
    ] = None,
    sample: Annotated[
        Path | None,
        typer.Option("-o", "--out", metavar="FILE.jsonl", help="The file for the sample."),
    ] = None,
    labels: Annotated[
        list[str] | None,
        typer.Option(
            metavar="FILE|RUN",
            help="The sample's labels: rows, votes, or a stronger verifier's run.",
        ),
    ] = None,
    seed: Seed = 0,
    fields: LabelFieldOptions,
    benchmark: OwnBenchmark = None,
    style: Format = None,
    as_json: Json = False,
) -> None:
    """Estimate how many of a run's solutions are really wrong, from a few labels.

    Examples:

    - `misstep audit runs/first --draw 100 -o sample.jsonl`
    - `misstep audit runs/first --labels labelled-sample.jsonl`
    """
    result = misstep.audit(
        run, draw=draw, out=sample, labels=labels, seed=seed, benchmark=benchmark, **fields
    )
    if draw is None:
        terminal.print_evaluation(result, as_json, style)
        return
    for row in result["rows"] if as_json or sample is None else []:
        terminal.print_json(row)
    terminal.remark(terminal.worded(result["notes"][0]), "")
