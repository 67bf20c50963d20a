"""A page on which a person marks each solution's first wrong step."""

from pathlib import Path
from typing import Any

from misstep.inputs.fields import Fields
from misstep.inputs.sources import Source, name_of
from misstep.labelling.ballots import VOTES_FORMAT, earlier_rounds, key_of
from misstep.labelling.labels import read_items
from misstep.pages.markup import rich_answer, rich_text
from misstep.pages.page import Entry, page_path, write_page
from misstep.runs.format import Item
from misstep.support import jsonl
from misstep.support.extras import require
from misstep.support.options import takes

_HASHED_IN_FORMAT_1 = ("id", "problem", "steps", "answer")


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
    items = read_items(source, Fields(**fields), needs_answer=False, carried=earlier_rounds)
    # A page of format 1 kept its votes in the browser under this hash.
    old_hash = jsonl.digest(
        {name: value for name, value in item.to_dict().items() if name in _HASHED_IN_FORMAT_1}
        for item in items
    )
    entries = [_entry(item) for item in items]
    return write_page(path, "label", entries, {"hash": old_hash}, title=Path(name_of(source)).name)


def _entry(item: Item) -> Entry:
    solution, answer = item.solution, item.labels.get("answer")
    row = {
        "id": str(solution.id),
        "key": key_of(solution),
        "voted": item.labels.get("voted", []),
        "earlier": item.labels.get("earlier_votes", []),
    }
    detail = {
        "problem": rich_text(solution.problem),
        "steps": [rich_text(step) for step in solution.steps],
        "answerStarts": solution.answer_starts,
        "answer": answer and rich_answer(str(answer)),
        # As text, since JavaScript would round an id beyond 2^53.
        "record": jsonl.encode({**item.to_dict(), "votes_format": VOTES_FORMAT}).decode().rstrip(),
    }
    return Entry(row, detail)
