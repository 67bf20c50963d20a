"""A process reward model as a verifier, run here or on a vLLM server."""

from collections.abc import Iterable, Iterator

from misstep.errors import InputError
from misstep.llm.checkpoint import Checkpoint
from misstep.llm.endpoint import RequestError, split_address
from misstep.prm.backends.base import Backend
from misstep.prm.backends.vllm import VllmBackend
from misstep.prm.families.base import Family
from misstep.prm.families.detection import family_of
from misstep.prm.tokens import Encoding
from misstep.solution import Solution
from misstep.support.concurrency import concurrently
from misstep.support.extras import require
from misstep.verdict import Verdict
from misstep.verifiers.base import BaseVerifier
from misstep.verifiers.jobs import Job, windows


class Prm(BaseVerifier):
    """The family builds token ids and reads outputs. The back end computes those."""

    def __init__(
        self, family: Family, backend: Backend, context: int | None, separator: str | None = None
    ) -> None:
        self._family, self._backend = family, backend
        self._context, self._separator = context, separator
        self.signature, self.runs_on = backend.name, backend.runs_on
        self.batch_size = backend.window * backend.concurrency

    def identity(self) -> dict[str, str]:
        separator = {"separator": repr(self._separator)} if self._separator else {}
        named = {"verifier": self.signature, "prompt": self._family.name}
        return named | separator | self._backend.identity()

    def prepare(self) -> None:
        self._backend.prepare()

    def as_copy(self, number: int, gpus: float | None) -> None:
        self._backend.as_copy(number, gpus)

    def stream(self, jobs: Iterable[Job]) -> Iterator[tuple[int, Verdict]]:
        batches = windows(jobs, self._backend.window)
        for _, verdicts in concurrently(self._judge, batches, self._backend.concurrency):
            yield from verdicts.items()

    def _judge(self, window: list[Job]) -> dict[int, Verdict]:
        verdicts: dict[int, Verdict] = {}
        inputs: dict[int, list[Encoding]] = {}
        for position, solution in window:
            whole = self._family.encode(solution)
            if self._context and len(whole.ids) > self._context:
                reason = f"{len(whole.ids):,} tokens; the model takes {self._context:,}"
                verdicts[position] = Verdict.unjudged(solution, reason)
            else:
                inputs[position] = [*self._family.prefixes(solution), whole]
        encodings = [encoding for each in inputs.values() for encoding in each]
        try:
            outputs = iter(self._backend.outputs(encodings) if encodings else [])
        except RequestError as error:
            return {position: _failed(solution, error) for position, solution in window} | verdicts
        for position, each in inputs.items():
            verdicts[position] = self._family.verdict([row for _ in each for row in next(outputs)])
        return dict(sorted(verdicts.items()))


def _failed(solution: Solution, error: RequestError) -> Verdict:
    return Verdict.unjudged(solution, str(error), transient=error.transient or None)


def local(
    name: str,
    *,
    family: str | None = None,
    device: str | None = None,
    dtype: str | None = None,
    batch_tokens: int | None = None,
    step_separator: str | None = None,
) -> Prm:
    require("prm", "Running a PRM")
    from misstep.prm.backends.torch.backend import TorchBackend

    checkpoint = Checkpoint(name)
    found = family_of(checkpoint, family, step_separator, has_weights=True)
    backend = TorchBackend(
        checkpoint, found.head, device=device, dtype=dtype, batch_tokens=batch_tokens
    )
    return Prm(found, backend, checkpoint.context_length(), step_separator)


def on_vllm(
    target: str,
    *,
    base_url: str | None = None,
    tokenizer: str | None = None,
    family: str | None = None,
    concurrency: int = 16,
    timeout: float = 600,
    api_key: str | None = None,
) -> Prm:
    require("tokenizer", "Building a served PRM's input")
    name, url = split_address(target, base_url)
    if url is None:
        raise InputError("vllm:NAME needs the server's address: --base-url http://HOST:PORT")
    try:
        checkpoint = Checkpoint(tokenizer or name)
    except InputError as error:
        raise InputError(f"{error} --tokenizer names the served model's files.") from None
    found = family_of(checkpoint, family, None, has_weights=False)
    backend = VllmBackend(name, found, url, api_key, concurrency, timeout)
    return Prm(found, backend, checkpoint.context_length())
