"""What decides the outcome of a training run."""

from dataclasses import dataclass

from misstep.errors import InputError
from misstep.support.options import Options, option


@dataclass(frozen=True, kw_only=True)
class Settings(Options):
    learning_rate: float = option("Training", "The learning rate at its peak.", default=2e-5)
    epochs: int = option("Training", "The passes over the data.", default=1)
    batch_size: int = option(
        "Training", "The problems in one update, over all processes.", default=8
    )
    soft: bool = option("Data", "Train on `soft_labels` in the rows that have them.", default=False)
    lora: int | None = option("Training", "Train only LoRA adapters of this rank.")
    precision: str | None = option(
        "Training", "`bfloat16` (mixed; the default on a GPU) or `float32`."
    )
    max_length: int | None = option("Data", "Leave out rows with more tokens than this (4,096).")
    validation: float = option("Data", "The share of problems held out.", default=0.05)
    limit: int | None = option("Data", "Use only a random sample of this many problems.")
    seed: int = option(None, "The seed for everything drawn at random.", default=0)

    def __post_init__(self) -> None:
        super().__post_init__()
        for name in ("learning_rate", "epochs", "batch_size", "lora", "max_length", "limit"):
            if (value := getattr(self, name)) is not None and not 0 < value < float("inf"):
                raise InputError(f"`{name}` must be positive, not {value}.")
        if not 0 <= self.validation < 1:
            raise InputError("`validation` is a share of the problems: from 0 to below 1.")
        if self.precision not in (None, "bfloat16", "float32"):
            raise InputError(f"`precision` is bfloat16 or float32, not {self.precision}.")


@dataclass(frozen=True, kw_only=True)
class Resources(Options):
    """What a run may change when it is resumed, since the outcome does not depend on it."""

    batch_tokens: int = option(
        "Memory", "The most tokens in one forward pass.", default=4_096, least=1
    )
    gradient_checkpointing: bool = option(
        "Memory", "Recompute activations, to save memory.", default=False
    )
    save_minutes: float = option("Training", "The minutes between saved states.", default=10)
