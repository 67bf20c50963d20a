from collections import Counter
from dataclasses import asdict

import typer

import misstep
from misstep.cli import terminal
from misstep.cli.diagnostics import diagnostic
from misstep.cli.options import FieldOptions, Input, Json, Out, Problem, VerifierOptions
from misstep.support.tables import counted


def command(
    source: Input,
    *,
    verifier: VerifierOptions,
    fields: FieldOptions,
    problem: Problem = None,
    out: Out = None,
    as_json: Json = False,
) -> None:
    """Find the first wrong step of each solution.

    Example: `misstep check solutions.jsonl --out runs/first`
    """
    solutions = misstep.read_solutions(source, problem=problem, **asdict(fields))
    console = terminal.console()
    # Verdicts that scroll past on the same terminal are their own sign of progress.
    progress = out is not None or not terminal.stdout().isatty()
    outcomes: Counter[str] = Counter()
    usage: Counter[str] = Counter()
    for solution, verdict in misstep.check_many(
        solutions, verifier.load(), out=out, progress=progress
    ):
        outcomes[
            {None: "unjudged", -1: "with no error found"}.get(verdict.first_error, "flagged")
        ] += 1
        usage.update(verdict.usage or {})
        if as_json:
            terminal.print_json(verdict.to_dict())
        else:
            for line in diagnostic(solution, verdict, console.width):
                console.print(line, soft_wrap=True)
    if not as_json:
        kinds = ("flagged", "with no error found", "unjudged")
        parts = ", ".join(f"{outcomes[kind]:,} {kind}" for kind in kinds if outcomes[kind])
        terminal.say(f"\n{counted(len(solutions), 'solution')}: {parts}.", "bold")
        if outcomes["with no error found"]:
            terminal.say('"No error found" does not mean that a solution is right.', "dim")
    terminal.print_usage(usage)
    raise typer.Exit(1 if outcomes["unjudged"] else 0)
