"""A checkpoint → the layers that turn a hidden state into a step's logits."""

from torch import nn

from misstep.errors import InputError
from misstep.llm.checkpoint import Checkpoint
from misstep.prm.families.base import Head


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
