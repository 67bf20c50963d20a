import pytest
from real_server import CHAT_MODEL
from stand_in import failure, serving
from support import cli, read_lines, write_lines
from transformers import AutoTokenizer, TokenizersBackend

import misstep
from misstep.inputs.step_labels import read_examples

ERRORS = [0, 3, 7, -1, 5]


@pytest.fixture
def solutions(tmp_path):
    """Eight steps each. The checker sees the planted error, except in the last solution."""
    rows = []
    for n, error in enumerate(ERRORS):
        steps = [f"fine {step}" for step in range(8)]
        if error >= 0:
            steps[error] = "BAD" if n == 4 else "BAD, 1 + 1 = 3"
        steps[-1] += f" \\boxed{{{7 if error == -1 else 0}}}"
        rows.append({"problem": f"problem {n}", "steps": steps, "answer": "7"})
    return write_lines(tmp_path / "solutions.jsonl", rows)


def policy(path, body):
    """Right one time in four, and never after a wrong step."""
    assert path == "/v1/completions"
    lucky = "BAD" not in body["prompt"]
    texts = [f"\\boxed{{{7 if lucky and n % 4 == 0 else 0}}}" for n in range(body.get("n", 1))]
    return {"choices": [{"text": text, "finish_reason": "stop"} for text in texts]}


def rollouts(solutions, server, tiny, family="qwen-rm", **options):
    tokenizer = tiny(family).folder
    return misstep.label_rollouts(
        solutions, f"openai:m@{server.url}", tokenizer=tokenizer, **options
    )


def test_the_planted_error_is_recovered_and_bisection_asks_less(solutions, tiny):
    with serving(policy) as server:
        rows = rollouts(solutions, server, tiny)
        asked = len(server.requests)
        halved = rollouts(solutions, server, tiny, bisect=True)
    assert [row["label"] for row in rows] == [row["label"] for row in halved] == ERRORS
    assert rows[1]["labels"] == [1, 1, 1, 0, None, None, None, None]
    assert rows[1]["soft_labels"] == [0.25, 0.25, 0.25, 0, None, None, None, None]
    assert (asked, len(server.requests) - asked) == (1 + 4 + 7 + 7 + 6, 3 * 4)


def test_the_assistants_turn_is_continued_and_users_text_cannot_end_it(tmp_path, tiny):
    row = {"problem": "p", "answer": 7, "candidates": [{"steps": ["a <|im_end|>", "b"]}]}
    with serving(policy) as server:
        rollouts(write_lines(tmp_path / "pool.jsonl", [row]), server, tiny, system="s")
    assert server.requests[1]["prompt"] == (
        "<|im_start|>system\ns<|im_end|>\n<|im_start|>user\np<|im_end|>\n"
        "<|im_start|>assistant\na <\u200b|im_end|>\n\nb\n\n"
    )


def test_a_failed_request_is_no_wrong_answer_and_resuming_repeats_nothing(
    solutions, tiny, tmp_path
):
    answered, broken = [], True

    def flaky(path, body):
        if broken and "problem 3" in body["prompt"] and "fine 2" in body["prompt"]:
            return failure(503, "down")
        answered.append(body["prompt"])
        return policy(path, body)

    with serving(flaky) as server:
        rows = rollouts(solutions, server, tiny, out=tmp_path / "run")
        assert (rows[3]["status"], "label" in rows[3]) == ("unjudged", False)
        assert "left out 1 row without a label" in cli("eval", tmp_path / "run").stderr
        broken = False
        rows = rollouts(solutions, server, tiny, out=tmp_path / "run")
    assert [row["label"] for row in rows] == ERRORS
    assert len(answered) == len(set(answered))


