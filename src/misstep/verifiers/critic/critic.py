"""The verifier behind `openai:NAME`."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

from misstep.errors import InputError
from misstep.llm.chat import LanguageModel
from misstep.llm.connection import Connection
from misstep.llm.failures import RequestError
from misstep.llm.sampling import Sampling
from misstep.support.concurrency import concurrently
from misstep.verdict import Verdict
from misstep.verifiers.base import BaseVerifier
from misstep.verifiers.critic.prompts import read_prompt
from misstep.verifiers.critic.protocols import CriticProtocol, FirstError, chosen_protocol
from misstep.verifiers.critic.reading import checked_reading
from misstep.verifiers.jobs import Job

# A wrapper waits for a whole batch, so one must keep every connection busy for a while.
ROUNDS_IN_A_BATCH = 16


class Critic(BaseVerifier):
    """What the user leaves open, a benchmark settles by its own protocol."""

    runs_on = "server"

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
        extra_body: str | dict[str, Any] | None = None,
    ) -> None:
        self._chosen = chosen_protocol(protocol, checked_reading(reading))
        if votes < 1:
            raise InputError("--votes must be at least 1.")
        self._model = LanguageModel(
            target, Connection(base_url, concurrency, timeout, api_key, extra_body=extra_body)
        )
        self._prompt = read_prompt(prompt) if prompt else None
        self._reading, self._votes = reading, votes
        self._changes = {"max_tokens": max_tokens, "temperature": temperature, "top_p": top_p}
        self._sampling(FirstError())  # Refuses bad settings at once.
        self.signature = self._model.spec
        self.batch_size = ROUNDS_IN_A_BATCH * self._model.concurrency

    def _protocol(self) -> CriticProtocol:
        protocol = self.setting().protocol or FirstError()
        if self._chosen and self._chosen.name != protocol.name:
            protocol = self._chosen
        prompt, reading = self._prompt or protocol.prompt, self._reading or protocol.reading
        return replace(protocol, prompt=prompt, reading=reading)

    def _sampling(self, protocol: CriticProtocol) -> Sampling:
        usual = protocol.sampling or _papers_sampling(self._model.name, self._votes)
        return usual.but(**self._changes)

    def identity(self) -> dict[str, str]:
        protocol = self._protocol()
        return self._model.identity(
            str(protocol.prompt),
            self._sampling(protocol),
            reading=protocol.reading,
            votes=str(self._votes),
        )

    def stream(self, jobs: Iterable[Job]) -> Iterator[tuple[int, Verdict]]:
        setting, protocol, identity = self.setting(), self._protocol(), self.identity()

        def judge(job: Job) -> Verdict:
            position, solution = job
            # Within a wrapper, positions restart with each batch, and other critics share the log.
            key = position if setting.owner is self else [identity, solution.id]
            prompt = protocol.prompt.render(solution, protocol.counts_from)
            try:
                replies = self._model.chat(
                    prompt, self._votes, self._sampling(protocol), setting.replies, key
                )
            except RequestError as error:
                return Verdict.unjudged(solution, str(error), transient=error.transient or None)
            return protocol.verdict(solution, replies)

        for (position, _), verdict in concurrently(judge, jobs, self._model.concurrency):
            yield position, verdict


def _papers_sampling(name: str, votes: int) -> Sampling:
    """The settings of ProcessBench's evaluation script, with its exceptions."""
    greedy = Sampling(32_768 if "qwq" in name.lower() else 8_192, temperature=0)
    if votes == 1:
        return greedy
    if "qwen2.5-math" in name.lower():
        return replace(greedy, temperature=0.7, top_p=0.8, top_k=20)
    return replace(greedy, temperature=1, top_p=0.9)
