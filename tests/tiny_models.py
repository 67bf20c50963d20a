"""Small random checkpoints in the published layouts, and their authors' recipes done naively."""

import json
from dataclasses import dataclass
from pathlib import Path

import torch
from safetensors.torch import load_file, save_file
from tokenizers import Tokenizer, models, pre_tokenizers, processors, trainers
from torch import nn
from transformers import AutoConfig, AutoModel, PreTrainedTokenizerFast

WIDTH = 32
SYSTEM = "Please reason step by step, and put your final answer within \\boxed{}."
CORPUS = [
    SYSTEM,
    "Step 1: So x = 2. ки\nStep 2: y = 3.\nQuestion: Answer: Let's think + - a ки 0123456789",
    "system user assistant The sum is good, bad or fine. What is it? китай <|_>/",
] * 3
CHATML = (
    "{% for m in messages %}<|im_start|>{{ m.role }}\n{{ m.content }}<|im_end|>\n{% endfor %}"
    "{% if add_generation_prompt %}<|im_start|>assistant\n{% endif %}"
)
LLAMA = (
    "{{ bos_token }}{% for m in messages %}<|start_header_id|>{{ m.role }}<|end_header_id|>\n\n"
    "{{ m.content | trim }}<|eot_id|>{% endfor %}"
)
GRANITE = {
    "embedding_multiplier": 3.0,
    "residual_multiplier": 0.4,
    "attention_multiplier": 0.2,
    "logits_scaling": 4.0,
}
SEVEN_BILLION = {"hidden_size": 3584, "intermediate_size": 18944, "num_hidden_layers": 28}
SEVEN_BILLION |= {"num_attention_heads": 28, "num_key_value_heads": 4, "head_dim": 128}
SEVEN_BILLION |= {"layer_types": ["full_attention"] * 28}


def byte_tokenizer(specials, **settings):
    backend = Tokenizer(models.BPE())
    backend.pre_tokenizer = pre_tokenizers.ByteLevel(add_prefix_space=False)
    alphabet = pre_tokenizers.ByteLevel.alphabet()
    trainer = trainers.BpeTrainer(vocab_size=400, initial_alphabet=alphabet, show_progress=False)
    backend.train_from_iterator(CORPUS, trainer)
    backend.add_special_tokens(specials)
    return PreTrainedTokenizerFast(tokenizer_object=backend, **settings)


def qwen_tokenizer(*more):
    specials = ["<|endoftext|>", "<|im_start|>", "<|im_end|>", *more]
    return byte_tokenizer(specials, eos_token="<|im_end|>", chat_template=CHATML)


def piece_tokenizer(**settings):
    """Like SentencePiece: a space belongs to the word after it, and BOS is added."""
    backend = Tokenizer(models.BPE(unk_token="<unk>"))
    backend.pre_tokenizer = pre_tokenizers.Sequence(
        [pre_tokenizers.Metaspace(prepend_scheme="first"), pre_tokenizers.Split("\n", "isolated")]
    )
    specials = ["<unk>", "<s>", "</s>"]
    trainer = trainers.BpeTrainer(vocab_size=400, special_tokens=specials, show_progress=False)
    backend.train_from_iterator([*CORPUS, "ки " * 9], trainer)
    backend.post_processor = processors.TemplateProcessing("<s> $A", special_tokens=[("<s>", 1)])
    names = {"unk_token": "<unk>", "bos_token": "<s>", "eos_token": "</s>"}
    return PreTrainedTokenizerFast(tokenizer_object=backend, **names, **settings)


def backbone_for(kind, tokenizer, **settings):
    torch.manual_seed(0)
    shape = {
        "vocab_size": len(tokenizer),
        "hidden_size": WIDTH,
        "intermediate_size": 48,
        "num_hidden_layers": 3,
        "num_attention_heads": 4,
        "num_key_value_heads": 2,
        "head_dim": 8,
        "max_position_embeddings": 4096,
        "initializer_range": 0.2,
    }
    backbone = AutoModel.from_config(AutoConfig.for_model(kind, **{**shape, **settings}))
    for name, weight in backbone.named_parameters():
        if "bias" in name or "norm" in name:
            weight.data += 0.2 * torch.randn_like(weight)
    return backbone.eval()


