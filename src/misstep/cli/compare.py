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
    benchmark: OwnBenchmark = None,
    style: Format = None,
    as_json: Json = False,
) -> None:
    """Say whether the difference between two runs is more than noise.

    Example: `misstep compare runs/old runs/new --format markdown`
    """
    terminal.print_evaluation(misstep.compare(first, second, benchmark=benchmark), as_json, style)
