"""A checkpoint → layers made for scoring on a CPU, read one weight at a time.

Only the matrix products are in the chosen precision. Norms and the residual stream are float32.
"""

from typing import Any

import torch
from torch import Tensor
from torch.linalg import vector_norm

from misstep.errors import InputError
from misstep.llm.checkpoint import Checkpoint
from misstep.prm.backends.torch import cpu
from misstep.prm.backends.torch.forward import Network, multiplier, window_of
from misstep.prm.backends.torch.int8 import Int8
from misstep.prm.backends.torch.products import Kernels, Linear, Packed, Product, Widened
from misstep.prm.backends.torch.stock import refuse_missing
from misstep.support.progress import progress_bar


def load_network(checkpoint: Checkpoint, skeleton: Any, dtype: torch.dtype) -> Network:
    weights, kernels = _Weights(checkpoint, skeleton), _kernels(dtype)
    checkpoint.fetch_weights()
    # A copy, like every weight, since its file may be overwritten while the model is in use.
    table = weights.tensor(skeleton.embed_tokens).clone()
    layers = []
    with progress_bar("Loading", len(skeleton.layers)) as advance:
        for layer in skeleton.layers:
            layers.append(_Layer(layer, weights, kernels))
            advance()
    return Network(
        embed=lambda ids: table[ids].float() * multiplier(skeleton, "embedding"),
        rotary=type(skeleton.rotary_emb)(skeleton.config),
        layers=layers,
        norm=weights.norm(skeleton.norm),
        state_dtype=state_dtype(dtype),
    )


def state_dtype(dtype: torch.dtype) -> torch.dtype:
    return torch.bfloat16 if dtype == torch.int8 else dtype


def _kernels(dtype: torch.dtype) -> Kernels:
    if dtype == torch.int8:
        return Int8(dtype)
    if cpu.packs(dtype):
        return Packed(dtype)
    return Kernels(dtype) if dtype == torch.float32 else Widened(dtype)


class _Weights:
    """The stored weights of a skeleton's modules."""

    def __init__(self, checkpoint: Checkpoint, skeleton: Any) -> None:
        self._checkpoint = checkpoint
        stored = {name.removeprefix("model."): name for name in checkpoint.weights}
        shapes = dict(skeleton.named_parameters())
        refuse_missing(checkpoint, sorted(shapes.keys() - stored.keys()))
        self._names = {shape: stored[name] for name, shape in shapes.items()}

    def tensor(self, module: Any, part: str = "weight") -> Tensor:
        wanted = getattr(module, part)
        name = self._names[wanted]
        tensor = self._checkpoint.tensor(name)
        if tensor.shape != wanted.shape or not tensor.is_floating_point():
            raise InputError(
                f"{self._checkpoint.name}: {name} is {list(tensor.shape)} of {tensor.dtype}, and "
                f"config.json calls for {list(wanted.shape)} of floating-point numbers."
            )
        return tensor

    def linear(self, module: Any) -> Linear:
        bias = None if module.bias is None else self.tensor(module, "bias")
        return Linear(self.tensor(module), bias)

    def norm(self, module: Any) -> Product:
        weight = self.tensor(module).to(torch.float32, copy=True)
        epsilon = module.variance_epsilon

        def normed(rows: Tensor) -> Tensor:
            """On a CPU, `rms_norm` makes twice as many passes."""
            squares: Tensor = vector_norm(rows, dim=-1, keepdim=True).square_()
            return (rows * weight).mul_(squares.div_(len(weight)).add_(epsilon).rsqrt_())

        return normed


class _Layer:
    device = torch.device("cpu")

    def __init__(self, stock: Any, weights: _Weights, kernels: Kernels) -> None:
        attention, mlp = stock.self_attn, stock.mlp
        self.window, self.scale = window_of(stock), attention.scaling
        self._share = multiplier(stock, "residual")
        inputs = attention.q_proj, attention.k_proj, attention.v_proj
        self._head_size = attention.head_dim
        self._heads = [module.out_features // self._head_size for module in inputs]
        self._before_attention = weights.norm(stock.input_layernorm)
        query, key, value, output = map(weights.linear, (*inputs, attention.o_proj))
        self._projected, self._mixed = kernels.attention(query, key, value, output, self._head_size)
        self._head_norms = (
            (weights.norm(attention.q_norm), weights.norm(attention.k_norm))
            if hasattr(attention, "q_norm")
            else None
        )
        self._before_mlp = weights.norm(stock.post_attention_layernorm)
        gate, up, down = map(weights.linear, (mlp.gate_proj, mlp.up_proj, mlp.down_proj))
        activation = None if mlp.config.hidden_act == "silu" else mlp.act_fn
        self._mlp = kernels.mlp(gate, up, down, activation)

    def project(self, hidden: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        # A CPU attends no faster in 16 bits.
        projected = self._projected(self._before_attention(hidden)).float()
        heads = projected.view(len(hidden), -1, self._head_size)
        query, key, value = heads.split_with_sizes(self._heads, 1)
        if self._head_norms:
            of_queries, of_keys = self._head_norms
            query, key = of_queries(query), of_keys(key)
        return query, key, value

    def finish(self, hidden: Tensor, attended: Tensor) -> Tensor:
        hidden.add_(self._mixed(attended), alpha=self._share)
        return hidden.add_(self._mlp(self._before_mlp(hidden)), alpha=self._share)
