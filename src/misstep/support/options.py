"""Options. Each is declared once, as a field of a dataclass that extends `Options`.

Its keyword in Python, its key in a TOML file and its flag all follow from that field.
"""

import inspect
import re
from collections.abc import Callable, Collection, Iterable, Mapping
from dataclasses import dataclass, field, fields
from difflib import get_close_matches
from functools import reduce, wraps
from operator import or_
from pathlib import Path
from types import NoneType, UnionType
from typing import Any, NamedTuple, ParamSpec, TypeVar, get_args, get_origin

from misstep.errors import InputError

P = ParamSpec("P")
T = TypeVar("T")

_COLUMN = re.compile(r"_col(umn)?$")
_KINDS: dict[type, str] = {
    str: "a text in quotes",
    int: "a whole number",
    float: "a number",
    bool: "true or false",
    dict: "a table",
    list: "a list",
}


class Flag(NamedTuple):
    """How the command line shows an option."""

    panel: str | None
    help: str
    names: tuple[str, ...]
    metavar: str | None


def option(
    panel: str | None,
    help: str,
    *names: str,
    default: Any = None,
    least: float | None = None,
    metavar: str | None = None,
    repr: bool = True,
) -> Any:
    """A field that has a flag. `names` replace the flag that follows from the field's name."""
    metadata = {"flag": Flag(panel, help, names, metavar), "least": least}
    return field(default=default, repr=repr, metadata=metadata)


@dataclass(frozen=True, kw_only=True)
class Options:
    """A group of options, whose values are checked against their types."""

    def __post_init__(self) -> None:
        for each in fields(self):
            if (value := getattr(self, each.name)) is each.default:
                continue
            value = each.default if value is None else checked(each.name, value, each.type)
            least = each.metadata.get("least")
            if least is not None and not value >= least:
                raise InputError(f"`{each.name}` must be at least {least}.")
            object.__setattr__(self, each.name, value)


def kinds_in(annotation: Any) -> list[Any]:
    """The types of a union, or a type alone, without None."""
    listed = get_args(annotation) if isinstance(annotation, UnionType) else [annotation]
    return [kind for kind in listed if kind is not NoneType]


def checked(name: str, value: Any, annotation: Any, *, exactly: bool = False) -> Any:
    """The value as one of the annotation's types. A text is never taken for a number or a switch.

    Unless it must fit `exactly`, 1e9 serves as a whole number and 1 as true. Any value passes for
    an annotation with a type that TOML does not have.
    """
    kinds = [str if kind is Path else get_origin(kind) or kind for kind in kinds_in(annotation)]
    is_known = kinds and all(kind in list(_KINDS) for kind in kinds)
    if not is_known or type(value) in kinds or (type(value) is int and float in kinds):
        return value
    from pydantic import TypeAdapter, ValidationError  # Slow to import, and seldom needed.

    plain = value.item() if hasattr(value, "item") else value  # NumPy's numbers.
    if str in kinds and not isinstance(plain, int | float | Iterable):
        return str(plain)  # Such as a path, or a device of PyTorch's.
    try:
        is_literal = isinstance(plain, str | bool)
        return TypeAdapter(reduce(or_, kinds)).validate_python(plain, strict=exactly or is_literal)
    except ValidationError:
        # The value is not shown, since it may be a key.
        raise InputError(f"{name} must be {_KINDS[kinds[0]]}.") from None


def suggestion(name: str, known: Iterable[str]) -> str:
    """A sentence with the nearest known name, or nothing. "lr" is near "learning_rate"."""
    names, name = list(known), name.replace("-", "_")
    spelled_out = [n for n in names if "".join(word[0] for word in n.split("_") if word) == name]
    stem = _COLUMN.sub("_field", name)
    spelled_out += [n for n in names if _COLUMN.sub("_field", n) == stem]
    nearest = spelled_out or get_close_matches(name, names, n=1)
    return f" Did you mean {nearest[0]}?" if nearest else ""


def takes(
    *groups: type[Options], without: Collection[str] = ()
) -> Callable[[Callable[P, T]], Callable[P, T]]:
    """A function's `**options` are the fields of these groups, and any other option is refused."""

    def decorate(function: Callable[P, T]) -> Callable[P, T]:
        signature = inspect.signature(function)
        own = [p for p in signature.parameters.values() if p.kind != p.VAR_KEYWORD]
        shared = [
            parameter.replace(kind=parameter.KEYWORD_ONLY)
            for group in groups
            for parameter in inspect.signature(group).parameters.values()
            if parameter.name not in without
        ]
        owner = function.__qualname__.removesuffix(".__init__")
        whole = signature.replace(parameters=[*own, *shared])
        numeric = {
            p.name: p.annotation for p in own if set(kinds_in(p.annotation)) <= {bool, int, float}
        }

        @wraps(function)
        def call(*arguments: P.args, **options: P.kwargs) -> T:
            for name, value in options.items():
                if name not in whole.parameters:
                    advice = suggestion(name, whole.parameters)
                    listed = f" It takes {', '.join(n for n in whole.parameters if n != 'self')}."
                    if not advice and "verifier" in whole.parameters:
                        listed += " Give a verifier's options to misstep.load, and pass its result."
                    raise InputError(f'{owner} has no option "{name}".{advice or listed}')
                if name in numeric and value is not None:
                    options[name] = checked(name, value, numeric[name])
            return function(*arguments, **options)

        vars(call)["__signature__"] = whole
        return call

    return decorate


def picked(group: type[T], options: Mapping[str, Any]) -> T:
    """The group, made of those options that are its fields."""
    names = inspect.signature(group).parameters
    return group(**{name: value for name, value in options.items() if name in names})
