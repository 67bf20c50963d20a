"""A tiny tree, scored by the engine and by transformers' plain forward pass."""

import warnings
from typing import Any, NamedTuple

import torch
from torch import Tensor, nn

from misstep.prm.backends.base import Task
from misstep.prm.backends.torch.engine import Engine, PlainEngine, TreeEngine
from misstep.prm.backends.torch.forward import Network
from misstep.prm.backends.torch.stock import stock_network
from misstep.prm.tokens import Encoding

# Rounding moves SmolLM2's states by 3% in 16 bits and by 10% in 8. Wrong keys move them by 22% to
# 290%. A trainer may have let float32 products round as TF32 does.
_TOLERANCES = {torch.float32: 0.02, torch.float16: 0.15, torch.bfloat16: 0.15, torch.int8: 0.25}
# Two batches, so that some branches begin in their own batch and some in the cache.
_FORKS_AND_LENGTHS = [(0, 40), (12, 20), (39, 40), (25, 70), (5, 14)]
_BATCH_TOKENS = 64


class Agreement(NamedTuple):
    gap: float
    """The typical distance between a token's two final states, as a share of the states' spread."""
    tolerance: float

    @property
    def holds(self) -> bool:
        return self.gap <= self.tolerance

    def __str__(self) -> str:
        allowed = f"{self.tolerance:.0%} is allowed"
        return f"differs from the plain forward pass by {self.gap:.1%} ({allowed})"


def plain_states(backbone: Any) -> Tensor:
    return _states(PlainEngine(backbone, nn.Identity()))


def agreement(network: Network, plain: Tensor, dtype: torch.dtype) -> Agreement:
    states = _states(TreeEngine(network, nn.Identity(), _BATCH_TOKENS, 2 * _BATCH_TOKENS))
    # A few large numbers stand in every state, and would hide any difference in the rest.
    spread = (plain - plain.mean(0)).norm(dim=1).median()
    return Agreement(float((states - plain).norm(dim=1).mean() / spread), _TOLERANCES[dtype])


def tested_network(backbone: Any) -> Network | None:
    """The stock backbone's network, unless it fails the test on this device."""
    if (network := stock_network(backbone)) is None:
        return None
    plain = plain_states(backbone)
    try:
        if (found := agreement(network, plain, backbone.dtype)).holds:
            return network
        fault = str(found)
    except RuntimeError as error:
        fault = f"fails ({str(error).splitlines()[0]})"
    warnings.warn(
        f"On {backbone.device}, misstep's engine {fault}. So transformers' plain forward pass is "
        "used, which is slower. Please report this, with what misstep doctor prints.",
        stacklevel=2,
    )
    return None


def _states(engine: Engine) -> Tensor:
    """Those of every token. The ids are low enough for any vocabulary."""
    generator = torch.Generator().manual_seed(0)
    trunk, *others = torch.randint(40, 100, (1 + len(_FORKS_AND_LENGTHS), 70), generator=generator)
    tasks = []
    for (fork, length), other in zip(_FORKS_AND_LENGTHS, others, strict=True):
        ids = (
            [*trunk[:fork].tolist(), *other[fork:length].tolist()]
            if fork
            else trunk[:length].tolist()
        )
        tasks.append(Task(iter([Encoding(ids, list(range(length)))]), length))
    outputs = sorted(engine.outputs(tasks), key=lambda output: output[0])
    return torch.tensor([state for _, state in outputs])
