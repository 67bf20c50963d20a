"""The `misstep` command."""

import io
import os
import sys
import warnings
from collections.abc import Callable
from contextlib import nullcontext, suppress
from functools import cache, wraps
from typing import Annotated, Any

import typer

from misstep.cli import (
    audit,
    breakdown,
    calibrate,
    check,
    compare,
    doctor,
    evaluate,
    filter,
    label,
    report,
    sample,
    search,
    select,
    serve,
    split,
    table,
    train,
)
from misstep.cli.help import Command, commands_in
from misstep.cli.options import with_groups
from misstep.cli.terminal import complain, costs_shown, json_only, notices_shown, remark, worded
from misstep.errors import MisstepError
from misstep.version import __version__

app = typer.Typer(
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode="markdown",
    context_settings={"help_option_names": ["-h", "--help"]},
)


def _print_version(wanted: bool) -> None:
    if wanted:
        print(f"misstep {__version__}")
        raise typer.Exit


@app.callback()
def _root(
    version: Annotated[
        bool,
        typer.Option("--version", callback=_print_version, metavar="", help="Print the version."),
    ] = False,
) -> None:
    """Find the first wrong step in a worked math solution, or in an agent's run.

    Try `misstep check --text "17 * 23 = 381"`, and then `misstep COMMAND --help`.

    The exit status is 0 if all solutions were judged, whatever the verdicts, 1 if some were not,
    and 2 for bad usage or input.
    """


def _warn(message: object, *_: object, **__: object) -> None:
    remark(f"Warning: {worded(message)}", "yellow")


def _guarded(command: Callable[..., None]) -> Callable[..., None]:
    @wraps(command)
    def run(**arguments: Any) -> None:
        try:
            with (
                warnings.catch_warnings(),
                notices_shown(),
                json_only() if arguments.get("as_json") else nullcontext(),
                costs_shown(as_json=bool(arguments.get("as_json"))),
            ):
                warnings.showwarning = _warn
                command(**arguments)
            sys.stdout.flush()
        except BrokenPipeError:  # The reader has gone, as after `| head`.
            raise typer.Exit(141) from None
        except KeyboardInterrupt:
            complain("Stopped." + (" The same command resumes." if arguments.get("out") else ""))
            raise typer.Exit(130) from None
        except MisstepError as error:
            complain(worded(error))
            raise typer.Exit(2) from None
        except OSError as error:
            where = f"{error.filename}: " if error.filename else ""
            resumes = " What was finished is kept." if arguments.get("out") else ""
            complain(f"{where}{error.strerror or error}.{resumes}")
            raise typer.Exit(2) from None

    return run


def _add(group: typer.Typer, panel: str | None, **functions: Callable[..., None]) -> None:
    for name, command in functions.items():
        group.command(name, cls=Command, rich_help_panel=panel)(_guarded(with_groups(command)))


_USE, _MEASURE, _MAKE = "Use a verifier", "Measure", "Make data and models"
_add(app, _USE, check=check.command, report=report.command, filter=filter.command)
_add(app, _USE, select=select.command, search=search.command, serve=serve.command)
_add(app, _USE, doctor=doctor.command)
_add(app, _MEASURE, eval=evaluate.command, compare=compare.command, table=table.command)
_add(app, _MEASURE, calibrate=calibrate.command, audit=audit.command, breakdown=breakdown.command)
_add(app, _MAKE, sample=sample.command, split=split.command, train=train.command)
_labelling = typer.Typer(
    no_args_is_help=True,
    help="Make step labels.\n\nExample: `misstep label judge solutions.jsonl --out runs/labels`",
)
_add(_labelling, None, rollouts=label.rollouts, judge=label.judge, consensus=label.consensus)
_add(_labelling, None, page=label.page, votes=label.votes)
app.add_typer(_labelling, name="label", rich_help_panel=_MAKE)


@cache
def commands() -> dict[str, Any]:
    """Each command as Typer builds it, under its whole name."""
    return dict(commands_in(typer.main.get_command(app)))


def main() -> None:
    if sys.stdout is None:
        complain("Standard output is closed. To discard it, send it to the null device.")
        sys.exit(2)
    if isinstance(sys.stdout, io.TextIOWrapper):
        # As on standard error, a character that the encoding lacks is shown by its escape.
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        app(prog_name="misstep")
    except OSError as error:  # In printing the help, or an error's message.
        with suppress(OSError):
            complain(f"{error.strerror or error}.")
        sys.exit(2)
    finally:
        for stream in (sys.stdout, sys.stderr or sys.stdout):
            try:
                stream.flush()
            except OSError:  # What a full disk or a closed pipe refuses would fail again at exit.
                os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())
        # What a library prints as Python exits, as Ray does, is no part of the result.
        sys.stdout = sys.stderr
