"""Keyword options: groups that several functions share, and the answer to a mistyped one."""

import inspect
from collections.abc import Callable, Collection, Iterable, Mapping
from difflib import get_close_matches
from functools import wraps
from typing import Any, ParamSpec, TypeVar

from misstep.errors import InputError

P = ParamSpec("P")
T = TypeVar("T")


class UnknownOptionError(InputError, TypeError):
    """Also the TypeError that Python raises for an unknown keyword."""


def suggestion(name: str, known: Iterable[str]) -> str:
    """A sentence with the nearest known name, or nothing. "lr" is near "learning_rate"."""
    names, name = list(known), name.replace("-", "_")
    spelled_out = [n for n in names if "".join(word[0] for word in n.split("_") if word) == name]
    nearest = spelled_out or get_close_matches(name, names, n=1)
    return f" Did you mean {nearest[0]}?" if nearest else ""


def flag(name: str) -> str:
    return "--" + name.replace("_", "-")


def takes(
    *groups: type, without: Collection[str] = ()
) -> Callable[[Callable[P, T]], Callable[P, T]]:
    """A function's `**options` are the fields of these dataclasses, and any other is refused."""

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

        @wraps(function)
        def call(*arguments: P.args, **options: P.kwargs) -> T:
            for name in options.keys() - whole.parameters.keys():
                advice = suggestion(name, whole.parameters)
                listed = f" It takes {', '.join(n for n in whole.parameters if n != 'self')}."
                raise UnknownOptionError(f'{owner} has no option "{name}".{advice or listed}')
            return function(*arguments, **options)

        vars(call)["__signature__"] = whole
        return call

    return decorate


def picked(group: type[T], options: Mapping[str, Any]) -> T:
    """The dataclass, made of those options that are its fields."""
    names = inspect.signature(group).parameters
    return group(**{name: value for name, value in options.items() if name in names})
