"""The model cards' examples on the real weights. Opt in by naming the models to download:

MISSTEP_TEST_MODELS=Qwen/Qwen2.5-Math-PRM-7B pytest tests/verifiers/prm/test_published.py

Kernels and precision move these scores, so the verdicts are exact and the tolerance is loose.
"""

import ast
import json
import os
import re
from pathlib import Path

import pytest
from huggingface_hub import hf_hub_download

import misstep


def opted_in(name):
    if name not in os.environ.get("MISSTEP_TEST_MODELS", "").split(","):
        pytest.skip(f"set MISSTEP_TEST_MODELS={name} to download it")
    return misstep.load(name)


def assert_like(verdict, published):
    assert [score > 0.5 for score in verdict.scores] == [score > 0.5 for score in published]
    assert verdict.scores == pytest.approx(published, abs=0.3)


@pytest.mark.parametrize(
    ("name", "published"),
    [
        ("Qwen/Qwen2.5-Math-PRM-7B", [1.0, 0.190, 0.977, 1.0]),
        ("Qwen/Qwen2.5-Math-PRM-72B", [0.992, 0.005, 0.324, 0.820]),
        ("Qwen/Qwen2.5-Math-7B-PRM800K", [0.992, 0.233, 0.680, 0.941]),
    ],
)
def test_qwens_flamingos(name, published):
    prm = opted_in(name)
    # The cards' example is ProcessBench's first item, with plain brackets around its formulas.
    path = hf_hub_download("Qwen/ProcessBench", "gsm8k.json", repo_type="dataset")
    item = json.loads(Path(path).read_bytes())[0]
    steps = [re.sub(r"\\([()])", r"\1", step) for step in item["steps"]]
    assert_like(misstep.check(item["problem"], steps, prm), published)


def test_math_shepherds_ducks():
    name = "peiyi9979/math-shepherd-mistral-7b-prm"
    prm = opted_in(name)
    card = Path(hf_hub_download(name, "README.md")).read_text()
    problem, right, wrong = map(ast.literal_eval, re.findall(r'""".+?"""', card, re.DOTALL)[:3])
    for text, last in ((right, 0.996), (wrong, 0.024)):
        steps = text.removesuffix(" ки").split(" ки\n")
        assert_like(misstep.check(problem, steps, prm), [0.996, 0.996, 0.998, last])
