"""A process reward model as a verifier, run here or on a vLLM server."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import partial
from itertools import count
from typing import Any

from misstep.errors import InputError
from misstep.llm.checkpoint import Checkpoint
from misstep.llm.endpoint import split_address
from misstep.llm.failures import RequestError
from misstep.prm.backends.base import Backend, Logits, Task
from misstep.prm.backends.vllm import VllmBackend
from misstep.prm.families.base import Family
from misstep.prm.families.detection import family_of
from misstep.prm.windows import oversized_step, window_inputs
from misstep.runs.identity import STOPS
from misstep.solution import Solution, with_context_as_text
from misstep.support.concurrency import concurrently
from misstep.support.extras import require
from misstep.support.options import takes
from misstep.support.progress import Advance, progress_bar
from misstep.verdict import DEFAULT_THRESHOLD, Verdict, stopped
from misstep.verifiers.base import BaseVerifier
from misstep.verifiers.jobs import Job, windows
from misstep.verifiers.lines import line_by_line
from misstep.verifiers.options import LocalPrmOptions, PrmOptions, VllmOptions


class Prm(BaseVerifier):
    """The family builds token ids and reads outputs. The back end computes those."""

    def __init__(
        self,
        checkpoint: Checkpoint,
        family: Family,
        backend: Backend,
        context: int | None,
        options: PrmOptions,
        separator: str | None = None,
    ) -> None:
        self.checkpoint, self.family, self.backend = checkpoint, family, backend
        self.context, self._separator = context, separator
        self._uses_windows, self._stops = options.long == "window", options.stop_at_error
        self.signature, self.runs_on = backend.name, backend.runs_on
        self.batch_size = backend.window * backend.concurrency

    def identity(self) -> dict[str, str]:
        options = {
            "separator": self._separator and repr(self._separator),
            **self.backend.identity(self.setting().precision),
            "long": "window" if self._uses_windows else None,
            STOPS: str(self._passes_above) if self._stops else None,
        }
        named = {"verifier": self.signature, "prompt": self.family.name}
        return named | {name: value for name, value in options.items() if value}

    def stops_at(self) -> set[float]:
        return {self._passes_above} if self._stops else set()

    def prepare(self) -> None:
        self.backend.prepare(self.setting().precision)

    def as_copy(self, number: int, gpus: float | None) -> None:
        self.backend.as_copy(number, gpus)

    def stream(self, jobs: Iterable[Job]) -> Iterator[tuple[int, Verdict]]:
        jobs = ((position, with_context_as_text(solution)) for position, solution in jobs)
        return (
            line_by_line(self._scored, jobs) if self.setting().scores_lines else self._scored(jobs)
        )

    def _scored(self, jobs: Iterable[Job]) -> Iterator[tuple[int, Verdict]]:
        batches, in_flight = windows(jobs, self.backend.window), self.backend.concurrency
        counts = self.setting().counts_tokens
        if self.runs_on == "server":
            for _, verdicts in concurrently(
                partial(self._ask_server, counts=counts), batches, in_flight
            ):
                yield from verdicts
            return
        for window in batches:
            steps = sum(len(solution.steps) for _, solution in window)
            with progress_bar("Scoring steps", steps) as advance:
                yield from self._judge(window, advance, counts)

    def _ask_server(self, window: list[Job], counts: bool) -> list[tuple[int, Verdict]]:
        try:
            return list(self._judge(window, lambda steps=1: None, counts))
        except RequestError as error:
            transient = error.transient or None
            return [(n, Verdict.unjudged(s, str(error), transient=transient)) for n, s in window]

    def _judge(
        self, window: list[Job], advance: Advance, counts: bool
    ) -> Iterator[tuple[int, Verdict]]:
        """With `counts`, a verdict's usage has the solution's tokens, computed or cached."""
        admitted: list[tuple[int, Solution, bool, int]] = []
        tasks = []
        for position, solution in _neighbours_sharing_most(window):
            tokens = len(self.family.encode(solution).ids)
            context = self.context or tokens
            is_long = tokens > context
            if is_long and (reason := self._too_long(solution, tokens, context)):
                advance(len(solution.steps))
                yield position, Verdict.unjudged(solution, reason)
                continue
            inputs = (
                window_inputs(self.family, solution, context)
                if is_long
                else self.family.inputs(solution)
            )
            tasks.append(Task(inputs, min(tokens, context), self._passes if self._stops else None))
            admitted.append((position, solution, is_long, tokens))
        rows: list[list[Logits]] = [[] for _ in tasks]
        for index, logits in self.backend.outputs(tasks, self.setting().precision):
            position, solution, is_long, tokens = admitted[index]
            rows[index].append(logits)
            advance(1)
            unread = len(solution.steps) - len(rows[index])
            if not unread or (self._stops and not self._passes(logits)):
                advance(unread)
                usage = {"prompt_tokens": tokens, "completion_tokens": 0} if counts else None
                yield position, replace(self._verdict(solution, rows[index], is_long), usage=usage)

    def _too_long(self, solution: Solution, tokens: int, context: int) -> str | None:
        oversized = oversized_step(self.family, solution, context)
        if self._uses_windows:
            return oversized
        advice = "" if oversized else " (--long window scores it in parts)"
        return f"{tokens:,} tokens; the model takes {context:,}{advice}"

    @property
    def _passes_above(self) -> float:
        return DEFAULT_THRESHOLD if self.threshold is None else float(self.threshold)

    def _passes(self, logits: Logits) -> bool:
        return self.family.verdict([logits]).at_threshold(self._passes_above).first_error == -1

    def _verdict(self, solution: Solution, rows: list[Logits], is_long: bool) -> Verdict:
        verdict = self.family.verdict(rows)
        if len(rows) < len(solution.steps):
            verdict = stopped(verdict, len(solution.steps))
            scored = self.family.encode(Solution(solution.problem, solution.steps[: len(rows)]))
            is_long = is_long and len(scored.ids) > (self.context or 0)
        return replace(verdict, windowed=is_long or None)


def _neighbours_sharing_most(window: list[Job]) -> list[Job]:
    """Problems keep their order."""
    order = dict(zip(dict.fromkeys(solution.problem for _, solution in window), count()))
    return sorted(window, key=lambda job: (order[job[1].problem], job[1].steps))


@takes(LocalPrmOptions)
def local(name: str, **given: Any) -> Prm:
    options = LocalPrmOptions(**given)
    require("prm", "Running a PRM")
    from misstep.prm.backends.torch.backend import TorchBackend

    checkpoint = Checkpoint(name)
    family = family_of(checkpoint, options.family, options.step_separator, has_weights=True)
    backend = TorchBackend(
        checkpoint,
        family.head,
        device=options.device,
        dtype=options.dtype,
        batch_tokens=options.batch_tokens,
        cache_bytes=options.cache_bytes,
    )
    context = checkpoint.context_length()
    return Prm(checkpoint, family, backend, context, options, options.step_separator)


@takes(VllmOptions)
def on_vllm(target: str, **given: Any) -> Prm:
    options = VllmOptions(**given)
    require("tokenizer", "Building a served PRM's input")
    name, url = split_address(target, options.base_url)
    if url is None:
        raise InputError("vllm:NAME needs the server's address: `base_url='http://HOST:PORT'`")
    try:
        checkpoint = Checkpoint(options.tokenizer or name)
    except InputError as error:
        raise InputError(f"{error} `tokenizer` names the served model's files.") from None
    family = family_of(checkpoint, options.family, None, has_weights=False)
    backend = VllmBackend(name, family, url, options)
    context = checkpoint.context_length()
    if context and family.head.rows:
        context -= 1  # The server also needs room for the token that it predicts.
    return Prm(checkpoint, family, backend, context, options)
