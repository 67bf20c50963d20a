"""Against a stand-in that computes vLLM's replies from the stock model."""

import pytest
import torch
from stand_in import DROP, failure, serving
from tiny_models import build

import misstep
from misstep import ServerError, Solution

SOLUTIONS = [Solution("What is it?", ["So x = 2.", f"y = {n}."]) for n in range(5)]


def like_vllm(model):
    def answer(path, body):
        if path == "/v1/completions":
            logprobs = model.logits(body["prompt"])[-1].log_softmax(-1)
            top = {f"token_id:{n}": float(logprobs[n]) for n in body["logprob_token_ids"]}
            return {"choices": [{"index": 0, "logprobs": {"top_logprobs": [top]}}]}
        assert path == "/pooling"
        [ids] = body["input"]
        rows = model.logits(ids)
        if model.family == "qwen-prm":
            rows = rows[torch.tensor(ids) == model.tokenizer.get_vocab()["<extra_0>"]].softmax(-1)
        return {"data": [{"index": 0, "object": "pooling", "data": rows.tolist()}]}

    return answer


def served(model, server, **options):
    spec = f"vllm:prm@{server.url}/v1"
    return misstep.load(spec, tokenizer=str(model.folder), **model.options, **options)


@pytest.mark.parametrize("family", ["qwen-prm", "rlhflow"])
@pytest.mark.parametrize("stops", [False, True])
def test_windows_and_stopping_are_the_local_ones(tmp_path, family, stops):
    model = build(family, tmp_path, max_position_embeddings=80)
    long = [Solution("What is it?", [f"So x = {n}." for n in range(20)])]
    options = {"long": "window", "stop_at_error": stops, "threshold": 0.7}
    with serving(like_vllm(model)) as server:
        [verdict] = served(model, server, **options).verify(long)
    [local] = misstep.load(tmp_path, **options, **model.options).verify(long)
    assert verdict.scores == pytest.approx(local.scores, abs=1e-4)
    assert verdict.stopped_at is not None if stops else verdict.windowed


@pytest.mark.parametrize("family", ["qwen-prm", "qwen-rm", "math-shepherd", "rlhflow"])
def test_scores_are_the_local_ones_despite_failures(tiny, family):
    model, mishaps = tiny(family), [failure(503, "busy"), DROP, failure(429, "slow down")]
    answer = like_vllm(model)
    with serving(lambda *request: mishaps.pop() if mishaps else answer(*request)) as server:
        verdicts = served(model, server).verify(SOLUTIONS)
    for solution, verdict in zip(SOLUTIONS, verdicts, strict=True):
        expected = model.reference(solution.problem, solution.steps)
        assert verdict.scores == pytest.approx(expected, abs=1e-4)


@pytest.mark.parametrize(
    "reply",
    [
        failure(404, "Not Found"),
        {"data": [{"data": [[0.5, 0.5]]}]},
        {"data": [{"data": [[3.0, -1.0], [3.0, -1.0]]}]},
        {"data": [{"data": [0.5, 0.5]}]},
        {"embedding": []},
        "a text",
    ],
)
@pytest.mark.slow
def test_a_wrong_route_or_shape_is_an_error(tiny, reply):
    with serving(lambda *_: reply) as server, pytest.raises(ServerError):
        served(tiny("qwen-prm"), server).verify(SOLUTIONS)


def test_a_family_that_vllm_cannot_serve_is_refused(tiny):
    with pytest.raises(misstep.InputError, match="does not serve the family trl"):
        misstep.load("vllm:prm@http://127.0.0.1:1", tokenizer=str(tiny("trl").folder))
