import json
import os
import pickle
import shlex
import shutil
import subprocess
import sys
import tomllib
from pathlib import Path
from unittest.mock import Mock

import pytest
import torch
from manual import ROOT
from safetensors.torch import load_file, save_file
from support import COMMAND, EXAMPLES, cli, parse_lines
from tiny_models import build

import misstep
from misstep import InputError
from misstep.llm.checkpoint import Checkpoint
from misstep.prm.backends.torch.devices import choose_device


def altered(model, folder, change):
    shutil.copytree(model.folder, folder, dirs_exist_ok=True)
    weights = {k: v.clone() for k, v in load_file(folder / "model.safetensors").items()}
    change(weights)
    save_file(weights, folder / "model.safetensors")
    return folder


def test_a_renamed_copy_from_the_command_line(tiny, tmp_path):
    model = tiny("qwen-prm")
    folder = shutil.copytree(model.folder, tmp_path / "my fine-tune")
    result = cli("check", EXAMPLES / "solutions.jsonl", "-m", folder, "--json")
    first = next(iter(misstep.read_solutions(EXAMPLES / "solutions.jsonl")))
    expected = model.reference(first.problem, first.steps)
    assert parse_lines(result.stdout)[0]["scores"] == pytest.approx(expected, abs=1e-4)
    [remark] = result.stderr.splitlines()
    assert "is assumed to be of the family qwen-prm" in remark


def test_a_plain_language_model_needs_a_family_or_a_known_name(tiny, tmp_path):
    model = tiny("math-shepherd")
    with pytest.raises(InputError, match="`family`"):
        misstep.load(model.folder)
    folder = shutil.copytree(model.folder, tmp_path / "math-shepherd-mistral-7b-prm")
    assert misstep.check("p", ["a"], folder).scores == pytest.approx(
        model.reference("p", ["a"]), abs=1e-4
    )


def test_a_real_chat_model_from_the_hub_is_refused():
    name = "HuggingFaceTB/SmolLM2-135M-Instruct"
    with pytest.raises(InputError, match="has no reward head"):
        misstep.load(name)
    with pytest.raises(InputError, match=r"lacks the weight v_head\.summary\.weight"):
        misstep.load(name, family="skywork")
    assert (
        0
        < misstep.check("2 + 2?", ["It is 4."], misstep.load(name, family="rlhflow")).scores[0]
        < 1
    )


@pytest.mark.parametrize("weight", ["score.0.bias", "score.2.weight", "model.norm.weight"])
def test_no_weight_is_left_at_random(tiny, tmp_path, weight):
    folder = altered(tiny("qwen-rm"), tmp_path, lambda weights: weights.pop(weight))
    with pytest.raises(InputError, match=f"lacks .*{weight.removeprefix('model.')}"):
        misstep.check("p", ["a"], folder)


def test_a_score_that_underflows_keeps_its_place(tiny, tmp_path):
    bias = {"score.bias": torch.tensor([5000.0, -5000.0])}
    folder = altered(tiny("trl"), tmp_path, lambda weights: weights.update(bias))
    assert misstep.check("p", ["a", "b"], folder).scores == [0, 0]


def test_new_weights_in_the_same_folder_are_another_verifier(tiny, tmp_path):
    folder = altered(tiny("trl"), tmp_path / "prm", lambda weights: None)
    misstep.check_many(EXAMPLES / "solutions.jsonl", folder, out=tmp_path / "run")
    altered(tiny("trl"), folder, lambda weights: weights["score.bias"].add_(1))
    with pytest.raises(misstep.RunError, match="holds a run with verifier"):
        misstep.check_many(EXAMPLES / "solutions.jsonl", folder, out=tmp_path / "run")


def test_a_checkpoints_code_is_never_run(tiny, tmp_path):
    class Payload:
        def __reduce__(self):
            return os.mkdir, (str(tmp_path / "ran"),)

    folder = shutil.copytree(tiny("skywork").folder, tmp_path / "prm")
    torch.save({"v_head.summary.weight": Payload()}, folder / "pytorch_model.bin", pickle)
    with pytest.raises(InputError, match=r"could not read pytorch_model\.bin"):
        misstep.load(folder)
    assert not (tmp_path / "ran").exists()
    (folder / "config.json").write_text(json.dumps({"model_type": "mine"}))
    with pytest.raises(InputError, match="never runs a checkpoint's own code"):
        misstep.load(folder, family="skywork")


def test_a_missing_extra_is_named_with_its_packages(monkeypatch):
    monkeypatch.setattr("misstep.support.extras.find_spec", lambda module: None)
    with pytest.raises(ImportError, match='the extra "prm"') as raised:
        misstep.load("Qwen/Qwen2.5-Math-PRM-7B")
    python, *command = shlex.split(str(raised.value).partition("Run: ")[2])
    extras = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"][
        "optional-dependencies"
    ]
    assert (python, command[:3]) == (sys.executable, ["-m", "pip", "install"])
    assert {*command[3:], "misstep[tokenizer]"} == {*extras["prm"], *extras["tokenizer"]}


