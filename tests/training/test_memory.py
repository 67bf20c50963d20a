from collections import Counter

import pytest
import torch
from tiny_models import SEVEN_BILLION, build

import misstep
from misstep import InputError, Solution
from misstep.inputs.step_labels import Example
from misstep.llm.checkpoint import Checkpoint
from misstep.prm.backends.torch import attention, memory
from misstep.prm.families.qwen import QwenPrm
from misstep.training import loop
from misstep.training.dataset import Packer
from misstep.training.memory import _bytes, _Plan, require_room
from misstep.training.model import Trainee, prm_tokenizer
from misstep.training.settings import Settings

ROWS = [{"problem": "p", "steps": ["x = 2.", f"y = {n}."], "label": n - 1} for n in range(3)]


def packed(base, branches, budget):
    trunk = ["The sum is good, bad or fine."] * 30
    examples = [
        Example(Solution("p", [*trunk, str(n)]), [None] * 30 + [1]) for n in range(branches)
    ]
    packer = Packer(QwenPrm(prm_tokenizer(base), {}), 999, budget, as_trees=True)
    return packer.pack([examples], Counter(), False)


def kept_for_the_backward_pass(model, piece):
    storages = {}

    def note(tensor):
        storages[tensor.untyped_storage().data_ptr()] = tensor.untyped_storage().nbytes()
        return tensor

    with torch.autograd.graph.saved_tensors_hooks(note, lambda tensor: tensor):
        logits = model(piece)
    assert logits.requires_grad
    return sum(storages.values()) - sum(weight.nbytes for weight in model.parameters())


@pytest.mark.parametrize("as_on_a_gpu", [False, True])
def test_batch_tokens_bounds_the_memory_however_many_branches(tmp_path, monkeypatch, as_on_a_gpu):
    monkeypatch.setattr(attention, "has_fused_kernels", lambda device: as_on_a_gpu)
    build("qwen-prm", tmp_path, intermediate_size=160)
    base = Checkpoint(str(tmp_path))
    model = Trainee(base, prm_tokenizer(base), Settings(), torch.device("cpu"), False).train()
    [[line]], [bushy] = packed(base, 1, 600), packed(base, 100, 600)
    of_a_line = kept_for_the_backward_pass(model, line) * 600 / len(line.batch.ids)
    assert max(kept_for_the_backward_pass(model, piece) for piece in bushy) < 1.5 * of_a_line
    at_least = (_bytes(model.model, _Plan(Settings(), False, n), "cpu") for n in (600, 0))
    assert 0.5 * of_a_line < next(at_least) - next(at_least) < of_a_line


@pytest.mark.parametrize(
    ("free", "advice"),
    [
        (106, "`gradient_checkpointing=True` "),
        (40, r"fit with `lora=16` \("),
        (15, "`gradient_checkpointing=True` `precision='bfloat16'` `lora=16` "),
        (8, "No option would fit"),
    ],
)
def test_a_run_that_cannot_fit_is_refused_with_what_would(tiny, monkeypatch, free, advice):
    base = Checkpoint(str(tiny("qwen-prm").folder))
    pieces = packed(base, 1, 600)
    base.stock_config.update(SEVEN_BILLION)
    monkeypatch.setattr(memory, "free_bytes", lambda device: free * 10**9)
    with pytest.raises(InputError, match=rf"at least 10\d\.\d GB .*{advice}"):
        require_room(base, Settings(), "cpu", False, pieces)


def test_a_folder_in_which_nothing_was_trained_takes_other_options(tiny, tmp_path, monkeypatch):
    def full(*arguments):
        raise torch.OutOfMemoryError("CUDA out of memory")

    base = tiny("qwen-prm").folder
    with monkeypatch.context() as patch:
        patch.setattr(loop, "step_loss", full)
        with pytest.raises(InputError, match=r"ran out of memory\. Add `gradient_checkpointing`"):
            misstep.train(ROWS, base, tmp_path)
    assert misstep.train(ROWS, base, tmp_path, lora=2)["settings"]["lora"] == 2
    with pytest.raises(misstep.RunError, match="holds a run with lora 2"):
        misstep.train(ROWS, base, tmp_path)
