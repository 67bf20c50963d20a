"""A checkpoint → a stock backbone and our own head, on a device."""

from typing import Any

import torch
from torch import nn
from transformers import AutoModel

from misstep.errors import InputError
from misstep.llm.checkpoint import Checkpoint
from misstep.prm.families.base import Head

_DTYPES = {"float32": torch.float32, "bfloat16": torch.bfloat16, "float16": torch.float16}


def choose_device(name: str | None) -> str:
    """A device's name, or "auto" to spread over several GPUs."""
    gpus = torch.cuda.device_count()
    if name in (None, "auto"):
        other = "mps" if torch.backends.mps.is_available() else "cpu"
        return "auto" if gpus > 1 else "cuda" if gpus else other
    try:
        torch.empty(1, device=name)
    except (RuntimeError, AssertionError, ImportError):
        raise InputError(
            f'There is no device "{name}" here. Try cpu, cuda, cuda:1 or mps.'
        ) from None
    return str(name)


def choose_dtype(name: str | None, device: str) -> torch.dtype:
    if name is None:
        if device == "cpu":
            return torch.float32  # On most CPUs, 16-bit products are several times slower.
        old_gpu = device != "mps" and not torch.cuda.is_bf16_supported(including_emulation=False)
        return torch.float16 if old_gpu else torch.bfloat16
    name = str(name).removeprefix("torch.")
    if name not in _DTYPES:
        raise InputError(f"--dtype is one of {', '.join(_DTYPES)}, not {name}.")
    return _DTYPES[name]


def load_backbone(checkpoint: Checkpoint, device: str, dtype: torch.dtype) -> Any:
    checkpoint.fetch_weights()
    with checkpoint.reading("the weights"):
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
    if missing := sorted(report["missing_keys"]):
        raise InputError(f"{checkpoint.name} lacks {len(missing)} weights, such as {missing[0]}.")
    return backbone.eval()


def load_head(checkpoint: Checkpoint, head: Head) -> nn.Sequential:
    """In float32 on the CPU: it sees only the few rows that are read."""
    layers: list[nn.Module] = []
    width = checkpoint.stock_config.hidden_size
    for name in head.layers:
        weight = checkpoint.tensor(_stored_name(checkpoint, f"{name}.weight"))
        weight = weight[list(head.rows)] if head.rows else weight
        outputs = head.outputs if name == head.layers[-1] else len(weight)
        if weight.shape != (outputs, width):
            raise InputError(
                f"{checkpoint.name}: {name}.weight has the shape {list(weight.shape)}, and this "
                f"family needs {[outputs, width]}."
            )
        layer = nn.Linear(width, outputs, bias=False, device="meta")
        layer.weight = nn.Parameter(weight.float().clone())
        bias = _stored_name(checkpoint, f"{name}.bias")
        if head.bias or bias in checkpoint.weight_files:
            values = checkpoint.tensor(bias).float().clone()
            layer.bias = nn.Parameter(values[list(head.rows)] if head.rows else values)
        layers += [layer, nn.ReLU()]
        width = outputs
    return nn.Sequential(*layers[:-1])


def _stored_name(checkpoint: Checkpoint, name: str) -> str:
    if name in checkpoint.weight_files:
        return name
    if name == "lm_head.weight" and checkpoint.stock_config.tie_word_embeddings:
        return "model.embed_tokens.weight"
    # Some of transformers' token classifiers call their head by this name.
    other = name.replace("score.", "classifier.")
    return other if other in checkpoint.weight_files else name
