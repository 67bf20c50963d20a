from dataclasses import asdict
from typing import Annotated

import typer

import misstep
from misstep.cli import terminal
from misstep.cli.options import (
    Json,
    Out,
    Policy,
    ProblemFieldOptions,
    SamplingOptions,
    ServerOptions,
    System,
    last_model,
    option,
)
from misstep.generation.results import RowResult
from misstep.support.tables import counted


def command(
    problems: Annotated[
        list[str],
        typer.Argument(
            metavar="PROBLEMS...",
            help="Files, or `gsm8k`, `math`, `minerva_math`, `gaokao2023en`, `olympiadbench`, "
            "`college_math`, `mmlu_stem`.",
        ),
    ],
    *,
    model: Policy,
    n: Annotated[int, typer.Option("-n", help="Solutions for each problem.")] = 8,
    system: System = None,
    sampling: SamplingOptions,
    server: ServerOptions,
    limit: Annotated[int | None, option("Input", "Only the first problems of each set.")] = None,
    fields: ProblemFieldOptions,
    out: Out = None,
    as_json: Json = False,
) -> None:
    """Make a pool of solutions with a language model.

    Example: `misstep sample gsm8k -m openai:NAME --base-url URL -n 8 --out runs/pool`
    """
    rows = misstep.sample(
        problems,
        last_model(model),
        n=n,
        limit=limit,
        system=system,
        out=out,
        progress=True,
        **asdict(sampling),
        **asdict(server),
        **asdict(fields),
    )
    terminal.print_records(rows, out, as_json, f"Sampled for {counted(len(rows), 'problem')}")
    terminal.finish_generation([RowResult.from_dict(row) for row in rows])
