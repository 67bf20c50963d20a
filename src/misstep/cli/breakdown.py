from pathlib import Path
from typing import Annotated

import typer

import misstep
from misstep.cli import terminal
from misstep.cli.options import Format, Json, OwnBenchmark


def command(
    runs: Annotated[list[Path], typer.Argument(metavar="RUN", help="Folders made with --out.")],
    *,
    by: Annotated[
        str | None, typer.Option(metavar="FIELD", help="Group by this column of the input.")
    ] = None,
    benchmark: OwnBenchmark = None,
    style: Format = None,
    as_json: Json = False,
) -> None:
    """Show where a run's errors lie, and how many right answers were reached by a wrong step.

    Example: `misstep breakdown runs/first --by generator`
    """
    terminal.print_evaluation(misstep.breakdown(runs, by=by, benchmark=benchmark), as_json, style)
