"""How fast the PRM engine scores, against the usual ways, with the same weights and token ids.

python bench/prm_speed.py --data DIR [--benchmark processbench] [--vllm URL] [--device cuda]

The model is SmolLM2-135M with a random head in Qwen's layout. `--save FOLDER` keeps it, for vLLM.
"""

import argparse
import random
import tempfile
import time
from itertools import chain
from pathlib import Path

import torch
from safetensors.torch import save_file
from transformers import AutoModel, AutoTokenizer, Qwen2Config, Qwen2Model

import misstep
from misstep.benchmarks import lookup
from misstep.benchmarks.data_options import DataOptions
from misstep.prm.batch import one_batch

BASE = "HuggingFaceTB/SmolLM2-135M-Instruct"


def make_prm(folder):
    """SmolLM2's weights as a Qwen2 model, whose attention biases are then zero."""
    torch.manual_seed(0)
    tokenizer = AutoTokenizer.from_pretrained(BASE)
    tokenizer.add_special_tokens({"extra_special_tokens": ["<extra_0>"]})
    source = AutoModel.from_pretrained(BASE, dtype=torch.float32)
    source.resize_token_embeddings(len(tokenizer), pad_to_multiple_of=64, mean_resizing=False)
    settings = {k: v for k, v in source.config.to_dict().items() if k != "model_type"}
    config = Qwen2Config(**{**settings, "architectures": ["Qwen2ForProcessRewardModel"]})
    backbone = Qwen2Model(config).eval()
    backbone.load_state_dict(source.state_dict(), strict=False)
    width = config.hidden_size
    head = torch.nn.Sequential(
        torch.nn.Linear(width, width), torch.nn.ReLU(), torch.nn.Linear(width, 2)
    )
    weights = torch.nn.ModuleDict({"model": backbone, "score": head}).state_dict()
    config.save_pretrained(folder)
    tokenizer.save_pretrained(folder)
    save_file(weights, Path(folder, "model.safetensors"), {"format": "pt"})
    return backbone, head


def sample(data, benchmark, problems):
    items = lookup.resolve(benchmark).load(DataOptions([data] if data else [])).items
    groups = {}
    for item in items:
        groups.setdefault(item.labels.get("idx", item.solution.problem), []).append(item.solution)
    return [s for group in random.Random(0).sample(list(groups.values()), problems) for s in group]


@torch.inference_mode()
def padded(backbone, head, encodings, size):
    scores = []
    for start in range(0, len(encodings), size):
        batch = encodings[start : start + size]
        rows = [torch.tensor(ids) for ids, _ in batch]
        ids = torch.nn.utils.rnn.pad_sequence(rows, batch_first=True)
        mask = torch.arange(ids.shape[1]) < torch.tensor([len(row) for row in rows])[:, None]
        hidden = backbone(ids.to(backbone.device), mask.to(backbone.device), use_cache=False)[0]
        for states, (_, reads) in zip(hidden, batch, strict=True):
            scores.append(head(states[reads].cpu()).softmax(-1)[:, 1].tolist())
    return scores


def matrix_speed(device):
    """The best operations a second of a large product, by either of PyTorch's CPU libraries."""
    left, right = torch.randn(2, 2048, 2048, device=device)
    products = [lambda: (left @ right)[0, 0].item()]
    if device == "cpu" and torch.backends.mkldnn.is_available():
        packed = left.to_mkldnn(), right.to_mkldnn()
        products.append(lambda: torch.nn.functional.linear(*packed))
    return 2 * 2048**3 / min(timed(product)[0] for product in products for _ in range(10))


def timed(work):
    started = time.perf_counter()
    result = work()
    return time.perf_counter() - started, result


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path)
    parser.add_argument("--benchmark", choices=["prmbench", "processbench"], default="prmbench")
    parser.add_argument("--problems", type=int, default=12)
    parser.add_argument("--rounds", type=int, default=1, help="the best round of each way counts")
    parser.add_argument("--device", default="cpu")
    parser.add_argument("--save", type=Path)
    parser.add_argument("--vllm", help="a server that runs the model kept by --save")
    arguments = parser.parse_args()
    solutions = sample(arguments.data, arguments.benchmark, arguments.problems)

    with tempfile.TemporaryDirectory() as scratch:
        folder = str(arguments.save or scratch)
        backbone, head = make_prm(folder)
        backbone.to(arguments.device)
        prm = misstep.load(folder, device=arguments.device, dtype="float32", cache_bytes=0)
        encodings = [prm.family.encode(solution) for solution in solutions]
        prm.verify(solutions[:1])
        padded(backbone, head, encodings[:1], 1)

    def scores_of(verifier):
        return [verdict.scores for verdict in verifier.verify(solutions)]

    # A harness batches in the file's order, where a problem's solutions lie far apart.
    order = sorted(range(len(solutions)), key=lambda n: str(solutions[n].id))

    def in_file_order():
        scores = dict(
            zip(order, padded(backbone, head, [encodings[n] for n in order], 8), strict=True)
        )
        return [scores[n] for n in sorted(scores)]

    ways = {
        "misstep": lambda: scores_of(prm),
        "one at a time": lambda: padded(backbone, head, encodings, 1),
        "padded batches of 8": in_file_order,
    }
    if arguments.benchmark == "processbench":
        ways = dict(list(ways.items())[:2])
    if arguments.vllm:
        served = misstep.load(f"vllm:{folder}", base_url=arguments.vllm)
        ways["vLLM"] = lambda: scores_of(served)

    tokens, distinct = sum(len(ids) for ids, _ in encodings), len(one_batch(encodings)[0].ids)
    print(f"{len(solutions)} solutions, {tokens:,} tokens, {distinct:,} distinct")
    rounds = [{name: timed(way) for name, way in ways.items()} for _ in range(arguments.rounds)]
    best = {name: min(results[name] for results in rounds) for name in ways}
    ours, scores = best["misstep"]
    for name, (seconds, theirs) in best.items():
        gap = max(abs(a - b) for a, b in zip(chain(*scores), chain(*theirs), strict=True))
        print(f"{name}: {seconds:.1f} s, ratio {seconds / ours:.2f}, scores within {gap:.0e}")
    weights = sum(w.numel() for w in backbone.layers.parameters() if w.dim() == 2)
    share = 2 * weights * distinct / ours / matrix_speed(arguments.device)
    print(f"The weight products alone would take {share:.0%} of misstep's time.")


if __name__ == "__main__":
    main()
