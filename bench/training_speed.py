"""Rated steps a second in training, against TRL's PRM trainer: same problems, same backbone.

python bench/training_speed.py prm800k-phase1-train.parquet [--problems 10] [--trl-rows 48]

Both take full fine-tuning steps in float32. TRL gets a row for each rated step, which is how its
layout holds alternatives, and no gradient checkpointing, which would slow it. Its rows cost the
same however many there are, so a seeded sample of them gives its rate.
"""

import argparse
import json
import random
import tempfile
import time
from collections import Counter
from pathlib import Path

from datasets import Dataset
from transformers import AutoModelForTokenClassification, AutoTokenizer
from trl.experimental.prm import PRMConfig, PRMTrainer

import misstep
from misstep.inputs.step_labels import read_examples
from misstep.training.dataset import by_problem
from misstep.training.settings import Settings

BASE = "HuggingFaceTB/SmolLM2-135M-Instruct"


def with_trl(examples, folder):
    rows = [
        {
            "prompt": s.problem,
            "completions": s.steps,
            "labels": [True] * (len(labels) - 1) + [labels[-1] == 1],
        }
        for s, labels in examples
    ]
    settings = {"num_train_epochs": 1, "save_strategy": "no", "disable_tqdm": True, "bf16": False}
    PRMTrainer(
        model=AutoModelForTokenClassification.from_pretrained(BASE, dtype="float32"),
        args=PRMConfig(
            folder,
            train_on_last_step_only=True,
            max_length=None,
            gradient_checkpointing=False,
            use_cpu=True,
            **settings,
        ),
        train_dataset=Dataset.from_list(rows),
        processing_class=AutoTokenizer.from_pretrained(BASE),
    ).train()


def with_misstep(examples, folder):
    path = Path(folder, "labels.jsonl")
    path.write_text(
        "".join(json.dumps({**s.to_dict(), "labels": labels}) + "\n" for s, labels in examples)
    )
    misstep.train(path, BASE, Path(folder, "prm"), batch_size=1, validation=0, precision="float32")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("labels")
    parser.add_argument("--problems", type=int, default=10)
    parser.add_argument("--trl-rows", type=int, default=48)
    arguments = parser.parse_args()
    settings = Settings(limit=arguments.problems)
    problems = by_problem(read_examples(arguments.labels, soft=False), set(), settings, Counter())
    examples = [example for problem in problems for example in problem]
    rates = {}
    drawn = random.Random(0).sample(examples, min(arguments.trl_rows, len(examples)))
    for way, rows in ((with_misstep, examples), (with_trl, drawn)):
        with tempfile.TemporaryDirectory() as folder:
            started = time.perf_counter()
            way(rows, folder)
            rates[way] = len(rows) / (time.perf_counter() - started)
        print(
            f"{way.__name__}: {rates[way]:.2f} rated steps a second, loading included", flush=True
        )
    print(f"{len(examples)} rated steps; ratio {rates[with_misstep] / rates[with_trl]:.1f}")


if __name__ == "__main__":
    main()
