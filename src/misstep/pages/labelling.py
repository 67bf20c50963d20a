"""A page on which a person marks each solution's first wrong step."""

import warnings
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

from misstep.errors import InputError
from misstep.inputs.fields import Fields
from misstep.inputs.record import normal_name, quoted
from misstep.inputs.sources import Source, name_of
from misstep.inputs.vote_files import VOTES_FORMAT, earlier_rounds, key_of
from misstep.item import Item
from misstep.labelling.labels import read_items
from misstep.pages.markup import rich_answer, rich_text
from misstep.pages.page import Entry, page_path, write_page
from misstep.pages.steps import shown_steps
from misstep.support import jsonl
from misstep.support.extras import require
from misstep.support.options import takes
from misstep.support.secrets import may_hold_a_secret
from misstep.support.statistics import shuffled

_HASHED = ("id", "problem", "steps", "trajectory", "answer")
_REPLACED = {"label", "labels", "voted", "earlier_votes", "votes_format"}
_OF_A_LABELLED_ROW = {"labels_format", "soft_labels", "source", "status", "failed", "reason"}


@takes(Fields)
def label_page(
    source: Source, out: str | Path, *, limit: int | None = None, seed: int = 0, **fields: Any
) -> Path:
    """Write a page on which people label solutions, and return its path.

    Args:
        source: Solutions or a pool, as any input of `read_solutions`.
        out: The page's name, which ends in .html.
        limit: The size of a random sample, if not all are to be labelled.
        seed: The sample's seed. With the same seed, `audit` draws the same sample.
        fields: How the input is read, as in `read_solutions`.
    """
    require("report", "A labelling page")
    if limit is not None and limit < 1:
        raise InputError(f"`limit` must be at least 1, not {limit}.")
    path = page_path(out)
    reading = Fields(**fields)
    items = read_items(
        source, replace(reading, label_field=None), needs_answer=False, carried=earlier_rounds
    )
    if limit is not None:
        items = [items[position] for position in shuffled(len(items), seed)[:limit]]
    hashed = ({k: value for k, value in item.hashed().items() if k in _HASHED} for item in items)
    data = {"hash": jsonl.digest(hashed)}
    entries = [_entry(item) for item in _with_columns_to_pass_on(items, reading.label_field)]
    return write_page(path, "label", entries, data, title=Path(name_of(source)).name)


def _with_columns_to_pass_on(items: list[Item], label_field: str | None) -> list[Item]:
    """The page is sent to other people, so it holds neither the labels nor a key."""
    secret = {k for i in items for k, value in i.metadata.items() if may_hold_a_secret({k: value})}
    if secret:
        warnings.warn(
            f"The page and its votes leave out {quoted(sorted(secret))}, where a key may stand.",
            stacklevel=4,
        )

    def columns(item: Item) -> Iterator[tuple[str, Any]]:
        left_out = {*_REPLACED, *(_OF_A_LABELLED_ROW if "labels_format" in item.metadata else ())}
        left_out |= {normal_name(label_field)} if label_field else set()
        for name, value in item.metadata.items():
            is_a_copy = str(value) == (
                item.reference if name == "answer" else item.solution.problem
            )
            if not (name in secret or normal_name(name) in left_out or is_a_copy):
                # A row with this status would count as having no label.
                own = "input_status" if str(value) == "unjudged" and name == "status" else name
                yield own, value.tolist() if hasattr(value, "tolist") else value

    return [replace(item, metadata=dict(columns(item))) for item in items]


def _entry(item: Item) -> Entry:
    solution, answer = item.solution, item.reference
    row = {
        "id": str(solution.id),
        "key": key_of(solution),
        "voted": item.labels.get("voted", []),
        "earlier": item.labels.get("earlier_votes", []),
    }
    record = {**item.to_dict(), "votes_format": VOTES_FORMAT, "columns": item.metadata}
    detail = {
        "problem": rich_text(solution.problem),
        **shown_steps(solution),
        "answer": answer and rich_answer(answer),
        # As text, since JavaScript would round an id beyond 2^53.
        "record": jsonl.encode(record).decode().rstrip(),
    }
    return Entry(row, detail)
