"""How `--help` is laid out."""

import re
from collections.abc import Iterator
from typing import Any

from typer.core import TyperCommand, TyperOption

FIRST_RUN = "For a first run"
OTHERS = "More options"


class Command(TyperCommand):
    """The options that a command's examples use stand first, in a panel of their own."""

    def __init__(self, *arguments: Any, **settings: Any) -> None:
        super().__init__(*arguments, **settings)
        in_examples = re.findall(r" (--?[\w-]+)", " ".join(examples_in(self.help or "")))
        for option in options_of(self):
            is_shown = not set(option.opts).isdisjoint(in_examples)
            option.rich_help_panel = FIRST_RUN if is_shown else option.rich_help_panel or OTHERS
            option.metavar = "" if option.is_flag else option.metavar
        # Typer draws the panels in the order of their first options.
        ranks = {None: 0, FIRST_RUN: 1, OTHERS: 2}
        self.params.sort(key=lambda each: ranks.get(getattr(each, "rich_help_panel", None), 3))

    def get_help_option(self, ctx: Any) -> Any:
        option: Any = super().get_help_option(ctx)
        option.rich_help_panel, option.metavar = OTHERS, ""
        return option


def examples_in(text: str) -> list[str]:
    return re.findall(r"`(misstep [^`]+)`", text)


def options_of(command: Any) -> list[TyperOption]:
    return [each for each in command.params if isinstance(each, TyperOption)]


def commands_in(group: Any, path: str = "misstep") -> Iterator[tuple[str, Any]]:
    """Each command under its whole name, such as "misstep label judge"."""
    for name, command in group.commands.items():
        if hasattr(command, "commands"):
            yield from commands_in(command, f"{path} {name}")
        else:
            yield f"{path} {name}", command
