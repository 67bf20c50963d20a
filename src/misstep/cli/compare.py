from pathlib import Path
from typing import Annotated

import typer

import misstep
from misstep.cli import terminal
from misstep.cli.options import Format, Json, OwnBenchmark

Run = Annotated[Path, typer.Argument(metavar="RUN", help="A folder made with --out.")]


def command(
    first: Run,
    second: Run,
    *,
    shared: Annotated[
        bool, typer.Option("--shared", help="Compare only on the solutions that both runs have.")
    ] = False,
    benchmark: OwnBenchmark = None,
    style: Format = None,
    as_json: Json = False,
) -> None:
    """Say whether the difference between two runs is more than noise.

    Example: `misstep compare runs/old runs/new --format markdown`
    """
    result = misstep.compare(first, second, shared=shared, benchmark=benchmark)
    terminal.print_evaluation(result, as_json, style)
