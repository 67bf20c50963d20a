"""Attention over a batch of a prefix tree: each branch attends to its own path.

Tensors are shaped (tokens, heads, size). States are the keys' heads, then the values'.
"""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import cache
from typing import Protocol

import numpy as np
import torch
from torch import Tensor
from torch.nn.attention import SDPBackend, sdpa_kernel
from torch.nn.attention.bias import causal_lower_right
from torch.nn.functional import scaled_dot_product_attention

from misstep.prm.batch import Batch, Branch

_BLOCK = 64
_QUERY_ROWS = 8


class Attention(Protocol):
    """Planned once for a batch, and used by every layer that is alike."""

    def __call__(
        self, query: Tensor, states: Tensor, past: Sequence[Tensor], scale: float
    ) -> Tensor:
        """A row for each token, with its heads side by side."""


@contextmanager
def without_cudnn() -> Iterator[None]:
    """cuDNN plans each new shape for 55 ms or more, and nearly every solution has its own."""
    with sdpa_kernel([SDPBackend.FLASH_ATTENTION, SDPBackend.EFFICIENT_ATTENTION, SDPBackend.MATH]):
        yield


def planned(
    batch: Batch, query: Tensor, states: Tensor, window: int | None, *, reads_only: bool
) -> Attention:
    """For tensors like these. With `reads_only`, the results at other tokens may be wrong."""
    if not has_fused_kernels(query.device) or batch.positions.max() >= (window or np.inf):
        return _InBlocks(batch, query, states, window, reads_only)
    if takes_one_call(query.device, query.dtype, query.shape[-1]):
        return _InOneCall(batch, query.device)
    return _ByBranch(batch)


def has_fused_kernels(device: torch.device) -> bool:
    return device.type == "cuda"


@cache
def takes_one_call(device: torch.device, dtype: torch.dtype, head_size: int) -> bool:
    """`varlen_attn` needs a recent PyTorch, 16 bits and a GPU that has FlashAttention."""
    # Two queries see the first two and all of three equal keys, whose values are 0, 2 and 4.
    query = torch.zeros(2, 2, head_size, device=device, dtype=dtype)
    states = torch.tensor([0, 2, 4]).to(query)[:, None, None].repeat(1, 2, head_size)
    ends = [torch.tensor([0, end], device=device, dtype=torch.int32) for end in (2, 3)]
    try:
        means = _varlen(query, states, (ends[0], ends[1], 2, 3), 1.0)
    except Exception:  # Each release of PyTorch refuses in its own way.
        return False
    return means.float().mean((1, 2)).round(decimals=1).tolist() == [1, 2]


def _varlen(
    query: Tensor, states: Tensor, lengths: tuple[Tensor, Tensor, int, int], scale: float
) -> Tensor:
    from torch.nn.attention.varlen import varlen_attn

    keys, values = states.chunk(2, 1)
    # This window is the causal mask, with a branch's last query at its last key.
    output = varlen_attn(
        query, keys, values, *lengths, scale=scale, window_size=(-1, 0), enable_gqa=True
    )
    assert isinstance(output, Tensor)
    return output


class _InOneCall:
    """Each branch's keys and values are gathered behind those of the branch before it."""

    def __init__(self, batch: Batch, device: torch.device) -> None:
        self._rows = torch.as_tensor(batch.context_rows(), device=device)
        queries = [rows.stop - rows.start for rows, *_ in batch.branches]
        keys = [branch.end for branch in batch.branches]
        ends = torch.tensor([[0, *queries], [0, *keys]]).cumsum(1).int()
        self._lengths = ends[0].to(device), ends[1].to(device), max(queries), max(keys)

    def __call__(
        self, query: Tensor, states: Tensor, past: Sequence[Tensor], scale: float
    ) -> Tensor:
        gathered = torch.cat([states, *past]).index_select(0, self._rows)
        return _varlen(query, gathered, self._lengths, scale).flatten(1)


