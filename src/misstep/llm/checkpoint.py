"""A transformers model's config, tokenizer and weights, with any adapter merged in."""

import warnings
from collections.abc import Collection
from fnmatch import fnmatch
from functools import cached_property
from typing import TYPE_CHECKING, Any

from misstep.errors import InputError, MissingExtraError
from misstep.llm.adapter import SETTINGS, Adapter
from misstep.llm.files import Files
from misstep.support.extras import require

if TYPE_CHECKING:
    from torch import Tensor

CHECKPOINT_FORMAT = 1
"""Of the checkpoints that misstep trains."""
EMBEDDINGS = "model.embed_tokens.weight"

_WEIGHT_FILES = ("model.safetensors", "pytorch_model.bin")
_IN_PLACE_OF_TOKENIZER_JSON = ["*.model", "vocab.*", "merges.txt", "tekken.json"]


class Checkpoint:
    def __init__(self, name: str) -> None:
        self.name, self._own = name, Files(name)
        self._adapter = _adapter_in(self._own)
        self._base = self._adapter.base() if self._adapter else self._own
        self.folder, self.reading = self._base.folder, self._base.reading
        if not self._base.has("config.json"):
            raise InputError(
                f"{self._base.name} has no config.json, so it is no transformers checkpoint."
            )
        self.config = self._base.settings("config.json")
        with self.reading("config.json"):
            version = int(self.config.get("misstep", {}).get("format", 0))
            stated = "".join(self.config.get("architectures") or [])
        if version > CHECKPOINT_FORMAT:
            raise InputError(f"{name} has the checkpoint format {version}. Upgrade misstep.")
        self.architecture = (self._adapter and self._adapter.architecture) or stated

    def is_named(self, pattern: str) -> bool:
        """Whether its hub id or folder ends so, in any letter case. `*` stands for any text."""
        parts = self.name.lower().rstrip("/").split("/")
        return fnmatch("/".join(parts[-1 - pattern.count("/") :]), pattern)

    def card(self) -> str:
        """Its README, or nothing."""
        self._own.fetch(["README.md"])
        path = self._own.folder / "README.md"
        return path.read_text("utf-8", "replace") if path.is_file() else ""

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

    def tokenizer(self, *, as_saved: bool = True) -> Any:
        """With the rules of tokenizer.json. Without `as_saved`, with those of transformers' class.

        They can differ: the class drops SmolLM2's rule for digits. An adapter may have its own.
        """
        from transformers import AutoTokenizer, TokenizersBackend

        files = self._own if any(self._own.folder.glob("tokenizer*")) else self._base
        kind: Any = AutoTokenizer
        if not files.has("tokenizer.json"):
            files.fetch(_IN_PLACE_OF_TOKENIZER_JSON)
            if files.has("tokenizer.model"):
                _require_sentencepiece(f"The tokenizer.model of {files.name}")
                # Llama's own class would merge runs of spaces first, as SentencePiece does not.
                kind = TokenizersBackend if self.config.get("model_type") == "llama" else kind
        elif as_saved:
            kind = TokenizersBackend
        if not any(files.folder.glob("tokenizer.*")) and not any(files.folder.glob("vocab.*")):
            raise InputError(f"{files.name} has no tokenizer files. Save the tokenizer beside it.")
        given = {"config": self.stock_config} if kind is AutoTokenizer else {}
        with files.reading("the tokenizer"):
            if files is not self._own and self._own.has(template := "chat_template.jinja"):
                given["chat_template"] = (self._own.folder / template).read_text("utf-8")
            return kind.from_pretrained(files.folder, trust_remote_code=False, **given)

    @cached_property
    def weight_files(self) -> dict[str, str]:
        """The file that holds each weight. For an adapter, those of its base."""
        if not (found := self._base.weight_files(_WEIGHT_FILES)):
            raise InputError(
                f"{self._base.name} has no weights: neither {' nor '.join(_WEIGHT_FILES)}."
            )
        return found

    @cached_property
    def adapted(self) -> Collection[str]:
        """The weights that an adapter changes or adds."""
        parts = self._adapter.parts if self._adapter else {}
        for name in parts:
            if "whole" not in parts[name] and self._stored_name(name) not in self.weight_files:
                raise InputError(f"{self.name} adapts {name}, which {self._base.name} lacks.")
        return parts.keys()

    @cached_property
    def weights(self) -> set[str]:
        """The names of all."""
        return {*self.weight_files, *self.adapted}

    def fetch_weights(self) -> None:
        self._base.fetch(sorted(set(self.weight_files.values())))

    def tensor(self, name: str) -> "Tensor":
        if self._adapter and name in self.adapted:
            return self._adapter.merged(name, self.stored)
        return self.stored(name)

    def stored(self, name: str) -> "Tensor":
        """A weight without an adapter's change."""
        if (name := self._stored_name(name)) not in self.weight_files:
            raise InputError(f"{self.name} lacks the weight {name}, so it is incomplete.")
        return self._base.tensor(self.weight_files[name], name)

    def _stored_name(self, name: str) -> str:
        is_tied = name == "lm_head.weight" and self.stock_config.tie_word_embeddings
        return EMBEDDINGS if is_tied and name not in self.weight_files else name

    def label(self) -> str:
        """The name with a hub commit, or with a hash that changes when the files do."""
        base = self._base.label("config.json", lambda: self.weight_files)
        return f"{self._adapter.label()} on {base}" if self._adapter else base


def _adapter_in(files: Files) -> Adapter | None:
    if not files.has(SETTINGS):
        return None
    if files.has("config.json") and files.weight_files(_WEIGHT_FILES):
        warnings.warn(
            f"{files.name} has a whole model beside an adapter. The adapter is taken to be merged "
            "into it. If it is not, give it a folder of its own.",
            stacklevel=3,
        )
        return None
    return Adapter(files)


def _require_sentencepiece(purpose: str) -> None:
    import transformers

    require("sentencepiece", purpose)
    if tuple(map(int, transformers.__version__.split(".")[:2])) < (5, 24):
        raise MissingExtraError(
            f"{purpose} needs transformers 5.24 or later, since earlier ones turn it into other "
            "tokens. Run: pip install --upgrade transformers"
        )
