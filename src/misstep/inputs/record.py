"""One row of a user's file, whose fields are found in any letter case."""

import json
import math
import re
import warnings
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from functools import lru_cache
from typing import Any, NamedTuple, Self

from misstep.errors import InputError
from misstep.inputs.cells import unpacked
from misstep.verdict import RowIndex

_MOST_PATHS_SHOWN = 12
_DEEPEST_PATH_SHOWN = 5
_DECIMALS_OR_THOUSANDS = re.compile(r"-?[1-9]\d{0,2}(?:,\d{3}|(?:\.\d{3})+)")
_DECIMAL_COMMA = re.compile(r"-?(?:\d+|\d{1,3}(?:\.\d{3})+),\d+")


@lru_cache(maxsize=4_096)
def normal_name(name: object) -> str:
    return re.sub(r"[\s_-]+", "_", str(name).strip().casefold())


def quoted(names: Iterable[object]) -> str:
    """Names as a message lists them: "a", "b" and "c"."""
    *rest, last = [f'"{name}"' for name in names] or ["(none)"]
    return f"{', '.join(rest)} and {last}" if rest else last


def _is_missing(value: object) -> bool:
    """pandas writes a missing value as NaN."""
    return value is None or (isinstance(value, float) and math.isnan(value))


class NoRecordsError(InputError):
    """An input is empty."""


class Names(NamedTuple):
    """The field names that a reader expects, in normal form."""

    known: frozenset[str]
    """They tell a table's header from a title above it."""
    content: frozenset[str]
    """An object with one of these is a record, and no wrapping around others."""

    @classmethod
    def of(cls, known: Iterable[str], content: Iterable[str] | None = None) -> Self:
        names = frozenset(map(normal_name, known))
        return cls(names, names if content is None else frozenset(map(normal_name, content)))


