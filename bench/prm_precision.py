"""Each precision's speed, drift and memory on a CPU, against other runtimes or another commit.

python bench/prm_precision.py PROCESSBENCH [--size 1.7B] [--against COMMIT]
    [--llama-bench PATH --gguf FILE...] [--peers PYTHON]

SmolLM2 is read as the family rlhflow. The ways take turns on a part of the solutions, so that a
busy machine slows all alike. Each turn is a new process, timed after it has loaded and warmed up.
The cache is off.
"""

import argparse
import json
import os
import random
import subprocess
import sys
import tempfile
import time
from collections import Counter
from pathlib import Path

import numpy as np
import torch

import misstep
from misstep.llm.checkpoint import Checkpoint
from misstep.prm.backends.torch import cpu

ROOT = Path(__file__).parents[1]
TURNS = 3
DTYPES = ("float32", "bfloat16", "int8")
WORKER = """
import json, math, misstep, resource, sys, time
prm = misstep.load(sys.argv[1], family="rlhflow", device="cpu", dtype=sys.argv[2], cache_bytes=0)
prm.verify([misstep.Solution("Load the model.", ["Warm it up. " * 30])])
solutions = [misstep.Solution(*pair) for pair in json.load(sys.stdin)]
started = time.perf_counter()
scores = [score for verdict in prm.verify(solutions) for score in verdict.scores]
logits = [math.log(score) - math.log1p(-score) for score in scores]
peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024
print(json.dumps([time.perf_counter() - started, logits, peak]))
"""


class Way:
    def __init__(self, command, given, tree=ROOT):
        """`given` makes a turn's input from its solutions."""
        self.command, self.given = command, given
        # With CI set, OpenVINO and NNCF send no usage statistics.
        quiet = {"HF_HUB_DISABLE_PROGRESS_BARS": "1", "PYTHONWARNINGS": "ignore", "CI": "true"}
        self.environment = os.environ | quiet | {"PYTHONPATH": str(tree / "src"), "NNCF_CI": "1"}
        self.seconds, self.logits, self.peaks = 0.0, [], []

    def score(self, pairs):
        printed = subprocess.check_output(
            self.command, input=json.dumps(self.given(pairs)), env=self.environment, text=True
        )
        seconds, logits, *peak = json.loads(printed.splitlines()[-1])
        self.seconds += seconds
        self.logits += logits
        self.peaks += peak


def llama_seconds(program, gguf, lengths):
    """For a prompt of each length, without loading and warming up."""
    threads, prompts = str(torch.get_num_threads()), ",".join(map(str, lengths))
    options = ["-m", gguf, "-t", threads, "-p", prompts, "-n", "0", "-r", "1", "--no-warmup"]
    results = subprocess.check_output([program, *options, "-o", "json"], stderr=subprocess.DEVNULL)
    return sum(result["avg_ns"] for result in json.loads(results)) / 1e9


def int8_speed():
    """The best operations a second of one large product."""
    rows = torch.randint(256, (1024, 4096), dtype=torch.uint8)
    weight = torch.randint(-63, 64, (4096, 4096), dtype=torch.int8)
    packed, best = cpu.Int8Weight(weight, torch.ones(len(weight))), float("inf")
    for _ in range(5):
        started = time.perf_counter()
        packed.times(rows)
        best = min(best, time.perf_counter() - started)
    return 2 * len(rows) * weight.numel() / best


