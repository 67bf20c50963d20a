"""Printing. Whatever came from a user's file is shown as text, never as markup or control codes."""

import re
import sys
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, redirect_stdout
from contextvars import ContextVar
from pathlib import Path
from typing import TYPE_CHECKING, Any, TextIO

import typer
from rich import box
from rich.console import Console
from rich.table import Table as RichTable
from rich.text import Text

import misstep
from misstep.cli.help import options_of
from misstep.generation.results import RowResult
from misstep.llm.bill import Bill, current_bill
from misstep.runs.folder import output_of
from misstep.support import jsonl
from misstep.support.flags import with_flags
from misstep.support.tables import Table, starred
from misstep.usage import Usage

if TYPE_CHECKING:
    from misstep.llm.plan import Estimate

_json_stream: ContextVar[TextIO] = ContextVar("json_stream")
_CONTROL = re.compile("[\x00-\x09\x0b-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")


def safe(text: object) -> str:
    """One visible character for each control character, so that spans stay true."""
    return _CONTROL.sub(lambda match: " " if match[0] in "\t\r" else "\ufffd", str(text))


def worded(message: object) -> str:
    """The library names an option by its keyword, and a command by its flag."""
    from misstep.cli.app import commands  # Each command imports this module.

    if "`" not in str(message):
        return str(message)
    options = (option for command in commands().values() for option in options_of(command))
    flags = (flag for option in options for flag in option.opts)
    return with_flags(str(message), {flag.lstrip("-").replace("-", "_") for flag in flags})


class _Console(Console):
    def on_broken_pipe(self) -> None:
        """Rich would exit with 1, which means that a solution is unjudged."""
        raise BrokenPipeError


def console(*, stderr: bool = False) -> Console:
    return _Console(stderr=stderr, highlight=False, markup=False, emoji=False)


def can_print(text: str) -> bool:
    encoding = console().encoding
    return text.encode(encoding, "replace").decode(encoding) == text


def say(text: str, style: str = "") -> None:
    console().print(Text(safe(text), style), soft_wrap=True)


def complain(message: str) -> None:
    remark(message, "red")


@contextmanager
def json_only() -> Iterator[None]:
    """Whatever a library prints goes to standard error. Ray, for one, reports dead workers."""
    token = _json_stream.set(sys.stdout)
    try:
        with redirect_stdout(sys.stderr):
            yield
    finally:
        _json_stream.reset(token)


def stdout() -> TextIO:
    return _json_stream.get(sys.stdout)


def print_json(value: Any) -> None:
    stdout().buffer.write(jsonl.encode(value))
    stdout().buffer.flush()


def print_tables(tables: Iterable[Table]) -> None:
    output = console()
    for table in tables:
        drawn = RichTable(
            box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, padding=(0, 0, 0, 1)
        )
        for index, name in enumerate(table.header):
            drawn.add_column(safe(name), justify="right" if index else "left")
        for index, row in enumerate(table.rows):
            cells = [
                Text(safe(starred(cell)), "bold") if (index, column) in table.best else safe(cell)
                for column, cell in enumerate(row)
            ]
            drawn.add_row(*cells, style="bold" if index == table.emphasised else None)
        say(table.title, "bold")
        # In a narrow window a line may wrap, but no figure is cut short.
        needed = output.measure(drawn, options=output.options.update_width(1000)).maximum
        output.width = max(output.width, needed)
        output.print(drawn)
        output.print()
        for line in table.legend_with("*"):
            say(line)


def print_evaluation(evaluation: "misstep.Evaluation", as_json: bool, style: str | None) -> None:
    if as_json:
        print_json(evaluation.to_dict())
    else:
        style = None if style == "text" else style
        if style:
            print(safe(evaluation.to_text(style)))
        else:
            print_tables(evaluation.tables)
        for line in [*evaluation["notes"], f"Signature: {evaluation['signature']}"]:
            (remark if style else say)(line)
    for warning in evaluation["warnings"]:
        remark(f"Warning: {warning}", "yellow")


def remark(message: str, style: str = "dim") -> None:
    """On standard error, where it disturbs no JSON."""
    console(stderr=True).print(Text(safe(message), style), soft_wrap=True)


def print_usage(usage: Usage) -> None:
    """A bill, which follows, has the tokens of any model that this process has asked."""
    for note in usage.notes(with_tokens=not current_bill().notes()):
        remark(note)


@contextmanager
def costs_shown(*, as_json: bool) -> Iterator[None]:
    """Ends a command with its bill, even if it was stopped, or with what it would have sent."""
    with Bill() as bill:
        is_billed = True
        try:
            yield
        except misstep.NothingSent as outcome:
            is_billed = False
            _print_estimate(outcome.estimate, as_json)
        finally:
            for note in bill.notes() if is_billed else []:
                remark(note)


def _print_estimate(estimate: "Estimate", as_json: bool) -> None:
    if as_json:
        print_json(estimate.to_dict())
        return
    if estimate.first_prompt and not estimate.files:
        say("The first prompt:", "bold")
        say(f"{estimate.first_prompt}\n")
    say(worded(estimate), "bold")


def print_records(rows: Sequence[Any], out: Path | None, as_json: bool, summary: str) -> None:
    """Generated records go to standard output, unless a run folder has them."""
    if as_json or out is None:
        for row in rows:
            print_json(row)
    remark(f"{summary}: {output_of(out.expanduser())}" if out else f"{summary}.", "")


def finish_generation(results: Sequence[RowResult]) -> None:
    """Report tokens and failures, and exit with 1 if there were any failures."""
    print_usage(Usage.total(result.usage for result in results))
    if failures := [result.failure for result in results if result.failure is not None]:
        complain(f"{len(failures):,} of {len(results):,} failed; the first: {failures[0]}")
        raise typer.Exit(1)


@contextmanager
def notices_shown() -> Iterator[None]:
    """What the library logs about how it read the input goes to standard error."""
    import logging

    class Remarks(logging.Handler):
        def emit(self, record: logging.LogRecord) -> None:
            remark(worded(self.format(record)))

    logger, handler = logging.getLogger("misstep"), Remarks()
    logger.setLevel(logging.INFO)
    logger.addHandler(handler)
    try:
        yield
    finally:
        logger.removeHandler(handler)
        logger.setLevel(logging.NOTSET)
