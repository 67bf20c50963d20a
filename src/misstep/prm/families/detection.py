"""Which family a checkpoint belongs to."""

from misstep.errors import InputError
from misstep.llm.checkpoint import Checkpoint
from misstep.prm.families.base import Family
from misstep.prm.families.qwen import QwenPrm, QwenRm
from misstep.prm.families.reasoneval import ReasonEval
from misstep.prm.families.rlhflow import Rlhflow
from misstep.prm.families.shepherd import Shepherd
from misstep.prm.families.skywork import Skywork
from misstep.prm.families.trl import Trl

_FAMILIES: dict[str, type[Family]] = {
    f.name: f for f in (QwenPrm, QwenRm, Shepherd, Rlhflow, Skywork, ReasonEval, Trl)
}

# These are plain language models, which only their names tell apart.
_KNOWN_NAMES: dict[str, type[Family]] = {
    "math-shepherd-mistral-7b-prm": Shepherd,
    "llama3.1-8b-prm-mistral-data": Rlhflow,
    "llama3.1-8b-prm-deepseek-data": Rlhflow,
}


def family_of(
    checkpoint: Checkpoint, named: str | None, step_separator: str | None, *, has_weights: bool
) -> Family:
    """Without `has_weights`, as for a served model, the config and the name must tell."""
    names = ", ".join(_FAMILIES)
    if named and named.lower() not in _FAMILIES:
        raise InputError(f'There is no family "{named}". There are {names}.')
    kind = _FAMILIES[named.lower()] if named else None
    if kind is None and has_weights:
        kind = _by_weights(checkpoint)
    kind = kind or _by_config(checkpoint)
    if kind is None:
        raise InputError(
            f"{checkpoint.name} has no reward head that misstep knows. If it is a PRM, name its "
            f"family with --family ({names}). A chat model can be served, and used as a critic "
            "with -m openai:NAME."
        )
    if step_separator is None:
        return kind(checkpoint.tokenizer(), checkpoint.config)
    if kind is not Trl:
        raise InputError(f"--step-separator applies to the family trl, not to {kind.name}.")
    return Trl(checkpoint.tokenizer(), checkpoint.config, step_separator.replace("\\n", "\n"))


def _by_weights(checkpoint: Checkpoint) -> type[Family] | None:
    modules = {name.rpartition(".")[0] for name in checkpoint.weight_files}
    if "v_head.summary" in modules:
        return Skywork
    if "score_head" in modules:
        return ReasonEval
    if {"score.0", "score.2"} & modules:
        return QwenRm if len(checkpoint.tensor("score.2.weight")) == 1 else QwenPrm
    return None


def _by_config(checkpoint: Checkpoint) -> type[Family] | None:
    architecture = "".join(checkpoint.config.get("architectures") or [])
    signs: dict[str, type[Family]] = {
        "ForProcessRewardModel": QwenPrm,
        "Qwen2ForRewardModel": QwenRm,
        "ForPrmModel": Skywork,
        "ReasonEval": ReasonEval,
        "ForTokenClassification": Trl,
    }
    by_class = next((kind for sign, kind in signs.items() if sign in architecture), None)
    _, _, short_name = checkpoint.name.rstrip("/").rpartition("/")
    return by_class or _KNOWN_NAMES.get(short_name.lower())