def int8_profile(model, pairs):
    """Where the time goes, by PyTorch's profiler."""
    prm = misstep.load(model, family="rlhflow", device="cpu", dtype="int8", cache_bytes=0)
    prm.prepare()
    with torch.profiler.profile() as profile:
        prm.verify([misstep.Solution(*pair) for pair in pairs])
    parts = Counter()
    for event in profile.key_averages():
        kinds = {"qlinear": "products", "attention": "attention"}
        part = next((part for sign, part in kinds.items() if sign in event.key), "the rest")
        parts[part] += event.self_cpu_time_total
    return ", ".join(f"{part} {time / parts.total():.0%}" for part, time in parts.most_common())


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--size", choices=["135M", "360M", "1.7B"], default="360M")
    parser.add_argument("--subset", default="*", help="one of ProcessBench's four")
    parser.add_argument("--solutions", type=int, default=24)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--against", metavar="COMMIT")
    parser.add_argument("--llama-bench", metavar="PATH")
    parser.add_argument("--gguf", nargs="*", default=[], help="the same model, for llama-bench")
    parser.add_argument("--peers", metavar="PYTHON", help="one that can run prm_peers.py")
    arguments = parser.parse_args()
    model = f"HuggingFaceTB/SmolLM2-{arguments.size}-Instruct"
    files = sorted(arguments.data.glob(f"{arguments.subset}.json"))
    rows = [row for file in files for row in json.loads(file.read_text())[::2]]
    rows = random.Random(arguments.seed).sample(rows, arguments.solutions)
    pairs = [[row["problem"], row["steps"]] for row in rows]
    family = misstep.load(model, family="rlhflow").family

    def encoded(pairs):
        return [family.encode(misstep.Solution(*pair)) for pair in pairs]

    def ours(dtype, tree=ROOT):
        return Way([sys.executable, "-c", WORKER, model, dtype], list, tree)

    lengths = [reads[-1] + 1 for _, reads in encoded(pairs)]
    with tempfile.TemporaryDirectory() as scratch:
        ways = {dtype: ours(dtype) for dtype in DTYPES}
        if commit := arguments.against:
            archive = subprocess.check_output(["git", "archive", commit, "src"], cwd=ROOT)
            subprocess.run(["tar", "x"], input=archive, cwd=scratch, check=True)
            ways |= {f"{dtype} at {commit}": ours(dtype, Path(scratch)) for dtype in DTYPES}
        for runtime in ("OpenVINO", "ONNX Runtime") if arguments.peers else ():
            command = [arguments.peers, ROOT / "bench/prm_peers.py", runtime, model, scratch]
            ways[runtime] = Way(command, lambda pairs: [family.head.rows, encoded(pairs)])
        peers, speeds = Counter(), []
        for start in range(min(TURNS, len(pairs))):
            turn = slice(start, None, TURNS)
            for way in ways.values():
                way.score(pairs[turn])
            for gguf in arguments.gguf:
                peers[Path(gguf).stem] += llama_seconds(arguments.llama_bench, gguf, lengths[turn])
            speeds += [int8_speed()] if cpu.packs(torch.int8) else []

    tokens, int8 = sum(lengths), ways["int8"]
    print(f"{model}: {len(pairs)} solutions, {len(int8.logits)} steps, {tokens:,} tokens")
    for name, way in ways.items():
        dtype, at, commit = name.partition(" at ")
        exact, logits = np.array(ways[f"float32{at}{commit}"].logits), np.array(way.logits)
        today = dtype if at else "int8"
        ratio, drift = way.seconds / ways[today].seconds, np.abs(logits - exact).mean()
        print(
            f"{name}: {tokens / way.seconds:.0f} tokens/s ({today} is × {ratio:.2f}), "
            f"drift {drift:.2g}, {np.sum((logits > 0) != (exact > 0))} decisions changed"
            + (f", peak {max(way.peaks) / 1e9:.2f} GB" if way.peaks else "")
        )
    for name, seconds in peers.items():
        print(f"{name}: {tokens / seconds:.0f} tokens/s (int8 is × {seconds / int8.seconds:.2f})")
    if speeds:
        checkpoint = Checkpoint(model)
        names = [name for name in checkpoint.weight_files if name.endswith("proj.weight")]
        operations = 2 * tokens * sum(checkpoint.tensor(name).numel() for name in names)
        share = operations / int8.seconds / np.median(speeds)
        print(f"int8 runs at {share:.0%} of the machine's {np.median(speeds) / 1e9:.0f} GOP/s.")
        print(f"Its time: {int8_profile(model, pairs[::TURNS])}.")


if __name__ == "__main__":
    main()
