"""The path that a GPU takes, run on the CPU or on the meta device."""

from collections import Counter
from itertools import pairwise

import pytest
import torch
from tiny_models import GRANITE, SEVEN_BILLION, backbone_for, build, qwen_tokenizer
from torch.nn.attention import varlen
from torch.utils._python_dispatch import TorchDispatchMode

import misstep
from misstep import InputError, Solution
from misstep.llm.checkpoint import Checkpoint
from misstep.prm import schedule
from misstep.prm.backends.torch import attention, devices, engine, loading, memory, self_test, stock
from misstep.prm.backends.torch.engine import PlainEngine, TreeEngine
from misstep.prm.backends.torch.forward import tree_forward
from misstep.prm.batch import one_batch
from misstep.prm.tokens import Encoding
from misstep.training import model as training

STEPS = ["So x = 2.", "y = 3.", "The sum is good, bad or fine. 0123"]
SOLUTIONS = [Solution("What is it?", STEPS[:n] + STEPS * m) for n in (1, 2) for m in (0, 1, 4)]


def as_flash_attention(query, keys, values, ends_q, ends_k, most_q, most_k, **options):
    """FlashAttention's contract, one sequence and one head at a time."""
    assert (options["window_size"], options["enable_gqa"]) == ((-1, 0), True)
    assert ends_q.dtype == ends_k.dtype == torch.int32
    assert (ends_q.diff().max(), ends_k.diff().max()) == (most_q, most_k)
    assert (ends_q[-1], ends_k[-1]) == (len(query), len(keys))
    shared = torch.arange(query.shape[1]) // (query.shape[1] // keys.shape[1])
    outputs = []
    for (a, b), (c, d) in zip(pairwise(ends_q), pairwise(ends_k), strict=True):
        scores = torch.einsum("qhs,khs->hqk", query[a:b], keys[c:d, shared]) * options["scale"]
        is_later = torch.ones(b - a, d - c).triu((d - c) - (b - a) + 1).bool()
        weights = scores.masked_fill(is_later, -torch.inf).softmax(-1)
        outputs.append(torch.einsum("hqk,khs->qhs", weights, values[c:d, shared]))
    return torch.cat(outputs)


@pytest.fixture
def as_on_a_gpu(monkeypatch):
    attention.takes_one_call.cache_clear()
    monkeypatch.setattr(attention, "has_fused_kernels", lambda device: True)
    monkeypatch.setattr(loading, "is_cpu", lambda device: False)
    monkeypatch.setattr(training, "is_cpu", lambda device: False)
    yield
    attention.takes_one_call.cache_clear()


def engine_after_exact_scores(model):
    prm = misstep.load(model.folder, device="cpu", batch_tokens=70)
    for solution, verdict in zip(SOLUTIONS, prm.verify(SOLUTIONS), strict=True):
        expected = model.reference(solution.problem, solution.steps)
        assert verdict.scores == pytest.approx(expected, abs=1e-4)
    return type(prm.backend._engine(None))


@pytest.mark.parametrize("has_varlen", [True, False])
@pytest.mark.parametrize(
    ("kind", "settings"), [("qwen3", {}), ("mistral", {"sliding_window": 90}), ("granite", GRANITE)]
)
def test_scores_are_exact(as_on_a_gpu, monkeypatch, tmp_path, kind, settings, has_varlen):
    if has_varlen:
        monkeypatch.setattr(varlen, "varlen_attn", as_flash_attention)
    assert engine_after_exact_scores(build("qwen-prm", tmp_path, kind, **settings)) is TreeEngine
    assert attention.takes_one_call(torch.device("cpu"), torch.float32, 8) == has_varlen


def test_a_kernel_whose_mask_lies_elsewhere_is_not_used(as_on_a_gpu, monkeypatch, tiny):
    def from_the_first_key(query, keys, values, ends_q, _, most_q, __, **options):
        parts = query, keys[: len(query)], values[: len(query)]
        return as_flash_attention(*parts, ends_q, ends_q, most_q, most_q, **options)

    monkeypatch.setattr(varlen, "varlen_attn", from_the_first_key)
    assert engine_after_exact_scores(tiny("qwen-prm")) is TreeEngine
    assert not attention.takes_one_call(torch.device("cpu"), torch.float32, 8)


def test_256_branches_take_one_call_a_layer(monkeypatch):
    class Counting(TorchDispatchMode):
        def __torch_dispatch__(self, operation, types, arguments=(), options=None):
            calls[operation.__name__] += 1
            return operation(*arguments, **(options or {}))

    monkeypatch.setattr(attention, "has_fused_kernels", lambda device: True)
    monkeypatch.setattr(attention, "takes_one_call", lambda *_: True)
    backbone = backbone_for("qwen2", qwen_tokenizer()).to("meta", torch.bfloat16)
    monkeypatch.setattr(stock, "_runs_in_place", lambda backbone: True)
    counts = []
    for branches in (2, 256):
        batch, _ = one_batch([Encoding([1, 2, 3, n, 4], [4]) for n in range(branches)])
        calls = Counter()
        with torch.no_grad(), Counting():
            tree_forward(stock.stock_network(backbone), batch)
        counts.append(calls)
    assert counts[1]["_varlen_attn.default"] == len(backbone.layers)
    assert counts[0] == counts[1]


def wrong_keys(branch, states, past, context=attention._context):
    return context(branch, states, [part.flip(0) for part in past])


def broken(*arguments):
    raise ValueError("CUDA error: no kernel image is available\nMore lines.")


