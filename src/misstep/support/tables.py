"""Figures laid out for people."""

import csv
import io
import re
from collections.abc import Sequence
from dataclasses import dataclass

from misstep.errors import InputError


@dataclass(frozen=True)
class Table:
    """The first column names a row, and the others hold figures."""

    title: str
    header: list[str]
    rows: list[list[str]]
    emphasised: int | None = None
    """The row that holds the headline."""


def shown(figure: float | None) -> str:
    return "n/a" if figure is None else f"{figure:.1f}"


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def first_few(names: Sequence[object], most: int, listed_by: str) -> str:
    """`listed_by` is the flag that shows the rest."""
    more = f", … ({listed_by} lists all)" if len(names) > most else ""
    return ", ".join(map(str, names[:most])) + more


def _is_figure(cell: str) -> bool:
    return bool(re.fullmatch(r"[-+]?[\d.,]+(?: to -?[\d.]+| \(-?[\d.]+ to -?[\d.]+\))?", cell))


def _markdown(table: Table) -> str:
    def escaped(cell: str) -> str:
        return re.sub(r"([\\|*_<>\[\]`$&])", r"\\\1", " ".join(cell.split()))

    def line(cells: list[str]) -> str:
        return f"| {' | '.join(map(escaped, cells))} |"

    rule = "|---" + "|--:" * (len(table.header) - 1) + "|"
    return "\n".join([f"**{table.title}**", "", line(table.header), rule, *map(line, table.rows)])


def _latex(table: Table) -> str:
    names = {
        "\\": "textbackslash",
        "~": "textasciitilde",
        "^": "textasciicircum",
        "<": "textless",
        ">": "textgreater",
        "|": "textbar",
    }
    escapes = {ord(sign): f"\\{sign}" for sign in "&%$#_{}"}
    escapes |= {ord(sign): f"\\{name}{{}}" for sign, name in names.items()}

    def line(cells: list[str]) -> str:
        # After a line break, a bracket or a star would be read as that command's option.
        text = " & ".join(" ".join(cell.split()).translate(escapes) for cell in cells)
        guard = "{}" if text.startswith(("[", "*")) else ""
        return guard + text + r" \\"

    opening = rf"\begin{{tabular}}{{l{'r' * (len(table.header) - 1)}}}"
    rows = [line(table.header), r"\hline", *map(line, table.rows)]
    return "\n".join([f"% {table.title}", opening, r"\hline", *rows, r"\hline", r"\end{tabular}"])


def _csv(table: Table) -> str:
    def as_text(cell: str) -> str:
        """A spreadsheet would run a name such as =1+1 as a formula."""
        is_formula = cell.startswith(("=", "+", "-", "@")) and not _is_figure(cell)
        return f"'{cell}" if is_formula else cell

    text = io.StringIO()
    rows = [[as_text(cell.strip()) for cell in row] for row in [table.header, *table.rows]]
    csv.writer(text, lineterminator="\n").writerows(rows)
    return text.getvalue().rstrip("\n")


def formatted(tables: list[Table], style: str) -> str:
    writers = {"markdown": _markdown, "latex": _latex, "csv": _csv}
    if style not in writers:
        raise InputError(f'--format is markdown, latex or csv, not "{style}".')
    return "\n\n".join(map(writers[style], tables))
