"""A stock backbone's layers, run over a batch of a prefix tree."""

from functools import cache, partial
from typing import Any

import torch
from torch import Tensor
from torch.nn.functional import silu
from torch.utils.checkpoint import checkpoint

from misstep.prm.backends.torch.attention import TreeAttention
from misstep.prm.tree import Batch

Past = list[tuple[Tensor, Tensor]]
"""Each layer's keys and values along the path that the next batch continues."""

_BACKBONES = ("llama", "mistral", "qwen2", "qwen3")
_LENGTH_FREE_ROPE = ("default", "linear", "llama3", "yarn")


def exact_length(backbone: Any) -> float:
    """The longest sequence for which `tree_forward` equals the backbone's own forward pass."""
    config = backbone.config
    device_map = getattr(backbone, "hf_device_map", None) or {}
    offloaded = {"cpu", "disk"} & set(device_map.values())
    if (
        config.model_type not in _BACKBONES
        or backbone.rotary_emb.rope_type not in _LENGTH_FREE_ROPE
        or getattr(config, "quantization_config", None)
        or (offloaded and len(device_map) > 1)
    ):
        return 0
    return getattr(config, "sliding_window", None) or torch.inf


def tree_forward(
    backbone: Any, batch: Batch, past: Past, *, recompute: bool = False
) -> tuple[Tensor, Past]:
    """The final hidden states at the batch's read positions.

    With `recompute`, activations are not kept for the backward pass, but computed again.
    """
    device = backbone.embed_tokens.weight.device
    hidden = backbone.embed_tokens(torch.as_tensor(batch.ids, device=device))
    cos, sin = backbone.rotary_emb(hidden, torch.as_tensor(batch.positions, device=device)[None])

    @cache
    def plan(device: torch.device, last: bool) -> "_Plan":
        return _Plan(batch, cos[0].to(device), sin[0].to(device), last)

    carried = []
    for index, layer in enumerate(backbone.layers):
        hidden = hidden.to(layer.input_layernorm.weight.device)
        step = partial(_layer, layer, plan(hidden.device, layer is backbone.layers[-1]))
        run = partial(checkpoint, step, use_reentrant=False) if recompute else step
        hidden, key, value = run(hidden, past[index] if past else None)
        carried.append((key, value))
    hidden = backbone.norm(hidden.to(backbone.norm.weight.device))
    return hidden, carried if len(batch.carried) else []


class _Plan:
    """What the layers on one device share. The last layer's queries are the reads alone."""

    def __init__(self, batch: Batch, cos: Tensor, sin: Tensor, last: bool) -> None:
        self.attend = TreeAttention(batch, cos, reads_only=last)
        self.queries = torch.as_tensor(batch.reads, device=cos.device) if last else slice(None)
        self.carried = torch.as_tensor(batch.carried, device=cos.device)
        half = sin.shape[-1] // 2
        self._cos = cos[:, None]
        self._sin = torch.cat([-sin[:, :half], sin[:, half:]], -1)[:, None]

    def rotated(self, states: Tensor, rows: Tensor | slice = slice(None)) -> Tensor:
        swapped = states.roll(states.shape[-1] // 2, -1)
        return torch.addcmul(states * self._cos[rows], swapped, self._sin[rows]).to(states.dtype)


def _layer(
    layer: Any, plan: _Plan, hidden: Tensor, past: tuple[Tensor, Tensor] | None
) -> tuple[Tensor, Tensor, Tensor]:
    attention = layer.self_attn
    heads = (-1, attention.head_dim)
    normed = layer.input_layernorm(hidden)
    query = attention.q_proj(normed[plan.queries]).unflatten(1, heads)
    key = attention.k_proj(normed).unflatten(1, heads)
    value = attention.v_proj(normed).unflatten(1, heads)
    if hasattr(attention, "q_norm"):
        query, key = attention.q_norm(query), attention.k_norm(key)
    query, key = plan.rotated(query, plan.queries), plan.rotated(key)
    if past:
        past_key, past_value = past
        key, value = torch.cat([past_key, key]), torch.cat([past_value, value])
    hidden = hidden[plan.queries] + attention.o_proj(
        plan.attend(query, key, value, attention.scaling)
    )
    hidden = hidden + _mlp(layer.mlp, layer.post_attention_layernorm(hidden))
    return hidden, key[plan.carried], value[plan.carried]


def _mlp(mlp: Any, hidden: Tensor) -> Any:
    if torch.is_grad_enabled() or mlp.config.hidden_act != "silu":
        return mlp(hidden)
    # The widest tensors of a layer: in place, two are made instead of four.
    return mlp.down_proj(silu(mlp.gate_proj(hidden), inplace=True).mul_(mlp.up_proj(hidden)))
