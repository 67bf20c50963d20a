from collections.abc import Sequence
from typing import Annotated

import typer

import misstep
from misstep.cli import terminal
from misstep.cli.options import (
    Aggregate,
    FieldOptions,
    Json,
    Out,
    Strategy,
    VerifierOptions,
    load_for_pool,
)
from misstep.support.tables import Table, counted


def command(
    pool: Annotated[
        list[str], typer.Argument(metavar="POOL", help="Problems with their candidates.")
    ],
    *,
    strategy: Strategy = "best",
    aggregate: Aggregate = "product",
    verifier: VerifierOptions,
    fields: FieldOptions,
    out: Out = None,
    as_json: Json = False,
) -> None:
    """Pick the best candidate for each problem.

    Without `-m`, the pool's own scores are used if it has any.

    Examples:

    - `misstep select pool.jsonl --json`
    - `misstep select pool.jsonl -m Qwen/Qwen2.5-Math-PRM-7B --strategy weighted`
    """
    choices = misstep.select(
        pool,
        load_for_pool(verifier),
        strategy=strategy,
        aggregate=aggregate,
        out=out,
        progress=True,
        **fields,
    )
    print_choices(choices, as_json)
    unjudged = sum(choice.unjudged + (choice.index is None) for choice in choices)
    if unjudged:
        terminal.remark(
            f"{counted(unjudged, 'candidate')} missing or unjudged, and ranked last.", "yellow"
        )
    raise typer.Exit(1 if unjudged else 0)


def print_choices(choices: Sequence["misstep.Choice"], as_json: bool) -> None:
    if as_json:
        for choice in choices:
            terminal.print_json(choice.to_dict())
    else:
        header = ["problem", "index", "score", "answer"]
        terminal.print_tables([Table("Chosen candidates", header, list(map(_row, choices)))])


def _row(choice: "misstep.Choice") -> list[str]:
    answer = " ".join((choice.answer or "none").split())
    return [
        str(choice.id),
        "none" if choice.index is None else str(choice.index),
        "none" if choice.score is None else f"{choice.score:.3g}",
        answer if len(answer) <= 45 else f"{answer[:44]}…",
    ]
