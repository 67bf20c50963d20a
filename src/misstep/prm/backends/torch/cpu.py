"""Which of oneDNN's matrix products this CPU and this PyTorch can run.

PyTorch has no public way to pack a weight once, so its private calls are used. Each is tried on a
product with a known answer, and where it is missing or wrong a plain one takes its place.
"""

from collections.abc import Callable
from functools import cache

import torch
from torch import Tensor

_TYPICAL_ROWS = 512
_ZERO = 128
"""An int8 product's inputs are unsigned, and this stands for 0."""


def packed(weight: Tensor) -> Tensor:
    result: Tensor = torch.ops.mkldnn._reorder_linear_weight(weight, _TYPICAL_ROWS)
    return result


def packed_product(rows: Tensor, weight: Tensor, bias: Tensor | None, then: str = "none") -> Tensor:
    """`then` is "swish" to apply SiLU before the result is written."""
    result: Tensor = torch.ops.mkldnn._linear_pointwise(rows, weight, bias, then, [], "")
    return result


def packed_product_times(
    rows: Tensor, weight: Tensor, bias: Tensor | None, factor: Tensor
) -> Tensor:
    result: Tensor = torch.ops.mkldnn._linear_pointwise.binary(rows, factor, weight, bias, "mul")
    return result


def packed_int8(weight: Tensor) -> Tensor:
    result: Tensor = torch.ops.onednn.qlinear_prepack(weight, [_TYPICAL_ROWS, weight.shape[1]])
    return result


def int8_product(rows: Tensor, weight: Tensor, scales: Tensor) -> Tensor:
    """In float32, with each output times its scale."""
    # With signed inputs, oneDNN falls back to a reference loop.
    unsigned = rows.view(torch.uint8).bitwise_xor(_ZERO)
    no_offset = torch.zeros(1, dtype=torch.int64)
    result: Tensor = torch.ops.onednn.qlinear_pointwise(
        unsigned, 1.0, _ZERO, weight, scales, no_offset, None, 1.0, 0, torch.float32, "none", [], ""
    )
    return result


@cache
def packs(dtype: torch.dtype) -> bool:
    """Whether weights of this type have a fast packed product."""

    def is_right() -> bool:
        if dtype == torch.bfloat16 and not _has_bfloat16_instructions():
            return False
        rows = torch.full((2, 64), 127, dtype=dtype)
        if dtype == torch.int8:
            # Without VNNI or AMX, sums of such numbers saturate.
            result = int8_product(rows, packed_int8(rows), torch.ones(2))
            return bool((result == 64 * 127**2).all())
        ones = torch.ones_like(rows)
        gate = packed_product(ones, packed(ones), None, "swish")
        return bool((packed_product_times(ones, packed(ones), None, gate) == 64 * 64).all())

    vectors = torch.backends.cpu.get_cpu_capability()
    if dtype == torch.float32 and vectors != "AVX512":
        return False  # With AVX2 alone, PyTorch's own product is faster, by a sixth on Zen 3.
    return vectors.startswith("AVX") and dtype != torch.float16 and _succeeds(is_right)


def _has_bfloat16_instructions() -> bool:
    """On other CPUs with AVX-512, oneDNN emulates them, more slowly than it does float32."""
    return bool(
        torch.cpu._is_avx512_bf16_supported() and torch.ops.mkldnn._is_mkldnn_bf16_supported()
    )


def _succeeds(probe: Callable[[], bool]) -> bool:
    try:
        return probe()
    except (AttributeError, RuntimeError, TypeError):
        return False
