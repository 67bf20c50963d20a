"""Optional dependencies, named with the command that installs them."""

from importlib.util import find_spec

from misstep.errors import MissingExtraError

_MODULES = {
    "tokenizer": ("transformers",),
    "prm": ("torch", "transformers", "accelerate"),
    "train": ("torch", "transformers", "accelerate", "peft"),
}


def require(extra: str, purpose: str) -> None:
    if missing := [module for module in _MODULES[extra] if find_spec(module) is None]:
        raise MissingExtraError(
            f"{purpose} needs {', '.join(missing)}. In misstep's folder, run: "
            f'pip install ".[{extra}]"'
        )
