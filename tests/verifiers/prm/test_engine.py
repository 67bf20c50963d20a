import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from tiny_models import build

import misstep
from misstep import Solution
from misstep.prm.backends.torch import attention, engine
from misstep.prm.tokens import Encoding
from misstep.prm.tree import PrefixTree

SHORT = Solution("What is it?", ["So x = 2.", "y = 3."])
LONG = Solution("What is it?", ["So x = 2.", *["The sum is good, bad or fine. 0123"] * 40])


def assert_exact(model, prm, solutions=(SHORT, LONG)):
    for solution, verdict in zip(solutions, prm.verify(solutions), strict=True):
        expected = model.reference(solution.problem, solution.steps)
        assert verdict.scores == pytest.approx(expected, abs=1e-4)


@given(st.lists(st.lists(st.integers(0, 2), min_size=1, max_size=7), min_size=1), st.integers(1, 9))
def test_each_distinct_prefix_is_computed_once(sequences, budget):
    tree = PrefixTree([Encoding(ids, [len(ids) - 1]) for ids in sequences])
    computed, past = [], []
    for start in range(0, tree.size, budget):
        batch = tree.batch(start, budget)
        assert len(batch.ids) <= budget
        rows = [*past, *batch.ids]
        for first, last, path in batch.branches:
            computed += [tuple(rows[n] for n in path[: p + 1]) for p in batch.positions[first:last]]
        past = [rows[n] for n in batch.carried]
    prefixes = {tuple(ids[: n + 1]) for ids in sequences for n in range(len(ids))}
    assert sorted(computed) == sorted(prefixes)


def test_a_short_solution_beside_a_long_one(tiny):
    model = tiny("qwen-prm")
    assert_exact(model, misstep.load(model.folder), [SHORT, Solution("p", LONG.steps * 4), SHORT])


@pytest.mark.parametrize(
    ("kind", "settings"),
    [
        ("mistral", {"sliding_window": 90}),
        ("qwen3", {}),
        ("gemma2", {}),
        ("llama", {"attention_bias": True, "mlp_bias": True, "hidden_act": "gelu"}),
        ("llama", {"rope_parameters": {"rope_type": "dynamic", "factor": 2.0, "rope_theta": 1e4}}),
    ],
)
def test_other_backbones_are_exact(tmp_path, kind, settings):
    model = build("qwen-prm", tmp_path, kind, **settings)
    assert_exact(model, misstep.load(tmp_path))


def test_the_gpus_attention_plan_gives_the_same_scores(tiny, monkeypatch):
    monkeypatch.setattr(attention, "_is_cpu", lambda tensor: False)
    monkeypatch.setattr(attention, "_has_fused_causal", lambda tensor: True)
    model = tiny("qwen-prm")
    assert_exact(model, misstep.load(model.folder, batch_tokens=200))


def test_batches_shrink_when_memory_runs_out(tiny, monkeypatch):
    forward, room = engine.tree_forward, 40

    def cramped(backbone, batch, past):
        if len(batch.ids) > room:
            raise torch.OutOfMemoryError("CUDA out of memory")
        return forward(backbone, batch, past)

    monkeypatch.setattr(engine, "tree_forward", cramped)
    model = tiny("qwen-prm")
    prm = misstep.load(model.folder)
    assert_exact(model, prm)
    room = 0
    with pytest.raises(misstep.MisstepError, match="ran out of memory"):
        prm.verify([SHORT])


def test_a_solution_past_the_context_is_unjudged(tiny):
    too_long = Solution("p", ["1 2 3 4 5 6 7 8 9 " * 7] * 300)
    first, second = misstep.load(tiny("qwen-prm").folder).verify([too_long, SHORT])
    assert (first.status, len(first.scores), second.status) == ("unjudged", 300, "judged")
    assert first.reason.endswith(" tokens; the model takes 4,096")
