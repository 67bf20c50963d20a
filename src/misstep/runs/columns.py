"""The user's own columns, as a run folder keeps them so that a breakdown can group by them."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from misstep.errors import RunError
from misstep.item import Item
from misstep.runs.format import COLUMNS
from misstep.support import jsonl
from misstep.support.secrets import SECRET_NAME, SECRET_TEXT, without_credentials

_DEEPEST, _LONGEST_LIST, _LONGEST_TEXT = 3, 8, 80


@contextmanager
def columns_of(folder: Path) -> Iterator[Callable[[Item], Item]]:
    """Yields a function that notes each item on its way elsewhere, so the input is read once."""
    with jsonl.replacing(folder / COLUMNS) as file:

        def noted(item: Item) -> Item:
            file.write(jsonl.encode(dict(_cells(item.metadata))))
            return item

        yield noted


def read_columns(folder: Path, count: int) -> list[dict[str, Any]] | None:
    """For each of so many solutions. None for a folder that an earlier release has left."""
    if not (folder / COLUMNS).is_file():
        return None
    rows = [row for _, row in jsonl.Journal(folder / COLUMNS)]
    if len(rows) != count:
        raise RunError(f"{folder / COLUMNS} is damaged. Run the command that made it again.")
    return rows


def _cells(fields: Mapping[Any, Any], path: tuple[str, ...] = ()) -> Iterator[tuple[str, Any]]:
    """A nested field is named by its path. Of a long text, a hash is enough to group by."""
    for name, given in fields.items():
        own, value = (*path, str(name)), given.tolist() if hasattr(given, "tolist") else given
        if value is None or value != value or SECRET_NAME.search(str(name)):
            continue
        if isinstance(value, Mapping):
            yield from _cells(value, own) if len(own) < _DEEPEST else ()
        elif isinstance(value, int | float):
            yield ".".join(own), value
        elif not isinstance(value, list | tuple):
            yield ".".join(own), _short(str(value))
        elif len(value) <= _LONGEST_LIST and all(isinstance(v, str | int | float) for v in value):
            yield ".".join(own), _short(", ".join(map(str, value)))


def _short(text: str) -> str:
    if len(text) > _LONGEST_TEXT or SECRET_TEXT.search(text):
        return f"#{jsonl.digest([text], 8)}"
    return without_credentials(text)
