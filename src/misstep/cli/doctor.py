from dataclasses import fields, replace
from typing import Annotated

import typer

import misstep
from misstep.cli import terminal
from misstep.cli.options import VERIFIER_GROUPS, Flags, Given, Json, only_model
from misstep.llm.options import POSTPONING
from misstep.verifiers.options import Copying

_LEFT_OUT = ("combine", "doubt", "replies", *POSTPONING, *(each.name for each in fields(Copying)))


def command(
    *,
    verifier: Annotated[Given, Flags(*VERIFIER_GROUPS, without=_LEFT_OUT)],
    as_json: Json = False,
) -> None:
    """Test this machine, and a model or a server, against known answers.

    Example: `misstep doctor -m Qwen/Qwen2.5-Math-PRM-7B`
    """
    specs = verifier.pop("model")
    spec = specs and only_model(specs, "Test one at a time, or name a combination's TOML file.")
    found = misstep.doctor(spec or None, **verifier)
    found.checks[:] = [replace(each, detail=terminal.worded(each.detail)) for each in found.checks]
    found.notes[:] = map(terminal.worded, found.notes)
    if as_json:
        terminal.print_json(found.to_dict())
    else:
        _print(found)
    if not found.ok:
        raise typer.Exit(1)


def _print(found: "misstep.Diagnosis") -> None:
    installed, paths = found.installed, found.fast_paths
    lists = {
        "Machine": [f"{name} {text}" for name, text in found.machine.items()],
        "Installed": [f"{name} {version}" for name, version in installed.items() if version],
        "Not installed": [name for name in installed if not installed[name]],
        "Fast paths": [name for name in paths if paths[name]],
        "Not on this machine": [name for name in paths if not paths[name]],
    }
    for title, entries in lists.items():
        if entries:
            terminal.say(f"{title}: {'; '.join(entries)}")
    terminal.say("")
    for check in found.checks:
        mark, style = ("ok    ", "") if check.ok else ("FAILED", "bold red")
        terminal.say(f"{mark}  {check.name}: {check.detail}", style)
    for note in found.notes:
        terminal.say(f"note    {note}", "dim")
