"""What decides the outcome of a training run."""

from dataclasses import dataclass

from misstep.errors import InputError
from misstep.support.options import Options, option


@dataclass(frozen=True, kw_only=True)
class Settings(Options):
    learning_rate: float = option("Training", "The learning rate at its peak.", default=2e-5)
    epochs: int = option("Training", "Passes over the data.", default=1)
    batch_size: int = option("Training", "Problems in one step, over all processes.", default=8)
    soft: bool = option("Data", "Use soft labels where a row has both.", default=False)
    lora: int | None = option("Training", "Train adapters of this rank only.")
    precision: str | None = option("Training", "`bfloat16` (mixed) or `float32`.")
    max_length: int | None = option("Data", "Leave out longer rows (4,096 tokens).")
    validation: float = option("Data", "The share of problems held out.", default=0.05)
    limit: int | None = option("Data", "A seeded sample of this many problems.")
    seed: int = option(None, "Seed for everything drawn at random.", default=0)

    def __post_init__(self) -> None:
        super().__post_init__()
        for name in ("learning_rate", "epochs", "batch_size", "lora", "max_length", "limit"):
            if (value := getattr(self, name)) is not None and not 0 < value < float("inf"):
                raise InputError(f"--{name.replace('_', '-')} must be positive, not {value}.")
        if not 0 <= self.validation < 1:
            raise InputError("--validation is a share of the problems: from 0 to below 1.")
        if self.precision not in (None, "bfloat16", "float32"):
            raise InputError(f"--precision is bfloat16 or float32, not {self.precision}.")


@dataclass(frozen=True, kw_only=True)
class Resources(Options):
    """What a run may change when it is resumed, since the outcome does not depend on it."""

    batch_tokens: int = option(
        "Memory", "The most tokens in one forward pass.", default=4_096, least=1
    )
    gradient_checkpointing: bool = option("Memory", "Recompute activations.", default=False)
    save_minutes: float = option("Training", "Between states to resume from.", default=10)
