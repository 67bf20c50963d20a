from pathlib import Path
from typing import Annotated

import typer

import misstep
from misstep.benchmarks.registry import BUILT_IN
from misstep.cli import terminal
from misstep.cli.options import (
    FieldOptions,
    Format,
    Json,
    Limit,
    Out,
    Seed,
    Subset,
    VerifierOptions,
    load_for_pool,
    option,
)


def command(
    benchmark: Annotated[
        list[str],
        typer.Argument(
            help="".join(f"`{name}`, " for name in BUILT_IN)
            + "files of labelled solutions, or your own as `py:FILE.py:NAME`."
        ),
    ],
    *,
    verifier: VerifierOptions,
    fields: FieldOptions,
    data: Annotated[
        list[Path] | None,
        option("Input", "A local copy of the benchmark; for `bon` a pool, and may be repeated."),
    ] = None,
    subset: Subset = None,
    limit: Limit = None,
    seed: Seed = 0,
    tune_threshold: Annotated[
        bool, option("Verifier", "Use the threshold with the best F1 on gsm8k.", "--tune-threshold")
    ] = False,
    official_out: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Also write ProcessBench's own output files.")
    ] = None,
    out: Out = None,
    style: Format = None,
    as_json: Json = False,
) -> None:
    """Measure a verifier.

    Example: `misstep eval processbench --subset gsm8k --out runs/gsm8k`
    """
    evaluation = misstep.evaluate(
        benchmark[0] if len(benchmark) == 1 else benchmark,
        load_for_pool(verifier),
        data=data,
        subset=subset,
        limit=limit,
        seed=seed,
        tune_threshold=tune_threshold,
        out=out,
        official_out=official_out,
        progress=True,
        **fields,
    )
    terminal.print_evaluation(evaluation, as_json, style)
    raise typer.Exit(1 if evaluation["unjudged"] else 0)
