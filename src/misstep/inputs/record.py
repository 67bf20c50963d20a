"""One row of a user's file, whose fields are found in any letter case."""

import math
import re
from collections.abc import Iterable, Mapping
from typing import Any

from misstep.errors import InputError


def normal_name(name: object) -> str:
    return re.sub(r"[\s_-]+", "_", str(name).strip().casefold())


def quoted(names: Iterable[object]) -> str:
    """Names as a message lists them: "a", "b" and "c"."""
    *rest, last = [f'"{name}"' for name in names] or ["(none)"]
    return f"{', '.join(rest)} and {last}" if rest else last


def _is_missing(value: object) -> bool:
    """pandas writes a missing value as NaN."""
    return value is None or (isinstance(value, float) and math.isnan(value))


class Record:
    """`where` is the place that an error names, such as "answers.jsonl, line 14"."""

    def __init__(self, where: str, fields: object) -> None:
        self.where = where
        if not isinstance(fields, Mapping):
            raise self.error(
                f"expected an object with named fields, found {type(fields).__name__}."
            )
        self.fields: Mapping[str, Any] = fields
        self._spellings: dict[str, list[str]] = {}
        for name in fields:
            self._spellings.setdefault(normal_name(name), []).append(name)

    def __contains__(self, name: str) -> bool:
        return normal_name(name) in self._spellings

    def get(self, *names: str) -> Any:
        """The value of the first of these fields that has one, or None."""
        for name in names:
            spellings = self._spellings.get(normal_name(name), [])
            values = [self.fields[key] for key in spellings if not _is_missing(self.fields[key])]
            if any(value != values[0] for value in values[1:]):
                raise self.error(f"the fields {quoted(spellings)} differ. Rename one.")
            if values:
                return values[0]
        return None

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

    def missing(self, what: str, flag: str | None = None) -> InputError:
        advice = f"; name one with {flag}" if flag else ""
        noun = "field" if len(self.fields) == 1 else "fields"
        return self.error(f"no {what}. Found the {noun} {quoted(self.fields)}{advice}.")
