"""Where a model runs, and in which precision."""

import os

import torch

from misstep.errors import InputError

DTYPES = {
    "float32": torch.float32,
    "bfloat16": torch.bfloat16,
    "float16": torch.float16,
    "int8": torch.int8,
}


def choose_device(name: str | None) -> str:
    """A device's name, or "auto" for one or all of several GPUs, as the model's size decides."""
    gpus = torch.cuda.device_count()
    rank = os.environ.get("LOCAL_RANK", "")
    if name is None and gpus > 1 and rank.isdigit():
        return f"cuda:{int(rank) % gpus}"  # One of a trainer's processes, each with its own GPU.
    if name in (None, "auto"):
        other = "mps" if torch.backends.mps.is_available() else "cpu"
        return "auto" if gpus > 1 else "cuda" if gpus else other
    try:
        torch.zeros(1, device=name).item()
    except (RuntimeError, AssertionError, ImportError):
        raise InputError(
            f'There is no device "{name}" here. Try cpu, cuda, cuda:1 or mps.'
        ) from None
    return kind_of(str(name)) if kind_of(str(name)) in ("cpu", "mps") else str(name)


def kind_of(device: str) -> str:
    """Its name without a number."""
    return "cuda" if device == "auto" else device.partition(":")[0]


def is_cpu(device: str) -> bool:
    return kind_of(device) == "cpu"


def named_dtype(name: str) -> torch.dtype:
    name = str(name).removeprefix("torch.")
    if name not in DTYPES:
        raise InputError(f"`dtype` is one of {', '.join(DTYPES)}, not {name}.")
    return DTYPES[name]


def name_of(dtype: torch.dtype) -> str:
    return str(dtype).removeprefix("torch.")


def native_dtype(device: str) -> torch.dtype:
    """The one in which stock PyTorch is fast there."""
    if is_cpu(device):
        return torch.float32
    if kind_of(device) == "cuda" and not torch.cuda.is_bf16_supported(including_emulation=False):
        return torch.float16
    return torch.bfloat16