class _ByBranch:
    """A fused call for each branch."""

    def __init__(self, batch: Batch) -> None:
        self._branches = batch.branches

    def __call__(
        self, query: Tensor, states: Tensor, past: Sequence[Tensor], scale: float
    ) -> Tensor:
        # Not every kernel takes grouped heads. So each group of query heads becomes an entry of
        # the kernel's batch, and shares its keys through a view.
        queries = _in_groups(query, states).permute(1, 2, 0, 3)
        outputs = []
        for branch in self._branches:
            context = torch.cat(_context(branch, states, past), 1)
            keys, values = context[:, None].expand(-1, queries.shape[1], -1, -1).chunk(2)
            # This mask selects the flash or the memory-efficient kernel, and is never filled in.
            mask = causal_lower_right(branch.end - branch.depth, branch.end)
            own = queries[:, :, branch.rows]
            output = scaled_dot_product_attention(own, keys, values, mask, scale=scale)
            outputs.append(output.permute(2, 0, 1, 3))
        return torch.cat(outputs).flatten(1)


class _InBlocks:
    """A mask saves no work, so queries go in blocks that each stop at their own last key.

    The blocks lie at fixed positions, and are padded. A token's sums are then rounded alike,
    however its sequence was cut into batches. In 16 or 8 bits, a last digit would grow.
    """

    def __init__(
        self, batch: Batch, query: Tensor, states: Tensor, window: int | None, reads_only: bool
    ) -> None:
        self._branches = batch.branches
        self._needed = batch.reads if reads_only else np.arange(len(batch.ids))
        longest = _rounded_up(int(batch.positions.max()) + 1, _BLOCK)
        keys = torch.arange(longest, device=query.device)
        distance = keys[-_BLOCK:, None] - keys
        hidden = (distance < 0) | (distance >= (window or longest))
        # The query heads that share a key head become further rows of it.
        hidden = hidden.repeat_interleave(2 * query.shape[1] // states.shape[1], 0)
        self._mask = query.new_zeros(hidden.shape).masked_fill_(hidden, -torch.inf)
        """That of the furthest block. An earlier block's is its right part."""

    def __call__(
        self, query: Tensor, states: Tensor, past: Sequence[Tensor], scale: float
    ) -> Tensor:
        queries = _in_groups(query, states).transpose(0, 1)
        outputs = [
            output.transpose(0, 1)
            for branch in self._branches
            for output in self._blocks(branch, queries, _context(branch, states, past), scale)
        ]
        return torch.cat(outputs).flatten(1)

    def _blocks(
        self, branch: Branch, queries: Tensor, context: list[Tensor], scale: float
    ) -> Iterator[Tensor]:
        """Queries and results are shaped (key heads, tokens, query heads of each, size)."""
        start, end = branch.depth, branch.end
        low, high = start - start % _QUERY_ROWS, _rounded_up(end, _QUERY_ROWS)
        heads, _, group, size = queries.shape
        filler = queries.new_zeros(2 * heads, -end % _BLOCK, size)
        keys, values = torch.cat([*context, filler], 1)[None].chunk(2, 1)
        before, after = (
            queries.new_zeros(heads, n, group, size) for n in (start - low, high - end)
        )
        queries = torch.cat([before, queries[:, branch.rows], after], 1)
        first, last = np.searchsorted(self._needed, [branch.rows.start, branch.rows.stop])
        needed = set(((self._needed[first:last] - branch.rows.start + start) // _BLOCK).tolist())
        for edge in range(low - low % _BLOCK, high, _BLOCK):
            top, bottom, seen = max(edge, low), min(edge + _BLOCK, high), edge + _BLOCK
            block = queries[:, top - low : bottom - low]
            if edge // _BLOCK in needed:
                mask = self._mask[(top - edge) * group : (bottom - edge) * group, -seen:]
                rows, own = block.flatten(1, 2)[None], (keys[:, :, :seen], values[:, :, :seen])
                block = scaled_dot_product_attention(rows, *own, mask, scale=scale)
                block = block.reshape(heads, bottom - top, group, size)
            yield block[:, max(start - top, 0) : end - top]


def _in_groups(query: Tensor, states: Tensor) -> Tensor:
    """Shaped (tokens, key heads, query heads of each, size)."""
    return torch.unflatten(query, 1, (states.shape[1] // 2, -1))


def _context(branch: Branch, states: Tensor, past: Sequence[Tensor]) -> list[Tensor]:
    """The pieces of a branch's states, each with its heads first."""
    return [(states if n is None else past[n])[rows].transpose(0, 1) for n, rows in branch.context]


def _rounded_up(number: int, step: int) -> int:
    return number + -number % step
