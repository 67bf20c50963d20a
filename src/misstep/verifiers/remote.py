"""A verifier behind `misstep serve`."""

import json
import os
from collections.abc import Iterable, Iterator

from misstep.errors import ServerError
from misstep.llm.endpoint import Endpoint, RequestError
from misstep.support.concurrency import concurrently
from misstep.verdict import Verdict
from misstep.verifiers.base import BaseVerifier
from misstep.verifiers.jobs import Job, windows

_KEY = "MISSTEP_API_KEY"
_WINDOW = 64


class Remote(BaseVerifier):
    runs_on = "server"

    def __init__(
        self, url: str, *, concurrency: int = 4, timeout: float = 600, api_key: str | None = None
    ) -> None:
        self._endpoint = Endpoint(
            url.rstrip("/").removesuffix("/v1"), api_key or os.environ.get(_KEY), _KEY, timeout
        )
        try:
            served = self._endpoint.get("/v1/verifier")
            self._served, self.own_threshold = dict(served["identity"]), served["threshold"]
            self.signature = self._served["verifier"]
            self._max_bytes, self._max_queue = served["max_bytes"], served["max_queue"]
        except (RequestError, LookupError, TypeError):
            raise ServerError(
                f"{self._endpoint.url} does not answer as misstep serve does."
            ) from None
        self._concurrency = min(concurrency, self._max_queue)
        self.batch_size = _WINDOW * self._concurrency

    def identity(self) -> dict[str, str]:
        # The server applies its threshold to the verdicts that a run stores.
        given = {"served at": self.own_threshold} if "given" in self.own_threshold else {}
        return self._served | given

    def stream(self, jobs: Iterable[Job]) -> Iterator[tuple[int, Verdict]]:
        batches = (part for window in windows(jobs, _WINDOW) for part in self._fitting(window))
        for batch, verdicts in concurrently(self._verdicts, batches, self._concurrency):
            yield from zip((position for position, _ in batch), verdicts, strict=True)

    def _fitting(self, batch: list[Job]) -> Iterator[list[Job]]:
        crowds = len(batch) * self._concurrency > self._max_queue
        if len(batch) > 1 and (crowds or len(json.dumps(_body(batch))) > self._max_bytes):
            yield from self._fitting(batch[: len(batch) // 2])
            yield from self._fitting(batch[len(batch) // 2 :])
        else:
            yield batch

    def _verdicts(self, batch: list[Job]) -> list[Verdict]:
        try:
            entries = self._endpoint.post("/v1/verify", _body(batch))["verdicts"]
            return [Verdict.from_dict(entry) for entry, _ in zip(entries, batch, strict=True)]
        except RequestError as error:
            return [
                Verdict.unjudged(s, str(error), transient=error.transient or None) for _, s in batch
            ]
        except (LookupError, TypeError, ValueError):
            raise ServerError(
                f"{self._endpoint.url} did not send a verdict for each solution."
            ) from None


def _body(batch: list[Job]) -> dict[str, object]:
    return {"solutions": [solution.to_dict() for _, solution in batch], "part": "all"}
