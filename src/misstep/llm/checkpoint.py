"""A model's files, in a folder or on the hub. Nothing in them is ever run."""

import hashlib
import json
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

from misstep.errors import InputError, MissingExtraError, MisstepError
from misstep.support.extras import require

if TYPE_CHECKING:
    from torch import Tensor

CHECKPOINT_FORMAT = 1
"""Of the checkpoints that misstep trains."""

_WEIGHT_FILES = ("model.safetensors", "pytorch_model.bin")
# Only what transformers fetches too. Offline, a cache that lacks a file asked for is refused.
_SMALL_FILES = [
    "config.json",
    "tokenizer.json",
    "tokenizer_config.json",
    "special_tokens_map.json",
    "added_tokens.json",
    "chat_template.jinja",
]
_IN_PLACE_OF_TOKENIZER_JSON = ["*.model", "vocab.*", "merges.txt", "tekken.json"]
_LONGEST_CAUSE = 300
_LABEL_DIGITS = 8
_HASHED_BLOCKS = 256
_BLOCK_BYTES = 64 * 1024


class Checkpoint:
    """From the hub, only the small files are fetched until the weights are needed."""

    def __init__(self, name: str) -> None:
        self.name = name
        self.folder = Path(name).expanduser()
        self._is_local = self.folder.is_dir()
        if not self._is_local:
            self.folder = self._download(_SMALL_FILES, None)
        if not (self.folder / "config.json").is_file():
            raise InputError(f"{name} has no config.json, so it is no transformers checkpoint.")
        with self.reading("config.json"):
            self.config: dict[str, Any] = dict(
                json.loads((self.folder / "config.json").read_bytes())
            )
            version = int(self.config.get("misstep", {}).get("format", 0))
        if version > CHECKPOINT_FORMAT:
            raise InputError(f"{name} has the checkpoint format {version}. Upgrade misstep.")

    def _fetch(self, patterns: list[str]) -> None:
        if not self._is_local:
            # With a file that is there, the hub's client does not warn if none of the others is.
            self._download(["config.json", *patterns], self.folder.name)

    def _download(self, patterns: list[str], revision: str | None) -> Path:
        from huggingface_hub import snapshot_download

        try:
            return Path(snapshot_download(self.name, allow_patterns=patterns, revision=revision))
        # The hub's client raises its own, its transport's and OS errors.
        except Exception as error:
            raise InputError(
                f"{self.name} is no folder, and could not be downloaded from the Hugging Face hub "
                f"({type(error).__name__}). Check the name, your access and the connection."
            ) from error

    @contextmanager
    def reading(self, what: str) -> Iterator[None]:
        """Quiets transformers, and names what could not be read, whichever library failed."""
        from transformers.utils import logging

        hub: Any = logging
        verbosity, bars = hub.get_verbosity(), hub.is_progress_bar_enabled()
        hub.set_verbosity_error()
        hub.disable_progress_bar()
        try:
            yield
        except MisstepError:
            raise
        except Exception as error:
            cause = str(error).strip().partition("\n")[0][:_LONGEST_CAUSE]
            raise InputError(f"{self.name}: could not read {what} ({cause}).") from error
        finally:
            hub.set_verbosity(verbosity)
            if bars:
                hub.enable_progress_bar()

    @cached_property
    def stock_config(self) -> Any:
        """The config as transformers' own class for the backbone, whatever code it points to."""
        from transformers import CONFIG_MAPPING

        kind = self.config.get("model_type")
        if not isinstance(kind, str) or kind not in CONFIG_MAPPING:
            raise InputError(
                f"{self.name} has the model type {kind!r}, which transformers does not include. "
                "misstep never runs a checkpoint's own code."
            )
        # An attention implementation can name a kernel on the hub, which is code too.
        kept = {
            key: value
            for key, value in self.config.items()
            if key != "auto_map" and "_implementation" not in key
        }
        with self.reading("config.json"):
            return CONFIG_MAPPING[kind].from_dict(kept)

    def context_length(self) -> int | None:
        return getattr(self.stock_config, "max_position_embeddings", None)

    def tokenizer(self, *, as_saved: bool = False) -> Any:
        """`as_saved` keeps the rules of tokenizer.json, where transformers' class has its own."""
        from transformers import AutoTokenizer, TokenizersBackend

        kind: Any = AutoTokenizer
        if not (self.folder / "tokenizer.json").is_file():
            self._fetch(_IN_PLACE_OF_TOKENIZER_JSON)
            if (self.folder / "tokenizer.model").is_file():
                _require_sentencepiece(f"The tokenizer.model of {self.name}")
                # Llama's own class would merge runs of spaces first, as SentencePiece does not.
                kind = TokenizersBackend if self.config.get("model_type") == "llama" else kind
        elif as_saved:
            kind = TokenizersBackend
        if not any(self.folder.glob("tokenizer.*")) and not any(self.folder.glob("vocab.*")):
            raise InputError(f"{self.name} has no tokenizer files. Save the tokenizer beside it.")
        config = self.stock_config
        with self.reading("the tokenizer"):
            return kind.from_pretrained(self.folder, config=config, trust_remote_code=False)

    @cached_property
    def weight_files(self) -> dict[str, str]:
        """The file that holds each weight."""
        for name in _WEIGHT_FILES:
            index = self.folder / f"{name}.index.json"
            self._fetch([index.name])
            if index.is_file():
                with self.reading(index.name):
                    return dict(json.loads(index.read_bytes())["weight_map"])
            self._fetch([name])
            if (self.folder / name).is_file():
                with self._opened(name) as weights:
                    return dict.fromkeys(weights.keys(), name)
        raise InputError(f"{self.name} has no weights: neither {' nor '.join(_WEIGHT_FILES)}.")

    def fetch_weights(self) -> None:
        self._fetch(sorted(set(self.weight_files.values())))

    def tensor(self, name: str) -> "Tensor":
        if name not in self.weight_files:
            raise InputError(f"{self.name} lacks the weight {name}, so it is incomplete.")
        file = self.weight_files[name]
        if not (self.folder / file).is_file():
            self._fetch([file])
        with self._opened(file) as weights:
            tensor: Tensor = (
                weights[name] if isinstance(weights, dict) else weights.get_tensor(name)
            )
        return tensor

    @contextmanager
    def _opened(self, name: str) -> Iterator[Any]:
        import torch
        from safetensors import safe_open

        with self.reading(name):
            if name.endswith(".safetensors"):
                with safe_open(self.folder / name, "pt") as weights:
                    yield weights
            else:
                yield torch.load(self.folder / name, "cpu", weights_only=True, mmap=True)

    def label(self) -> str:
        """The name with a hub commit, or with a hash that changes when the files do."""
        if not self._is_local:
            return f"{self.name}@{self.folder.name[:_LABEL_DIGITS]}"
        state = hashlib.sha256()
        settings = ("config.json", "tokenizer.json", "tokenizer_config.json", "chat_template.jinja")
        for name in (*settings, *sorted(set(self.weight_files.values()))):
            if (path := self.folder / name).is_file():
                # Hashing 145 GB would take minutes, and training changes every part of a file.
                with path.open("rb") as file:
                    size = path.stat().st_size
                    stride = max(size // _HASHED_BLOCKS, _BLOCK_BYTES)
                    for offset in [*range(0, size, stride), size - _BLOCK_BYTES]:
                        file.seek(max(offset, 0))
                        state.update(file.read(_BLOCK_BYTES))
        return f"{self.folder.resolve().name}#{state.hexdigest()[:_LABEL_DIGITS]}"


def _require_sentencepiece(purpose: str) -> None:
    import transformers

    require("sentencepiece", purpose)
    if tuple(map(int, transformers.__version__.split(".")[:2])) < (5, 24):
        raise MissingExtraError(
            f"{purpose} needs transformers 5.24 or later, since earlier ones turn it into other "
            "tokens. Run: pip install --upgrade transformers"
        )
