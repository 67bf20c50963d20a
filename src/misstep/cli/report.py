from pathlib import Path
from typing import Annotated

import typer

import misstep
from misstep.cli import terminal
from misstep.cli.options import OwnBenchmark, Page


def command(
    runs: Annotated[list[Path], typer.Argument(metavar="RUN", help="Folders made with --out.")],
    *,
    page: Page,
    benchmark: OwnBenchmark = None,
) -> None:
    """Write an HTML page with the charts and solutions of finished runs.

    Example: `misstep report runs/old runs/new -o report.html`
    """
    terminal.remark(f"Wrote {misstep.report(runs, page, benchmark=benchmark)}", "")
