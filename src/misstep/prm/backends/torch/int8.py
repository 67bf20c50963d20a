"""Products in 8 bits, with a scale for each token and each output, and no calibration data.

A few activations are huge, and would leave no precision for the rest. So inputs and weights are
both rotated by a Hadamard matrix, which spreads those over a block and leaves the product as it is.
"""

import math
from functools import cache, reduce
from typing import NamedTuple

import torch
from torch import Tensor
from torch.linalg import vector_norm
from torch.nn.functional import silu

from misstep.prm.backends.torch import cpu
from misstep.prm.backends.torch.products import (
    Kernels,
    Linear,
    Product,
    fused,
    widened_product,
    with_bias,
)

_BLOCK = 64
_LARGEST = 127
_TINY = 1e-20
_QUANTISED_AT_ONCE = 2**20
_INNER_UNITS = 4_096
_MOST_BALANCING = 4.0
_ROUNDER = 2**23
"""From here on, a float32 is a whole number, which stands in its lowest bits."""


class Int8(Kernels):
    def product(self, layer: Linear) -> Product:
        matrix = _Matrix(layer)
        return lambda rows: matrix.times(_inputs(rows))

    def attention(
        self, query: Linear, key: Linear, value: Linear, output: Linear, head_size: int
    ) -> tuple[Product, Product]:
        """Attention only averages values. So if they are made rotated, its result is too."""
        block = _block_for(head_size)
        bias = None if value.bias is None else _rotated(value.bias[None], block)[0]
        rotated = Linear(_rotated(value.weight.T, block).T, bias)
        matrix = _Matrix(output, block=block)
        return self.product(fused(query, key, rotated)), lambda rows: matrix.times(_quantised(rows))

    def mlp(self, gate: Linear, up: Linear, down: Linear, activation: Product | None) -> Product:
        """In parts of its inner units: each has scales of its own, and stays in the CPU's cache."""
        balance, parts = _balance(gate, up, down), []
        for start in range(0, len(balance), _INNER_UNITS):
            units = slice(start, start + _INNER_UNITS)
            onward = Linear(down.weight[:, units], down.bias if start == 0 else None)
            parts.append(
                (
                    _Matrix(_outputs_of(gate, units)),
                    _Matrix(_outputs_of(up, units), outputs=1 / balance[units]),
                    _Matrix(onward, inputs=balance[units]),
                )
            )
        activated = activation or (lambda rows: silu(rows, inplace=True))

        def run(rows: Tensor) -> Tensor:
            inputs = _inputs(rows)
            changes = (
                down.times(_inputs(activated(gate.times(inputs)).mul_(up.times(inputs))))
                for gate, up, down in parts
            )
            return reduce(Tensor.add_, changes)

        return run


class _Inputs(NamedTuple):
    rows: Tensor
    """Bytes, or still float32 where int8 has no fast product."""
    scales: Tensor | float


def _inputs(rows: Tensor) -> _Inputs:
    fastest = torch.bfloat16 if cpu.packs(torch.bfloat16) else torch.float32
    return _quantised(_rotated(rows, _block_for(rows.shape[1]), fastest))


def _quantised(rows: Tensor) -> _Inputs:
    """`rows` is overwritten."""
    if not cpu.packs(torch.int8):
        return _Inputs(rows, 1.0)
    scales = _scales_of(rows)
    # One pass scales, shifts and rounds.
    offsets = rows.new_full(rows.shape[1:], _ROUNDER + cpu.INT8_ZERO)
    torch.addcmul(offsets, rows, 1 / scales, out=rows)
    return _Inputs(rows.view(torch.int32).to(torch.uint8), scales)


class _Matrix:
    def __init__(
        self,
        layer: Linear,
        *,
        inputs: Tensor | float = 1.0,
        outputs: Tensor | float = 1.0,
        block: int | None = None,
    ) -> None:
        """`inputs` and `outputs` are factors for the weight's columns and for its rows."""
        width = layer.weight.shape[1]
        block = block or _block_for(width)
        whole = torch.empty(layer.weight.shape, dtype=torch.int8)
        scales = torch.empty(len(layer.weight), dtype=torch.float32)
        step = max(_QUANTISED_AT_ONCE // width, 1)
        for start in range(0, len(layer.weight), step):
            rows = slice(start, start + step)
            rotated = _rotated(layer.weight[rows].float() * inputs, block)
            whole[rows], scales[rows] = _rounded(rotated)
        scales *= outputs / block
        self._bias = None if layer.bias is None else layer.bias.float() * outputs
        self._product: Product = (
            cpu.Int8Weight(whole, scales).times
            if cpu.packs(torch.int8)
            else lambda rows: widened_product(rows, whole).mul_(scales)
        )

    def times(self, inputs: _Inputs) -> Tensor:
        return with_bias(self._product(inputs.rows).mul_(inputs.scales), self._bias)


def _outputs_of(layer: Linear, units: slice) -> Linear:
    return Linear(layer.weight[units], None if layer.bias is None else layer.bias[units])


def _balance(gate: Linear, up: Linear, down: Linear) -> Tensor:
    """A factor for each inner unit, to be moved from its activation to its weights in `down`.

    The weights that make a unit tell how large it gets. Evening that out lessens the rounding.
    """
    made = _norms(gate.weight, 1) * _norms(up.weight, 1)
    factors = (made / _norms(down.weight, 0)).sqrt()
    return (factors / factors.median()).clamp(1 / _MOST_BALANCING, _MOST_BALANCING)


def _norms(weight: Tensor, dim: int) -> Tensor:
    parts = torch.split(weight, max(_QUANTISED_AT_ONCE // weight.shape[dim], 1), 1 - dim)
    return torch.cat([vector_norm(part.float(), dim=dim) for part in parts]).clamp(min=1e-9)


def _rounded(weight: Tensor) -> tuple[Tensor, Tensor]:
    """Whole numbers, and the scale of each row. `weight` is overwritten."""
    scales = _scales_of(weight)
    if cpu.packs(torch.int8) and not cpu.takes_full_int8_range():
        # Rounding can take a sum from 127 to 128, and 128 × 255 still fits.
        scales = torch.maximum(scales, _scales_of(weight[:, :-1:2] + weight[:, 1::2]))
    return weight.div_(scales).round_().to(torch.int8), scales[:, 0]


def _scales_of(rows: Tensor) -> Tensor:
    largest = torch.maximum(rows.amax(1, keepdim=True), -rows.amin(1, keepdim=True))
    return largest.clamp_(min=_TINY).div_(_LARGEST)


def _block_for(width: int) -> int:
    return math.gcd(width, _BLOCK)


def _rotated(rows: Tensor, block: int, dtype: torch.dtype = torch.float32) -> Tensor:
    """In float32, and longer by the root of the block's size."""
    blocks, matrix = rows.to(dtype).reshape(-1, block), _hadamard(block, dtype)
    product = cpu.packed_product(blocks, matrix, None) if cpu.packs(dtype) else blocks @ matrix
    return product.view(rows.shape).float()


@cache
def _hadamard(size: int, dtype: torch.dtype) -> Tensor:
    matrix = torch.ones(1, 1, dtype=dtype)
    while len(matrix) < size:
        matrix = torch.kron(matrix, torch.tensor([[1, 1], [1, -1]], dtype=dtype))
    return cpu.packed(matrix) if cpu.packs(dtype) else matrix
