"""A tiny tree, scored by the engine and by transformers' plain forward pass."""

import math
import random
import warnings
from collections.abc import Callable
from itertools import chain
from typing import Any, NamedTuple

import torch
from torch import Tensor, nn

from misstep.errors import MisstepError
from misstep.prm.backends.base import Task
from misstep.prm.backends.torch import memory
from misstep.prm.backends.torch.attention import without_cudnn
from misstep.prm.backends.torch.engine import Engine, PlainEngine, TreeEngine
from misstep.prm.backends.torch.forward import Network, tree_forward
from misstep.prm.backends.torch.stock import stock_network
from misstep.prm.batch import one_batch
from misstep.prm.tokens import Encoding

# Rounding moves SmolLM2's states by 5% in 16 bits and by 11% in 8. Wrong keys move them by 36% or
# more. A subtler fault can pass in 16 bits: a scale that was off by a tenth gave 15%. A trainer may
# have let float32 products round as TF32 does.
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
        if not math.isfinite(self.gap):
            return "gives numbers that are not finite, which another `dtype` may mend"
        allowed = f"{self.tolerance:.0%} is allowed"
        return f"differs from the plain forward pass by {self.gap:.1%} ({allowed})"


def plain_states(backbone: Any) -> Tensor:
    return _states(PlainEngine(backbone, nn.Identity()))


def agreement(network: Network, plain: Tensor, dtype: torch.dtype) -> Agreement:
    states = _states(TreeEngine(network, nn.Identity(), _BATCH_TOKENS, 2 * _BATCH_TOKENS))
    return Agreement(_gap(states, plain), _TOLERANCES[dtype])


def tested_network(backbone: Any) -> Network | None:
    """The stock backbone's network, unless it fails the test on this device."""
    if (network := stock_network(backbone)) is None:
        return None
    plain = plain_states(backbone)
    return network if _passes(lambda: agreement(network, plain, backbone.dtype), backbone) else None


def trains_as_tree(backbone: Any, *, mixed: bool) -> bool:
    """The same test as training runs the tree: in one batch, under autocast, with a gradient."""
    if (network := stock_network(backbone)) is None:
        return False
    device, weight = backbone.device, backbone.layers[0].input_layernorm.weight

    def with_gradient(forward: Callable[[], Tensor]) -> tuple[Tensor, Tensor]:
        with torch.autocast(device.type, torch.bfloat16, enabled=mixed), without_cudnn():
            states = forward().float()
        direction = torch.randn(states.shape[1], generator=torch.Generator().manual_seed(0))
        [gradient] = torch.autograd.grad((states @ direction.to(device)).sum(), weight)
        return states.detach(), gradient.float()

    def test() -> Agreement:
        batch, reads = one_batch(_encodings())
        rows = [torch.tensor([ids], device=device) for ids, _ in _encodings()]
        states, gradient = with_gradient(
            lambda: tree_forward(network, batch)[0][list(chain.from_iterable(reads))]
        )
        plain, expected = with_gradient(
            lambda: torch.cat([backbone(ids, use_cache=False).last_hidden_state[0] for ids in rows])
        )
        gaps = torch.tensor([_gap(states, plain), (gradient - expected).norm() / expected.norm()])
        return Agreement(
            float(gaps.max()), _TOLERANCES[torch.bfloat16 if mixed else backbone.dtype]
        )

    return _passes(test, backbone)


def _passes(test: Callable[[], Agreement], backbone: Any) -> bool:
    try:
        with memory.as_memory_error():
            if (found := test()).holds:
                return True
        fault = str(found)
    except (MisstepError, MemoryError):
        raise
    except Exception as error:
        fault = f"fails ({f'{type(error).__name__}: {error}'.splitlines()[0]})"
    warnings.warn(
        f"On {backbone.device}, misstep's engine {fault}. So transformers' plain forward pass is "
        "used, which is slower. Please report this, with what misstep doctor prints.",
        stacklevel=2,
    )
    return False


def _gap(states: Tensor, plain: Tensor) -> float:
    # A few large numbers stand in every state, and would hide any difference in the rest.
    spread = (plain - plain.mean(0)).norm(dim=1).median()
    return float((states - plain).norm(dim=1).mean() / spread)


def _encodings() -> list[Encoding]:
    """Every token is read. The ids are low enough for any vocabulary."""
    draw, encodings = random.Random(0), list[Encoding]()
    for fork, length in _FORKS_AND_LENGTHS:
        shared = encodings[0].ids[:fork] if encodings else []
        ids = shared + draw.choices(range(40, 100), k=length - fork)
        encodings.append(Encoding(ids, list(range(length))))
    return encodings


def _states(engine: Engine) -> Tensor:
    tasks = [Task(iter([encoding]), len(encoding.ids)) for encoding in _encodings()]
    outputs = sorted(engine.outputs(tasks), key=lambda output: output[0])
    return torch.tensor([state for _, state in outputs])
