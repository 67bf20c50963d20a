"""A PRM that runs in this process."""

from functools import cached_property

import torch

from misstep.errors import InputError
from misstep.llm.checkpoint import Checkpoint
from misstep.prm.backends.torch import weights
from misstep.prm.backends.torch.engine import Engine
from misstep.prm.families.detection import family_of
from misstep.prm.inputs import context_length, family_identity, inputs_for
from misstep.solution import Solution
from misstep.verdict import Verdict
from misstep.verifiers.base import BaseVerifier


class LocalPrm(BaseVerifier):
    """The backbone is loaded on first use, so a finished run is resumed without it."""

    # Prefixes are shared among the solutions of one window.
    _window = 64

    def __init__(
        self,
        name: str,
        *,
        family: str | None = None,
        device: str | None = None,
        dtype: str | None = None,
        batch_tokens: int | None = None,
        step_separator: str | None = None,
    ) -> None:
        if batch_tokens is not None and batch_tokens < 1:
            raise InputError("--batch-tokens must be at least 1.")
        self._device = weights.choose_device(device)
        self._dtype = weights.choose_dtype(dtype, self._device)
        self._checkpoint = Checkpoint(name)
        self._family = family_of(self._checkpoint, family, step_separator, has_weights=True)
        self._head = weights.load_head(self._checkpoint, self._family.head)
        self._batch_tokens = batch_tokens
        self._step_separator = step_separator

    def _identity(self) -> dict[str, str]:
        return {
            "verifier": self._checkpoint.label(),
            **family_identity(self._family, self._step_separator),
            "dtype": str(self._dtype).removeprefix("torch."),
        }

    def _prepare(self) -> None:
        _ = self._engine

    def _share(self, worker: int) -> dict[str, str]:
        return (
            {"device": f"cuda:{worker % torch.cuda.device_count()}"}
            if self._device == "auto"
            else {}
        )

    @cached_property
    def _engine(self) -> Engine:
        backbone = weights.load_backbone(self._checkpoint, self._device, self._dtype)
        return Engine(backbone, self._head, self._batch_tokens)

    def _judge_batch(self, solutions: list[Solution]) -> list[Verdict]:
        limit = context_length(self._checkpoint)
        inputs = [inputs_for(solution, self._family, limit) for solution in solutions]
        encodings = [e for entry in inputs if not isinstance(entry, Verdict) for e in entry]
        outputs = iter(self._engine.outputs(encodings) if encodings else [])
        return [
            entry
            if isinstance(entry, Verdict)
            else self._family.verdict([row for _ in entry for row in next(outputs)])
            for entry in inputs
        ]
