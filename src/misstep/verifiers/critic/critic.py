"""The verifier behind `openai:NAME`."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from pkgutil import resolve_name
from typing import Any

from misstep.errors import InputError
from misstep.llm.chat import LanguageModel
from misstep.llm.failures import RequestError
from misstep.llm.sampling import Sampling
from misstep.support.concurrency import concurrently
from misstep.support.options import takes
from misstep.verdict import Verdict
from misstep.verifiers.base import BaseVerifier
from misstep.verifiers.critic.prompts import read_prompt
from misstep.verifiers.critic.protocols.base import CriticProtocol
from misstep.verifiers.critic.protocols.first_error import FirstError
from misstep.verifiers.critic.protocols.registry import PROTOCOLS
from misstep.verifiers.jobs import Job
from misstep.verifiers.options import CriticOptions

# A wrapper waits for a whole batch, so one must keep every connection busy for a while.
ROUNDS_IN_A_BATCH = 16


class Critic(BaseVerifier):
    """What the user leaves open, a benchmark settles by its own protocol."""

    runs_on = "server"

    @takes(CriticOptions)
    def __init__(self, target: str, **given: Any) -> None:
        self._options = options = CriticOptions(**given)
        self._chosen, self._votes = _chosen_protocol(options), options.votes or 1
        self._model = LanguageModel(target, options)
        self._prompt = read_prompt(options.prompt) if options.prompt else None
        self._sampling(FirstError())  # Refuses bad settings at once.
        self.signature = self._model.spec
        self.batch_size = ROUNDS_IN_A_BATCH * self._model.concurrency

    def _protocol(self) -> CriticProtocol:
        protocol = self.setting().protocol or FirstError()
        if self._chosen and type(self._chosen) is not type(protocol):
            protocol = self._chosen
        prompt, reading = self._prompt or protocol.prompt, self._options.reading or protocol.reading
        return replace(protocol, prompt=prompt, reading=reading)

    def _sampling(self, protocol: CriticProtocol) -> Sampling:
        return protocol.sampling(self._model.name, self._votes).but(self._options)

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


def _chosen_protocol(options: CriticOptions) -> CriticProtocol | None:
    """What `--protocol` and `--reading` ask for. None leaves the choice to the benchmark."""
    if options.protocol is None:
        return FirstError() if options.reading else None
    if options.protocol not in PROTOCOLS:
        raise InputError(f'--protocol is one of {", ".join(PROTOCOLS)}, not "{options.protocol}".')
    protocol: CriticProtocol = resolve_name(PROTOCOLS[options.protocol])()
    if options.reading and not isinstance(protocol, FirstError):
        raise InputError("--reading applies to the first-error protocol.")
    return protocol
