from typing import Annotated

import typer

import misstep
from misstep.cli import terminal
from misstep.cli.options import Format, Json, OwnBenchmark


def command(
    runs: Annotated[
        list[str],
        typer.Argument(metavar="RUN", help="Folders of `eval --out`. `NAME=RUN` names the row."),
    ],
    *,
    metric: Annotated[
        list[str] | None,
        typer.Option(
            metavar="KEY",
            help="Show this key of `eval --json`, such as `error_acc`. It may be repeated.",
        ),
    ] = None,
    published: Annotated[
        bool, typer.Option("--published", help="Add rows of published results.")
    ] = False,
    intervals: Annotated[bool, typer.Option(help="Show 95% intervals.")] = True,
    benchmark: OwnBenchmark = None,
    style: Format = None,
    as_json: Json = False,
) -> None:
    """Set verifiers side by side, as in a paper.

    Example: `misstep table Ours=runs/a Baseline=runs/b --published --format latex`
    """
    result = misstep.table(
        runs, metric=metric, published=published, intervals=intervals, benchmark=benchmark
    )
    terminal.print_evaluation(result, as_json, style)
