"""A spec, as `-m` takes it → a verifier."""

import inspect
import os
from collections.abc import Callable
from typing import Any

from misstep.errors import InputError
from misstep.verdict import checked_threshold
from misstep.verifiers.base import Adapted, BaseVerifier, Verifier

VerifierLike = str | os.PathLike[str] | Verifier


def load(
    spec: str | os.PathLike[str] = "symbolic", *, threshold: float | None = None, **options: Any
) -> BaseVerifier:
    """The verifier that a spec names. Options are the command line's, with underscores.

    An option that the verifier does not take is an error.
    """
    spec = os.fspath(spec)
    build, arguments = _builder(spec)
    options = {name: value for name, value in options.items() if value is not None}
    accepted = list(inspect.signature(build).parameters)[len(arguments) :]
    for name in options:
        if name not in accepted:
            flags = ", ".join(map(_flag, ["threshold", *accepted]))
            raise InputError(f"{_flag(name)} does not apply to {spec}, which takes {flags}.")
    verifier = build(*arguments, **options)
    verifier.threshold = checked_threshold(threshold)
    return verifier


def resolve(verifier: VerifierLike) -> BaseVerifier:
    if isinstance(verifier, str | os.PathLike):
        return load(verifier)
    return verifier if isinstance(verifier, BaseVerifier) else Adapted(verifier)


def _builder(spec: str) -> tuple[Callable[..., BaseVerifier], list[str]]:
    kind, _, rest = spec.partition(":")
    if spec == "symbolic":
        from misstep.verifiers.symbolic.checker import Checker

        return Checker, []
    if kind == "recorded" and rest:
        from misstep.verifiers.recorded import Recorded

        return Recorded, [rest]
    raise InputError(f'Unknown verifier "{spec}". Use symbolic or recorded:PATH.')


def _flag(name: str) -> str:
    return "--" + name.replace("_", "-")
