"""A checkpoint → the layers that turn a hidden state into a step's logits."""

import torch
from torch import Tensor, nn

from misstep.errors import InputError
from misstep.llm.checkpoint import Checkpoint
from misstep.prm.families.base import Head


def load_head(checkpoint: Checkpoint, head: Head) -> nn.Sequential:
    """In float32 on the CPU: it sees only the few rows that are read."""
    if head.rows:
        return nn.Sequential(_Predictions(checkpoint, head.rows))
    layers: list[nn.Module] = []
    width = checkpoint.stock_config.hidden_size
    for name in head.layers:
        weight = checkpoint.tensor(_stored_name(checkpoint, f"{name}.weight"))
        outputs = head.outputs if name == head.layers[-1] else len(weight)
        if weight.shape != (outputs, width):
            raise InputError(
                f"{checkpoint.name}: {name}.weight has the shape {list(weight.shape)}, and this "
                f"family needs {[outputs, width]}."
            )
        layer = nn.Linear(width, outputs, bias=False, device="meta")
        layer.weight = nn.Parameter(weight.float().clone())
        bias = _stored_name(checkpoint, f"{name}.bias")
        if head.bias or bias in checkpoint.weights:
            layer.bias = nn.Parameter(checkpoint.tensor(bias).float().clone())
        layers += [layer, nn.ReLU()]
        width = outputs
    return nn.Sequential(*layers[:-1])


class _Predictions(nn.Module):
    """A language model's logits for several tokens, or its log-probability of a single one."""

    def __init__(self, checkpoint: Checkpoint, tokens: tuple[int, ...]) -> None:
        super().__init__()
        self._config, weight = checkpoint.stock_config, checkpoint.tensor("lm_head.weight")
        if weight.shape[1:] != (self._config.hidden_size,) or len(weight) <= max(tokens):
            raise InputError(
                f"{checkpoint.name}: lm_head.weight has the shape {list(weight.shape)}, which does "
                "not fit its config and its tokenizer."
            )
        self._alone = None if tokens[1:] else list(tokens)
        rows = slice(None) if self._alone else list(tokens)
        self._weight, self._bias = weight[rows].to(torch.float32, copy=True), None
        if "lm_head.bias" in checkpoint.weights:
            self._bias = checkpoint.tensor("lm_head.bias")[rows].to(torch.float32, copy=True)

    def forward(self, hidden: Tensor) -> Tensor:
        logits = nn.functional.linear(hidden, self._weight, self._bias)
        if self._config.model_type.startswith("granite"):
            logits = logits / self._config.logits_scaling
        if cap := getattr(self._config, "final_logit_softcapping", None):  # Gemma has one.
            logits = (logits / cap).tanh() * cap
        return logits.log_softmax(-1)[:, self._alone] if self._alone else logits


def _stored_name(checkpoint: Checkpoint, name: str) -> str:
    if name in checkpoint.weights:
        return name
    # Some of transformers' token classifiers call their head by this name. A sequence classifier
    # that does so is an encoder, which is not read at its last token.
    other = name.replace("score.", "classifier.")
    is_encoder = "ForSequenceClassification" in checkpoint.architecture
    return other if other in checkpoint.weights and not is_encoder else name
