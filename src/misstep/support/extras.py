"""Optional dependencies, named with the command that installs them."""

import sys
from importlib.util import find_spec

from misstep.errors import MissingExtraError

_MODULES = {
    "tokenizer": ("transformers",),
    "sentencepiece": ("sentencepiece", "google.protobuf"),
    "prm": ("torch", "transformers", "accelerate"),
    "report": ("jinja2", "markdown_it", "mathjax"),
    "serve": ("fastapi", "uvicorn"),
    "ray": ("ray", "pandas"),
    "train": ("torch", "transformers", "accelerate", "peft"),
}
# What few checkpoints need is asked for only then, so that the rest work without it.
_PART_OF = {"sentencepiece": "tokenizer"}


def has(need: str) -> bool:
    return all(map(_is_installed, _MODULES[need]))


def require(need: str, purpose: str) -> None:
    if missing := [module for module in _MODULES[need] if not _is_installed(module)]:
        extra = _PART_OF.get(need, need)
        raise MissingExtraError(
            f'{purpose} needs {", ".join(missing)}, of the extra "{extra}". ' + _advice_on(extra)
        )


def _advice_on(extra: str) -> str:
    """It names the packages and not misstep, so it holds wherever misstep was installed from."""
    from importlib.metadata import distributions

    if (installed := next(iter(distributions(name="misstep")), None)) is None:
        return "Install misstep with that extra."
    listed = (line.partition(";") for line in installed.requires or [])
    packages = [f'"{name}"' for name, _, marker in listed if f"'{extra}'" in marker]
    python = f'"{sys.executable}"' if " " in sys.executable else sys.executable
    return f"Run: {python} -m pip install {' '.join(packages)}"


def _is_installed(module: str) -> bool:
    return all(find_spec(name) for name in (module.partition(".")[0], module))
