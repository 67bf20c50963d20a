"""The verifier behind `openai:NAME`."""

from collections.abc import Iterator
from copy import copy
from dataclasses import replace
from pathlib import Path
from typing import Self

from misstep.errors import InputError
from misstep.llm.chat import LanguageModel, ReplyLog, Sampling
from misstep.llm.endpoint import RequestError
from misstep.support.concurrency import concurrently
from misstep.verdict import Verdict
from misstep.verifiers.base import BaseVerifier, Job
from misstep.verifiers.critic import prompts
from misstep.verifiers.critic.reading import checked_reading, first_error_verdict, per_step_verdict

_OWN_PROMPTS = {"first-error": prompts.FIRST_ERROR, "per-step": prompts.PER_STEP}


class Critic(BaseVerifier):
    """What the user leaves open, a benchmark settles by its own protocol."""

    def __init__(
        self,
        target: str,
        *,
        base_url: str | None = None,
        protocol: str | None = None,
        prompt: str | Path | None = None,
        reading: str | None = None,
        votes: int = 1,
        max_tokens: int | None = None,
        temperature: float | None = None,
        top_p: float | None = None,
        concurrency: int | None = None,
        timeout: float | None = None,
        api_key: str | None = None,
    ) -> None:
        if protocol not in (None, *_OWN_PROMPTS):
            raise InputError(f'--protocol is "first-error" or "per-step", not "{protocol}".')
        if votes < 1:
            raise InputError("--votes must be at least 1.")
        if reading and protocol == "per-step":
            raise InputError("--reading applies to the first-error protocol.")
        self._model = LanguageModel(
            target, base_url=base_url, api_key=api_key, concurrency=concurrency, timeout=timeout
        )
        self._protocol = protocol or ("first-error" if reading else None)
        self._prompt = prompts.read_prompt(prompt) if prompt else None
        self._reading = checked_reading(reading)
        self._votes = votes
        self._sampling = _papers_sampling(self._model.name, votes).but(
            max_tokens=max_tokens, temperature=temperature, top_p=top_p
        )

    def _for_benchmark(self, benchmark: str, data: Path | None) -> Self:
        settled = copy(self)
        if benchmark == "prmbench":
            settled._protocol = self._protocol or "per-step"
        elif benchmark == "processbench" and self._protocol != "per-step":
            settled._prompt = self._prompt or prompts.official_prompt(data)
            settled._reading = self._reading or "official"
        return settled

    @property
    def _template(self) -> prompts.Prompt:
        return self._prompt or _OWN_PROMPTS[self._protocol or "first-error"]

    def _identity(self) -> dict[str, str]:
        return {
            "verifier": f"openai:{self._model.name}",
            "prompt": str(self._template),
            "reading": "per-step" if self._protocol == "per-step" else self._reading or "lenient",
            "votes": str(self._votes),
            "sampling": str(self._sampling),
        }

    def _judge(self, jobs: Iterator[Job], folder: Path | None) -> Iterator[tuple[int, Verdict]]:
        log = ReplyLog(folder)
        results = concurrently(lambda job: self._verdict(job, log), jobs, self._model.concurrency)
        return ((position, verdict) for (position, _), verdict in results)

    def _verdict(self, job: Job, log: ReplyLog) -> Verdict:
        position, solution = job
        prompt = self._template.render(solution)
        try:
            replies = self._model.chat(prompt, self._votes, self._sampling, log, position)
        except RequestError as error:
            return Verdict.unjudged(solution, str(error), transient=error.transient or None)
        if self._protocol == "per-step":
            return per_step_verdict(solution, replies.items, replies.usage)
        return first_error_verdict(
            solution, replies.items, self._reading or "lenient", replies.usage
        )


def _papers_sampling(name: str, votes: int) -> Sampling:
    """The settings of ProcessBench's evaluation script, with its exceptions."""
    greedy = Sampling(32_768 if "qwq" in name.lower() else 8_192, temperature=0)
    if votes == 1:
        return greedy
    if "qwen2.5-math" in name.lower():
        return replace(greedy, temperature=0.7, top_p=0.8, top_k=20)
    return replace(greedy, temperature=1, top_p=0.9)
