"""What a training run will take at least, against what is free."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import combinations
from typing import Any, NamedTuple

from torch import nn

from misstep.errors import InputError
from misstep.llm.checkpoint import Checkpoint
from misstep.prm.backends.torch import memory
from misstep.prm.backends.torch.stock import skeleton_of
from misstep.training.dataset import Piece
from misstep.training.model import is_mixed
from misstep.training.settings import Settings

_TRAINED_BYTES = 16
"""A weight that is trained, its gradient and AdamW's two means, each in float32."""
_USUAL_RANK = 16


class _Plan(NamedTuple):
    settings: Settings
    recompute: bool
    tokens: int
    """Those of the largest forward pass."""


def require_room(
    base: Checkpoint,
    settings: Settings,
    device: str,
    recompute: bool,
    problems: Sequence[list[Piece]],
) -> None:
    skeleton, free = skeleton_of(base), memory.free_bytes(device)
    batches = [piece.batch for pieces in problems for piece in pieces]
    plan = _Plan(settings, recompute, max(len(batch.ids) for batch in batches))
    needed = _bytes(skeleton, plan, device)
    # The skeleton does not tell how small weights are that were stored quantised.
    if free is None or needed <= free or getattr(skeleton.config, "quantization_config", None):
        return
    longest_row = max(int(batch.positions.max()) + 1 for batch in batches)
    # From the options that leave the result as it is, to those that change it.
    options: dict[str, dict[str, Any]] = {
        "`gradient_checkpointing=True`": {"recompute": True},
        f"`batch_tokens={longest_row}`": {"tokens": longest_row},
        "`precision='bfloat16'`": {"precision": "bfloat16"},
        f"`lora={_USUAL_RANK}`": {"lora": _USUAL_RANK},
    }
    advice = "No option would fit. Free some, or choose a smaller `base`."
    for flags in (each for n in range(len(options)) for each in combinations(options, n + 1)):
        changes = {name: value for flag in flags for name, value in options[flag].items()}
        own = {name: changes.pop(name) for name in _Plan._fields if name in changes}
        other = plan._replace(settings=replace(settings, **changes), **own)
        if (size := _bytes(skeleton, other, device)) <= free:
            advice = f"It should fit with {' '.join(flags)} ({memory.gigabytes(size)})."
            break
    raise InputError(
        f"Training {base.name} needs at least {memory.gigabytes(needed)} of memory on {device}, "
        f"and {memory.gigabytes(free)} are free. {advice}"
    )


def _bytes(skeleton: Any, plan: _Plan, device: str) -> int:
    rank, size = plan.settings.lora, 2 if is_mixed(plan.settings, device) else 4
    linears = [module for module in skeleton.modules() if isinstance(module, nn.Linear)]
    weights: int = skeleton.num_parameters()
    adapters = sum((rank or 0) * (each.in_features + each.out_features) for each in linears)
    held = size * weights + _TRAINED_BYTES * adapters if rank else _TRAINED_BYTES * weights
    # For the backward pass, a token keeps each product's wider side, the MLP's activation, and
    # the input of two norms in float32.
    widths = [max(each.in_features, each.out_features) for each in linears]
    layers, stream = (
        getattr(skeleton.config, "num_hidden_layers", 1),
        4 * skeleton.config.hidden_size,
    )
    layer = size * (sum(widths) // layers + max(widths, default=0)) + 2 * stream
    # The last layer is finished only where a step ends.
    kept: int = layer + layers * stream if plan.recompute else (layers - 1) * layer
    return held + plan.tokens * kept