def test_a_weight_of_another_shape_is_named(tiny, tmp_path):
    name = "model.layers.1.mlp.up_proj.weight"
    folder = altered(tiny("trl"), tmp_path, lambda weights: weights.update({name: torch.ones(3)}))
    with pytest.raises(InputError, match=rf"{name} is \[3\]"):
        misstep.check("p", ["a"], folder)


@pytest.mark.parametrize("kind", ["mistral", "llama"])
def test_a_checkpoint_with_only_a_sentencepiece_model(data, tmp_path, kind, monkeypatch):
    from sentencepiece import SentencePieceProcessor

    build("math-shepherd", tmp_path, kind, vocab_size=32_000)
    (tmp_path / "tokenizer.json").unlink()
    for file in (data / "checkpoints" / "mistral-7b").iterdir():
        shutil.copyfile(file, tmp_path / file.name)
    family = misstep.load(tmp_path, family="math-shepherd").family
    encoding = family.encode(misstep.Solution("Sue has 3.  How many?", ["x  =   3", "So 3."]))
    text = "Sue has 3.  How many? Step 1: x  =   3 ки\nStep 2: So 3. ки"
    pieces = SentencePieceProcessor(str(tmp_path / "tokenizer.model"))
    assert encoding.ids == pieces.encode(text, add_bos=True)

    monkeypatch.setattr("transformers.__version__", "5.23.0")
    with pytest.raises(misstep.MisstepError, match=r"needs transformers 5\.24"):
        misstep.check("p", ["a"], misstep.load(tmp_path, family="math-shepherd"))


@pytest.mark.slow
def test_offline_from_a_cache_that_transformers_filled(tmp_path):
    name = "HuggingFaceTB/SmolLM2-135M-Instruct"
    misstep.load(name, family="rlhflow").prepare()
    repository = Checkpoint(name).folder.parents[1]
    copy = shutil.copytree(
        repository,
        tmp_path / repository.name,
        ignore=shutil.ignore_patterns("generation_config.json", "vocab.json", "blobs"),
        copy_function=lambda source, target: Path(target).symlink_to(Path(source).resolve()),
    )
    assert list(copy.glob("snapshots/*/model.safetensors"))
    result = subprocess.run(
        [*COMMAND, "check", "--text", "2 + 2 = 4", "-m", name, "--family", "rlhflow"],
        env=os.environ | {"HF_HUB_OFFLINE": "1", "HF_HUB_CACHE": str(tmp_path)},
        capture_output=True,
    )
    assert result.returncode == 0, result.stderr


@pytest.mark.parametrize("kind", ["qwen2", "gemma2"])
def test_a_prm_loads_whole_beside_a_trainer_with_zero_3(tmp_path, monkeypatch, kind):
    from transformers.integrations import deepspeed

    model = build("qwen-prm", tmp_path, kind)
    trainers = Mock(config={"zero_optimization": {"stage": 3}})
    monkeypatch.setattr(deepspeed, "_hf_deepspeed_config_weak_ref", None)
    deepspeed.set_hf_deepspeed_config(trainers)
    assert misstep.Reward(tmp_path)(["p"], ["a"]) == pytest.approx(
        model.reference("p", ["a"]), abs=1e-4
    )
    assert deepspeed.is_deepspeed_zero3_enabled()


def test_each_of_a_trainers_processes_takes_its_own_gpu(monkeypatch):
    monkeypatch.setattr(torch.cuda, "device_count", lambda: 4)
    monkeypatch.delenv("LOCAL_RANK", raising=False)
    assert choose_device(None) == "auto"
    monkeypatch.setenv("LOCAL_RANK", "2")
    assert (choose_device(None), choose_device("auto")) == ("cuda:2", "auto")


def test_smollm2s_rule_for_digits_is_kept_in_scoring_and_training():
    from tokenizers import Tokenizer

    from misstep.training.model import prm_tokenizer

    name, text = "HuggingFaceTB/SmolLM2-135M-Instruct", "So x =  12.\n\n3 more"
    checkpoint = Checkpoint(name)
    expected = Tokenizer.from_file(str(checkpoint.folder / "tokenizer.json")).encode(text).ids
    assert misstep.load(name, family="rlhflow").family.tokens.text(text) == expected
    assert prm_tokenizer(checkpoint).encode(text) == expected


def test_a_checkpoint_trained_without_that_rule_keeps_its_tokens(tiny, tmp_path):
    from transformers import AutoTokenizer

    text = "So x =  12.\n\n3 more"
    as_trained = AutoTokenizer.from_pretrained("HuggingFaceTB/SmolLM2-135M-Instruct")
    as_trained.save_pretrained(tmp_path)
    shutil.copy(tiny("rlhflow").folder / "config.json", tmp_path)
    assert Checkpoint(str(tmp_path)).tokenizer().encode(text) == as_trained.encode(text)


def test_a_hub_model_is_named_without_its_weights(monkeypatch):
    checkpoint = Checkpoint("HuggingFaceTB/SmolLM2-135M-Instruct")
    monkeypatch.setattr("misstep.llm.files.Files.fetch", lambda _, names: pytest.fail(str(names)))
    assert checkpoint.label() == f"{checkpoint.name}@{checkpoint.folder.name[:8]}"
