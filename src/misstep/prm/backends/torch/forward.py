"""A decoder's layers, run over a batch of a prefix tree."""

from collections.abc import Callable, Sequence
from functools import cache, partial
from typing import Any, NamedTuple, Protocol

import torch
from torch import Tensor
from torch.utils.checkpoint import checkpoint

from misstep.prm.backends.torch.attention import Attention, planned
from misstep.prm.batch import Batch

_BACKBONES = ("granite", "llama", "mistral", "qwen2", "qwen3")
_LENGTH_FREE_ROPE = ("default", "linear", "llama3", "yarn")


class Layer(Protocol):
    device: torch.device
    window: int | None
    """How far back it attends, if not to the start."""
    scale: float
    """The factor of a query's product with a key."""

    def project(self, hidden: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """Queries, keys and values, each shaped (tokens, heads, size)."""

    def finish(self, hidden: Tensor, attended: Tensor) -> Tensor:
        """The layer's output."""


class Network(NamedTuple):
    embed: Callable[[Tensor], Tensor]
    rotary: Callable[[Tensor, Tensor], tuple[Tensor, Tensor]]
    layers: Sequence[Layer]
    norm: Callable[[Tensor], Tensor]
    state_dtype: torch.dtype | None = None
    """Keys and values are rounded to this before they are used."""


def runs_as_tree(config: Any) -> bool:
    """Whether `tree_forward` equals this backbone's own forward pass."""
    return (
        config.model_type in _BACKBONES
        and config.rope_parameters["rope_type"] in _LENGTH_FREE_ROPE
        and not getattr(config, "quantization_config", None)
    )


def window_of(layer: Any) -> int | None:
    """That of a stock layer. Qwen sets one for each layer, and Mistral one for all."""
    attention = layer.self_attn
    for_all = attention.config.sliding_window if attention.config.model_type == "mistral" else None
    return getattr(attention, "sliding_window", for_all)


def multiplier(module: Any, name: str) -> float:
    """Granite scales its "embedding", and what a layer adds to the "residual" stream."""
    return float(getattr(module, f"{name}_multiplier", 1))


def tree_forward(
    network: Network, batch: Batch, *, recompute: bool = False
) -> tuple[Tensor, list[Tensor]]:
    """The final hidden states at the batch's reads, and each layer's keys and values.

    With `recompute`, activations are not kept for the backward pass, but computed again.
    """
    hidden = network.embed(torch.as_tensor(batch.ids))
    cos, sin = network.rotary(hidden, torch.as_tensor(batch.positions, device=hidden.device)[None])

    @cache
    def plan(device: torch.device, window: int | None, last: bool) -> "_Plan":
        turns = cos[0].to(device), sin[0].to(device)
        return _Plan(batch, turns, window, network.state_dtype, last)

    states, pasts = [], [earlier.unbind() for earlier in batch.past]
    for index, layer in enumerate(network.layers):
        step = partial(plan(layer.device, layer.window, layer is network.layers[-1]).run, layer)
        run = partial(checkpoint, step, use_reentrant=False) if recompute else step
        past = [earlier[index].to(layer.device) for earlier in pasts]
        hidden, own = run(hidden.to(layer.device), past)
        states.append(own)
    return network.norm(hidden), states


class _Plan:
    """What layers that are alike share. The last one finishes the reads alone."""

    def __init__(
        self,
        batch: Batch,
        turns: tuple[Tensor, Tensor],
        window: int | None,
        state_dtype: torch.dtype | None,
        last: bool,
    ) -> None:
        cos, sin = turns
        self._half = sin.shape[-1] // 2
        self._cos, self._sin = cos[:, None], sin[:, None, : self._half]
        self._planned = partial(planned, batch, window=window, reads_only=last)
        self._attend: Attention | None = None
        self._rows = torch.as_tensor(batch.reads, device=cos.device) if last else slice(None)
        self._state_dtype = state_dtype

    def run(self, layer: Layer, hidden: Tensor, past: list[Tensor]) -> tuple[Tensor, Tensor]:
        query, key, value = layer.project(hidden)
        # Norms and the rotation leave queries and keys wider than the values.
        query, key = (self._rotated(each).to(value.dtype) for each in (query, key))
        states = torch.cat([key, value], 1).to(self._state_dtype or value.dtype)
        if not len(hidden := hidden[self._rows]):
            return hidden, states
        self._attend = self._attend or self._planned(query, states)
        attended = self._attend(query, states, past, layer.scale)
        return layer.finish(hidden, attended[self._rows]), states

    def _rotated(self, states: Tensor) -> Tensor:
        rotated, half = states * self._cos, self._half
        rotated[..., :half].addcmul_(states[..., half:], self._sin, value=-1)
        rotated[..., half:].addcmul_(states[..., :half], self._sin)
        return rotated
