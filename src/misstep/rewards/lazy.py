"""A verifier that is loaded on first use, and is pickled as its spec."""

import os
from collections.abc import Sequence
from threading import Lock
from typing import Any

from misstep.solution import Solution
from misstep.verdict import Verdict
from misstep.verifiers import registry
from misstep.verifiers.adapted import adapted
from misstep.verifiers.base import BaseVerifier, saveable, verdicts_of
from misstep.verifiers.batcher import Batcher
from misstep.verifiers.config import Config
from misstep.verifiers.loading import VerifierLike, from_config
from misstep.verifiers.read_toml import config_of


class LazyVerifier:
    """Safe to share among threads."""

    def __init__(self, given: VerifierLike | Config) -> None:
        if isinstance(given, str | os.PathLike):
            given = config_of(os.fspath(given)).with_paths(str)
            for each in given.all():
                if not (each.members or each.is_users_code):
                    registry.builder(each.spec)  # Refuses a mistyped spec at once.
        self._source = given if isinstance(given, Config) else adapted(given)
        self._loaded: BaseVerifier | None = None
        self._lock = Lock()
        self._batcher = Batcher(lambda solutions: verdicts_of(self.loaded(), solutions))

    def __reduce__(self) -> tuple[Any, ...]:
        source = self._source
        if isinstance(source, BaseVerifier) and (config := saveable(source)):
            is_changed = source.threshold != (config.threshold and config.threshold.value)
            source = config.but({"threshold": source.threshold}) if is_changed else config
        return LazyVerifier, (source,)

    def loaded(self) -> BaseVerifier:
        with self._lock:
            if self._loaded is None:
                source = self._source
                self._loaded = from_config(source) if isinstance(source, Config) else source
            return self._loaded

    def verify(self, solutions: Sequence[Solution]) -> list[Verdict]:
        return self._batcher.verify(solutions)
