"""The verifier behind `openai:NAME`."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from functools import cache
from pkgutil import resolve_name
from typing import Any

from misstep.errors import InputError
from misstep.llm.chat import Asker, LanguageModel
from misstep.llm.failures import RequestError
from misstep.llm.replies import Replies
from misstep.llm.sampling import Sampling
from misstep.runs.identity import REFERENCE, STOPS, WINDOWS
from misstep.runs.migrate import row_names
from misstep.solution import Solution, references_of
from misstep.support import jsonl
from misstep.support.options import takes
from misstep.verdict import Verdict
from misstep.verifiers.asking import AskingVerifier, failed
from misstep.verifiers.critic.prompts import Shown, read_prompt
from misstep.verifiers.critic.protocols.agent import Agent
from misstep.verifiers.critic.protocols.base import CriticProtocol
from misstep.verifiers.critic.protocols.first_error import FirstError
from misstep.verifiers.critic.protocols.logprobs import Logprobs
from misstep.verifiers.critic.protocols.registry import PROTOCOLS
from misstep.verifiers.critic.windows import Attempt, in_windows
from misstep.verifiers.jobs import Job
from misstep.verifiers.options import CriticOptions
from misstep.verifiers.setting import replies_in


class Critic(AskingVerifier):
    """What the user leaves open, a benchmark settles by its own protocol."""

    @takes(CriticOptions)
    def __init__(self, target: str, **given: Any) -> None:
        self._options = options = CriticOptions(**given)
        self._chosen, self._votes = _chosen_protocol(options), options.votes or 1
        self._prompt = read_prompt(options.prompt) if options.prompt else None
        if options.with_reference is False and self.sees_references():
            raise InputError(f"{options.prompt} shows references, and with_reference is false.")
        super().__init__(LanguageModel(target, options), stops=options.stop_at_error)
        self._sampling(FirstError())  # Refuses bad settings at once.
        self.signature = self._model.spec

    def _protocol(self, *, for_agents: bool = False) -> CriticProtocol:
        """A prompt of the user's own asks for a boxed step, unless `--protocol` says otherwise."""
        usual = Agent() if for_agents and not self._prompt else FirstError()
        protocol = self.setting().protocol or usual
        if self._chosen and type(self._chosen) is not type(protocol):
            protocol = self._chosen
        prompt, reading = self._prompt or protocol.prompt, self._options.reading or protocol.reading
        return replace(protocol, prompt=prompt, reading=reading)

    def _sampling(self, protocol: CriticProtocol) -> Sampling:
        return protocol.sampling(self._model.name, self._votes).but(self._options)

    def sees_references(self) -> bool:
        return bool(self._options.with_reference or (self._prompt and self._prompt.references))

    def prompts_for_agents(self) -> list[str]:
        usual, own = self._protocol(), self._protocol(for_agents=True)
        return [] if usual == own else [str(own.prompt)]

    def identity(self) -> dict[str, str]:
        protocol = self._protocol()
        identity = self._model.identity(
            str(protocol.prompt),
            self._sampling(protocol),
            reading=protocol.reading,
            votes=str(self._votes),
        )
        others = {
            REFERENCE: "shown" if self.sees_references() else None,
            WINDOWS: "if too long" if self._options.long == "window" else None,
            STOPS: None if self._stops_at is None else str(self._stops_at),
        }
        return identity | {name: text for name, text in others.items() if text}

    def stream(self, jobs: Iterable[Job]) -> Iterator[tuple[int, Verdict]]:
        setting, identity = self.setting(), self.identity()
        protocols = self._protocol(), self._protocol(for_agents=True)
        store, samplings = replies_in(setting), list(map(self._sampling, protocols))
        # A wrapper that asks about a row again wants another reply. Within one call, asking a
        # greedy model twice would gain nothing.
        draw = store.draw if samplings[0].temperature else cache(store.draw)

        def judge(job: Job) -> Verdict:
            position, solution = job
            for_agents = solution.trajectory is not None
            protocol, sampling = protocols[for_agents], samplings[for_agents]
            # Within a wrapper, positions restart with each batch.
            row = position if setting.owner is self else solution.id
            rows = [position, *row_names(identity, solution.id, store.earlier_limits)]

            def ask(prompt: str, can_be_shortened: bool) -> Replies:
                question = jsonl.digest([self.signature, sampling.randomness(), row, prompt], 24)
                asker = Asker(store, rows, draw(question))
                return self._model.chat(
                    prompt, self._votes, sampling, asker, can_be_shortened=can_be_shortened
                )

            try:
                return self._verdict(solution, protocol, ask)
            except RequestError as error:
                verdict = failed(solution, error)
                if error.is_about_length and not error.transient and not self._options.long:
                    advice = "If it is too long, --long window judges it in parts"
                    return replace(verdict, reason=f"{verdict.reason}. {advice}")
                return verdict

        return self._each(judge, jobs, store)

    def _verdict(
        self, solution: Solution, protocol: CriticProtocol, ask: Callable[[str, bool], Replies]
    ) -> Verdict:
        has = references_of(solution).keys()
        if self.sees_references() and not has & (protocol.prompt.references or has):
            return Verdict.unjudged(solution, "its row lacks the reference to show the critic")
        uses_windows = self._options.long == "window"

        def attempt(shown: Shown) -> Attempt:
            received: list[Replies] = []

            def noted(prompt: str) -> Replies:
                received.append(ask(prompt, shown.can_shrink))
                return received[-1]

            verdict = protocol.judge(shown, noted, self._stops_at)
            return Attempt(verdict, any(replies.lacks_context for replies in received))

        if uses_windows:
            every = protocol.scores_every_step
            verdict = in_windows(solution, attempt, self._stops_at, scores_every_step=every)
        else:
            verdict = attempt(Shown(solution)).verdict
        return replace(verdict, with_reference=self.sees_references() or None)


def _chosen_protocol(options: CriticOptions) -> CriticProtocol | None:
    """What `--protocol` and `--reading` ask for. None leaves the choice to the benchmark."""
    protocol: CriticProtocol | None = FirstError() if options.reading else None
    if options.protocol in PROTOCOLS:
        protocol = resolve_name(PROTOCOLS[options.protocol])()
    elif options.protocol is not None:
        raise InputError(f'`protocol` is one of {", ".join(PROTOCOLS)}, not "{options.protocol}".')
    if options.reading and not isinstance(protocol, FirstError):
        raise InputError("`reading` applies to the first-error protocol.")
    if not isinstance(protocol, Logprobs):
        if options.stop_at_error:
            raise InputError("For a critic, `stop_at_error` applies to `protocol='logprobs'`.")
    elif (options.votes or 1) > 1 or options.max_tokens:
        raise InputError(
            "`protocol='logprobs'` reads one token. Leave out `votes` and `max_tokens`."
        )
    return protocol
