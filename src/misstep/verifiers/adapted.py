"""Users' objects as verifiers: one with `verify` alone, and one that a `py:` spec names."""

import inspect
import re
from collections.abc import Callable, Iterable, Iterator
from typing import Any

from misstep.errors import InputError
from misstep.support.jsonl import digest
from misstep.support.plugins import Imported, explained, import_named
from misstep.verdict import Verdict
from misstep.verifiers.base import BaseVerifier, held_by, in_batches, name_of, prepare_once
from misstep.verifiers.jobs import Job

SECRET_OPTION = re.compile(r"(\w+_)?(key|token|secret|password)")
_DECIDES_NO_SCORE = re.compile(rf"concurrency|timeout|{SECRET_OPTION.pattern}")


class Adapted(BaseVerifier):
    def __init__(self, inner: Any) -> None:
        if not callable(getattr(inner, "verify", None)):
            raise InputError(f"{inner!r:.80} is no verifier: it has no verify method.")
        if inspect.isclass(inner) and inspect.isfunction(inspect.getattr_static(inner, "verify")):
            raise InputError(f"{inner.__name__} is a class. Give an object: {inner.__name__}().")
        self._inner = inner
        if hasattr(inner, "signature"):
            self.signature = name_of(inner)

    def identity(self) -> dict[str, str]:
        name = getattr(self, "signature", type(self._inner).__qualname__)
        return super().identity() | {"verifier": name}

    def members(self) -> list[BaseVerifier]:
        return held_by(self._inner)

    def stream(self, jobs: Iterable[Job]) -> Iterator[tuple[int, Verdict]]:
        return in_batches(self._inner, jobs, self.batch_size)


def adapted(verifier: object) -> BaseVerifier:
    return verifier if isinstance(verifier, BaseVerifier) else Adapted(verifier)


class UserCode(BaseVerifier):
    """The user's verifier, whose errors name their line, and whose file is part of its name."""

    def __init__(self, target: str, code: Imported, options: dict[str, Any]) -> None:
        self._target, self._code, self._options = target, code, options
        with explained(target, code.file):
            self._inner = adapted(code.value(**options) if _is_factory(code.value) else code.value)
        own_name = f"{target.rpartition(':')[2]}#{code.version}"
        self.signature = name_of(self._inner) if hasattr(self._inner, "signature") else own_name
        self.threshold, self.own_threshold = self._inner.threshold, self._inner.own_threshold
        self.batch_size, self.runs_on = self._inner.batch_size, self._inner.runs_on

    def identity(self) -> dict[str, str]:
        with explained(self._target, self._code.file):
            identity = self._inner.identity() | {"verifier": str(self.signature)}
        knows_its_options = type(self._inner).identity not in (
            BaseVerifier.identity,
            Adapted.identity,
        )
        options = "" if knows_its_options else _described(self._options)
        return identity | ({"options": options} if options else {})

    def members(self) -> list[BaseVerifier]:
        return [self._inner]

    def prepare(self) -> None:
        with explained(self._target, self._code.file):
            prepare_once(self._inner)

    def as_copy(self, number: int, gpus: float | None) -> None:
        with explained(self._target, self._code.file):
            self._inner.as_copy(number, gpus)

    def stream(self, jobs: Iterable[Job]) -> Iterator[tuple[int, Verdict]]:
        with explained(self._target, self._code.file):
            yield from self._inner.stream(jobs)


def _described(options: dict[str, Any]) -> str:
    """Texts are given by their hash, since a signature is published."""
    return ",".join(
        f"{name}={value}" if isinstance(value, int | float) else f"{name}#{digest([value])}"
        for name, value in sorted(options.items())
        if not _DECIDES_NO_SCORE.fullmatch(name)
    )


def builder(target: str) -> Callable[..., BaseVerifier]:
    """For FILE.py:NAME or MODULE:NAME. It takes the options that the class or function does."""
    code = import_named(target)

    def build(**options: Any) -> BaseVerifier:
        return UserCode(target, code, options)

    takes = inspect.signature(code.value) if _is_factory(code.value) else inspect.Signature()
    vars(build)["__signature__"] = takes
    return build


def _is_factory(value: object) -> bool:
    return inspect.isclass(value) or (callable(value) and not hasattr(value, "verify"))
