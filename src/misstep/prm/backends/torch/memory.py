"""What a model will take, against what is free."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import psutil
import torch

from misstep.errors import InputError
from misstep.prm.backends.torch.devices import is_cpu, kind_of, name_of
from misstep.prm.backends.torch.forward import runs_as_tree

DEFAULT_CACHE_BYTES = 10**9
DEFAULT_CACHE_TOKENS = 32_768
"""Keeps a small model's cache in proportion to it."""

_CONTROL_GROUP = Path("/sys/fs/cgroup")
# Loading holds a layer beside its packed copy. A small batch's activations take less.
_LAYERS_IN_TRANSIT = 2
_SIGNS = ("out of memory", "can't allocate memory", "ALLOC_FAILED", "Invalid buffer size")


@contextmanager
def as_memory_error() -> Iterator[None]:
    """Each device and library has an error of its own for a lack of memory."""
    try:
        yield
    except RuntimeError as error:
        if isinstance(error, torch.OutOfMemoryError) or any(sign in str(error) for sign in _SIGNS):
            raise MemoryError from None
        raise


@contextmanager
def or_else(advice: str) -> Iterator[None]:
    try:
        with as_memory_error():
            yield
    except MemoryError:
        raise InputError(f"The device ran out of memory. {advice}") from None


def free_bytes(device: str) -> int | None:
    """None where it is not known. For "auto", what all GPUs have."""
    if device == "auto":
        return sum(free_bytes(gpu) or 0 for gpu in _gpus())
    if kind_of(device) == "cuda":
        unused = torch.cuda.memory_reserved(device) - torch.cuda.memory_allocated(device)
        return torch.cuda.mem_get_info(torch.device(device))[0] + unused
    if kind_of(device) == "mps":
        return torch.mps.recommended_max_memory() - torch.mps.current_allocated_memory()
    if not is_cpu(device):
        return None
    available: int = psutil.virtual_memory().available
    try:
        # A container sees its host's memory, and is killed at its own limit.
        limit = int((_CONTROL_GROUP / "memory.max").read_text())
        used = dict(map(str.split, (_CONTROL_GROUP / "memory.stat").read_text().splitlines()))
        return min(available, limit - int(used["anon"]))
    except (OSError, ValueError):
        return available


def _gpus() -> list[str]:
    return [f"cuda:{number}" for number in range(torch.cuda.device_count())]


def weight_bytes(skeleton: Any, dtype: torch.dtype) -> int:
    weights: int = skeleton.num_parameters(exclude_embeddings=True)
    layer = weights // int(getattr(skeleton.config, "num_hidden_layers", 1))
    unquantised: int = skeleton.num_parameters() - weights + _LAYERS_IN_TRANSIT * layer
    return weights * dtype.itemsize + unquantised * max(dtype.itemsize, 2)


def placed(
    model: str, skeleton: Any, device: str, dtype: torch.dtype, cache: int | None
) -> tuple[str, int]:
    """The device for a model, and the bytes for its cache. Raises if it would not fit.

    "auto" becomes the first GPU that has room. By default the cache takes at most half of what the
    weights leave.
    """
    usual = DEFAULT_CACHE_BYTES if cache is None else cache
    weights = weight_bytes(skeleton, dtype)
    if device == "auto":
        device = next((gpu for gpu in _gpus() if (free_bytes(gpu) or 0) >= weights + usual), device)
    free = free_bytes(device)
    # The skeleton does not tell how small weights are that were stored quantised.
    if free is None or getattr(skeleton.config, "quantization_config", None):
        return device, usual
    if weights + (cache or 0) > free:
        raise InputError(
            f"{model} needs {gigabytes(weights + (cache or 0))} of memory in {name_of(dtype)}, and "
            f"{gigabytes(free)} are free. {_advice(skeleton, device, dtype, cache or 0)}"
        )
    return device, min(usual, (free - weights) // 2) if cache is None else cache


def _advice(skeleton: Any, device: str, dtype: torch.dtype, cache: int) -> str:
    if (weights := weight_bytes(skeleton, dtype)) <= (free_bytes(device) or 0):
        return f"A smaller `cache_bytes` would fit: the weights take {gigabytes(weights)}."
    places = dict.fromkeys([device, *(["auto"] if _gpus()[1:] else []), "cpu"])
    precisions = dict.fromkeys([dtype, dtype if dtype.itemsize <= 2 else torch.bfloat16])
    for place in places:
        has_int8 = is_cpu(place) and runs_as_tree(skeleton.config)
        fitting = [
            " ".join(
                [
                    *([f"`device='{place}'`"] if place != device else []),
                    *([f"`dtype='{name_of(each)}'`"] if each != dtype else []),
                    f"({gigabytes(needed)})",
                ]
            )
            for each in precisions | ({torch.int8: None} if has_int8 else {})
            if (needed := weight_bytes(skeleton, each) + cache) <= (free_bytes(place) or 0)
        ]
        if fitting:
            return f"It would fit with {' or '.join(fitting)}."
    return "No `dtype` or `device` would fit. Free some, or use a server, with the spec vllm:NAME."


def gigabytes(size: int) -> str:
    return f"{size / 1e9:,.1f} GB"
