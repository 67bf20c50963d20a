"""A checkpoint → the engine that suits its backbone and the device, if there is room for it."""

import warnings
from dataclasses import dataclass
from typing import Any

import torch
from torch import nn

from misstep.llm.checkpoint import Checkpoint
from misstep.prm.backends.torch import cpu, memory
from misstep.prm.backends.torch.devices import is_cpu
from misstep.prm.backends.torch.engine import Engine, PlainEngine, TreeEngine
from misstep.prm.backends.torch.forward import runs_as_tree
from misstep.prm.backends.torch.network import load_network, state_dtype
from misstep.prm.backends.torch.stock import load_backbone, skeleton_of, stock_network
from misstep.support.progress import progress_bar

_NARROW = 1_024


@dataclass(frozen=True)
class Loader:
    checkpoint: Checkpoint
    head: nn.Module
    batch_tokens: int | None
    cache_bytes: int | None

    def engine(self, device: str, dtype: torch.dtype) -> Engine:
        config, skeleton = self.checkpoint.stock_config, skeleton_of(self.checkpoint)
        cache_bytes = self._room_for_cache(skeleton, device, dtype)
        if dtype == torch.int8 and not cpu.packs(dtype):
            warnings.warn(
                "This CPU has no fast int8 product (VNNI or AMX), so --dtype int8 saves memory "
                "but no time.",
                stacklevel=2,
            )
        if runs_as_tree(config) and device != "auto":
            network = load_network(self.checkpoint, skeleton, torch.device(device), dtype)
        else:
            with progress_bar("Loading", None):
                backbone = load_backbone(self.checkpoint, device, dtype)
            if (stock := stock_network(backbone)) is None:
                return PlainEngine(backbone, self.head)
            network = stock
        widths = sum(layer.self_attn.k_proj.out_features for layer in skeleton.layers)
        cached_tokens = cache_bytes // (2 * widths * state_dtype(dtype).itemsize)
        if self.cache_bytes is None:
            cached_tokens = min(cached_tokens, memory.DEFAULT_CACHE_TOKENS)
        batch_tokens = self.batch_tokens or _usual_batch(device, config.hidden_size)
        return TreeEngine(network, self.head, batch_tokens, cached_tokens)

    def _room_for_cache(self, skeleton: Any, device: str, dtype: torch.dtype) -> int:
        """By default it takes at most half of what the weights leave."""
        usual = memory.DEFAULT_CACHE_BYTES if self.cache_bytes is None else self.cache_bytes
        free = memory.free_bytes(device)
        # The skeleton does not tell how small weights are that were stored quantised.
        if free is None or getattr(skeleton.config, "quantization_config", None):
            return usual
        has_int8 = is_cpu(device) and runs_as_tree(skeleton.config)
        choices = [dtype, torch.bfloat16, *([torch.int8] if has_int8 else [])]
        needs = {each: memory.weight_bytes(skeleton, each) for each in choices}
        memory.refuse_too_large(self.checkpoint.name, needs, dtype, self.cache_bytes or 0, free)
        return min(usual, (free - needs[dtype]) // 2) if self.cache_bytes is None else usual


def _usual_batch(device: str, width: int) -> int:
    """On a CPU, a wide model's larger batch would have its memory mapped anew for each layer."""
    if not is_cpu(device):
        return 16_384
    return 1_024 if width <= _NARROW else 512
