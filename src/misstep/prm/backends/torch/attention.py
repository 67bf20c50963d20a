"""Attention over a batch of a prefix tree: each branch attends to its own path."""

from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor
from torch.nn.attention.bias import causal_lower_right
from torch.nn.functional import scaled_dot_product_attention

from misstep.prm.tree import Batch, Integers

# On a CPU a mask saves no work, so queries go in blocks that each stop at their own last key.
_CPU_BLOCK = 192


@dataclass(frozen=True)
class _Block:
    queries: slice
    keys: int
    mask: Tensor


class TreeAttention:
    """Planned once for a batch, and used by every layer on one device."""

    def __init__(self, batch: Batch, like: Tensor, *, reads_only: bool) -> None:
        self._on_cpu = _is_cpu(like)
        self._plan: list[tuple[Tensor | slice, list[_Block]]] = []
        queries = batch.reads if reads_only else np.arange(len(batch.ids))
        for branch in batch.branches:
            first, last = map(int, np.searchsorted(queries, [branch.start, branch.end]))
            size = _CPU_BLOCK if self._on_cpu else len(queries) + 1
            blocks = []
            for start in range(first, last, size):
                rows = slice(start, min(start + size, last))
                depths = batch.positions[queries[rows]]
                blocks.append(_Block(rows, int(depths[-1]) + 1, _mask(depths, like)))
            path = branch.path
            unbroken = path[-1] - path[0] + 1 == len(path)
            where: Tensor | slice
            if unbroken:
                where = slice(path[0], path[-1] + 1)
            else:
                where = torch.as_tensor(path).to(like.device)
            if blocks:
                self._plan.append((where, blocks))

    def __call__(self, query: Tensor, key: Tensor, value: Tensor, scale: float) -> Tensor:
        """From tensors shaped (tokens, heads, size) to one shaped (queries, heads × size)."""
        if not self._on_cpu:
            # Not every fused kernel takes grouped heads, and PyTorch would fall back silently.
            group = query.shape[1] // key.shape[1]
            key, value = key.repeat_interleave(group, 1), value.repeat_interleave(group, 1)
        outputs = []
        for path, blocks in self._plan:
            keys, values = _heads_first(key[path]), _heads_first(value[path])
            for block in blocks:
                attended = scaled_dot_product_attention(
                    _heads_first(query[block.queries]),
                    keys[:, :, : block.keys],
                    values[:, :, : block.keys],
                    attn_mask=block.mask,
                    scale=scale,
                    enable_gqa=self._on_cpu,
                )
                outputs.append(attended[0].transpose(0, 1).flatten(1))
        return torch.cat(outputs) if outputs else query.flatten(1)


def _is_cpu(tensor: Tensor) -> bool:
    return tensor.device.type == "cpu"


def _has_fused_causal(tensor: Tensor) -> bool:
    return tensor.is_cuda


def _heads_first(states: Tensor) -> Tensor:
    return states.transpose(0, 1)[None]


def _mask(depths: Integers, like: Tensor) -> Tensor:
    keys = int(depths[-1]) + 1
    consecutive = depths[-1] - depths[0] + 1 == len(depths)
    if consecutive and _has_fused_causal(like):
        # Never built in memory: it selects the flash or the memory-efficient kernel.
        return causal_lower_right(len(depths), keys)
    hidden = torch.as_tensor(np.arange(keys) > depths[:, None], device=like.device)
    return like.new_zeros(hidden.shape).masked_fill_(hidden, -torch.inf)
