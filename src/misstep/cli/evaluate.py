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
            metavar="BENCHMARK",
            help="".join(f"`{name}`, " for name in BUILT_IN)
            + "files of labelled solutions, or your own as `py:FILE.py:NAME`.",
        ),
    ],
    *,
    verifier: VerifierOptions,
    fields: FieldOptions,
    data: Annotated[
        list[Path] | None,
        option("Input", "A local copy of the benchmark. For `bon`, a pool; it may be repeated."),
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
    """Measure a verifier on a benchmark, or on your own labels.

    Examples:

    - `misstep eval labelled.jsonl`
    - `misstep eval processbench -m Qwen/Qwen2.5-Math-PRM-7B --limit 100 --out runs/prm`
    - `misstep eval bon --data pool.jsonl`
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
