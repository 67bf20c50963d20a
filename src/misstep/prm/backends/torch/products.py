"""A linear layer's matrix product, in the fastest form that the CPU has."""

from collections.abc import Callable
from typing import NamedTuple

import torch
from torch import Tensor
from torch.nn.functional import linear, silu

from misstep.prm.backends.torch import cpu

Product = Callable[[Tensor], Tensor]
"""From rows of any floating type to rows of its own."""

_WIDENED_AT_ONCE = 2**22


class Linear(NamedTuple):
    weight: Tensor
    bias: Tensor | None

    def to(self, dtype: torch.dtype) -> "Linear":
        """A copy, so that the file's pages can go."""
        weight = self.weight.to(dtype, copy=True)
        return Linear(weight, None if self.bias is None else self.bias.to(weight, copy=True))


def fused(*parts: Linear) -> Linear:
    """One layer whose outputs are those of all, side by side."""
    biases = [part.bias for part in parts if part.bias is not None]
    return Linear(torch.cat([part.weight for part in parts]), torch.cat(biases) if biases else None)


class Kernels:
    """PyTorch's own product, in the weights' type."""

    def __init__(self, dtype: torch.dtype) -> None:
        self.dtype = dtype

    def product(self, layer: Linear) -> Product:
        weight, bias = layer.to(self.dtype)
        return lambda rows: linear(rows.to(self.dtype), weight, bias)

    def attention(
        self, query: Linear, key: Linear, value: Linear, output: Linear, head_size: int
    ) -> tuple[Product, Product]:
        """The product before the attention, with all heads side by side, and the one after it."""
        return self.product(fused(query, key, value)), self.product(output)

    def mlp(self, gate: Linear, up: Linear, down: Linear, activation: Product | None) -> Product:
        """Without an activation, it is SiLU."""
        gate_of, up_of, down_of = map(self.product, (gate, up, down))
        activated = activation or (lambda rows: silu(rows, inplace=True))
        return lambda rows: down_of(activated(gate_of(rows)).mul_(up_of(rows)))


class Widened(Kernels):
    """For 16-bit weights on a CPU without such products: multiplied in float32, part by part."""

    def product(self, layer: Linear) -> Product:
        weight, bias = layer.to(self.dtype)
        return lambda rows: with_bias(widened_product(rows, weight), bias)


class Packed(Kernels):
    """oneDNN's product, with the weights laid out for it once."""

    def _packed(self, layer: Linear) -> Linear:
        bias = None if layer.bias is None else layer.bias.to(self.dtype, copy=True)
        return Linear(cpu.packed(layer.weight.to(self.dtype)), bias)

    def _in_type(self, product: Product) -> Product:
        # A lone row takes another kernel, which rounds differently.
        return lambda rows: (
            product(rows.to(self.dtype))
            if len(rows) > 1
            else product(rows.to(self.dtype).repeat(2, 1))[:1]
        )

    def product(self, layer: Linear) -> Product:
        packed = self._packed(layer)
        return self._in_type(lambda rows: cpu.packed_product(rows, *packed))

    def mlp(self, gate: Linear, up: Linear, down: Linear, activation: Product | None) -> Product:
        if activation:
            return super().mlp(gate, up, down, activation)
        packed_gate, packed_up, packed_down = map(self._packed, (gate, up, down))

        def run(rows: Tensor) -> Tensor:
            gated = cpu.packed_product(rows, *packed_gate, then="swish")
            inner = cpu.packed_product_times(rows, *packed_up, factor=gated)
            return cpu.packed_product(inner, *packed_down)

        return self._in_type(run)


def widened_product(rows: Tensor, weight: Tensor) -> Tensor:
    rows, parts = rows.float(), torch.split(weight, max(_WIDENED_AT_ONCE // weight.shape[1], 1))
    return torch.cat([linear(rows, part.float()) for part in parts], 1)


def with_bias(rows: Tensor, bias: Tensor | None) -> Tensor:
    return rows if bias is None else rows.add_(bias)