def two_layers(outputs):
    return nn.Sequential(nn.Linear(WIDTH, WIDTH), nn.ReLU(), nn.Linear(WIDTH, outputs))


@dataclass
class Tiny:
    family: str
    folder: Path
    backbone: nn.Module
    head: nn.Module

    def __post_init__(self):
        self.tokenizer = PreTrainedTokenizerFast.from_pretrained(self.folder)
        plain = self.family in ("math-shepherd", "rlhflow")
        self.options = {"family": self.family} if plain else {}

    @torch.no_grad()
    def logits(self, ids):
        return self.head(self.backbone(torch.tensor([ids])).last_hidden_state[0])

    def chat(self, *turns):
        messages = [{"role": role, "content": content} for role, content in turns]
        text = self.tokenizer.apply_chat_template(messages, tokenize=False)
        return self.tokenizer.encode(text, add_special_tokens=False)

    def reference(self, problem, steps):
        recipe = RECIPES[self.family.removesuffix("-7b").removesuffix("-34b")]
        return [float(score) for score in recipe(self, problem, list(steps))]


def build(family, folder, kind=None, **settings):
    remote = {"auto_map": {"AutoConfig": "remote.Config", "AutoModel": "remote.Model"}}
    headers = ["<|begin_of_text|>", "<|start_header_id|>", "<|end_header_id|>", "<|eot_id|>"]
    usual_kind, tokenizer, architecture, head_name, outputs, extra = {
        "qwen-prm": (
            "qwen2",
            qwen_tokenizer("<extra_0>"),
            "Qwen2ForProcessRewardModel",
            "score",
            2,
            remote,
        ),
        "qwen-rm": ("qwen2", qwen_tokenizer(), "Qwen2ForRewardModel", "score", 1, remote),
        "math-shepherd": ("mistral", piece_tokenizer(), "MistralForCausalLM", "lm_head", 0, {}),
        "rlhflow": (
            "llama",
            byte_tokenizer(headers, bos_token=headers[0], chat_template=LLAMA),
            "LlamaForCausalLM",
            "lm_head",
            0,
            {},
        ),
        "skywork": ("qwen2", qwen_tokenizer(), "Qwen2ForCausalLM", "v_head.summary", 1, {}),
        "reasoneval-7b": (
            "mistral",
            piece_tokenizer(pad_token="<s>"),
            "ReasonEval_7B",
            "score_head",
            3,
            {"score_dimension": 3, "use_bias": True},
        ),
        "reasoneval-34b": (
            "llama",
            piece_tokenizer(pad_token="</s>"),
            "ReasonEval_34B",
            "score_head",
            3,
            {"score_dim": 3, "bias": False},
        ),
        "trl": ("qwen2", qwen_tokenizer(), "Qwen2ForTokenClassification", "score", 2, {}),
    }[family]
    backbone = backbone_for(kind or usual_kind, tokenizer, **settings)
    if family.startswith("qwen"):
        head = two_layers(outputs)
    else:
        head = nn.Linear(
            WIDTH, outputs or backbone.config.vocab_size, bias=extra.get("bias", outputs > 0)
        )
    weights = {f"model.{name}": weight for name, weight in backbone.state_dict().items()}
    weights |= {f"{head_name}.{name}": weight for name, weight in head.state_dict().items()}

    tokenizer.save_pretrained(folder)
    config = {**backbone.config.to_dict(), "architectures": [architecture], **extra}
    (folder / "config.json").write_text(json.dumps(config))
    (folder / "remote.py").write_text("raise SystemExit('remote code was run')")
    if family in ("skywork", "math-shepherd"):
        torch.save(weights, folder / "pytorch_model.bin")
    elif family == "qwen-prm":
        shards = {name: f"model-{n % 2}.safetensors" for n, name in enumerate(weights)}
        for shard in set(shards.values()):
            save_file({k: v for k, v in weights.items() if shards[k] == shard}, folder / shard)
        index = {"metadata": {}, "weight_map": shards}
        (folder / "model.safetensors.index.json").write_text(json.dumps(index))
    else:
        save_file(weights, folder / "model.safetensors")
    return Tiny(family, folder, backbone, head)


