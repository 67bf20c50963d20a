"""The PRM in training: a stock backbone under Qwen's two-layer head."""

import json
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import torch
from huggingface_hub import save_torch_state_dict
from torch import Tensor, nn

from misstep.errors import InputError
from misstep.llm.checkpoint import CHECKPOINT_FORMAT, Checkpoint
from misstep.prm.backends.torch.devices import is_cpu, native_dtype
from misstep.prm.backends.torch.forward import tree_forward
from misstep.prm.backends.torch.head import load_head
from misstep.prm.backends.torch.self_test import trains_as_tree
from misstep.prm.backends.torch.stock import load_backbone, stock_network
from misstep.prm.families.qwen import CHAT_TEMPLATE, SEPARATOR, QwenPrm
from misstep.support import jsonl
from misstep.training.dataset import Piece
from misstep.training.settings import Settings

# Where Qwen2.5-Math-PRM has its separator, and so where vLLM looks unless it is told otherwise.
VLLM_SEPARATOR_ID = 151_651


def prm_tokenizer(base: Checkpoint) -> Any:
    """The base's tokenizer with the separator and Qwen's template, as scoring will load it."""
    tokenizer = base.tokenizer()
    tokenizer.chat_template = CHAT_TEMPLATE
    spare = tokenizer.added_tokens_decoder.get(VLLM_SEPARATOR_ID)
    has_separator = SEPARATOR in tokenizer.get_vocab()
    if not has_separator and spare is None:
        tokenizer.add_tokens([SEPARATOR], special_tokens=True)
    with TemporaryDirectory() as folder:
        tokenizer.save_pretrained(folder)
        if not has_separator and spare is not None:
            for path in Path(folder).glob("*.json"):
                old, new = (json.dumps(name).encode() for name in (spare.content, SEPARATOR))
                path.write_bytes(path.read_bytes().replace(old, new))
        jsonl.write_json(Path(folder, "config.json"), base.config)
        return Checkpoint(folder).tokenizer()


def is_mixed(settings: Settings, device: str) -> bool:
    """Whether products are in bfloat16."""
    has_bfloat16 = native_dtype(device) == torch.bfloat16
    return settings.precision == "bfloat16" if settings.precision else has_bfloat16


class Trainee(nn.Module):
    def __init__(
        self,
        base: Checkpoint,
        tokenizer: Any,
        settings: Settings,
        device: torch.device,
        recompute: bool,
    ) -> None:
        super().__init__()
        self._mixed = is_mixed(settings, str(device))
        # Weights that are updated stay in float32, whose steps are fine enough.
        dtype = torch.bfloat16 if self._mixed and settings.lora else torch.float32
        self.model = load_backbone(base, str(device), dtype)
        self.takes_trees = stock_network(self.model) is not None and (
            is_cpu(str(device)) or trains_as_tree(self.model, mixed=self._mixed)
        )
        self._recompute = recompute
        torch.manual_seed(settings.seed)
        if (known := self.model.get_input_embeddings().num_embeddings) < len(tokenizer):
            self.model.resize_token_embeddings(len(tokenizer), mean_resizing=False)
            table = self.model.get_input_embeddings().weight.data
            table[known:] = table[:known].mean(0)
        width = self.model.config.hidden_size
        self.score = nn.Sequential(nn.Linear(width, width), nn.ReLU(), nn.Linear(width, 2))
        if "score.2.weight" in base.weights:
            self.score = load_head(base, QwenPrm.head)
        self.score.to(device)
        self._merge = _with_lora(self.model, settings.lora) if settings.lora else None
        if recompute:
            self.model.gradient_checkpointing_enable({"use_reentrant": False})

    def forward(self, piece: Piece) -> Tensor:
        """The two logits of each labelled step."""
        batch, device = piece.batch, self.model.device
        with torch.autocast(device.type, torch.bfloat16, enabled=self._mixed):
            if network := self.takes_trees and stock_network(self.model):
                hidden, _ = tree_forward(
                    network, batch, recompute=self._recompute and self.training
                )
            else:
                ids = torch.as_tensor(batch.ids, device=device)[None]
                output = self.model(input_ids=ids, use_cache=False)
                hidden = output.last_hidden_state[0, batch.reads]
        logits: Tensor = self.score(hidden.float())[piece.rows]
        return logits

    def save(self, folder: Path, tokenizer: Any) -> None:
        """In the layout of Qwen2.5-Math-PRM, with any LoRA merged in."""
        if self._merge:
            self._merge()
        dtype = torch.bfloat16 if self._mixed else torch.float32
        save_torch_state_dict(
            {name: weight.to("cpu", dtype) for name, weight in self.state_dict().items()}, folder
        )
        tokenizer.save_pretrained(folder)
        # By this name, transformers 4 and 5 both keep the rules of tokenizer.json.
        path = folder / "tokenizer_config.json"
        named = json.loads(path.read_bytes()) | {"tokenizer_class": "PreTrainedTokenizerFast"}
        jsonl.write_json(path, named)
        config = json.loads(self.model.config.to_json_string(use_diff=False))
        config.pop("_name_or_path", None)
        config |= {
            "architectures": [
                type(self.model).__name__.removesuffix("Model") + "ForProcessRewardModel"
            ],
            "dtype": str(dtype).removeprefix("torch."),
            "misstep": {"format": CHECKPOINT_FORMAT, "family": QwenPrm.name},
        }
        jsonl.write_json(folder / "config.json", config)


def _with_lora(backbone: Any, rank: int) -> Any:
    """Adds adapters in place, and returns the function that merges them."""
    from peft import LoraConfig, get_peft_model

    try:
        adapted = get_peft_model(
            backbone, LoraConfig(r=rank, lora_alpha=2 * rank, target_modules="all-linear")
        )
    except ValueError as error:
        raise InputError(f"`lora` cannot adapt this base ({error}).") from None
    return adapted.merge_and_unload


def step_loss(logits: Tensor, piece: Piece) -> Tensor:
    """Cross-entropy, summed over the steps. A soft label is the target's probability."""
    correct = torch.as_tensor(piece.targets, device=logits.device)
    return nn.functional.cross_entropy(
        logits, torch.stack([1 - correct, correct], -1), reduction="sum"
    )
