from itertools import chain, islice
from typing import TYPE_CHECKING, Annotated

import typer

import misstep
from misstep.checking.totals import Totals
from misstep.cli import terminal
from misstep.cli.diagnostics import diagnostic, explanation
from misstep.cli.options import (
    FieldOptions,
    InputsOrNone,
    Json,
    Out,
    Problem,
    Text,
    VerifierOptions,
    load,
    source_of,
)
from misstep.errors import InputError
from misstep.solution import Solution
from misstep.support.progress import progress_bar

if TYPE_CHECKING:
    from misstep.verifiers.symbolic.explanation import Claim

_FOUND_AN_ERROR = 3


def _claims(solution: Solution) -> list["Claim"]:
    from misstep.verifiers.symbolic.explanation import explain  # Slow to import, and seldom wanted.

    return explain(solution)


def command(
    sources: InputsOrNone = None,
    *,
    text: Text = None,
    verifier: VerifierOptions,
    fields: FieldOptions,
    problem: Problem = None,
    fail_on_error: Annotated[
        bool, typer.Option("--fail-on-error", help="Exit with 3 if a step is flagged.")
    ] = False,
    explain: Annotated[
        bool, typer.Option("--explain", help="Show what the built-in checker made of each claim.")
    ] = False,
    out: Out = None,
    as_json: Json = False,
) -> None:
    """Find the first wrong step of each solution.

    Examples:

    - `misstep check --text "17 * 23 = 381"`
    - `misstep check solutions.jsonl --out runs/first`
    - `misstep check solutions.jsonl -m Qwen/Qwen2.5-Math-PRM-7B --json`
    """
    console, totals = terminal.console(), Totals()
    # Verdicts that scroll past on the same terminal are their own sign of progress.
    progress = out is not None or not terminal.stdout().isatty()
    model = load(verifier)
    if explain and not model.signature.startswith("symbolic@"):
        raise InputError("--explain is for the built-in checker. Leave out -m, or --explain.")
    results = misstep.check_many(
        source_of(sources, text),
        model,
        out=out,
        progress=progress,
        problem=problem,
        **fields,
    )
    with progress_bar("Starting", None, shown=not progress and model.runs_on == "gpu"):
        first = list(islice(results, 1))
    for solution, verdict in chain(first, results):
        totals.add(verdict)
        claims = _claims(solution) if explain and verdict.judged else None
        if as_json:
            told = {} if claims is None else {"claims": [claim._asdict() for claim in claims]}
            terminal.print_json(verdict.to_dict() | told)
            continue
        lines = list(diagnostic(solution, verdict, console.width))
        if claims is not None:
            lines = [*filter(None, lines), *explanation(solution, claims)]
        for line in lines:
            console.print(line, soft_wrap=True)
    if not as_json:
        terminal.say(f"\n{totals.of_steps()}", "bold")
    if answers := totals.of_answers():
        terminal.say(answers, "bold")  # With --json, this goes to standard error.
    if not as_json and (coverage := totals.of_coverage()):
        terminal.say(coverage, "dim")
    terminal.print_usage(totals.usage)
    if fail_on_error and totals.outcomes["flagged"]:
        raise typer.Exit(_FOUND_AN_ERROR)
    raise typer.Exit(1 if totals.outcomes["unjudged"] else 0)
