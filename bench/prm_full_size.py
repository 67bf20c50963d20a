"""Memory and speed at a published PRM's size: on a CPU, or on a GPU against stock transformers.

python bench/prm_full_size.py FOLDER SOLUTIONS [--dtype int8] [--device cuda]

FOLDER holds the config and the tokenizer of Qwen2.5-Math-PRM-7B. If it has no weights, random ones
are written there (14 GB). Their scores mean nothing, but they take the same time and memory.
"""

import argparse
import json
import random
import resource
import time
from multiprocessing import get_context
from pathlib import Path

import torch
from safetensors.torch import save_file

import misstep
from misstep.llm.checkpoint import Checkpoint
from misstep.prm.backends.torch.attention import without_cudnn
from misstep.prm.backends.torch.head import load_head
from misstep.prm.backends.torch.stock import load_backbone, skeleton_of

SHARDS = 4


def write_random_weights(folder, device):
    skeleton = skeleton_of(Checkpoint(str(folder)))
    width = skeleton.config.hidden_size
    shapes = {f"model.{name}": weight.shape for name, weight in skeleton.named_parameters()}
    shapes |= {"score.0.weight": (width, width), "score.0.bias": (width,)}
    shapes |= {"score.2.weight": (2, width), "score.2.bias": (2,)}
    files = {name: f"{n * SHARDS // len(shapes)}.safetensors" for n, name in enumerate(shapes)}

    def drawn(name):
        noise = torch.randn(shapes[name], dtype=torch.bfloat16, device=device)
        return noise.mul_(0.02).add_("norm" in name).cpu()

    for file in set(files.values()):
        save_file({name: drawn(name) for name in files if files[name] == file}, folder / file)
    index = {"metadata": {}, "weight_map": files}
    (folder / "model.safetensors.index.json").write_text(json.dumps(index))


def timed(work, *arguments):
    started = time.perf_counter()
    result = work(*arguments)
    return time.perf_counter() - started, result


@torch.inference_mode()
def stock_scores(backbone, head, family, solutions, size):
    scores = []
    for start in range(0, len(solutions), size):
        batch = [family.encode(solution) for solution in solutions[start : start + size]]
        rows = [torch.tensor(ids) for ids, _ in batch]
        # Padded on the right, a causal model needs no mask.
        ids = torch.nn.utils.rnn.pad_sequence(rows, batch_first=True).to(backbone.device)
        for states, (_, reads) in zip(backbone(ids, use_cache=False)[0], batch, strict=True):
            scores += head(states[reads].float()).softmax(-1)[:, 1].tolist()
    return scores


def against_stock(prm, folder, device, solutions, seconds, scores):
    checkpoint = Checkpoint(str(folder))
    head = load_head(checkpoint, prm.family.head).to(device)
    model = load_backbone(checkpoint, device, torch.bfloat16), head, prm.family
    stock_scores(*model, solutions[:1], 1)
    ways = {"one at a time": 1, "padded batches of 8": 8}
    results = {}
    with without_cudnn():
        for name, size in ways.items():
            results[f"{name}, without cuDNN"] = timed(stock_scores, *model, solutions, size)
    results["one at a time, as installed"] = timed(stock_scores, *model, solutions, 1)
    for name, (took, theirs) in results.items():
        gap = (torch.tensor(scores) - torch.tensor(theirs)).abs().mean()
        print(f"× {took / seconds:.2f} transformers, {name}; scores differ by {gap:.3f} on average")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("solutions", type=Path)
    parser.add_argument("--count", type=int, default=8)
    parser.add_argument("--dtype")
    parser.add_argument("--device", default="cpu")
    arguments = parser.parse_args()
    folder, device = arguments.folder, arguments.device
    if not any(folder.glob("*.safetensors")):
        # In another process, whose memory does not count.
        writer = get_context("spawn").Process(target=write_random_weights, args=(folder, device))
        writer.start()
        writer.join()
    every = list(misstep.read_solutions(arguments.solutions))
    solutions = random.Random(0).sample(every, arguments.count)

    prm = misstep.load(folder, device=device, dtype=arguments.dtype)
    loading, _ = timed(prm.verify, [misstep.Solution("Load the model.", ["Warm it up."])])
    seconds, verdicts = timed(prm.verify, solutions)
    tokens = sum(len(prm.family.encode(solution).ids) for solution in solutions)
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024
    peak = peak if device == "cpu" else torch.cuda.max_memory_allocated()
    print(
        f"{prm.identity()['dtype']}: loaded in {loading:.0f} s; {tokens:,} tokens, "
        f"{seconds / len(solutions):.3g} s a solution, {tokens / seconds:,.0f} tokens/s; "
        f"peak memory {peak / 1e9:.1f} GB"
    )
    if device != "cpu":
        scores = [score for verdict in verdicts for score in verdict.scores]
        against_stock(prm, folder, device, solutions, seconds, scores)


if __name__ == "__main__":
    main()
