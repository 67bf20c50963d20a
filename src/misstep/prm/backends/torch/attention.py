"""Attention over a batch of a prefix tree: each branch attends to its own path."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager

import numpy as np
import torch
from torch import Tensor
from torch.nn.attention import SDPBackend, sdpa_kernel
from torch.nn.attention.bias import causal_lower_right
from torch.nn.functional import pad, scaled_dot_product_attention

from misstep.prm.batch import Batch, Branch

_BLOCK = 64
_QUERY_ROWS = 8


@contextmanager
def without_cudnn() -> Iterator[None]:
    """cuDNN plans each new shape for 55 ms or more, and nearly every solution has its own."""
    with sdpa_kernel([SDPBackend.FLASH_ATTENTION, SDPBackend.EFFICIENT_ATTENTION, SDPBackend.MATH]):
        yield


class TreeAttention:
    """Planned once for a batch, and used by every layer that is alike."""

    def __init__(self, batch: Batch, window: int | None, *, reads_only: bool) -> None:
        """With `reads_only`, the results at other tokens are not needed, and may be wrong."""
        self._branches, self._window = batch.branches, window
        self._longest = _rounded_up(int(batch.positions.max()) + 1, _BLOCK)
        self._needed = batch.reads if reads_only else np.arange(len(batch.ids))
        self._mask: Tensor | None = None

    def __call__(
        self, query: Tensor, states: Tensor, past: Sequence[Tensor], scale: float
    ) -> Tensor:
        """All are shaped (tokens, heads, size). States are the keys' heads, then the values'."""
        outputs = []
        for branch in self._branches:
            context = [(states if n is None else past[n])[rows] for n, rows in branch.context]
            length = sum(map(len, context))
            if _has_fused_causal(query) and length <= (self._window or length):
                outputs.append(_fused(query[branch.rows], context, scale))
            else:
                outputs.append(self._in_blocks(branch, query[branch.rows], context, scale))
        return torch.cat(outputs).flatten(1)

    def _in_blocks(
        self, branch: Branch, query: Tensor, context: list[Tensor], scale: float
    ) -> Tensor:
        """A mask saves no work, so queries go in blocks that each stop at their own last key.

        The blocks lie at fixed positions, and are padded. A token's sums are then rounded alike,
        however its sequence was cut into batches. In 16 or 8 bits, a last digit would grow.
        """
        start, end = branch.depth, branch.depth + len(query)
        low, high = start - start % _QUERY_ROWS, _rounded_up(end, _QUERY_ROWS)
        filler = context[0].new_zeros(-end % _BLOCK, *context[0].shape[1:])
        states = torch.cat([*context, filler]).to(query.dtype)
        keys, values = states.transpose(0, 1)[None].chunk(2, 1)
        # The query heads that share a key head become further rows of it.
        groups = keys.shape[1]
        group = query.shape[1] // groups
        padded = pad(
            query.reshape(len(query), groups, group, -1),
            (0, 0, 0, 0, 0, 0, start - low, high - end),
        )
        queries = padded.transpose(0, 1).flatten(1, 2)[None]
        if self._mask is None:
            self._mask = self._last_mask(query).repeat_interleave(group, 0)
        first, last = np.searchsorted(self._needed, [branch.rows.start, branch.rows.stop])
        needed = set(((self._needed[first:last] - branch.rows.start + start) // _BLOCK).tolist())
        outputs = []
        for edge in range(low - low % _BLOCK, high, _BLOCK):
            top, bottom, seen = max(edge, low), min(edge + _BLOCK, high), edge + _BLOCK
            block = queries[:, :, (top - low) * group : (bottom - low) * group]
            if edge // _BLOCK in needed:
                mask = self._mask[(top - edge) * group : (bottom - edge) * group, -seen:]
                block = scaled_dot_product_attention(
                    block, keys[:, :, :seen], values[:, :, :seen], mask, scale=scale
                )
            outputs.append(block.reshape(groups, bottom - top, group, -1).transpose(0, 1))
        return torch.cat(outputs)[start - low : end - low].flatten(1, 2)

    def _last_mask(self, like: Tensor) -> Tensor:
        """That of the furthest block. An earlier block's is its right part."""
        keys = torch.arange(self._longest, device=like.device)
        distance = keys[-_BLOCK:, None] - keys
        hidden = (distance < 0) | (distance >= (self._window or self._longest))
        return like.new_zeros(hidden.shape).masked_fill_(hidden, -torch.inf)


def _fused(query: Tensor, context: list[Tensor], scale: float) -> Tensor:
    states = torch.cat(context) if len(context) > 1 else context[0]
    # Not every fused kernel takes grouped heads, and PyTorch would fall back silently.
    states = states.repeat_interleave(2 * query.shape[1] // states.shape[1], 1)
    keys, values = states.transpose(0, 1)[None].chunk(2, 1)
    # Never built in memory: it selects the flash or the memory-efficient kernel.
    mask = causal_lower_right(len(query), len(states))
    queries = query.transpose(0, 1)[None]
    return scaled_dot_product_attention(queries, keys, values, mask, scale=scale)[0].transpose(0, 1)


def _has_fused_causal(tensor: Tensor) -> bool:
    return tensor.is_cuda


def _rounded_up(number: int, step: int) -> int:
    return number + -number % step
