import os
from pathlib import Path
from typing import Annotated, Any

import typer

import misstep
from misstep.cli import terminal
from misstep.cli.options import Flags, Given, Json, LabelFieldOptions, option
from misstep.support.tables import counted
from misstep.training.settings import Resources, Settings


def command(
    labels: Annotated[list[str], typer.Argument(metavar="DATA", help="Files of step labels.")],
    *,
    base: Annotated[str, typer.Option(metavar="MODEL", help="The hub id or folder to start from.")],
    out: Annotated[
        Path, typer.Option(metavar="DIR", help="The new PRM's folder. The same command resumes.")
    ],
    exclude: Annotated[
        list[str] | None,
        option("Data", "Leave out the problems of `processbench`, `prmbench` or a file."),
    ] = None,
    data: Annotated[
        list[Path] | None, option("Data", "A local copy of an excluded benchmark.")
    ] = None,
    training: Annotated[Given, Flags(Settings, Resources)],
    fields: LabelFieldOptions,
    as_json: Json = False,
) -> None:
    """Train a PRM on step labels.

    Example: `misstep train runs/agreed --base Qwen/Qwen2.5-Math-1.5B-Instruct --out my-prm`
    """
    report = misstep.train(
        labels,
        base,
        out,
        exclude=exclude or (),
        data=data or (),
        progress=True,
        **training,
        **fields,
    )
    if os.environ.get("RANK", "0") != "0":
        return
    if as_json:
        terminal.print_json(report)
    else:
        _print(report, out, bool(exclude))


def _print(report: dict[str, Any], out: Path, excluding: bool) -> None:
    steps, problems = counted(report["steps"], "step"), counted(report["problems"], "problem")
    updates = counted(report["optimiser_steps"], "update")
    terminal.say(f"Trained on {steps} of {problems}, in {updates}.")
    if excluding:
        problems = counted(report["excluded_problems"], "problem")
        terminal.say(f"Excluded {problems} ({counted(report['excluded_rows'], 'row')}).")
    reasons = {
        "too_long_rows": f"longer than {report['settings']['max_length']:,} tokens",
        "unlabelled_rows": "without a label",
        "empty_rows": "without text",
    }
    for name, reason in reasons.items():
        if report[name]:
            terminal.say(f"Left out {counted(report[name], 'row')} {reason}.", "yellow")
    if held := report["validation"]:
        figures = [
            f"{name} {held[name]:.3f}"
            for name in ("loss", "accuracy", "auc")
            if held[name] is not None
        ]
        terminal.say(f"On {counted(held['problems'], 'held-out problem')}: {', '.join(figures)}.")
    terminal.say(f"Use it with: misstep check INPUT -m {out}", "bold")
