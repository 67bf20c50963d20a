"""Token ids → the head's outputs at the read positions."""

from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor, nn

from misstep.errors import InputError
from misstep.prm.backends.torch.forward import Past, exact_length, tree_forward
from misstep.prm.families.base import Outputs
from misstep.prm.tokens import Encoding
from misstep.prm.tree import PrefixTree

_CPU_BUDGET = 1_024
_GPU_BUDGET = 16_384
_SMALLEST_BUDGET = 16
_LARGE_BLOCK_BYTES = 31 * 2**20


class Engine:
    def __init__(self, backbone: Any, head: nn.Module, batch_tokens: int | None) -> None:
        self._backbone = backbone
        self._head = head
        self._exact_length = exact_length(backbone)
        default_budget = _CPU_BUDGET if backbone.device.type == "cpu" else _GPU_BUDGET
        self._budget = batch_tokens or default_budget
        # Once glibc has freed a block this large, it keeps smaller ones for reuse. Otherwise it
        # returns each layer's temporaries to the system, and faults them in again.
        torch.empty(_LARGE_BLOCK_BYTES, dtype=torch.uint8)

    @torch.inference_mode()
    def outputs(self, encodings: Sequence[Encoding]) -> list[Outputs]:
        fast = [
            n for n, encoding in enumerate(encodings) if len(encoding.ids) <= self._exact_length
        ]
        found: dict[int, Tensor] = {}
        if fast:
            tree = PrefixTree([encodings[n] for n in fast])
            logits = self._tree_logits(tree)
            found = {n: logits[rows] for n, rows in zip(fast, tree.rows, strict=True)}
        return [
            (found[n] if n in found else self._plain_logits(encoding)).tolist()
            for n, encoding in enumerate(encodings)
        ]

    def _tree_logits(self, tree: PrefixTree) -> Tensor:
        states: list[Tensor] = []
        past: Past = []
        start = 0
        while start < tree.size:
            batch = tree.batch(start, self._budget)
            try:
                hidden, past = tree_forward(self._backbone, batch, past)
            except RuntimeError as error:
                _expect_out_of_memory(error, can_shrink=len(batch.ids) > _SMALLEST_BUDGET)
                self._budget = len(batch.ids) // 2
                continue
            states.append(hidden)
            start += len(batch.ids)
        return self._read(torch.cat(states))

    def _plain_logits(self, encoding: Encoding) -> Tensor:
        ids = torch.tensor([encoding.ids], device=self._backbone.device)
        try:
            hidden = self._backbone(input_ids=ids, use_cache=False).last_hidden_state
        except RuntimeError as error:
            _expect_out_of_memory(error, can_shrink=False)
        return self._read(hidden[0, encoding.reads])

    def _read(self, hidden: Tensor) -> Tensor:
        logits: Tensor = self._head(hidden.cpu().float())
        return logits


def _expect_out_of_memory(error: RuntimeError, *, can_shrink: bool) -> None:
    out_of_memory = isinstance(error, torch.OutOfMemoryError) or any(
        words in str(error) for words in ("out of memory", "can't allocate memory")
    )
    if not out_of_memory:
        raise error
    if not can_shrink:
        raise InputError(
            "The device ran out of memory on the smallest batch. Free some, or choose another "
            "--device or --dtype."
        ) from None
