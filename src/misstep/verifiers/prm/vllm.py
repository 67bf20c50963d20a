"""A PRM on a vLLM server, sent the same token ids as a local one."""

import math
import os
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from misstep.errors import InputError, ServerError
from misstep.llm.checkpoint import Checkpoint
from misstep.llm.endpoint import Endpoint, RequestError, split_address
from misstep.prm.families.base import Outputs
from misstep.prm.families.detection import family_of
from misstep.prm.families.qwen import QwenPrm, QwenRm
from misstep.prm.inputs import context_length, family_identity, inputs_for
from misstep.prm.tokens import Encoding
from misstep.solution import Solution
from misstep.support.concurrency import concurrently
from misstep.verdict import Verdict
from misstep.verifiers.base import BaseVerifier, Job

_KEY = "VLLM_API_KEY"


class VllmPrm(BaseVerifier):
    def __init__(
        self,
        target: str,
        *,
        base_url: str | None = None,
        tokenizer: str | None = None,
        family: str | None = None,
        concurrency: int = 16,
        timeout: float = 600,
        api_key: str | None = None,
    ) -> None:
        self._name, url = split_address(target, base_url)
        if url is None:
            raise InputError("vllm:NAME needs the server's address: --base-url http://HOST:PORT")
        root = url.rstrip("/").removesuffix("/v1")
        self._endpoint = Endpoint(root, api_key or os.environ.get(_KEY), _KEY, timeout)
        try:
            checkpoint = Checkpoint(tokenizer or self._name)
        except InputError as error:
            raise InputError(f"{error} --tokenizer names the served model's files.") from None
        self._family = family_of(checkpoint, family, None, has_weights=False)
        if not (isinstance(self._family, QwenPrm | QwenRm) or self._family.head.rows):
            raise InputError(f"vLLM does not serve the family {self._family.name}. Run it locally.")
        self._limit = context_length(checkpoint)
        self._concurrency = concurrency

    def _identity(self) -> dict[str, str]:
        return {"verifier": f"vllm:{self._name}", **family_identity(self._family, None)}

    def _judge(self, jobs: Iterator[Job], folder: Path | None) -> Iterator[tuple[int, Verdict]]:
        results = concurrently(lambda job: self._verdict(job[1]), jobs, self._concurrency)
        return ((position, verdict) for (position, _), verdict in results)

    def _verdict(self, solution: Solution) -> Verdict:
        inputs = inputs_for(solution, self._family, self._limit)
        if isinstance(inputs, Verdict):
            return inputs
        ask = self._predicted if self._family.head.rows else self._pooled
        try:
            return self._family.verdict([row for encoding in inputs for row in ask(encoding)])
        except RequestError as error:
            self._endpoint.refused(error)
            return Verdict.unjudged(solution, str(error), transient=error.transient or None)
        except (LookupError, TypeError, ValueError) as error:
            raise ServerError(
                f"{self._endpoint.url} answered in a shape that does not fit {self._family.name} "
                f"({type(error).__name__}: {error}). Check how the server was started."
            ) from None

    def _pooled(self, encoding: Encoding) -> Outputs:
        per_step = isinstance(self._family, QwenPrm)
        body = {"input": [encoding.ids], "task": "token_classify", "use_activation": per_step}
        [result] = self._post("/pooling", body)["data"]
        rows = [list(map(float, row)) for row in result["data"]]
        wanted = len(encoding.reads if per_step else encoding.ids)
        if len(rows) != wanted or any(len(row) != self._family.head.outputs for row in rows):
            raise ValueError(f"expected {wanted} rows of {self._family.head.outputs}")
        if not per_step:
            return rows[-1:]
        if any(min(row) < 0 or abs(sum(row) - 1) > 0.02 for row in rows):
            raise ValueError("the rows are no probabilities")
        return [[math.log(share) if share else -math.inf for share in row] for row in rows]

    def _predicted(self, encoding: Encoding) -> Outputs:
        """A request a step, one after another, so that each finds its prefix in the cache."""
        signs = self._family.head.rows or ()
        body = {
            "max_tokens": 1,
            "temperature": 0,
            "logprobs": 20,  # A release without logprob_token_ids has both signs among these.
            "logprob_token_ids": signs,
            "return_tokens_as_token_ids": True,
        }
        rows = []
        for read in encoding.reads:
            reply = self._post("/v1/completions", {**body, "prompt": encoding.ids[: read + 1]})
            [likeliest] = reply["choices"][0]["logprobs"]["top_logprobs"]
            rows.append([float(likeliest[f"token_id:{sign}"]) for sign in signs])
        return rows

    def _post(self, path: str, body: dict[str, Any]) -> Any:
        return self._endpoint.post(path, {"model": self._name, **body})
