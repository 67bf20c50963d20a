import json
import os
import random
import resource
import subprocess
import sys
import time
from collections import Counter

import pytest
import torch
from safetensors.torch import load_file
from support import COMMAND, cli, parse_lines, write_lines
from tiny_models import backbone_for, qwen_tokenizer
from transformers import AutoModelForCausalLM

import misstep
from misstep import Solution
from misstep.inputs.step_labels import Example
from misstep.llm.checkpoint import Checkpoint
from misstep.prm.backends.torch import attention
from misstep.prm.families.qwen import QwenPrm
from misstep.training.dataset import Packer
from misstep.training.model import Trainee, prm_tokenizer, step_loss
from misstep.training.settings import Settings

pytestmark = pytest.mark.slow


def make_base(folder, kind="qwen2", *spare, **settings):
    tokenizer = qwen_tokenizer(*spare)
    config = backbone_for(kind, tokenizer, initializer_range=0.05, **settings).config
    AutoModelForCausalLM.from_config(config).save_pretrained(folder)
    tokenizer.save_pretrained(folder)
    return folder


@pytest.fixture(scope="module")
def base(tmp_path_factory):
    return make_base(tmp_path_factory.mktemp("base"))


def planted(path, count, seed=0):
    """The step that says "bad" is the first error."""
    draw, rows = random.Random(seed), []
    for n in range(count):
        label = draw.randrange(-1, 3)
        words = ["bad" if step == label else draw.choice(["good", "fine"]) for step in range(3)]
        steps = [f"{draw.randrange(10)} is {word}" for word in words]
        rows.append({"problem": f"What is {seed}{n}?", "steps": steps, "label": label})
    return write_lines(path, rows)


def assert_same_model(first, second):
    weights = [load_file(folder / "model.safetensors") for folder in (first, second)]
    torch.testing.assert_close(*weights, atol=2e-4, rtol=0)


@pytest.mark.parametrize(
    ("kind", "recompute", "budget"),
    [("qwen2", False, 999), ("llama", True, 75), ("gemma2", True, 999)],
)
def test_loss_and_gradients_on_the_tree_are_those_of_a_row_a_step(
    tmp_path, kind, recompute, budget
):
    base = Checkpoint(str(make_base(tmp_path, kind)))
    tokenizer = prm_tokenizer(base)
    model = Trainee(base, tokenizer, Settings(), torch.device("cpu"), recompute).train()
    family = QwenPrm(tokenizer, {})
    examples = [
        Example(Solution("p", ["x = 2.", "So y = 3."]), [0.75, 0.25]),
        Example(Solution("p", ["x = 2.", "So y = 4.", "unrated"]), [None, 0, None]),
        Example(Solution("p", ["x = 2."]), [1]),
        Example(Solution("p", ["x = 5."]), [0]),
    ]
    [pieces] = Packer(family, 999, budget, model.takes_trees).pack([examples], Counter(), False)
    assert sum(len(piece.targets) for piece in pieces) == 5
    on_tree = sum(step_loss(model(piece), piece) for piece in pieces)

    by_row = 0
    for solution, labels in examples:
        for step, label in enumerate(labels):
            if label is not None:
                ids, reads = family.encode(Solution("p", solution.steps[: step + 1]))
                wrong, right = model.score(
                    model.model(torch.tensor([ids]))[0][0, reads[-1]]
                ).log_softmax(-1)
                by_row -= label * right + (1 - label) * wrong
    torch.testing.assert_close(on_tree, by_row)
    gradients = [torch.autograd.grad(loss, list(model.parameters())) for loss in (on_tree, by_row)]
    torch.testing.assert_close(*gradients, atol=1e-4, rtol=1e-4)


def test_qwen3s_norms_do_not_widen_attention_under_autocast(tmp_path, monkeypatch):
    by_branch = attention._ByBranch.__call__

    def as_strict_as_cuda(self, query, states, past, scale):
        assert {query.dtype, states.dtype} == {torch.bfloat16}
        return by_branch(self, query, states, past, scale)

    monkeypatch.setattr(attention, "has_fused_kernels", lambda device: True)
    monkeypatch.setattr(attention._ByBranch, "__call__", as_strict_as_cuda)
    rows = [{"problem": "p", "steps": ["x = 2.", f"y = {n}."], "label": n - 1} for n in range(3)]
    base = make_base(tmp_path / "base", "qwen3")
    report = misstep.train(rows, base, tmp_path / "prm", precision="bfloat16")
    assert report["optimiser_steps"] == 1


@pytest.mark.parametrize(
    "options", [[], ["--lora", 8, "--precision", "bfloat16", "--gradient-checkpointing"]]
)
def test_a_planted_rule_is_learned_and_found_in_unseen_solutions(base, tmp_path, options):
    labels, unseen = planted(tmp_path / "a.jsonl", 120), planted(tmp_path / "b.jsonl", 30, seed=1)
    options = [*options, "--learning-rate", 5e-3, "--epochs", 3, "--batch-size", 4, "--json"]
    report = json.loads(
        cli("train", labels, "--base", base, "--out", tmp_path / "prm", *options).stdout
    )
    assert (report["problems"], report["validation"]["problems"]) == (114, 6)
    assert report["validation"]["accuracy"] > 0.9
    folder = (tmp_path / "prm").rename(tmp_path / "moved")
    found = [
        v["first_error"] for v in parse_lines(cli("check", unseen, "-m", folder, "--json").stdout)
    ]
    assert found == [row["label"] for row in parse_lines(unseen.read_text())]


