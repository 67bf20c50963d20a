"""Token ids → the head's outputs at the read positions."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import torch
from torch import Tensor, nn

from misstep.prm.backends.base import Logits, Task, one_by_one
from misstep.prm.backends.torch import memory
from misstep.prm.backends.torch.attention import without_cudnn
from misstep.prm.backends.torch.forward import Network, tree_forward
from misstep.prm.batch import Batch
from misstep.prm.schedule import Scheduler
from misstep.prm.tokens import Encoding

_LARGE_BLOCK_BYTES = 31 * 2**20


class Engine:
    def __init__(self, head: nn.Module) -> None:
        self._head = head

    def outputs(self, tasks: Sequence[Task]) -> Iterator[tuple[int, Logits]]:
        failure = (
            "The smallest batch does not fit. Free some, or choose another `device` or `dtype`."
        )
        with memory.or_else(failure):
            yield from self._outputs(tasks)

    def _outputs(self, tasks: Sequence[Task]) -> Iterator[tuple[int, Logits]]:
        raise NotImplementedError

    def _read(self, hidden: Tensor) -> list[Logits]:
        logits: list[Logits] = self._head(hidden.cpu().float()).tolist()
        return logits


class TreeEngine(Engine):
    def __init__(
        self, network: Network, head: nn.Module, batch_tokens: int, cached_tokens: int
    ) -> None:
        super().__init__(head)
        self._network = network
        self._scheduler = Scheduler(self._compute, batch_tokens, cached_tokens)
        # Once glibc has freed a block this large, it keeps smaller ones for reuse. Otherwise it
        # returns each layer's temporaries to the system, and faults them in again.
        torch.empty(_LARGE_BLOCK_BYTES, dtype=torch.uint8)

    def _outputs(self, tasks: Sequence[Task]) -> Iterator[tuple[int, Logits]]:
        return self._scheduler.outputs(tasks)

    def _compute(self, batch: Batch) -> tuple[Iterator[Logits], Iterator[Tensor]]:
        with _scoring():
            hidden, layers = tree_forward(self._network, batch)
            sizes = [branch.end - branch.depth for branch in batch.branches]
            parts = [states.to(layers[0].device).split_with_sizes(sizes) for states in layers]
            # A copy for each branch, so that each can be forgotten alone.
            kept = list(map(torch.stack, zip(*parts, strict=True)))
            return iter(self._read(hidden)), iter(kept)


class PlainEngine(Engine):
    """A stock backbone's own forward pass, on one input at a time."""

    def __init__(self, backbone: Any, head: nn.Module) -> None:
        super().__init__(head)
        self._backbone = backbone

    def _outputs(self, tasks: Sequence[Task]) -> Iterator[tuple[int, Logits]]:
        return one_by_one(tasks, self._compute)

    def _compute(self, encoding: Encoding) -> list[Logits]:
        with _scoring():
            ids = torch.tensor([encoding.ids], device=self._backbone.device)
            hidden = self._backbone(input_ids=ids, use_cache=False).last_hidden_state
            return self._read(hidden[0, encoding.reads])


@contextmanager
def _scoring() -> Iterator[None]:
    """Apart from a trainer's autocast, and with any device's lack of memory as MemoryError."""
    with (
        memory.as_memory_error(),
        torch.inference_mode(),
        torch.autocast("cpu", enabled=False),
        torch.autocast("cuda", enabled=False),
        without_cudnn(),
    ):
        yield
