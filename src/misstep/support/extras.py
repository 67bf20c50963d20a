"""Optional dependencies, named with the command that installs them."""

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
        raise MissingExtraError(
            f"{purpose} needs {', '.join(missing)}. In misstep's folder, run: "
            f'pip install ".[{_PART_OF.get(need, need)}]"'
        )


def _is_installed(module: str) -> bool:
    return all(find_spec(name) for name in (module.partition(".")[0], module))
