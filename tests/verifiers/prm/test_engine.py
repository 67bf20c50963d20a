import pytest
import torch
from tiny_models import GRANITE, build

import misstep
from misstep import Solution
from misstep.prm.backends.torch import attention, engine

SHORT = Solution("What is it?", ["So x = 2.", "y = 3."])
LONG = Solution("What is it?", ["So x = 2.", *["The sum is good, bad or fine. 0123"] * 40])


def assert_exact(model, prm, solutions=(SHORT, LONG)):
    for solution, verdict in zip(solutions, prm.verify(solutions), strict=True):
        expected = model.reference(solution.problem, solution.steps)
        assert verdict.scores == pytest.approx(expected, abs=1e-4)


def test_a_short_solution_beside_a_long_one(tiny):
    model = tiny("qwen-prm")
    assert_exact(model, misstep.load(model.folder), [SHORT, Solution("p", LONG.steps * 4), SHORT])


@pytest.mark.parametrize(
    ("kind", "settings"),
    [
        ("mistral", {"sliding_window": 90}),
        ("qwen2", {"use_sliding_window": True, "sliding_window": 90, "max_window_layers": 1}),
        ("qwen3", {}),
        ("gemma2", {}),
        ("granite", GRANITE),
        ("llama", {"attention_bias": True, "mlp_bias": True, "hidden_act": "gelu"}),
        ("llama", {"rope_parameters": {"rope_type": "dynamic", "factor": 2.0, "rope_theta": 1e4}}),
    ],
)
def test_other_backbones_are_exact(tmp_path, kind, settings):
    model = build("qwen-prm", tmp_path, kind, **settings)
    assert_exact(model, misstep.load(tmp_path))


def test_batches_shrink_when_memory_runs_out(tiny, monkeypatch):
    forward, room = engine.tree_forward, 40

    def cramped(network, batch):
        if len(batch.ids) > room:
            raise torch.OutOfMemoryError("CUDA out of memory")
        return forward(network, batch)

    monkeypatch.setattr(engine, "tree_forward", cramped)
    model = tiny("qwen-prm")
    prm = misstep.load(model.folder)
    assert_exact(model, prm)
    room = 0
    with pytest.raises(misstep.MisstepError, match="ran out of memory"):
        prm.verify([Solution("Another problem", ["a"])])
    room = 40
    assert_exact(model, prm)


def test_a_solution_past_the_context_is_unjudged(tiny):
    too_long = Solution("p", ["1 2 3 4 5 6 7 8 9 " * 7] * 300)
    first, second = misstep.load(tiny("qwen-prm").folder).verify([too_long, SHORT])
    assert (first.status, len(first.scores), second.status) == ("unjudged", 300, "judged")
    assert " tokens; the model takes 4,096 (--long window " in first.reason


def test_cudnn_is_left_out_and_a_callers_autocast_ignored(tiny, monkeypatch):
    attend, had_cudnn = attention.scaled_dot_product_attention, set()

    def watched(*arguments, **options):
        had_cudnn.add(torch.backends.cuda.cudnn_sdp_enabled())
        return attend(*arguments, **options)

    monkeypatch.setattr(attention, "scaled_dot_product_attention", watched)
    model = tiny("qwen-prm")
    with torch.autocast("cpu", torch.bfloat16):
        [verdict] = misstep.load(model.folder).verify([SHORT])
    assert verdict.scores == pytest.approx(model.reference(SHORT.problem, SHORT.steps), abs=1e-4)
    assert had_cudnn == {False}
    assert torch.backends.cuda.cudnn_sdp_enabled()
