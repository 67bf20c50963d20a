"""Against transformers' own classes and PEFT, used as the model cards use them."""

import json
import shutil

import pytest
import torch
from peft import LoraConfig, PeftModel, get_peft_model
from stand_in import serving
from tiny_models import CHATML, GRANITE, LLAMA, backbone_for, byte_tokenizer
from tokenizers.processors import TemplateProcessing
from transformers import AutoModelForCausalLM, AutoModelForSequenceClassification

import misstep
from misstep import InputError, Solution
from misstep.prm.backends.torch import loading

PROBLEM, STEPS = " What is it?\n", ["So x = 2.", "Y = 3.\nThe sum is fine "]
DATED = "<|im_start|>Today's Date: {{ strftime_now('%B %d, %Y') }}.<|im_end|>\n" + CHATML
QUESTION = "Is this response correct so far (Y/N)?"


def saved(folder, loader, kind, template, **settings):
    specials = ["<s>", "<|start_header_id|>", "<|end_header_id|>", "<|eot_id|>"]
    tokenizer = byte_tokenizer([*specials, "<|im_start|>", "<|im_end|>"], chat_template=template)
    if template is LLAMA:
        tokenizer.bos_token = "<s>"
        adds_bos = TemplateProcessing("<s> $A", special_tokens=[("<s>", tokenizer.bos_token_id)])
        tokenizer.backend_tokenizer.post_processor = adds_bos
    tokenizer.bos_token = settings.pop("bos", tokenizer.bos_token)
    if "pad" in settings:
        settings["pad_token_id"] = tokenizer.convert_tokens_to_ids(settings.pop("pad"))
    model = loader.from_config(backbone_for(kind, tokenizer, **settings).config).eval()
    model.save_pretrained(folder)
    tokenizer.save_pretrained(folder)
    return model, tokenizer


def classifier(folder, kind="llama", template=LLAMA, **settings):
    loader = AutoModelForSequenceClassification
    return saved(folder, loader, kind, template, num_labels=1, **settings)


@torch.no_grad()
def rewards(model, tokenizer, system=None):
    found = []
    for end in range(1, len(STEPS) + 1):
        turns = {"system": system, "user": PROBLEM, "assistant": "\n\n".join(STEPS[:end])}
        chat = [{"role": role, "content": text} for role, text in turns.items() if text]
        text = tokenizer.apply_chat_template(chat, tokenize=False).removeprefix("<s>")
        found.append(model(**tokenizer(text, return_tensors="pt")).logits[0, 0].item())
    return pytest.approx(found, abs=1e-4)


def verdict_of(spec, **options):
    return misstep.load(spec, **options).verify([Solution(PROBLEM, STEPS)])[0]


@pytest.mark.parametrize(
    ("kind", "template", "settings"),
    [
        ("llama", LLAMA, {}),
        ("llama", LLAMA, {"pad": "<|eot_id|>"}),
        ("qwen3", CHATML, {"pad": "<|im_end|>"}),
        ("llama", CHATML, {"bos": "<|im_start|>"}),
        ("gemma2", LLAMA, {}),
    ],
)
def test_a_classifiers_scores_are_transformers_own(tmp_path, kind, template, settings):
    expected = rewards(*classifier(tmp_path, kind, template, **settings))
    verdict = verdict_of(tmp_path)
    assert (verdict.scores, verdict.outcome) == (expected, verdict.scores[-1])


def test_acemath_has_its_system_prompt(tmp_path, caplog):
    made = classifier(tmp_path / "AceMath-7B-RM", "qwen2", CHATML)
    system = "Please reason step by step, and check your final answer within \\boxed{}."
    assert verdict_of(tmp_path / "AceMath-7B-RM").scores == rewards(*made, system)
    assert "assumed" not in caplog.text


def test_a_classifier_on_vllm(tmp_path):
    model, tokenizer = classifier(tmp_path, pad="<|eot_id|>")

    @torch.no_grad()
    def like_vllm(path, body):
        assert (path, body["task"], body["use_activation"]) == ("/pooling", "classify", False)
        last = model.model(torch.tensor(body["input"])).last_hidden_state[0, -1]
        return {"data": [{"index": 0, "object": "pooling", "data": model.score(last).tolist()}]}

    with serving(like_vllm) as server:
        verdict = verdict_of(f"vllm:rm@{server.url}", tokenizer=str(tmp_path))
    assert verdict.scores == rewards(model, tokenizer)


def adapted(base, folder, loader, tokens=0, **settings):
    """PEFT's own reading of a random adapter that it has saved."""

    def loaded():
        model = loader.from_pretrained(base)
        if tokens:
            model.resize_token_embeddings(model.config.vocab_size + tokens, mean_resizing=False)
        return model

    config = LoraConfig(**{"r": 4, "target_modules": "all-linear", **settings})
    model = get_peft_model(loaded(), config)
    for weight in model.parameters():
        weight.data += 0.2 * torch.randn_like(weight) * weight.requires_grad
    model.save_pretrained(folder)
    return PeftModel.from_pretrained(loaded(), folder).eval()


