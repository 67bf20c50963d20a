"""What decides the outcome of a training run."""

from dataclasses import dataclass

from misstep.errors import InputError


@dataclass(frozen=True, kw_only=True)
class Settings:
    learning_rate: float = 2e-5
    epochs: int = 1
    batch_size: int = 8
    """Problems in one optimiser step, over all processes."""
    soft: bool = False
    lora: int | None = None
    precision: str | None = None
    max_length: int | None = None
    validation: float = 0.05
    limit: int | None = None
    seed: int = 0

    def __post_init__(self) -> None:
        for name in ("learning_rate", "epochs", "batch_size", "lora", "max_length", "limit"):
            if (value := getattr(self, name)) is not None and not 0 < value < float("inf"):
                raise InputError(f"--{name.replace('_', '-')} must be positive, not {value}.")
        if not 0 <= self.validation < 1:
            raise InputError("--validation is a share of the problems: from 0 to below 1.")
        if self.precision not in (None, "bfloat16", "float32"):
            raise InputError(f"--precision is bfloat16 or float32, not {self.precision}.")
