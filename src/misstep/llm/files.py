"""A model's files, in a folder or on the hub. Nothing in them is ever run."""

import hashlib
import json
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

from misstep.errors import InputError, MisstepError

if TYPE_CHECKING:
    from torch import Tensor

# Only what transformers fetches too. Offline, a cache that lacks a file asked for is refused.
_SETTINGS = ["config.json", "adapter_config.json"]
_OF_THE_TOKENIZER = ["tokenizer.json", "tokenizer_config.json", "chat_template.jinja"]
_SMALL_FILES = [*_SETTINGS, *_OF_THE_TOKENIZER, "special_tokens_map.json", "added_tokens.json"]
_LONGEST_CAUSE = 300
_LABEL_DIGITS = 8
_HASHED_BLOCKS = 256
_BLOCK_BYTES = 64 * 1024


class Files:
    """From the hub, only the small files are fetched until others are needed."""

    def __init__(self, name: str, revision: str | None = None) -> None:
        self.name = name
        self.folder = Path(name).expanduser()
        self._is_local = self.folder.is_dir()
        if not self._is_local:
            self.folder = self._download(_SMALL_FILES, revision)

    def has(self, name: str) -> bool:
        """Whether the file is there without a further download."""
        return (self.folder / name).is_file()

    def fetch(self, patterns: list[str]) -> None:
        if not (self._is_local or all(map(self.has, patterns))):
            # With a file that is there, the hub's client does not warn if none of the others is.
            self._download([*_SETTINGS, *patterns], self.folder.name)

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

    def settings(self, name: str) -> dict[str, Any]:
        with self.reading(name):
            return dict(json.loads((self.folder / name).read_bytes()))

    def weight_files(self, candidates: Iterable[str]) -> dict[str, str]:
        """The file that holds each weight, from the first candidate that is there or is sharded."""
        for name in candidates:
            index = f"{name}.index.json"
            self.fetch([index])
            if self.has(index):
                with self.reading(index):
                    return dict(self.settings(index)["weight_map"])
            self.fetch([name])
            if self.has(name):
                with self._opened(name) as weights:
                    return dict.fromkeys(weights.keys(), name)
        return {}

    def tensor(self, file: str, name: str) -> "Tensor":
        self.fetch([file])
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

    def label(self, settings: str, weight_files: Callable[[], dict[str, str]]) -> str:
        """The name with a hub commit, or with a hash that changes when these files do.

        Only a folder's weights are looked for, since on the hub that may download them.
        """
        if not self._is_local:
            return f"{self.name}@{self.folder.name[:_LABEL_DIGITS]}"
        state, weights = hashlib.sha256(), sorted(set(weight_files().values()))
        for name in filter(self.has, (settings, *_OF_THE_TOKENIZER, *weights)):
            # Hashing 145 GB would take minutes, and training changes every part of a file.
            with (path := self.folder / name).open("rb") as file:
                size = path.stat().st_size
                stride = max(size // _HASHED_BLOCKS, _BLOCK_BYTES)
                for offset in [*range(0, size, stride), size - _BLOCK_BYTES]:
                    file.seek(max(offset, 0))
                    state.update(file.read(_BLOCK_BYTES))
        return f"{self.folder.resolve().name}#{state.hexdigest()[:_LABEL_DIGITS]}"
