"""A backbone as transformers loads it: for training, several GPUs, and other architectures."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import torch
from torch import Tensor
from transformers import AutoModel
from transformers.integrations import deepspeed

from misstep.errors import InputError
from misstep.llm.checkpoint import Checkpoint
from misstep.prm.backends.torch.forward import Network, runs_as_tree, window_of


def load_backbone(checkpoint: Checkpoint, device: str, dtype: torch.dtype) -> Any:
    checkpoint.fetch_weights()
    with checkpoint.reading("the weights"), _unpartitioned():
        backbone, report = AutoModel.from_pretrained(
            checkpoint.folder,
            config=checkpoint.stock_config,
            dtype=dtype,
            device_map=device,
            trust_remote_code=False,
            weights_only=True,
            output_loading_info=True,
        )
    # transformers would fill these at random.
    refuse_missing(checkpoint, sorted(report["missing_keys"]))
    return backbone.eval()


def skeleton_of(checkpoint: Checkpoint) -> Any:
    """The backbone with the shapes of its weights, which takes no memory."""
    with checkpoint.reading("config.json"), _unpartitioned(), torch.device("meta"):
        stock: Any = AutoModel
        return stock.from_config(checkpoint.stock_config, trust_remote_code=False)


def refuse_missing(checkpoint: Checkpoint, missing: list[str]) -> None:
    if missing:
        raise InputError(f"{checkpoint.name} lacks {len(missing)} weights, such as {missing[0]}.")


@contextmanager
def _unpartitioned() -> Iterator[None]:
    """Once a trainer has set up ZeRO-3, transformers would split any model among the ranks."""
    setting = "_hf_deepspeed_config_weak_ref"
    trainers = vars(deepspeed).get(setting)
    vars(deepspeed)[setting] = None
    try:
        yield
    finally:
        vars(deepspeed)[setting] = trainers


def stock_network(backbone: Any) -> Network | None:
    """None if only its own forward pass will do."""
    device_map = getattr(backbone, "hf_device_map", None) or {}
    is_offloaded = len(device_map) > 1 and {"cpu", "disk"} & set(device_map.values())
    if is_offloaded or not runs_as_tree(backbone.config):
        return None
    embed, norm = backbone.embed_tokens, backbone.norm
    return Network(
        embed=lambda ids: embed(ids.to(embed.weight.device)),
        rotary=backbone.rotary_emb,
        layers=[_StockLayer(layer) for layer in backbone.layers],
        norm=lambda hidden: norm(hidden.to(norm.weight.device)),
    )


class _StockLayer:
    def __init__(self, layer: Any) -> None:
        self._layer = layer
        self.device: torch.device = layer.input_layernorm.weight.device
        self.window = window_of(layer)

    def project(self, hidden: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        attention, normed = self._layer.self_attn, self._layer.input_layernorm(hidden)
        query, key, value = (
            project(normed).unflatten(1, (-1, attention.head_dim))
            for project in (attention.q_proj, attention.k_proj, attention.v_proj)
        )
        if hasattr(attention, "q_norm"):
            query, key = attention.q_norm(query), attention.k_norm(key)
        return query, key, value

    def finish(self, hidden: Tensor, attended: Tensor) -> Tensor:
        hidden = hidden + self._layer.self_attn.o_proj(attended)
        return torch.add(hidden, self._layer.mlp(self._layer.post_attention_layernorm(hidden)))