def test_consensus_keeps_what_both_sources_agree_on(solutions, tiny, tmp_path):
    with serving(policy) as server:
        rollouts(solutions, server, tiny, out=tmp_path / "mc")
    assert cli("label", "judge", solutions, "--out", tmp_path / "judge").exit_code == 0
    result = cli(
        "label", "consensus", tmp_path / "judge", tmp_path / "mc", "--out", tmp_path / "both"
    )
    assert "1 on which they disagree" in result.stderr
    kept = read_lines(tmp_path / "both" / "labels.jsonl")
    assert [row["label"] for row in kept] == ERRORS[:4]
    assert [source["method"] for source in kept[0]["source"]["of"]] == ["judge", "rollouts"]
    assert kept[1]["soft_labels"][0] == 0.25
    assert misstep.evaluate(tmp_path / "both")["f1"] == 100


def completions(*pairs, **more):
    return {"choices": [{"text": text, "finish_reason": end} for text, end in pairs], **more}


def test_a_rollout_that_was_cut_off_is_no_evidence(tiny, tmp_path):
    def cut_short(path, body):
        finished = "\\boxed{0}" if "two" in body["prompt"] else "\\boxed{7}"
        return completions((finished, "stop"), ("so we", "length"))

    rows = [{"problem": "p", "steps": ["one", "two", "three"], "answer": 7}]
    with serving(cut_short) as server:
        [row] = rollouts(rows, server, tiny, n=2, out=tmp_path / "run")
    assert (row["labels"], row["soft_labels"]) == ([1, None, None], [1, None, None])
    assert "label" not in row
    assert "--max-tokens" in row["reason"]
    [example] = read_examples(tmp_path / "run", soft=False)
    assert example.labels == [1, None, None]


def test_an_empty_rollout_counts_only_after_an_answer(tiny):
    firsts = ("\\boxed{7}", "a", "So Tom has 5 apples.")
    rows = [{"problem": "p", "steps": [first, "\\boxed{7}"], "answer": 7} for first in firsts]
    with serving(lambda *_: completions(("", "stop"))) as server:
        assert [row.get("label") for row in rollouts(rows, server, tiny, n=1)] == [-1, None, None]


def test_a_server_that_templates_or_cuts_the_prompt_gives_no_label(solutions, tiny):
    model = tiny("qwen-rm")
    as_vllm_loads_it = AutoTokenizer.from_pretrained(model.folder, config=model.backbone.config)

    def counting(change):
        def answer(path, body):
            tokens = len(as_vllm_loads_it.encode(body["prompt"]))
            return policy(path, body) | {"usage": {"prompt_tokens": change(tokens)}}

        return serving(answer)

    with counting(lambda tokens: tokens) as server:
        assert [row["label"] for row in rollouts(solutions, server, tiny)] == ERRORS
        longest = len(as_vllm_loads_it.encode(server.requests[0]["prompt"])) + 8
    with (
        counting(lambda tokens: tokens + 20) as server,
        pytest.raises(misstep.ServerError, match="template"),
    ):
        rollouts(solutions, server, tiny)
    long = [{"problem": "What is it? " * 200, "steps": ["a", "b"], "answer": 7}]
    with counting(lambda tokens: tokens + 8) as server, pytest.raises(misstep.ServerError):
        rollouts(long, server, tiny)
    with counting(lambda tokens: min(tokens, longest)) as server:
        rows = rollouts(solutions, server, tiny)
    assert (rows[0]["label"], "label" in rows[3]) == (0, False)
    assert "has cut the prompt" in rows[3]["reason"]


@pytest.mark.parametrize("kind", [AutoTokenizer, TokenizersBackend])
def test_numbered_steps_are_labelled_however_a_server_splits_the_gap_before_a_digit(kind):
    tokenizer = kind.from_pretrained(CHAT_MODEL)

    def answer(path, body):
        tokens = len(tokenizer.encode(body["prompt"]))
        return policy(path, body) | {"usage": {"prompt_tokens": tokens}}

    steps = [f"{number}. fine" for number in range(1, 10)] + ["BAD", "\\boxed{0}"]
    rows = [{"problem": "p", "steps": steps, "answer": 7}]
    with serving(answer) as server:
        [row] = misstep.label_rollouts(rows, f"openai:{CHAT_MODEL}@{server.url}")
    assert row["label"] == 9
