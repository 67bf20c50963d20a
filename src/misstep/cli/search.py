from typing import Annotated

import typer

import misstep
from misstep.cli import terminal
from misstep.cli.options import (
    VERIFIER_GROUPS,
    Aggregate,
    FirstProblems,
    Flags,
    Given,
    Json,
    Out,
    ProblemFieldOptions,
    Problems,
    Seed,
    Strategy,
    load,
    option,
)
from misstep.cli.select import print_choices
from misstep.generation.results import RowResult
from misstep.llm.options import POSTPONING, Connection, ServedTokenizer, Writing
from misstep.support.tables import counted
from misstep.usage import Usage

_POLICYS = Flags(Writing, Connection, ServedTokenizer, without=POSTPONING)


def _keys_of(verifier: Given, writing: Given) -> Given:
    """A variable that is given without a host is the policy's alone."""
    from misstep.verifiers.read_toml import config_of

    by_host = [entry for entry in writing["api_key_env"] or [] if "=" in entry]
    is_served = any(
        each.address for spec in verifier["model"] or [] for each in config_of(spec).all()
    )
    return {"api_key_env": by_host} if by_host and is_served else {}


def command(
    problems: Problems,
    *,
    policy: Annotated[
        str, typer.Option(metavar="openai:NAME@URL", help="The model that solves the problems.")
    ],
    method: Annotated[str, option("Search", "The method: `beam` or `particles`.")] = "beam",
    n: Annotated[int, option("Search", "How many next steps are drawn in a round.", "-n")] = 4,
    width: Annotated[
        int | None,
        option("Search", "How many paths a beam keeps (√N, and all that tie with them)."),
    ] = None,
    max_steps: Annotated[int, option("Search", "The most steps of a path.")] = 40,
    strategy: Strategy = "best",
    aggregate: Aggregate = "product",
    seed: Seed = 0,
    verifier: Annotated[
        Given, Flags(*VERIFIER_GROUPS, without=[*_POLICYS.fields, *POSTPONING, "with_reference"])
    ],
    writing: Annotated[Given, _POLICYS],
    limit: FirstProblems = None,
    fields: ProblemFieldOptions,
    out: Out = None,
    as_json: Json = False,
) -> None:
    """Have a language model solve step by step, guided by a verifier.

    The options under Sampling and Server configure the policy, and not the verifier. Put a
    verifier's options and price in a TOML file, and name its server's key with
    `--api-key-env HOST=NAME`.

    Example: `misstep search gsm8k --policy openai:NAME@URL -m SPEC -n 8 --out runs/search`
    """
    choices = misstep.search(
        problems,
        policy,
        load(verifier | _keys_of(verifier, writing)),
        method=method,
        n=n,
        width=width,
        max_steps=max_steps,
        strategy=strategy,
        aggregate=aggregate,
        seed=seed,
        limit=limit,
        out=out,
        progress=True,
        **writing,
        **fields,
    )
    print_choices(choices, as_json)
    records = [choice.record for choice in choices]
    for note in Usage.total(record.get("verifier_usage") for record in records).notes():
        terminal.remark(f"The verifier: {note}")
    if unfinished := sum(record.get("finished") is False for record in records):
        advice = "raise --max-steps, --max-tokens or the server's context, in a new run"
        terminal.remark(
            f"No path finished for {counted(unfinished, 'problem')}; {advice}.", "yellow"
        )
    terminal.finish_generation(list(map(RowResult.from_dict, records)))
    if unjudged := sum(choice.unjudged for choice in choices):
        terminal.remark(f"{counted(unjudged, 'path')} unjudged, and ranked last.", "yellow")
        raise typer.Exit(1)
