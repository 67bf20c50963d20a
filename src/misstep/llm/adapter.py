"""A LoRA adapter as PEFT saves it. It is merged into its base's weights as they are read."""

import re
from collections.abc import Callable
from functools import cached_property
from typing import TYPE_CHECKING, Any

from misstep.errors import InputError
from misstep.llm.files import Files

if TYPE_CHECKING:
    from torch import Tensor

SETTINGS = "adapter_config.json"

_WEIGHT_FILES = ("adapter_model.safetensors", "adapter_model.bin")
_ARCHITECTURES = {"SEQ_CLS": "ForSequenceClassification", "TOKEN_CLS": "ForTokenClassification"}
_FACTOR = re.compile(r"(.+)\.(lora_[AB]\.weight|lora_embedding_[AB])")
# The settings that make an adapter more than a sum of its base's weights and two factors' product.
_VARIANT = re.compile(
    r"use_(?!rslora).*|(?!eva_|megatron_).*_config|lora_bias|alora_.*|layer_replication"
    r"|target_parameters|trainable_token_indices|ensure_weight_tying"
)
# Other ways to begin, such as PiSSA's, also change the base's weights.
_PLAIN_BEGINNINGS = (True, False, "gaussian", "eva", "orthogonal")
_USUAL_ALPHA = 8


class Adapter:
    def __init__(self, files: Files) -> None:
        self.files, self._settings = files, files.settings(SETTINGS)
        settings = self._settings
        others = [name for name, value in settings.items() if value and _VARIANT.fullmatch(name)]
        others += ["peft_type"] if settings.get("peft_type") != "LORA" else []
        if settings.get("init_lora_weights", True) not in _PLAIN_BEGINNINGS:
            others.append("init_lora_weights")
        if others:
            raise self._unsupported(f"{others[0]} = {settings.get(others[0])!r:.40}")
        self.architecture = _ARCHITECTURES.get(str(settings.get("task_type")))
        """If the adapter makes a classifier of its base."""

    def _unsupported(self, feature: str) -> InputError:
        return InputError(
            f"{self.files.name} is no plain LoRA adapter: it has {feature}. Merge it into its base "
            "with PEFT's merge_and_unload, and save that."
        )

    def base(self) -> Files:
        advice = f"The base of {self.files.name} is base_model_name_or_path in its {SETTINGS}."
        if not isinstance(name := self._settings.get("base_model_name_or_path"), str) or not name:
            raise InputError(f"The adapter names no base. {advice}")
        try:
            return Files(name, self._settings.get("revision"))
        except InputError as error:
            raise InputError(f"{error} {advice}") from None

    @cached_property
    def _weight_files(self) -> dict[str, str]:
        if not (found := self.files.weight_files(_WEIGHT_FILES)):
            raise InputError(f"{self.files.name} has neither {' nor '.join(_WEIGHT_FILES)}.")
        return found

    @cached_property
    def parts(self) -> dict[str, dict[str, str]]:
        """For each weight that it changes, the stored names of "A", "B" or the "whole" weight."""
        parts: dict[str, dict[str, str]] = {}
        for stored in self._weight_files:
            name = stored.removeprefix("base_model.model.").replace(".base_layer.", ".")
            if factor := _FACTOR.fullmatch(name):
                letter = factor[2].removesuffix(".weight")[-1]
                parts.setdefault(f"{factor[1]}.weight", {})[letter] = stored
            elif "lora_" in name:
                raise self._unsupported(f"the weight {name}")
            else:
                parts.setdefault(name, {})["whole"] = stored
        factors = [own.keys() & {"A", "B"} for own in parts.values()]
        if not any(factors) or {"A"} in factors or {"B"} in factors:
            raise InputError(f"{self.files.name} is incomplete: it lacks LoRA factors.")
        return parts

    def merged(self, name: str, of_the_base: Callable[[str], "Tensor"]) -> "Tensor":
        parts = {
            part: self.files.tensor(self._weight_files[stored], stored)
            for part, stored in self.parts[name].items()
        }
        weight = parts.pop("whole") if "whole" in parts else of_the_base(name)
        if not parts:
            return weight
        with self.files.reading(f"the change to {name}"):
            change = parts["B"].float() @ parts["A"].float()
            if "embedding" in self.parts[name]["A"] or self._settings.get("fan_in_fan_out"):
                change = change.T
            if change.shape != weight.shape:
                raise ValueError(
                    f"it is {list(change.shape)}, for {list(weight.shape)} in the base"
                )
            scale = self._scale(name.removesuffix(".weight"), len(parts["A"]))
            return change.mul_(scale).add_(weight).contiguous()

    def _scale(self, module: str, rank: int) -> float:
        patterns: dict[str, Any] = self._settings.get("alpha_pattern") or {}
        own = (alpha for key, alpha in patterns.items() if re.fullmatch(rf"(.*\.)?({key})", module))
        alpha = next(own, self._settings.get("lora_alpha", _USUAL_ALPHA))
        return float(alpha / rank ** (0.5 if self._settings.get("use_rslora") else 1))

    def label(self) -> str:
        return self.files.label(SETTINGS, lambda: self._weight_files)