def stored_in(dtype, family, folder):
    """Its weights are rounded to that type, in the files and in the recipe."""
    model = build(family, folder)
    for path in folder.glob("*.safetensors"):
        save_file({name: weight.to(dtype) for name, weight in load_file(path).items()}, path)
    for weight in (*model.backbone.parameters(), *model.head.parameters()):
        weight.data = weight.data.to(dtype).float()
    return model


def qwen_ids(model, problem, reply):
    return model.chat(("system", SYSTEM), ("user", problem), ("assistant", reply))


def qwen_prm(model, problem, steps):
    ids = qwen_ids(model, problem, "".join(f"{step}<extra_0>" for step in steps))
    marks = torch.tensor(ids) == model.tokenizer.convert_tokens_to_ids("<extra_0>")
    return model.logits(ids)[marks].softmax(-1)[:, 1]


def qwen_rm(model, problem, steps):
    replies = ["\n\n".join(steps[: n + 1]) for n in range(len(steps))]
    return [model.logits(qwen_ids(model, problem, reply))[-1, 0] for reply in replies]


def shepherd(model, problem, steps):
    encode = model.tokenizer.encode
    ids = encode(f"{problem} " + "\n".join(f"Step {n}: {s} ки" for n, s in enumerate(steps, 1)))
    marks = torch.tensor(ids) == encode("ки")[-1]
    return model.logits(ids)[marks][:, encode("+ -")[1:]].softmax(-1)[:, 0]


def rlhflow(model, problem, steps):
    signs, turns = [model.tokenizer.encode(sign)[-1] for sign in "+-"], []
    for text in [f"{problem} {steps[0]}", *steps[1:]]:
        turns += [("user", text), ("assistant", "+")]
        yield model.logits(model.chat(*turns))[-3, signs].softmax(-1)[0]


def skywork(model, problem, steps):
    ids = model.tokenizer.encode(f"{problem}\n")
    for step in steps:
        ids += model.tokenizer.encode(step) + model.tokenizer.encode("\n")
        yield model.logits(ids)[-1, 0].sigmoid()


def reasoneval_classes(model, problem, steps):
    pad = model.tokenizer.pad_token
    text = f"Question:\n{problem}\nAnswer:\nLet's think step by step.\n{pad}"
    for step in steps:
        text += step + pad
        ids = [n for n in model.tokenizer.encode(text)[1:] if n != model.tokenizer.pad_token_id]
        yield model.logits([1, *ids])[-2 if model.family.endswith("7b") else -1].softmax(-1)


def reasoneval(model, problem, steps):
    return [1 - classes[0] for classes in reasoneval_classes(model, problem, steps)]


def trl(model, problem, steps):
    ids = model.tokenizer.encode(problem)
    for step in steps:
        ids += model.tokenizer.encode(step) + model.tokenizer.encode("\n")
        yield model.logits(ids)[-1].softmax(-1)[1]


RECIPES = {
    "qwen-prm": qwen_prm,
    "qwen-rm": qwen_rm,
    "math-shepherd": shepherd,
    "rlhflow": rlhflow,
    "skywork": skywork,
    "reasoneval": reasoneval,
    "trl": trl,
}
FAMILIES = [*(name for name in RECIPES if name != "reasoneval"), "reasoneval-7b", "reasoneval-34b"]
