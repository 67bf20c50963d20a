from pathlib import Path
from typing import Annotated

import typer

import misstep
from misstep.cli import terminal
from misstep.cli.options import (
    FieldOptions,
    Format,
    Json,
    Limit,
    Seed,
    Subset,
    VerifierOptions,
    load,
    option,
)
from misstep.support.flags import flag


def command(
    labels: Annotated[
        list[str],
        typer.Argument(
            metavar="LABELS", help="Labelled files, a benchmark, or a finished run of `eval`."
        ),
    ],
    *,
    saved: Annotated[
        Path | None,
        typer.Option(
            "-o", "--out", metavar="FILE.toml", help="Save the result here, to give to `-m`."
        ),
    ] = None,
    false_alarms: Annotated[
        float | None,
        typer.Option(metavar="PERCENT", help="Flag at most this share of new clean solutions."),
    ] = None,
    confidence: Annotated[
        float | None, typer.Option(help="The confidence with which `--false-alarms` holds (0.95).")
    ] = None,
    budget: Annotated[
        float | None,
        typer.Option(
            metavar="PERCENT",
            help="With `escalate`, send at most this share to the second verifier.",
        ),
    ] = None,
    verifier: VerifierOptions,
    fields: FieldOptions,
    data: Annotated[Path | None, option("Input", "A local copy of the benchmark.")] = None,
    subset: Subset = None,
    limit: Limit = None,
    seed: Seed = 0,
    run: Annotated[
        Path | None, typer.Option(help="Keep the scores in this folder, and resume it.")
    ] = None,
    style: Format = None,
    as_json: Json = False,
) -> None:
    """Choose a verifier's threshold, or fit a combination, on labelled solutions.

    Example: `misstep calibrate labels.jsonl -m Qwen/Qwen2.5-Math-PRM-7B -o tuned.toml`
    """
    given = [flag(name) for name, value in verifier.items() if value is not None]
    if given and not verifier["model"]:
        raise misstep.InputError(f"{given[0]} goes with -m. A finished run needs neither.")
    result = misstep.calibrate(
        labels[0] if len(labels) == 1 else labels,
        load(verifier) if given else None,
        saved,
        false_alarms=false_alarms,
        confidence=confidence,
        budget=budget,
        data=data,
        subset=subset,
        limit=limit,
        seed=seed,
        run=run,
        progress=True,
        **fields,
    )
    terminal.print_evaluation(result, as_json, style)
    raise typer.Exit(1 if result["unjudged"] else 0)
