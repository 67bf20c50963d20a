"""A PRM on a vLLM server, sent the same token ids as a local one."""

import math
import os
from collections.abc import Iterator, Sequence
from functools import partial
from typing import Any

from misstep.errors import InputError
from misstep.llm.endpoint import Endpoint
from misstep.llm.failures import RequestError
from misstep.llm.options import Client
from misstep.prm.backends.base import Backend, Logits, Task, one_by_one
from misstep.prm.families.base import Family, OutcomeFamily, Outputs
from misstep.prm.families.classifier import Classifier
from misstep.prm.families.qwen import QwenPrm
from misstep.prm.tokens import Encoding
from misstep.solution import Solution

_KEY = "VLLM_API_KEY"
_ROUNDING_OF_A_SUM = 0.02


class VllmBackend(Backend):
    runs_on = "server"
    window = 1  # The server does the batching.

    def __init__(self, model: str, family: Family, url: str, client: Client) -> None:
        if not (isinstance(family, QwenPrm | OutcomeFamily) or family.head.rows):
            raise InputError(f"vLLM does not serve the family {family.name}. Run it locally.")
        root = url.rstrip("/").removesuffix("/v1")
        key = os.environ.get(_KEY) if client.api_key is None else client.api_key
        self._endpoint = Endpoint(root, key, _KEY, client.seconds)
        self._model, self._family = model, family
        self.name, self.concurrency = f"vllm:{model}", client.concurrency or 16

    def outputs(self, tasks: Sequence[Task], begun_in: str | None) -> Iterator[tuple[int, Logits]]:
        try:
            yield from one_by_one(tasks, self._logits)
        except RequestError as error:
            control = self._family.encode(Solution("What is 1 + 1?", ["Add them.", "It is 2."]))
            raise self._endpoint.settled(
                error, lambda: list(self._logits(control, is_control=True))
            ) from None

    def _logits(self, encoding: Encoding, *, is_control: bool = False) -> Iterator[Logits]:
        ask = partial(self._endpoint.ask, is_control=is_control)
        if isinstance(self._family, Classifier):
            # vLLM reads the very last token, and transformers the last that is no padding.
            ids = encoding.ids[: encoding.reads[0] + 1]
            body = {"input": [ids], "task": "classify", "use_activation": False}
            yield ask("/pooling", {"model": self._model, **body}, _reward)
            return
        if not (signs := self._family.head.rows):
            per_step = isinstance(self._family, QwenPrm)
            body = {"input": [encoding.ids], "task": "token_classify", "use_activation": per_step}
            read = partial(self._pooled, encoding, per_step)
            yield from ask("/pooling", {"model": self._model, **body}, read)
            return
        body = {
            "model": self._model,
            "max_tokens": 1,
            "temperature": 0,
            "logprobs": 20,  # A release without logprob_token_ids has both signs among these.
            "logprob_token_ids": signs,
            "return_tokens_as_token_ids": True,
        }
        # A request a step, one after another, so that each finds its prefix in the cache.
        for end in encoding.reads:
            prompt = {"prompt": encoding.ids[: end + 1]}
            yield ask("/v1/completions", body | prompt, partial(_predicted, signs))

    def _pooled(self, encoding: Encoding, per_step: bool, answer: Any) -> Outputs:
        [result] = answer["data"]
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


def _reward(answer: Any) -> Logits:
    [result] = answer["data"]
    [reward] = result["data"]
    return [float(reward)]


def _predicted(signs: Sequence[int], answer: Any) -> Logits:
    [likeliest] = answer["choices"][0]["logprobs"]["top_logprobs"]
    return [float(likeliest[f"token_id:{sign}"]) for sign in signs]
