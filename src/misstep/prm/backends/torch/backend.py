"""A PRM that runs in this process."""

from collections.abc import Sequence
from functools import cached_property

import torch

from misstep.errors import InputError
from misstep.llm.checkpoint import Checkpoint
from misstep.prm.backends.base import Backend
from misstep.prm.backends.torch import weights
from misstep.prm.backends.torch.engine import Engine
from misstep.prm.families.base import Head, Outputs
from misstep.prm.tokens import Encoding


class TorchBackend(Backend):
    """The backbone is loaded on first use, so a finished run is resumed without it."""

    runs_on = "gpu"
    window = 64  # Prefixes are shared among the solutions of one window.

    def __init__(
        self,
        checkpoint: Checkpoint,
        head: Head,
        *,
        device: str | None,
        dtype: str | None,
        batch_tokens: int | None,
    ) -> None:
        if batch_tokens is not None and batch_tokens < 1:
            raise InputError("--batch-tokens must be at least 1.")
        self._given_device, self._given_dtype = device, dtype
        self._place(device, dtype)
        self._checkpoint, self._batch_tokens = checkpoint, batch_tokens
        self._head = weights.load_head(checkpoint, head)
        self.name = checkpoint.label()

    def _place(self, device: str | None, dtype: str | None) -> None:
        self._device = weights.choose_device(device)
        self._dtype = weights.choose_dtype(dtype, self._device)

    def as_copy(self, number: int, gpus: float | None) -> None:
        if gpus is None:
            if self._device == "auto":
                self._device = f"cuda:{number % torch.cuda.device_count()}"
        elif gpus:
            # The machine that names the run may have no GPU, and must name the actors' precision.
            self._place(self._given_device, self._given_dtype or "bfloat16")
        else:
            self._place(self._given_device or "cpu", self._given_dtype)

    def identity(self) -> dict[str, str]:
        return {"dtype": str(self._dtype).removeprefix("torch.")}

    def prepare(self) -> None:
        _ = self._engine

    @cached_property
    def _engine(self) -> Engine:
        backbone = weights.load_backbone(self._checkpoint, self._device, self._dtype)
        return Engine(backbone, self._head, self._batch_tokens)

    def outputs(self, encodings: Sequence[Encoding]) -> list[Outputs]:
        return self._engine.outputs(encodings)