def test_soft_labels_stay_soft(base, tmp_path):
    path = write_lines(
        tmp_path / "a.jsonl", [{"problem": "p", "steps": ["good", "bad"], "labels": [0.75, 0.25]}]
    )
    misstep.train(path, base, tmp_path / "prm", learning_rate=3e-3, epochs=80)
    assert misstep.check("p", ["good", "bad"], tmp_path / "prm").scores == pytest.approx(
        [0.75, 0.25], abs=0.03
    )


def test_the_layout_is_qwens_with_the_separator_where_vllm_looks(tmp_path, monkeypatch):
    base = make_base(tmp_path / "base", "qwen2", "<|quad_end|>")
    spare = len(qwen_tokenizer())
    monkeypatch.setattr("misstep.training.model.VLLM_SEPARATOR_ID", spare)
    misstep.train(planted(tmp_path / "a.jsonl", 2), base, tmp_path / "prm")
    saved = Checkpoint(str(tmp_path / "prm"))
    assert saved.config["architectures"] == ["Qwen2ForProcessRewardModel"]
    assert saved.tokenizer().convert_tokens_to_ids("<extra_0>") == spare
    heads = {name for name in saved.weight_files if not name.startswith("model.")}
    assert heads == {"score.0.weight", "score.0.bias", "score.2.weight", "score.2.bias"}
    assert "<extra_0>" in (tmp_path / "prm" / "README.md").read_text()


def test_what_is_left_out_is_counted(base, data, tmp_path):
    known = json.loads((data / "processbench" / "gsm8k.json").read_text())[0]["problem"]
    problems = ["p", " ".join(known.upper().split()), "mine", "long " * 300]
    path = write_lines(
        tmp_path / "a.jsonl", [{"problem": p, "steps": ["a"], "label": 0} for p in problems]
    )
    mine = write_lines(tmp_path / "mine.jsonl", [{"question": "Mine"}])
    options = ["--exclude", "processbench", "--exclude", mine, "--data", data, "--max-length", 200]
    shown = cli("train", path, "--base", base, "--out", tmp_path / "prm", *options).stdout
    assert "Trained on 1 step of 1 problem" in shown
    assert "Excluded 2 problems" in shown
    assert "Left out 1 row longer than 200 tokens" in shown


def test_a_killed_training_resumes_to_the_same_model(base, tmp_path):
    labels, folder = planted(tmp_path / "a.jsonl", 60), tmp_path / "prm"
    options = ["--base", base, "--batch-size", 1, "--learning-rate", 1e-3, "--save-minutes", 0]
    with subprocess.Popen(
        [*COMMAND, *map(str, ["train", labels, *options, "--out", folder])]
    ) as process:
        while process.poll() is None and not (folder / "training-state.pt").exists():
            time.sleep(0.005)
        process.kill()
    assert 0 < torch.load(folder / "training-state.pt")["done"] < 57
    assert (
        "holds a run with epochs"
        in cli("train", labels, *options, "--epochs", 2, "--out", folder).stderr
    )
    for out in (folder, tmp_path / "unbroken"):
        assert cli("train", labels, *options, "--out", out).exit_code == 0
    assert_same_model(folder, tmp_path / "unbroken")


WORKER = """
import os, sys, torch.distributed, misstep
labels, base, out, meeting = sys.argv[1:]
rank = int(os.environ["RANK"])
torch.distributed.init_process_group("gloo", f"file://{meeting}", rank=rank, world_size=2)
misstep.train(labels, base, out, batch_size=3, learning_rate=1e-3, validation=0.2)
"""


def test_two_processes_give_the_same_model_as_one(base, tmp_path):
    labels = planted(tmp_path / "a.jsonl", 20)
    command = [sys.executable, "-c", WORKER, labels, base, tmp_path / "two", tmp_path / "meeting"]
    shared = {
        "WORLD_SIZE": "2",
        "MASTER_ADDR": "127.0.0.1",
        "GLOO_SOCKET_IFNAME": "lo",
        "OMP_NUM_THREADS": "1",
    }
    workers = [
        subprocess.Popen(command, env=os.environ | shared | {"RANK": n, "LOCAL_RANK": n})
        for n in "01"
    ]
    try:
        assert [worker.wait(240) for worker in workers] == [0, 0]
    finally:
        for worker in workers:
            worker.kill()
    alone = misstep.train(
        labels, base, tmp_path / "one", batch_size=3, learning_rate=1e-3, validation=0.2
    )
    together = json.loads((tmp_path / "two" / "training.json").read_text())
    assert together["validation"] == pytest.approx(alone["validation"], abs=1e-4)
    assert_same_model(tmp_path / "one", tmp_path / "two")


@pytest.mark.parametrize("save_minutes", [0, 10])
def test_a_full_disk_is_named_and_training_goes_on_later(base, tmp_path, save_minutes):
    command = ["train", planted(tmp_path / "a.jsonl", 4), "--base", base, "--out", tmp_path / "o"]
    room = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (100_000, room[1]))
    try:
        result = cli(*command, "--save-minutes", save_minutes)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, room)
    assert (result.exit_code, "If the disk is full" in result.stderr) == (2, True)
    assert cli(*command).exit_code == 0


def test_a_damaged_state_is_named(base, tmp_path):
    command = ["train", planted(tmp_path / "a.jsonl", 4), "--base", base, "--out", tmp_path / "o"]
    cli(*command)
    (tmp_path / "o" / "training.json").unlink()
    state = tmp_path / "o" / "training-state.pt"
    torch.save({"done": 0, "weights": {"w": torch.zeros(9_999)}, "optimiser": {}}, state)
    whole = state.read_bytes()
    for content in (b"junk", whole[:20_000], whole[:20_000] + b"x" + whole[20_001:]):
        state.write_bytes(content)
        result = cli(*command)
        assert (result.exit_code, "training-state.pt is damaged" in result.stderr) == (2, True)
