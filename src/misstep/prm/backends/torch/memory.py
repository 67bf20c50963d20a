"""What a model will take, against what is free."""

from pathlib import Path
from typing import Any

import psutil
import torch

from misstep.errors import InputError
from misstep.prm.backends.torch.devices import is_cpu, name_of

DEFAULT_CACHE_BYTES = 10**9
DEFAULT_CACHE_TOKENS = 32_768
"""Keeps a small model's cache in proportion to it."""

_CONTROL_GROUP = Path("/sys/fs/cgroup")
# Loading holds a layer beside its packed copy. A batch's activations take less.
_LAYERS_IN_TRANSIT = 2


def free_bytes(device: str) -> int | None:
    """None where it is not known. Over several GPUs, transformers offloads what does not fit."""
    if device.startswith("cuda"):
        unused = torch.cuda.memory_reserved(device) - torch.cuda.memory_allocated(device)
        return torch.cuda.mem_get_info(torch.device(device))[0] + unused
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


def weight_bytes(skeleton: Any, dtype: torch.dtype) -> int:
    weights: int = skeleton.num_parameters(exclude_embeddings=True)
    layer = weights // int(getattr(skeleton.config, "num_hidden_layers", 1))
    unquantised: int = skeleton.num_parameters() - weights + _LAYERS_IN_TRANSIT * layer
    return weights * dtype.itemsize + unquantised * max(dtype.itemsize, 2)


def refuse_too_large(
    model: str, needs: dict[torch.dtype, int], dtype: torch.dtype, cache: int, free: int
) -> None:
    """`needs` has the bytes of the weights in each precision that could be used."""
    if needs[dtype] + cache <= free:
        return
    fitting = [each for each in needs if needs[each] + cache <= free]
    if needs[dtype] <= free:
        advice = f"A smaller --cache-bytes would fit: the weights take {_gb(needs[dtype])}."
    elif fitting:
        flags = (f"--dtype {name_of(each)} ({_gb(needs[each] + cache)})" for each in fitting)
        advice = f"It would fit with {' or '.join(flags)}."
    else:
        smallest = min(needs, key=needs.__getitem__)
        advice = (
            f"Even --dtype {name_of(smallest)} needs {_gb(needs[smallest])}. Free some, or use "
            "another --device, or a server with -m vllm:NAME."
        )
    raise InputError(
        f"{model} needs {_gb(needs[dtype] + cache)} of memory in {name_of(dtype)}, and "
        f"{_gb(free)} are free. {advice}"
    )


def _gb(size: int) -> str:
    return f"{size / 1e9:,.1f} GB"
