"""A verifier that is loaded on first use, and is pickled as its spec."""

import os
from collections.abc import Sequence
from threading import Lock
from typing import Any

from misstep.solution import Solution
from misstep.verdict import Verdict
from misstep.verifiers import registry, saved
from misstep.verifiers.adapted import adapted
from misstep.verifiers.base import BaseVerifier
from misstep.verifiers.loading import VerifierLike, load_saved
from misstep.verifiers.shared import SharedVerifier


class LazyVerifier:
    """Safe to share among threads."""

    def __init__(self, given: VerifierLike | saved.Saved) -> None:
        self._lock = Lock()
        self._shared: SharedVerifier | None = None
        self._source: saved.Saved | BaseVerifier
        if isinstance(given, str | os.PathLike):
            self._source = saved.with_paths(saved.unfolded(os.fspath(given)), str)
            _check(self._source)
        else:
            self._source = given if isinstance(given, saved.Saved) else adapted(given)

    def __reduce__(self) -> tuple[Any, ...]:
        source = self._source
        if isinstance(source, BaseVerifier) and source._saved:
            is_changed = source.threshold not in (None, source._saved.options.get("threshold"))
            source = source._saved.but({"threshold": source.threshold} if is_changed else {})
        return LazyVerifier, (source,)

    def _ready(self) -> SharedVerifier:
        with self._lock:
            if self._shared is None:
                source = self._source
                verifier = load_saved(source) if isinstance(source, saved.Saved) else source
                self._shared = SharedVerifier(verifier)
            return self._shared

    def loaded(self) -> BaseVerifier:
        return self._ready().verifier

    def verify(self, solutions: Sequence[Solution]) -> list[Verdict]:
        return self._ready().verify(solutions)


def _check(stored: saved.Saved) -> None:
    """A mistyped spec is refused at once. The user's code is not run yet."""
    for member in stored.members:
        _check(member)
    if not (stored.members or stored.spec.startswith("py:")):
        registry.builder(stored.spec)
