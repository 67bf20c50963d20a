"""HTML for a notebook. It has no script, and its colours suit a light and a dark theme."""

from collections.abc import Iterable, Iterator, Sequence
from html import escape

from misstep.display.wording import caveats, coverage, grade
from misstep.solution import Solution
from misstep.support.tables import Table
from misstep.verdict import Verdict, step_decisions

_CELL = "text-align: left; vertical-align: top"
_TEXT = "margin: 0; padding: 0; background: none; font: inherit; white-space: pre-wrap"
_WRONG = "background: #f5822026; box-shadow: inset 4px 0 0 #e06c00"
_MARK = "background: #f5822059; color: inherit"


class Judged(tuple[Solution, Verdict]):
    """A solution and its verdict, as a pair that a notebook can display."""

    def _repr_html_(self) -> str:
        return verdict_html(self[1], self[0], f"{self[1].id}: ")


def verdict_html(verdict: Verdict, solution: Solution | None, name: str = "") -> str:
    """Without the solution, the steps have only their scores and findings."""
    parts = [_text(name + _headline(verdict), "font-weight: bold")]
    if solution:
        parts.append(_text(solution.problem, "margin: 6px 0"))
    parts.append(f"<table>{''.join(_step_rows(verdict, solution))}</table>")
    return _block([*parts, *(_text(f"Note: {caveat}.") for caveat in caveats(verdict))])


def tables_html(tables: Sequence[Table], lines: Iterable[str]) -> str:
    return _block([*map(_table, tables), *map(_text, lines)])


def _headline(verdict: Verdict) -> str:
    if verdict.first_error is None:
        return f"unjudged: {verdict.reason}"
    answer = "".join(grade(verdict))
    if verdict.first_error == -1:
        return f"no error found ({coverage(verdict)}){answer}"
    return f"error in step {verdict.first_error + 1} of {len(verdict.scores)}{answer}"


def _step_rows(verdict: Verdict, solution: Solution | None) -> Iterator[str]:
    for step, passes in enumerate(step_decisions(verdict)):
        findings = [finding for finding in verdict.findings if finding.step == step]
        score, is_first = verdict.scores[step], step == verdict.first_error
        remarks = [
            *(["first wrong step"] if is_first else [] if passes else ["flagged"]),
            "no score" if score is None else f"score {score:.4g}",
            *(finding.worded for finding in findings),
            *(f"Note: {note.message}" for note in verdict.notes or [] if note.step == step),
        ]
        spans = sorted(finding.span for finding in findings if finding.span)
        text = [_marked(solution.steps[step], spans)] if solution else []
        cells = [str(step + 1), *text, _text("\n".join(remarks))]
        row = "".join(f'<td style="{_CELL}">{cell}</td>' for cell in cells)
        yield f'<tr style="{_WRONG}">{row}</tr>' if is_first else f"<tr>{row}</tr>"


def _marked(text: str, spans: list[tuple[int, int]]) -> str:
    html, position = "", 0
    for start, end in spans:
        if (start := max(start, position)) < end:
            html += f'{escape(text[position:start])}<mark style="{_MARK}">'
            html, position = f"{html}{escape(text[start:end])}</mark>", end
    return _verbatim(html + escape(text[position:]))


def _table(table: Table) -> str:
    def row(cells: list[str], tag: str, is_bold: bool) -> str:
        sides = ["left", *["right"] * len(cells)]
        weight = "; font-weight: bold" if is_bold else ""
        return "".join(
            f'<{tag} style="text-align: {side}{weight}">{_verbatim(cell)}</{tag}>'
            for cell, side in zip(cells, sides, strict=False)
        )

    header, *body = table.cells(escape, "<b>%s</b>")
    rows = [row(header, "th", True)]
    rows += [row(cells, "td", n == table.emphasised) for n, cells in enumerate(body)]
    return (
        _text(table.title, "margin-top: 8px; font-weight: bold")
        + f"<table>{''.join(f'<tr>{each}</tr>' for each in rows)}</table>"
        + "".join(map(_text, table.legend_with("Bold:")))
    )


def _text(text: str, style: str = "") -> str:
    return _verbatim(escape(text), style)


def _verbatim(html: str, style: str = "") -> str:
    """A notebook's MathJax passes over <pre>. It would take "$5 and $6" for a formula."""
    return f'<pre style="{_TEXT}; {style}">{html}</pre>'


def _block(parts: Iterable[str]) -> str:
    # A lone surrogate could not be saved with the notebook.
    return f"<div>{''.join(parts)}</div>".encode(errors="backslashreplace").decode()
