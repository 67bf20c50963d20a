"""A PRM on a vLLM server, sent the same token ids as a local one."""

import math
import os
from collections.abc import Iterator, Sequence
from typing import Any

from misstep.errors import InputError, ServerError
from misstep.llm.endpoint import Endpoint, RequestError
from misstep.prm.backends.base import Backend, Logits, Task, one_by_one
from misstep.prm.families.base import Family, Outputs
from misstep.prm.families.qwen import QwenPrm, QwenRm
from misstep.prm.tokens import Encoding
from misstep.runs.format import Manifest

_KEY = "VLLM_API_KEY"
_ROUNDING_OF_A_SUM = 0.02


class VllmBackend(Backend):
    runs_on = "server"
    window = 1  # The server does the batching.

    def __init__(
        self,
        model: str,
        family: Family,
        url: str,
        api_key: str | None,
        concurrency: int,
        timeout: float,
    ) -> None:
        if not (isinstance(family, QwenPrm | QwenRm) or family.head.rows):
            raise InputError(f"vLLM does not serve the family {family.name}. Run it locally.")
        root = url.rstrip("/").removesuffix("/v1")
        self._endpoint = Endpoint(root, api_key or os.environ.get(_KEY), _KEY, timeout)
        self._model, self._family = model, family
        self.name, self.concurrency = f"vllm:{model}", concurrency

    def outputs(
        self, tasks: Sequence[Task], resumed: Manifest | None
    ) -> Iterator[tuple[int, Logits]]:
        ask = self._predicted if self._family.head.rows else self._pooled
        try:
            yield from one_by_one(tasks, ask)
        except RequestError as error:
            self._endpoint.refused(error)
            raise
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
        separator = encoding.ids[encoding.reads[0]]
        wanted = encoding.ids.count(separator) if per_step else len(encoding.ids)
        if len(rows) != wanted or any(len(row) != self._family.head.outputs for row in rows):
            raise ValueError(f"expected {wanted} rows of {self._family.head.outputs}")
        if not per_step:
            return rows[-1:]
        if any(min(row) < 0 or abs(sum(row) - 1) > _ROUNDING_OF_A_SUM for row in rows):
            raise ValueError("the rows are no probabilities")
        read = rows[-len(encoding.reads) :]
        return [[math.log(share) if share else -math.inf for share in row] for row in read]

    def _predicted(self, encoding: Encoding) -> Iterator[Logits]:
        """A request a step, one after another, so that each finds its prefix in the cache."""
        signs = self._family.head.rows or ()
        body = {
            "max_tokens": 1,
            "temperature": 0,
            "logprobs": 20,  # A release without logprob_token_ids has both signs among these.
            "logprob_token_ids": signs,
            "return_tokens_as_token_ids": True,
        }
        for read in encoding.reads:
            reply = self._post("/v1/completions", {**body, "prompt": encoding.ids[: read + 1]})
            [likeliest] = reply["choices"][0]["logprobs"]["top_logprobs"]
            yield [float(likeliest[f"token_id:{sign}"]) for sign in signs]

    def _post(self, path: str, body: dict[str, Any]) -> Any:
        return self._endpoint.post(path, {"model": self._model, **body})