@torch.no_grad()
def granites_scores(model, tokenizer):
    chat, [yes] = [], tokenizer.encode("Y")
    for text in [f"{PROBLEM} {STEPS[0]}", *STEPS[1:]]:
        chat.append({"role": "user", "content": f"{text} {QUESTION}"})
        pinned = "<|im_start|>Today's Date: June 23, 2025.<|im_end|>\n" + CHATML
        options = {"chat_template": pinned, "add_generation_prompt": True}
        ids = tokenizer.apply_chat_template(chat, **options)["input_ids"]
        yield model(torch.tensor([ids])).logits[0, -1].softmax(-1)[yes].item()
        chat.append({"role": "assistant", "content": "Y"})


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("as_on_a_gpu", [False, True])
@pytest.mark.parametrize(
    "settings",
    [
        {"lora_alpha": 9},
        {"use_rslora": True, "rank_pattern": {"v_proj": 2}, "alpha_pattern": {"1.mlp.up_proj": 3}},
        {"target_modules": ["embed_tokens", "lm_head", "q_proj"], "tokens": 3},
        {"target_modules": ["o_proj"], "modules_to_save": ["embed_tokens", "norm"]},
    ],
)
def test_granites_adapter_scores_as_under_peft(tmp_path, monkeypatch, settings, as_on_a_gpu):
    monkeypatch.setattr(loading, "is_cpu", lambda device: not as_on_a_gpu)
    base, folder = tmp_path / "base", tmp_path / "granite-3.3-8b-lora-math-prm"
    tied = {"tie_word_embeddings": True, **GRANITE}
    _, tokenizer = saved(base, AutoModelForCausalLM, "granite", DATED, **tied)
    model = adapted(base, folder, AutoModelForCausalLM, task_type="CAUSAL_LM", **settings)
    expected = list(granites_scores(model, tokenizer))
    assert verdict_of(folder).scores == pytest.approx(expected, rel=1e-4)
    assert verdict_of(base, family="granite").scores != pytest.approx(expected, rel=1e-2)


@pytest.fixture(scope="module")
def reward_adapter(tmp_path_factory):
    parent = tmp_path_factory.mktemp("reward")
    base, folder = parent / "base", parent / "adapter"
    _, tokenizer = saved(base, AutoModelForCausalLM, "llama", LLAMA, num_labels=1)
    model = adapted(base, folder, AutoModelForSequenceClassification, task_type="SEQ_CLS")
    return folder, rewards(model, tokenizer)


def test_an_adapter_can_make_a_classifier_of_a_language_model(reward_adapter):
    folder, expected = reward_adapter
    assert verdict_of(folder).scores == expected
    assert " on base#" in misstep.load(folder).signature


def test_an_adapters_own_chat_template_is_used(reward_adapter, tmp_path):
    folder = shutil.copytree(reward_adapter[0], tmp_path / "copy")
    (folder / "chat_template.jinja").write_text(CHATML)
    assert misstep.load(folder).family.tokens.tokenizer.chat_template == CHATML


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"use_dora": True}, "it has use_dora = True. Merge it"),
        ({"init_lora_weights": "pissa"}, "it has init_lora_weights"),
        ({"peft_type": "IA3"}, "it has peft_type = 'IA3'"),
        ({"base_model_name_or_path": "/gone/base/model"}, "is base_model_name_or_path in its"),
        ({"base_model_name_or_path": None}, "names no base"),
    ],
)
def test_an_adapter_that_cannot_be_merged_is_refused(reward_adapter, tmp_path, change, message):
    path = shutil.copytree(reward_adapter[0], tmp_path / "copy") / "adapter_config.json"
    path.write_text(json.dumps(json.loads(path.read_text()) | change))
    with pytest.raises(InputError, match=message):
        verdict_of(path.parent)


@pytest.mark.parametrize(
    ("other", "message"),
    [
        ({"num_hidden_layers": 1}, "adapts model.layers.1"),
        ({"intermediate_size": 8}, "in the base"),
    ],
)
def test_an_adapter_on_another_base_is_refused(reward_adapter, tmp_path, other, message):
    saved(tmp_path / "other", AutoModelForCausalLM, "llama", LLAMA, **other)
    path = shutil.copytree(reward_adapter[0], tmp_path / "copy") / "adapter_config.json"
    named = {"base_model_name_or_path": str(tmp_path / "other")}
    path.write_text(json.dumps(json.loads(path.read_text()) | named))
    with pytest.raises(InputError, match=message):
        verdict_of(path.parent)
