from pathlib import Path
from typing import Annotated

import typer

import misstep
from misstep.cli import terminal
from misstep.cli.options import (
    FieldOptions,
    Flags,
    Given,
    Inputs,
    Json,
    Out,
    Problem,
    VerifierOptions,
    load,
)
from misstep.filtering.conditions import Conditions
from misstep.support.tables import counted
from misstep.usage import Usage


def command(
    sources: Inputs,
    *,
    keep: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="The .jsonl or .parquet file for the rows that pass."),
    ] = None,
    drop: Annotated[
        Path | None, typer.Option(metavar="FILE", help="The file for the other rows.")
    ] = None,
    conditions: Annotated[Given, Flags(Conditions)],
    verifier: VerifierOptions,
    fields: FieldOptions,
    problem: Problem = None,
    out: Out = None,
    as_json: Json = False,
) -> None:
    """Keep the rows that have no flagged step, and the right answer.

    Examples:

    - `misstep filter data.jsonl --keep good.jsonl --drop bad.jsonl`
    - `misstep filter data.jsonl --keep good.jsonl -m Qwen/Qwen2.5-Math-PRM-7B --out runs/filter`
    """
    options = conditions | fields
    result = misstep.filter(
        sources,
        load(verifier),
        keep=keep,
        drop=drop,
        problem=problem,
        out=out,
        progress=True,
        **options,
    )
    if as_json:
        terminal.print_json(vars(result))
    else:
        _summarise(result)
    terminal.print_usage(Usage.from_dict(result.usage))
    raise typer.Exit(1 if result.unjudged else 0)


def _summarise(result: "misstep.Filtered") -> None:
    terminal.say(f"Kept {result.kept:,} of {counted(result.kept + result.dropped, 'row')}.", "bold")
    if result.kept_without_reference or result.kept_unchecked:
        terminal.say(
            f"Of those, {result.kept_without_reference:,} had no reference to grade against, and "
            f"{result.kept_unchecked:,} had no step that could be checked."
        )
    if result.dropped:
        reasons = ", ".join(f"{count:,} {reason}" for reason, count in result.reasons.most_common())
        terminal.say(f"Dropped {result.dropped:,}: {reasons}.")
    if result.right_by_a_wrong_step:
        terminal.say(
            f"{counted(result.right_by_a_wrong_step, 'right answer')} reached by a wrong step."
        )
