"""Which of oneDNN's matrix products this CPU and this PyTorch can run.

PyTorch has no public way to pack a weight once, so its private calls are used. Each is tried on a
product with a known answer, and where it is missing or wrong a plain one takes its place.
"""

from collections.abc import Callable
from functools import cache

import torch
from torch import Tensor

_TYPICAL_ROWS = 512
INT8_ZERO = 128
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


class Int8Weight:
    """Whole numbers, and a scale for each output."""

    def __init__(self, weight: Tensor, scales: Tensor) -> None:
        self._packed = torch.ops.onednn.qlinear_prepack(weight, [_TYPICAL_ROWS, weight.shape[1]])
        self._scales, self._zero = scales, torch.zeros(1, dtype=torch.int64)
        # Told of the inputs' zero, oneDNN would work this out anew in every call.
        sums = torch.from_numpy(weight.numpy().sum(1, dtype="int32"))  # torch.sum would widen it.
        self._offsets = -INT8_ZERO * scales * sums

    def times(self, rows: Tensor) -> Tensor:
        """In float32. Signed rows would take a reference loop."""
        weight = self._packed, self._scales, self._zero, self._offsets
        result: Tensor = torch.ops.onednn.qlinear_pointwise(
            rows, 1.0, 0, *weight, 1.0, 0, torch.float32, "none", [], ""
        )
        return result


@cache
def takes_full_int8_range() -> bool:
    """Without VNNI or AMX, the products of two neighbouring weights are added in 16 bits.

    Inputs reach 255, so the sum of those two weights must then stay within ±127.
    """
    return _int8_is_exact([127, 127])


def _int8_is_exact(pair: list[int]) -> bool:
    weight = torch.tensor(pair, dtype=torch.int8).repeat(64, 32)
    rows = torch.tensor([[255, 255], [255, 0], [0, 255]], dtype=torch.uint8).repeat(1, 32)
    result = Int8Weight(weight, torch.ones(len(weight))).times(rows)
    return torch.equal(result, (rows.float() - INT8_ZERO) @ weight.float().T)


@cache
def packs(dtype: torch.dtype) -> bool:
    """Whether weights of this type have a fast packed product."""

    def is_right() -> bool:
        if dtype == torch.bfloat16 and not _has_bfloat16_instructions():
            return False
        if dtype == torch.int8:
            return _int8_is_exact([127, -127]) and _int8_is_exact([-64, -63])
        ones = torch.ones(2, 64, dtype=dtype)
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
