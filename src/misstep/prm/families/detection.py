"""Which family a checkpoint belongs to."""

import logging
from collections.abc import Mapping
from typing import Any

from misstep.errors import InputError
from misstep.llm.checkpoint import Checkpoint
from misstep.prm.families.base import Family
from misstep.prm.families.classifier import AceMath, Classifier
from misstep.prm.families.described import Described
from misstep.prm.families.granite import Granite
from misstep.prm.families.qwen import QwenPrm, QwenRm
from misstep.prm.families.reasoneval import ReasonEval
from misstep.prm.families.rlhflow import Rlhflow
from misstep.prm.families.shepherd import Shepherd
from misstep.prm.families.skywork import Skywork
from misstep.prm.families.trl import Trl
from misstep.support.tables import counted

_FAMILIES: dict[str, type[Family]] = {
    family.name: family
    for families in (
        (QwenPrm, Shepherd, Rlhflow, Granite, Skywork, ReasonEval, Trl),
        (QwenRm, Classifier, AceMath),
    )
    for family in families
}

# The checkpoints whose input is known. The first five are plain language models.
_PUBLISHED: dict[str, type[Family]] = {
    "math-shepherd-mistral-7b-prm": Shepherd,
    "llama3.1-8b-prm-mistral-data": Rlhflow,
    "llama3.1-8b-prm-deepseek-data": Rlhflow,
    "granite-3.3-8b-lora-math-prm": Granite,
    "granite-3.3-8b-math-prm-v2": Granite,
    "qwen2.5-math-prm-7b": QwenPrm,
    "qwen2.5-math-prm-72b": QwenPrm,
    "qwen/qwen2.5-math-7b-prm800k": QwenPrm,  # PURE has the same name under another owner.
    "qwen2.5-math-rm-72b": QwenRm,
    "skywork-o1-open-prm-qwen-2.5-1.5b": Skywork,
    "skywork-o1-open-prm-qwen-2.5-7b": Skywork,
    "reasoneval-7b": ReasonEval,
    "reasoneval-34b": ReasonEval,
    "acemath-7b-rm": AceMath,
    "acemath-72b-rm": AceMath,
    "skywork-reward-v2-*": Classifier,
    "fsfairx-llama3-rm-v0.1": Classifier,
}
_ARCHITECTURES: dict[str, type[Family]] = {
    "ForProcessRewardModel": QwenPrm,
    "Qwen2ForRewardModel": QwenRm,
    "ForPrmModel": Skywork,
    "ReasonEval": ReasonEval,
    "ForTokenClassification": Trl,
    "ForSequenceClassification": Classifier,
}

Guess = tuple[type[Family], str]
"""A family, and what points to it."""


def family_of(
    checkpoint: Checkpoint,
    named: str | Mapping[str, Any] | None,
    step_separator: str | None,
    *,
    has_weights: bool,
) -> Family:
    """Without `has_weights`, as for a served model, the config and the name must tell."""
    if isinstance(named, Mapping):
        if step_separator is not None:
            raise InputError("`step_separator` does not apply: [family] has the separator.")
        described = Described(checkpoint.tokenizer(), named)
        if has_weights:
            _require_whole_head(checkpoint, described.head.layers)
        return described
    if named and named.lower() not in _FAMILIES:
        raise InputError(f'There is no family "{named}". There are {", ".join(_FAMILIES)}.')
    kind = _FAMILIES[named.lower()] if named else _detected(checkpoint, has_weights)
    if step_separator is None:
        return kind(checkpoint.tokenizer(), checkpoint.config)
    if kind is not Trl:
        raise InputError(f"`step_separator` applies to the family trl, not to {kind.name}.")
    return Trl(checkpoint.tokenizer(), checkpoint.config, step_separator.replace("\\n", "\n"))


def _require_whole_head(checkpoint: Checkpoint, layers: tuple[str, ...]) -> None:
    modules = {name.rpartition(".")[0] for name in checkpoint.weights}
    stems = {layer.partition(".")[0] for layer in layers} - {"model"}
    stored = sorted(module for module in modules if module.partition(".")[0] in stems)
    if set(stored) - set(layers):
        raise InputError(
            f"[family]: the head of {checkpoint.name} has the layers {stored}. Name all."
        )


def _detected(checkpoint: Checkpoint, has_weights: bool) -> type[Family]:
    published = next((kind for name, kind in _PUBLISHED.items() if checkpoint.is_named(name)), None)
    guess = (_by_weights(checkpoint) if has_weights else None) or _by_config(checkpoint)
    if published and (guess is None or issubclass(published, guess[0])):
        return published
    if guess is None:
        raise InputError(
            f"{checkpoint.name} has no reward head that misstep knows. If it is a PRM, name its "
            f"family with `family` ({', '.join(_FAMILIES)}), or describe it under [family] in a "
            "TOML file. A chat model can be served, and used as a critic with the spec openai:NAME."
        )
    kind, sign = guess
    if "misstep" not in checkpoint.config:
        logging.getLogger("misstep").warning(
            "%s is assumed to be of the family %s, because %s. A model that was trained on another "
            "input gives wrong scores. Confirm it with `family='%s'`, or describe it in a TOML "
            "file.",
            *(checkpoint.name, kind.name, sign, kind.name),
        )
    return kind


def _by_weights(checkpoint: Checkpoint) -> Guess | None:
    modules = {name.rpartition(".")[0] for name in checkpoint.weights}
    if "v_head.summary" in modules:
        return Skywork, "its head is called v_head.summary"
    if "score_head" in modules:
        return ReasonEval, "its head is called score_head"
    if {"score.0", "score.2"} & modules:
        outputs = len(checkpoint.tensor("score.2.weight"))
        sign = f"its head is score.0 and score.2, with {counted(outputs, 'output')}"
        return QwenRm if outputs == 1 else QwenPrm, sign
    return None


def _by_config(checkpoint: Checkpoint) -> Guess | None:
    architecture = checkpoint.architecture
    kind = next((kind for sign, kind in _ARCHITECTURES.items() if sign in architecture), None)
    return (kind, f"its config names the class {architecture}") if kind else None