class Record:
    """`where` is the place that an error names, such as "answers.jsonl, line 14".

    Wherever a name is taken, a path works too: "run.text", "resps.0", "resps[0]" or "runs.*.text".
    """

    fault: InputError | None = None
    """Why it could not be read."""
    raw: str | None = None
    """The text of such a record."""
    index: RowIndex | None = None
    """Its place in a DataFrame."""
    split_style = "paragraphs"
    may_have_decimal_commas = False

    def __init__(self, where: str, fields: object) -> None:
        self.where = where
        if not isinstance(fields, Mapping):
            raise self.error(
                f"expected an object with named fields, found {type(fields).__name__}."
            )
        self.fields: Mapping[str, Any] = fields
        self.as_given = self.fields
        """The same, before any tidying. A table's row has its cells' spaces and unnamed columns."""
        self._spellings: dict[str, list[str]] = {}
        for name in fields:
            self._spellings.setdefault(normal_name(name), []).append(name)

    @classmethod
    def broken(cls, where: str, fault: InputError, raw: str) -> Self:
        record = cls(where, {})
        record.fault, record.raw = fault, raw
        return record

    @classmethod
    def or_fault(cls, where: str, fields: object) -> Self:
        try:
            return cls(where, fields)
        except InputError as error:
            return cls.broken(where, error, json.dumps(fields, default=str, ensure_ascii=False))

    def add(self, fields: Mapping[str, Any]) -> None:
        """Fields that a layout has computed. `as_given` stays without them."""
        self.fields = {**self.fields, **fields}
        self._spellings |= {normal_name(name): [name] for name in fields}

    def __contains__(self, name: str) -> bool:
        return bool(self.all(name))

    def get(self, *names: str) -> Any:
        """The value of the first of these fields that has one, or None."""
        for name in names:
            values = self.all(name)
            if len(values) > 1:
                raise self.error(f'"{name}" matches {len(values)} fields, and one is needed.')
            if values and values[0] is not None:
                return values[0]
        return None

    def all(self, path: str) -> list[Any]:
        """Each value that a path leads to. A field whose own name has a dot comes first."""
        if spellings := self._spellings.get(normal_name(path)):
            values = [self.fields[key] for key in spellings if not _is_missing(self.fields[key])]
            if any(value != values[0] for value in values[1:]):
                raise self.error(f"the fields {quoted(spellings)} differ. Rename one.")
            return values[:1] or [None]
        if path == "*":
            return list(self.fields.values())
        found = []
        for head, rest in _divisions(path):
            found += [each for value in self.all(head) for each in self._within(value, rest)]
            if found:
                break
        return found

    def _within(self, value: Any, path: str) -> list[Any]:
        value = unpacked(value)
        if isinstance(value, str) and value.startswith("{"):
            with suppress(ValueError, RecursionError):
                value = json.loads(value)  # A cell of a table.
        if isinstance(value, Mapping):
            return Record(self.where, value).all(path)
        if not isinstance(value, list):
            return []
        head, _, rest = path.partition(".")
        is_index = re.fullmatch(r"-?\d{1,9}", head) and -len(value) <= int(head) < len(value)
        entries = value if head == "*" else [value[int(head)]] if is_index else []
        return (
            [each for entry in entries for each in self._within(entry, rest)] if rest else entries
        )

    def with_plain_number(self, name: str) -> Any:
        """The field's value, with a decimal point where a spreadsheet has saved a comma."""
        value = self.get(name)
        if not self.may_have_decimal_commas or not isinstance(value, str):
            return value
        if _DECIMALS_OR_THOUSANDS.fullmatch(value):
            warnings.warn(
                f'{self.where}: in "{value}", a point is read as decimal and a comma as thousands. '
                "If the sheet means otherwise, save its numbers without separators.",
                stacklevel=2,
            )
        elif _DECIMAL_COMMA.fullmatch(value):
            return value.replace(".", "").replace(",", ".")
        return value

    def integer(self, name: str) -> int:
        """A field that must be a whole number, also as a spreadsheet writes it."""
        value = self.get(name)
        if value is None or value == "":
            raise self.missing(f'"{name}"')
        match = re.fullmatch(r"([-+]?\d{1,18})(?:[.,]0+)?", str(value).strip().replace("−", "-"))
        if not match:
            raise self.error(f'"{name}" must be a whole number, not {value!r:.60}.')
        return int(match[1])

    def boolean(self, name: str) -> bool | None:
        value = self.get(name)
        if value is None or value == "":
            return None
        word = str(value).strip().lower()
        if word not in ("true", "yes", "1", "1.0", "false", "no", "0", "0.0"):
            raise self.error(f'"{name}" must be true or false, not {value!r:.60}.')
        return word in ("true", "yes", "1", "1.0")

    def error(self, message: str) -> InputError:
        return InputError(f"{self.where}: {message}")

    def missing(self, what: str, option: str | None = None) -> InputError:
        advice = f"; name one with {option}" if option else ""
        paths = list(
            dict.fromkeys(p for name, v in self.fields.items() for p in _paths(str(name), v))
        )
        if len(paths) > _MOST_PATHS_SHOWN:
            likeliest = sorted(paths, key=lambda path: -len(str(self.all(path))))[
                :_MOST_PATHS_SHOWN
            ]
            paths = [path for path in paths if path in likeliest] + ["…"]
        noun = "field" if len(paths) == 1 else "fields"
        return self.error(f"no {what}. Found the {noun} {quoted(paths)}{advice}.")


@lru_cache(maxsize=4_096)
def _divisions(path: str) -> list[tuple[str, str]]:
    """Each way to read a path as a field, which may have dots in its name, and the rest."""
    path = re.sub(r"\[(-?\d+|\*)\]", r".\1", path)
    return [(path[: dot.start()], path[dot.end() :]) for dot in re.finditer(r"\.", path)]


def _paths(path: str, value: Any) -> Iterator[str]:
    """Where texts lie within a field; the field itself if it holds no others."""
    inner: Iterable[tuple[object, Any]] = ()
    if isinstance(value, Mapping):
        inner = value.items()
    elif isinstance(value, list) and value and isinstance(value[0], Mapping):
        is_chat = not {"role", "from"}.isdisjoint(value[0])
        inner = () if is_chat else [("*", value[0])]
    texts = [
        found
        for name, each in inner
        if isinstance(each, str | list | Mapping) and each and path.count(".") < _DEEPEST_PATH_SHOWN
        for found in _paths(f"{path}.{name}", each)
    ]
    return iter(texts or [path])
