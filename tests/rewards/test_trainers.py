"""The entry points, called as verl 0.9.1 and OpenRLHF 0.11.2 call them."""

import runpy
from concurrent.futures import ThreadPoolExecutor

import httpx
import pyarrow.parquet
import pytest
import torch
from real_server import started
from support import COMMAND, EXAMPLES

import misstep

PROMPT = (
    "<|im_start|>system\nBe brief.<|im_end|>\n<|im_start|>user\n2 + 2?<|im_end|>\n"
    "<|im_start|>assistant\n"
)
REPLIES = ["2 + 2 = 4, \\boxed{4}", "2 + 2 = 5, \\boxed{4}", "1 + 2 = 3, \\boxed{3}"]


def test_verl_one_at_a_time_from_threads_and_in_a_batch(data):
    row = pyarrow.parquet.read_table(data / "wild" / "verl-gsm8k.parquet").to_pylist()[0]
    texts = [
        f"16 - 3 - 4 = 9\n9 * {end}" for end in ("2 = 18\n#### 18", "2 = 19\n#### 18", "3 = 27")
    ]
    truth, info = row["reward_model"]["ground_truth"], row["extra_info"]

    def score(text):
        given = {"ground_truth": truth, "extra_info": info, "reward_router_address": "unused"}
        return misstep.compute_score(data_source=row["data_source"], solution_str=text, **given)

    with ThreadPoolExecutor(8) as threads:
        results = list(threads.map(score, texts * 8))
    assert [tuple(each.values()) for each in results] == [(1, 1, 1), (0.5, 1, 0), (0, 0, 1)] * 8
    batch = {"solution_strs": texts, "ground_truths": [truth] * 3, "extra_infos": [info] * 3}
    assert misstep.compute_score(data_sources=["x"] * 3, **batch) == results[:3]


def test_verl_gives_a_prm_the_problem_or_says_that_it_is_missing(tiny):
    model = tiny("qwen-prm")
    options = {"verifier": str(model.folder), "problem_key": "task"}
    result = misstep.compute_score(
        "x", "1 + 1 = 2, so x = 2.", "2", {"task": "What is it?"}, **options
    )
    assert result["steps"] == pytest.approx(
        model.reference("What is it?", ["1 + 1 = 2, so x = 2."])[0], abs=1e-4
    )
    with pytest.raises(misstep.InputError, match="problem_key"):
        misstep.compute_score("x", "So x = 2.", "2", {"index": 0}, verifier=str(model.folder))


def test_openrlhfs_file():
    reward_func = runpy.run_path(EXAMPLES / "openrlhf_reward.py")["reward_func"]
    results = [reward_func([f"{PROMPT}{reply}<|im_end|>"], [PROMPT], ["4"]) for reply in REPLIES]
    assert [torch.tensor([each["rewards"]]).tolist() for each in results] == [[1], [0.5], [0]]
    assert [each["scores"].item() for each in results] == [1, 1, 0]


@pytest.mark.parametrize(
    ("prompt", "decoded"),
    [
        (PROMPT, PROMPT[25:]),
        ("<s>[INST] 2 + 2? [/INST]", "<s> [INST] 2 + 2? [/INST] "),
        ("<｜begin▁of▁sentence｜><｜User｜>2 + 2?<｜Assistant｜>", None),
        ("2 + 2?", None),
    ],
)
def test_openrlhfs_templates_are_taken_off(prompt, decoded):
    seen = []

    class Noting:
        def verify(self, solutions):
            seen.extend(solutions)
            return [misstep.Verdict(scores=[0.25]) for _ in solutions]

    result = misstep.openrlhf_reward(Noting())([f"{decoded or prompt}It is 4.</s>"], [prompt], [""])
    assert (seen[0].problem, seen[0].steps, result["rewards"].item()) == (
        "2 + 2?",
        ["It is 4."],
        0.25,
    )


def test_openrlhfs_remote_route():
    body = {
        "query": [PROMPT + reply for reply in REPLIES],
        "prompts": [PROMPT] * 3,
        "labels": [4] * 3,
    }
    with started(*COMMAND, "serve") as server:
        usual, own, mistyped = (
            httpx.post(f"{server.url}/get_reward{options}", json=body, timeout=60)
            for options in ("", "?answer_weight=0.75&name=sums", "?weight=1")
        )
        bare = {"query": [PROMPT + "The answer is 4."], "prompts": [PROMPT], "labels": [4]}
        excused = httpx.post(f"{server.url}/get_reward?without_work=0.5", json=bare)
        uneven = httpx.post(f"{server.url}/get_reward", json=body | {"prompts": []})
    assert (usual.json()["rewards"], usual.json()["scores"]) == ([1, 0.5, 0], [1, 1, 0])
    assert (own.json()["rewards"], own.json()["extra_logs"]) == (
        [1, 0.75, 0],
        {"sums_steps": [1, 0, 1]},
    )
    assert excused.json()["rewards"] == [0.75]
    assert (mistyped.status_code, uneven.status_code) == (422, 422)


def test_an_example_in_a_cut_prompt_is_not_taken_for_the_completion():
    asked = "Solve the problem step by step, and then put the final answer in a box at the end.\nA:"
    prompt = f"Q: 5 - 3?\n{asked} \\boxed{{2}}\n\nQ: 1 + 1?\n{asked}"
    assert misstep.openrlhf_reward()([f"{prompt[5:]} dunno"], [prompt], ["2"])["rewards"] == 0
