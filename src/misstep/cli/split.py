from typing import Annotated

from misstep.cli import terminal
from misstep.cli.options import (
    FieldOptions,
    Flags,
    Given,
    InputsOrNone,
    Json,
    Out,
    Problem,
    Text,
    model_option,
    only_model,
    source_of,
)
from misstep.llm.options import Connection, SamplingOptions
from misstep.support.tables import counted


def command(
    sources: InputsOrNone = None,
    *,
    text: Text = None,
    model: Annotated[list[str] | None, model_option("Let this model choose where to cut.")] = None,
    server: Annotated[Given, Flags(Connection, SamplingOptions, without=["temperature", "top_p"])],
    fields: FieldOptions,
    problem: Problem = None,
    out: Out = None,
    as_json: Json = False,
) -> None:
    """Show how each solution is read and cut into steps.

    Example: `misstep split answers.csv --json > steps.jsonl`
    """
    from misstep.generation.split import split_rows

    options = fields | server
    results = split_rows(
        source_of(sources, text),
        only_model(model) if model else None,
        problem,
        out,
        progress=True,
        options=options,
    )
    for result in results:
        row = result.to_dict()
        if as_json:
            terminal.print_json(row)
            continue
        why = f" ({reason})" if (reason := result.failure or result.entries.get("reason")) else ""
        terminal.say(
            f"{row['id']}: {counted(len(row['steps']), 'step')}, by {row['split']}{why}", "bold"
        )
        for number, step in enumerate(row["steps"], 1):
            if row.get("answer_starts") == number - 1:
                terminal.say("     (the answer starts)", "dim")
            terminal.say(f"{number:3}. " + step.replace("\n", "\n     "))
    terminal.finish_generation(results)