@pytest.mark.parametrize("fault", [wrong_keys, broken])
def test_a_planted_fault_makes_loading_fall_back(as_on_a_gpu, monkeypatch, tiny, fault):
    monkeypatch.setattr(attention, "_context", fault)
    with pytest.warns(UserWarning, match="plain forward pass is used"):
        assert engine_after_exact_scores(tiny("qwen-prm")) is PlainEngine
    failed = [c.name for c in misstep.doctor(tiny("qwen-prm").folder).checks if not c.ok]
    assert {"engine in float32", "engine"} <= set(failed)


def test_training_falls_back_too_and_gives_the_same_model(as_on_a_gpu, monkeypatch, tiny, tmp_path):
    rows = [{"problem": s.problem, "steps": s.steps, "label": -1} for s in SOLUTIONS[:2] * 2]
    rows.append({"problem": "What is it?", "steps": ["y = 3."], "label": 0})

    def scores(name):
        misstep.train(rows, tiny("qwen-prm").folder, tmp_path / name, learning_rate=1e-3)
        return misstep.check("What is it?", STEPS, tmp_path / name).scores

    monkeypatch.setattr(varlen, "varlen_attn", as_flash_attention)
    in_one_call = scores("trees")
    monkeypatch.setattr("misstep.prm.batch.Batch.context_rows", lambda batch: broken())
    with pytest.warns(UserWarning, match="plain forward pass is used"):
        assert scores("rows") == pytest.approx(in_one_call, abs=1e-3)


def test_the_test_before_training_covers_the_backward_pass(as_on_a_gpu, monkeypatch):
    def without_gradients_for_keys(query, keys, values, *lengths, **options):
        assert query.dtype == torch.bfloat16
        return as_flash_attention(query, keys.detach(), values, *lengths, **options)

    backbone = backbone_for("qwen2", qwen_tokenizer())
    monkeypatch.setattr(varlen, "varlen_attn", as_flash_attention)
    assert self_test.trains_as_tree(backbone, mixed=True)
    monkeypatch.setattr(varlen, "varlen_attn", without_gradients_for_keys)
    with pytest.warns(UserWarning, match="differs from the plain forward pass"):
        assert not self_test.trains_as_tree(backbone, mixed=True)


def test_a_batch_ends_before_its_gathered_contexts_grow_too_large(monkeypatch, tiny):
    forward, gathered = engine.tree_forward, []

    def noting(network, batch):
        gathered.append(len(batch.context_rows()))
        return forward(network, batch)

    monkeypatch.setattr(engine, "tree_forward", noting)
    monkeypatch.setattr(schedule, "_MOST_CONTEXT", 500)
    misstep.check("What is it?", STEPS * 6, tiny("qwen-rm").folder)
    assert max(gathered) < 1_000 < sum(gathered) / 2


@pytest.fixture
def skeleton(tiny):
    checkpoint = Checkpoint(str(tiny("qwen-prm").folder))
    checkpoint.stock_config.update(SEVEN_BILLION)
    return stock.skeleton_of(checkpoint)


def with_free(monkeypatch, *gpus, cpu=1):
    free = {"cpu": cpu, "mps": 10, "auto": sum(gpus)} | {
        f"cuda:{n}": gb for n, gb in enumerate(gpus)
    }
    monkeypatch.setattr(torch.cuda, "device_count", lambda: len(gpus))
    monkeypatch.setattr(memory, "free_bytes", lambda device: free[device] * 10**9)


@pytest.mark.parametrize(
    ("gpus", "place"), [((80, 80), "cuda:0"), ((3, 24), "cuda:1"), ((10, 10), "auto")]
)
def test_one_gpu_is_used_where_the_model_fits_on_one(monkeypatch, skeleton, gpus, place):
    with_free(monkeypatch, *gpus)
    assert memory.placed("prm", skeleton, "auto", torch.bfloat16, None)[0] == place


@pytest.mark.parametrize(
    ("device", "gpus", "cpu", "advice"),
    [
        ("cuda:0", (10, 10), 1, r"fit with `device='auto'` \(14\.0 GB\)\.$"),
        ("auto", (4, 4), 64, r"`device='cpu'` \(14\.0 GB\) or `device='cpu'` `dtype='int8'`"),
        ("mps", (), 10, r"fit with `device='cpu'` `dtype='int8'` \(7\.5 GB\)\.$"),
    ],
)
def test_a_refusal_names_what_would_fit(monkeypatch, skeleton, device, gpus, cpu, advice):
    with_free(monkeypatch, *gpus, cpu=cpu)
    with pytest.raises(InputError, match=advice):
        memory.placed("prm", skeleton, device, torch.bfloat16, None)


def test_no_memory_while_loading_is_a_message(as_on_a_gpu, monkeypatch, tiny):
    def full(*arguments, **options):
        raise torch.OutOfMemoryError("CUDA out of memory. Tried to allocate 2 GiB")

    monkeypatch.setattr(stock.AutoModel, "from_pretrained", full)
    with pytest.raises(InputError, match=r"ran out of memory\. .* `device` or `dtype`"):
        misstep.check("p", ["a"], tiny("qwen-prm").folder)


def test_mps_0_is_mps(monkeypatch):
    monkeypatch.setattr(torch, "zeros", lambda size, device: torch.ones(size))
    assert devices.choose_device("mps:0") == "mps"
    assert devices.native_dtype("mps:0") == torch.bfloat16
