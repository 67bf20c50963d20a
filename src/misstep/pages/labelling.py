"""A page on which a person marks each solution's first wrong step."""

from pathlib import Path
from typing import Any

from misstep.inputs.fields import Fields
from misstep.inputs.sources import Source, name_of
from misstep.labelling.labels import read_items
from misstep.labelling.votes import VOTES_FORMAT
from misstep.pages.page import page_path, pieces, write_page
from misstep.support import jsonl
from misstep.support.extras import require
from misstep.support.options import takes


@takes(Fields)
def label_page(source: Source, out: str | Path, **fields: Any) -> Path:
    """Write the page, and return its path. It has reference answers, and no verdicts.

    Args:
        source: Solutions or a pool, as any input of `read_solutions`.
        out: The page's name, which ends in .html.
        fields: How the input is read, as in `read_solutions`.
    """
    require("report", "A labelling page")
    path = page_path(out)
    rows = [item.to_dict() for item in read_items(source, Fields(**fields), needs_answer=False)]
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
        path,
        "label",
        listed,
        details,
        title=Path(name_of(source)).name,
        data={"hash": jsonl.digest(rows)},
    )
