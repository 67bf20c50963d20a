"""A backbone as transformers loads it: for a GPU, for training, and for other architectures."""

from collections.abc import Iterator
from contextlib import contextmanager
from copy import deepcopy
from typing import Any

import torch
from torch import Tensor
from torch.nn.functional import rms_norm
from transformers import AutoModel
from transformers.integrations import deepspeed

from misstep.errors import InputError
from misstep.llm.checkpoint import EMBEDDINGS, Checkpoint
from misstep.prm.backends.torch import memory
from misstep.prm.backends.torch.forward import Network, multiplier, runs_as_tree, window_of


def load_backbone(checkpoint: Checkpoint, device: str, dtype: torch.dtype) -> Any:
    checkpoint.fetch_weights()
    failure = f"{checkpoint.name} does not fit. Free some, or choose another `device` or `dtype`."
    with checkpoint.reading("the weights"), _unpartitioned(), memory.or_else(failure):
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
        if checkpoint.adapted:
            _adapt(backbone, checkpoint)
    return backbone.eval()


@torch.no_grad()
def _adapt(backbone: Any, adapter: Checkpoint) -> None:
    if not _runs_in_place(backbone) or getattr(backbone.config, "quantization_config", None):
        raise InputError(
            f"The adapter {adapter.name} needs a base that is neither quantised nor offloaded."
        )
    _resize(backbone, adapter)
    for name in adapter.adapted:
        module, _, rest = name.partition(".")
        if module == backbone.base_model_prefix:
            backbone.get_parameter(rest).copy_(adapter.tensor(name))


def _resize(backbone: Any, checkpoint: Checkpoint) -> None:
    """An adapter may bring a larger vocabulary, such as one with a token that marks steps."""
    if EMBEDDINGS in checkpoint.adapted:
        backbone.resize_token_embeddings(len(checkpoint.tensor(EMBEDDINGS)), mean_resizing=False)


def skeleton_of(checkpoint: Checkpoint) -> Any:
    """The backbone with the shapes of its weights, which takes no memory."""
    with checkpoint.reading("config.json"), _unpartitioned(), torch.device("meta"):
        stock: Any = AutoModel
        skeleton = stock.from_config(deepcopy(checkpoint.stock_config), trust_remote_code=False)
    _resize(skeleton, checkpoint)
    return skeleton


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


def _runs_in_place(backbone: Any) -> bool:
    """Whether each weight stays on the device that computes with it."""
    return not any(weight.is_meta for weight in backbone.parameters())


def stock_network(backbone: Any) -> Network | None:
    """None if only its own forward pass will do. Norms and the residual stream are float32."""
    if not (runs_as_tree(backbone.config) and _runs_in_place(backbone)):
        return None
    table, factor = backbone.embed_tokens, multiplier(backbone, "embedding")
    return Network(
        embed=lambda ids: table(ids.to(table.weight.device)).float() * factor,
        rotary=backbone.rotary_emb,
        layers=[_StockLayer(layer) for layer in backbone.layers],
        norm=lambda hidden: _normed(backbone.norm, hidden.to(backbone.norm.weight.device)),
    )


def _normed(norm: Any, rows: Tensor) -> Tensor:
    return rms_norm(rows.float(), norm.weight.shape, norm.weight.float(), norm.variance_epsilon)


class _StockLayer:
    def __init__(self, layer: Any) -> None:
        self._layer, self._share = layer, multiplier(layer, "residual")
        self.device: torch.device = layer.input_layernorm.weight.device
        self._dtype: torch.dtype = layer.input_layernorm.weight.dtype
        self.window, self.scale = window_of(layer), float(layer.self_attn.scaling)

    def project(self, hidden: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        attention = self._layer.self_attn
        normed = _normed(self._layer.input_layernorm, hidden).to(self._dtype)
        query, key, value = (
            project(normed).unflatten(1, (-1, attention.head_dim))
            for project in (attention.q_proj, attention.k_proj, attention.v_proj)
        )
        if hasattr(attention, "q_norm"):
            query, key = _normed(attention.q_norm, query), _normed(attention.k_norm, key)
        return query, key, value

    def finish(self, hidden: Tensor, attended: Tensor) -> Tensor:
        hidden = hidden.add(self._layer.self_attn.o_proj(attended), alpha=self._share)
        normed = _normed(self._layer.post_attention_layernorm, hidden).to(self._dtype)
        return hidden.add(self._layer.mlp(normed), alpha=self._share)
