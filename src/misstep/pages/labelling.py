"""A page on which a person marks each solution's first wrong step."""

import warnings
from contextlib import suppress
from pathlib import Path
from typing import Any

from misstep.errors import InputError
from misstep.inputs.fields import Fields
from misstep.inputs.sources import Source, is_path, name_of
from misstep.inputs.vote_files import VOTES_FORMAT, earlier_rounds, key_of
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
    data = {"hash": _hash(items), "former": _in_format_1(source, Fields(**fields), items)}
    entries = [_entry(item) for item in items]
    return write_page(path, "label", entries, data, title=Path(name_of(source)).name)


def _hash(items: list[Item]) -> str:
    return jsonl.digest(
        {name: value for name, value in item.to_dict().items() if name in _HASHED_IN_FORMAT_1}
        for item in items
    )


def _in_format_1(source: Source, fields: Fields, items: list[Item]) -> dict[str, Any]:
    """A page of format 1 kept its votes by position under a hash, and left traces their tags."""
    has_traces = any(item.solution.answer_starts is not None for item in items)
    if has_traces and is_path(source) and Path(str(source)).is_file():
        with suppress(InputError), warnings.catch_warnings(action="ignore"):
            items = read_items(source, fields.for_format_1(), needs_answer=False)
    return {"hash": _hash(items), "keys": [key_of(item.solution) for item in items]}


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
