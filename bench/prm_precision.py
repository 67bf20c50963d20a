"""Each precision's speed and drift on a CPU, against an earlier commit and against llama.cpp.

python bench/prm_precision.py PROCESSBENCH [--size 1.7B] [--llama-bench PATH --gguf FILE...]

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
WORKER = """
import json, misstep, sys, time
prm = misstep.load(sys.argv[1], family="rlhflow", device="cpu", **json.loads(sys.argv[2]))
prm.verify([misstep.Solution("Load the model.", ["Warm it up. " * 30])])
solutions = [misstep.Solution(*pair) for pair in json.load(sys.stdin)]
started = time.perf_counter()
scores = [score for verdict in prm.verify(solutions) for score in verdict.scores]
print(json.dumps([time.perf_counter() - started, scores]))
"""


class Way:
    def __init__(self, tree, model, **options):
        self.command = [sys.executable, "-c", WORKER, model, json.dumps(options)]
        self.environment = os.environ | {
            "PYTHONPATH": str(tree / "src"),
            "HF_HUB_DISABLE_PROGRESS_BARS": "1",
        }
        self.seconds, self.scores = 0.0, []

    def score(self, pairs):
        printed = subprocess.check_output(
            self.command, input=json.dumps(pairs), env=self.environment, text=True
        )
        seconds, scores = json.loads(printed)
        self.seconds += seconds
        self.scores += scores

    def logits(self):
        scores = np.array(self.scores)
        return np.log(scores) - np.log1p(-scores)


def llama_seconds(program, gguf, lengths):
    """For a prompt of each length, without loading and warming up."""
    threads, prompts = str(torch.get_num_threads()), ",".join(map(str, lengths))
    options = ["-m", gguf, "-t", threads, "-p", prompts, "-n", "0", "-r", "1", "--no-warmup"]
    results = subprocess.check_output([program, *options, "-o", "json"], stderr=subprocess.DEVNULL)
    return sum(result["avg_ns"] for result in json.loads(results)) / 1e9


def int8_speed():
    """The best operations a second of one large product."""
    rows, weight = (torch.randint(-127, 128, (n, 4096), dtype=torch.int8) for n in (1024, 4096))
    packed, best = cpu.packed_int8(weight), float("inf")
    for _ in range(5):
        started = time.perf_counter()
        cpu.int8_product(rows, packed, torch.ones(len(weight)))
        best = min(best, time.perf_counter() - started)
    return 2 * len(rows) * weight.numel() / best


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--size", choices=["135M", "360M", "1.7B"], default="360M")
    parser.add_argument("--subset", default="*", help="one of ProcessBench's four")
    parser.add_argument("--solutions", type=int, default=24)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--against", default="1bfb46a", metavar="COMMIT")
    parser.add_argument("--llama-bench", metavar="PATH")
    parser.add_argument("--gguf", nargs="*", default=[], help="the same model, for llama-bench")
    arguments = parser.parse_args()
    model = f"HuggingFaceTB/SmolLM2-{arguments.size}-Instruct"
    files = sorted(arguments.data.glob(f"{arguments.subset}.json"))
    rows = [row for file in files for row in json.loads(file.read_text())[::2]]
    rows = random.Random(arguments.seed).sample(rows, arguments.solutions)
    pairs = [[row["problem"], row["steps"]] for row in rows]
    family = misstep.load(model, family="rlhflow").family
    lengths = [family.encode(misstep.Solution(*pair)).reads[-1] + 1 for pair in pairs]

    with tempfile.TemporaryDirectory() as earlier:
        archive = subprocess.check_output(["git", "archive", arguments.against, "src"], cwd=ROOT)
        subprocess.run(["tar", "x"], input=archive, cwd=earlier, check=True)
        ways = {
            arguments.against: Way(Path(earlier), model),
            "--dtype float32": Way(ROOT, model, dtype="float32", cache_bytes=0),
            "no flag": Way(ROOT, model, cache_bytes=0),
            "--dtype int8": Way(ROOT, model, dtype="int8", cache_bytes=0),
        }
        peers, speeds = Counter(), []
        for start in range(min(TURNS, len(pairs))):
            turn = slice(start, None, TURNS)
            for way in ways.values():
                way.score(pairs[turn])
            for gguf in arguments.gguf:
                peers[Path(gguf).stem] += llama_seconds(arguments.llama_bench, gguf, lengths[turn])
            speeds += [int8_speed()] if cpu.packs(torch.int8) else []

    base, tokens = ways[arguments.against], sum(lengths)
    print(f"{model}: {len(pairs)} solutions, {len(base.scores)} steps, {tokens:,} tokens")
    for name, way in ways.items():
        drift = np.abs(way.logits() - base.logits()).mean()
        changed = np.mean((way.logits() > 0) != (base.logits() > 0))
        against = "".join(f", × {took / way.seconds:.2f} {peer}" for peer, took in peers.items())
        print(
            f"{name}: {tokens / way.seconds:.0f} tokens/s, × {base.seconds / way.seconds:.2f}, "
            f"drift {drift:.2g}, {changed:.1%} of decisions changed{against}"
        )
    if speeds:
        checkpoint = Checkpoint(model)
        names = [name for name in checkpoint.weight_files if name.endswith("proj.weight")]
        operations = 2 * tokens * sum(checkpoint.tensor(name).numel() for name in names)
        share = operations / ways["--dtype int8"].seconds / np.median(speeds)
        print(f"int8 runs at {share:.0%} of the machine's {np.median(speeds) / 1e9:.0f} GOP/s.")


if __name__ == "__main__":
    main()
