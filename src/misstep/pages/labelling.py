"""A page on which a person marks each solution's first wrong step."""

from pathlib import Path

from misstep.inputs.solutions import Fields
from misstep.labelling.rows import read_rows
from misstep.labelling.votes import VOTES_FORMAT
from misstep.pages.page import page_path, pieces, write_page
from misstep.support import jsonl
from misstep.support.extras import require


def label_page(
    source: str | Path,
    out: str | Path,
    *,
    problem_field: str | None = None,
    solution_field: str | None = None,
    id_field: str | None = None,
) -> Path:
    """Write the page for solutions or a pool. It has reference answers, and no verdicts."""
    require("report", "A labelling page")
    path = page_path(out)
    rows = read_rows(source, Fields(problem_field, solution_field, id_field), needs_answer=False)
    details = [
        {
            "problem": pieces(row["problem"]),
            "steps": [pieces(step) for step in row["steps"]],
            "answer": row.get("answer"),
            # As text, since JavaScript would round an id beyond 2^53.
            "record": jsonl.encode({**row, "votes_format": VOTES_FORMAT}).decode().rstrip(),
        }
        for row in rows
    ]
    listed = [{"id": str(row["id"])} for row in rows]
    return write_page(
        path, "label", listed, details, title=Path(source).name, data={"hash": jsonl.digest(rows)}
    )
