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
from misstep.prm.backends.torch.forward import Network, runs_as_tree
from misstep.prm.backends.torch.network import load_network, state_dtype
from misstep.prm.backends.torch.self_test import Agreement, agreement, plain_states, tested_network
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
        checkpoint, skeleton = self.checkpoint, skeleton_of(self.checkpoint)
        device, room = memory.placed(checkpoint.name, skeleton, device, dtype, self.cache_bytes)
        network: Network | None
        if is_cpu(device) and runs_as_tree(skeleton.config):
            network = self._cpu_network(skeleton, dtype)
        elif (network := tested_network(backbone := self._backbone(device, dtype))) is None:
            return PlainEngine(backbone, self.head)
        widths = sum(layer.self_attn.k_proj.out_features for layer in skeleton.layers)
        cached_tokens = room // (2 * widths * state_dtype(dtype).itemsize)
        if self.cache_bytes is None:
            cached_tokens = min(cached_tokens, memory.DEFAULT_CACHE_TOKENS)
        batch_tokens = self.batch_tokens or _usual_batch(device, skeleton.config.hidden_size)
        return TreeEngine(network, self.head, batch_tokens, cached_tokens)

    def self_test(self, device: str, dtype: torch.dtype) -> Agreement | None:
        """The model is in memory only once at any time."""
        skeleton = skeleton_of(self.checkpoint)
        if not runs_as_tree(skeleton.config):
            return None
        device, _ = memory.placed(self.checkpoint.name, skeleton, device, dtype, 0)
        # On a CPU, transformers reads weights in their stored type straight from their files.
        backbone = self._backbone(device, state_dtype(dtype))
        plain = plain_states(backbone)
        if is_cpu(device):
            del backbone
            return agreement(self._cpu_network(skeleton, dtype), plain, dtype)
        network = stock_network(backbone)
        return network and agreement(network, plain, dtype)

    def _backbone(self, device: str, dtype: torch.dtype) -> Any:
        with progress_bar("Loading", None):
            return load_backbone(self.checkpoint, device, dtype)

    def _cpu_network(self, skeleton: Any, dtype: torch.dtype) -> Network:
        if dtype == torch.int8 and not cpu.packs(dtype):
            warnings.warn(
                "PyTorch has no fast int8 product on this CPU, so `dtype='int8'` saves memory but "
                "no time.",
                stacklevel=2,
            )
        with memory.or_else(f"{self.checkpoint.name} does not fit. Try a smaller `dtype`."):
            return load_network(self.checkpoint, skeleton, dtype)


def _usual_batch(device: str, width: int) -> int:
    """On a CPU, a wide model's larger batch would have its memory mapped anew for each layer."""
    if not is_cpu(device):
        return 16_384
    return 1_024 if width <= _NARROW else 512
