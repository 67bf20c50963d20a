from typing import Annotated

import typer

import misstep
from misstep.cli import terminal
from misstep.cli.options import (
    FirstProblems,
    Flags,
    Given,
    Json,
    Out,
    Policy,
    ProblemFieldOptions,
    Problems,
    only_model,
)
from misstep.generation.results import RowResult
from misstep.llm.options import Connection, Writing
from misstep.support.tables import counted


def command(
    problems: Problems,
    *,
    model: Policy,
    n: Annotated[int, typer.Option("-n", help="How many solutions to draw for each problem.")] = 8,
    until_agreed: Annotated[
        float | None,
        typer.Option(
            metavar="0.95", help="Stop early once the leading answer wins with this confidence."
        ),
    ] = None,
    writing: Annotated[Given, Flags(Writing, Connection)],
    limit: FirstProblems = None,
    fields: ProblemFieldOptions,
    out: Out = None,
    as_json: Json = False,
) -> None:
    """Make a pool of solutions with a language model.

    Example: `misstep sample gsm8k -m openai:NAME --base-url URL -n 8 --out runs/pool`
    """
    rows = misstep.sample(
        problems,
        only_model(model),
        n=n,
        until_agreed=until_agreed,
        limit=limit,
        out=out,
        progress=True,
        **writing,
        **fields,
    )
    drawn = sum(len(row["candidates"]) for row in rows)
    share = f" {drawn:,} of at most {counted(n * len(rows), 'solution')}" if until_agreed else ""
    terminal.print_records(
        rows, out, as_json, f"Sampled{share} for {counted(len(rows), 'problem')}"
    )
    terminal.finish_generation([RowResult.from_dict(row) for row in rows])
