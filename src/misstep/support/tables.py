"""Figures laid out for people."""

import csv
import io
import re
from collections.abc import Callable, Sequence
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
    best: frozenset[tuple[int, int]] = frozenset()
    """The row and column of each cell that is the best of its column."""
    legend: Sequence[str] = ()

    def legend_with(self, mark_of_the_best: str) -> list[str]:
        best = [f"{mark_of_the_best} the best run of its column."] if self.best else []
        return [*best, *self.legend]

    def cells(self, escaped: Callable[[str], str], bold: str) -> list[list[str]]:
        """The header and the rows. In the best cells, the figure is set in the template `bold`."""

        def written(row: int, column: int, cell: str) -> str:
            figure, rest = _figure_and_rest(cell) if (row, column) in self.best else ("", cell)
            return (bold % figure if figure else "") + escaped(re.sub(r"\s+", " ", rest)).rstrip()

        lines = enumerate([self.header, *self.rows], -1)
        return [
            [written(n, *cell) for cell in enumerate(map(str.strip, line))] for n, line in lines
        ]


def _figure_and_rest(cell: str) -> tuple[str, str]:
    rest = cell.lstrip("-.0123456789")
    return cell.removesuffix(rest), rest


def starred(cell: str) -> str:
    """One of the best, where bold type may not show."""
    return "*".join(_figure_and_rest(cell))


def shown(figure: float | None) -> str:
    return "n/a" if figure is None else f"{figure:.1f}"


def bracketed(interval: Sequence[float] | None) -> str:
    return f" ({shown(interval[0])} to {shown(interval[1])})" if interval else ""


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
        return re.sub(r"([\\|*_<>\[\]`$&])", r"\\\1", cell)

    header, *rows = (f"| {' | '.join(cells)} |" for cells in table.cells(escaped, "**%s**"))
    rule = "|---" + "|--:" * (len(table.header) - 1) + "|"
    legend = ["", escaped(" ".join(lines))] if (lines := table.legend_with("Bold:")) else []
    return "\n".join([f"**{escaped(table.title)}**", "", header, rule, *rows, *legend])


def _latex(table: Table) -> str:
    names = {
        "\\": "textbackslash",
        "~": "textasciitilde",
        "^": "textasciicircum",
        "<": "textless",
        ">": "textgreater",
        "|": "textbar",
        "†": "dag",
        "‡": "ddag",
        "§": "S",
    }
    escapes = {ord(sign): f"\\{sign}" for sign in "&%$#_{}"}
    escapes |= {ord(sign): f"\\{name}{{}}" for sign, name in names.items()}

    def line(cells: list[str]) -> str:
        # After a line break, a bracket or a star would be read as that command's option.
        text = " & ".join(cells)
        guard = "{}" if text.startswith(("[", "*")) else ""
        return guard + text + r" \\"

    opening = rf"\begin{{tabular}}{{l{'r' * (len(table.header) - 1)}}}"
    header, *rows = map(line, table.cells(lambda cell: cell.translate(escapes), r"\textbf{%s}"))
    remarks = [f"% {' '.join(text.split())}" for text in (table.title, *table.legend_with("Bold:"))]
    body = [r"\hline", header, r"\hline", *rows, r"\hline"]
    return "\n".join([*remarks, opening, *body, r"\end{tabular}"])


def _csv(table: Table) -> str:
    def as_text(cell: str) -> str:
        """A spreadsheet would run a name such as =1+1 as a formula."""
        is_formula = cell.startswith(("=", "+", "-", "@")) and not _is_figure(cell)
        return f"'{cell}" if is_formula else cell

    text = io.StringIO()
    rows = [[as_text(cell.strip()) for cell in row] for row in [table.header, *table.rows]]
    csv.writer(text, lineterminator="\n").writerows(rows)
    return text.getvalue().rstrip("\n")


def _text(table: Table) -> str:
    lines = table.cells(str, "%s*")
    first, *widths = (max(map(len, column)) for column in zip(*lines, strict=True))
    rows = [
        "  ".join([name.ljust(first), *map(str.rjust, cells, widths)]) for name, *cells in lines
    ]
    return "\n".join([table.title, *rows, *table.legend_with("*")])


def formatted(tables: list[Table], style: str) -> str:
    writers = {"text": _text, "markdown": _markdown, "latex": _latex, "csv": _csv}
    if style not in writers:
        raise InputError(f'`style` is text, markdown, latex or csv, not "{style}".')
    return "\n\n".join(map(writers[style], tables))
