import json
import os
import shutil
import subprocess

import numpy as np
import pytest
import torch
from support import COMMAND, EXAMPLES, Wrapping, cli, parse_lines, read_lines
from tiny_models import SEVEN_BILLION, build, stored_in

import misstep
from misstep import InputError, Solution
from misstep.prm.backends.torch import cpu, int8, memory
from misstep.prm.backends.torch.products import Linear

SOLUTIONS = EXAMPLES / "solutions.jsonl"
STEPS = ["So x = 2.", "y = 3.\nThe sum is fine", "The sum is good, bad or fine. 0123"] * 3
TOLERANCES = {"float32": 1e-4, "float16": 0.01, "bfloat16": 0.02, "int8": 0.05}


@pytest.fixture(scope="module")
def narrow(tmp_path_factory):
    return stored_in(torch.bfloat16, "qwen-prm", tmp_path_factory.mktemp("narrow"))


@pytest.fixture
def without_onednn(monkeypatch):
    def missing(*arguments):
        raise AttributeError

    cpu.packs.cache_clear(), int8._hadamard.cache_clear()
    monkeypatch.setattr(cpu, "packed", missing)
    monkeypatch.setattr(cpu, "Int8Weight", missing)
    yield
    cpu.packs.cache_clear(), int8._hadamard.cache_clear()


def scores(prm, steps=STEPS):
    return prm.verify([Solution("What is it?", steps)])[0].scores


def assert_near_the_recipe(folder, kind, settings, dtype):
    model = build("qwen-prm", folder, kind, **settings)
    prm = misstep.load(folder, device="cpu", dtype=dtype, batch_tokens=23)
    assert prm.identity()["dtype"] == dtype
    expected = model.reference("What is it?", STEPS)
    assert scores(prm) == pytest.approx(expected, abs=TOLERANCES[dtype])


@pytest.mark.filterwarnings("ignore:PyTorch has no fast int8")
@pytest.mark.parametrize("dtype", TOLERANCES)
@pytest.mark.parametrize(
    ("kind", "settings"),
    [("qwen3", {}), ("llama", {"attention_bias": True, "mlp_bias": True, "hidden_act": "gelu"})],
)
def test_each_precision_is_near_the_recipe(tmp_path, monkeypatch, kind, settings, dtype):
    monkeypatch.setattr(int8, "_INNER_UNITS", 32)
    assert_near_the_recipe(tmp_path, kind, settings, dtype)


@pytest.mark.parametrize("dtype", ["float32", "bfloat16"])
def test_without_pytorchs_private_calls(tmp_path, without_onednn, dtype):
    assert_near_the_recipe(tmp_path, "qwen2", {}, dtype)


def test_int8_without_a_fast_product_says_so(tmp_path, without_onednn):
    with pytest.warns(UserWarning, match="saves memory but no time"):
        assert_near_the_recipe(tmp_path, "qwen2", {}, "int8")


def test_the_private_calls_are_there_if_the_cpu_has_the_instructions():
    has = torch.cpu.get_capabilities()
    if not has.get("avx2"):
        pytest.skip("no x86 CPU")
    assert cpu.packs(torch.float32) == has["avx512_f"]
    assert cpu.packs(torch.bfloat16) == has["avx512_bf16"]
    assert cpu.packs(torch.int8)
    assert cpu.takes_full_int8_range() == (has["avx512_vnni"] or has["avx_vnni"])


@pytest.mark.slow
def test_int8_does_not_saturate_on_a_cpu_with_only_avx2(narrow):
    older = {"ONEDNN_MAX_CPU_ISA": "AVX2", "ATEN_CPU_CAPABILITY": "avx2"}
    options = ["-m", narrow.folder, "--dtype", "int8", "--device", "cpu", "--json"]
    result = subprocess.run(
        [*COMMAND, "check", SOLUTIONS, *options], env=os.environ | older, capture_output=True
    )
    assert b"no fast int8 product" not in result.stderr
    first = next(iter(misstep.read_solutions(SOLUTIONS)))
    found = parse_lines(result.stdout.decode())[0]["scores"]
    assert found == pytest.approx(narrow.reference(first.problem, first.steps), abs=0.05)


@pytest.mark.parametrize("has_vnni", [False, True])
def test_weights_take_the_range_that_the_instructions_can_add(monkeypatch, has_vnni):
    monkeypatch.setattr(cpu, "packs", lambda dtype: True)
    monkeypatch.setattr(cpu, "takes_full_int8_range", lambda: has_vnni)
    weight = torch.randn(500, 256, generator=torch.Generator().manual_seed(0))
    whole, scales = int8._rounded(weight.clone())
    assert ((whole * scales[:, None] - weight).abs() <= 0.5001 * scales[:, None]).all()
    pairs = whole.int().view(500, -1, 2).sum(-1).abs().amax(1)
    if has_vnni:
        assert (whole.int().abs().amax(1) == 127).all()
    else:
        assert 126 * 255 <= pairs.median() * 255 <= pairs.max() * 255 < 2**15


def test_a_huge_activation_leaves_int8_precise_for_the_rest():
    torch.manual_seed(0)
    rows, weight = torch.randn(9, 256), torch.randn(64, 256)
    rows[:, 7], weight[:, 7] = 150, 0
    product = int8.Int8(torch.int8).product(Linear(weight, None))
    step = 150 / 127
    plain_error = ((rows / step).round() * step - rows) @ weight.T
    assert (product(rows) - rows @ weight.T).norm() < 0.4 * plain_error.norm()


@pytest.mark.filterwarnings("ignore:PyTorch has no fast int8")
@pytest.mark.parametrize(
    ("dtype", "most"), [("bfloat16", 0.06), pytest.param("int8", 0.25, marks=pytest.mark.long)]
)
@pytest.mark.slow
def test_a_real_models_drift_is_small_and_does_not_depend_on_the_cache(dtype, most):
    def load(dtype):
        name = "HuggingFaceTB/SmolLM2-135M-Instruct"
        return misstep.load(name, family="rlhflow", device="cpu", dtype=dtype)

    def logits(prm, solutions):
        found = np.concatenate([verdict.scores for verdict in prm.verify(solutions)])
        return np.log(found / (1 - found))

    solutions, grown = list(misstep.read_solutions(SOLUTIONS)), load(dtype)
    whole = logits(load(dtype), solutions)
    assert 0 < np.abs(whole - logits(load("float32"), solutions)).mean() < most
    for solution in solutions:
        logits(grown, [Solution(solution.problem, solution.steps[:1])])
    assert logits(grown, solutions) == pytest.approx(whole, abs=most / 10)


def test_the_default_is_the_precision_of_the_weights_whatever_the_config_says(tiny, narrow):
    assert json.loads((narrow.folder / "config.json").read_text())["dtype"] != "bfloat16"
    assert misstep.load(narrow.folder).identity()["dtype"] == "bfloat16"
    assert misstep.load(tiny("qwen-prm").folder).identity()["dtype"] == "float32"


def test_int8_is_refused_where_it_cannot_run(tmp_path, narrow):
    build("qwen-prm", tmp_path, "gemma2")
    with pytest.raises(InputError, match="int8'` is for Llama"):
        misstep.load(tmp_path, dtype="int8", device="cpu")
    with pytest.raises(InputError, match="no fast path on a GPU"):
        misstep.load(narrow.folder, dtype="int8").as_copy(0, gpus=1)


def interrupted(run, **manifest):
    verdicts = run / "verdicts.jsonl"
    verdicts.write_text(verdicts.read_text().splitlines(keepends=True)[0])
    stored = json.loads((run / "run.json").read_text())
    (run / "run.json").write_text(json.dumps(stored | manifest))


def assert_float32(model, run):
    pairs = zip(misstep.read_solutions(SOLUTIONS), read_lines(run / "verdicts.jsonl"), strict=True)
    for solution, verdict in pairs:
        expected = model.reference(solution.problem, solution.steps)
        assert verdict["scores"] == pytest.approx(expected, abs=1e-5)


@pytest.mark.parametrize("workers", [1, 2])
@pytest.mark.slow
def test_a_folder_begun_in_float32_resumes_so_with_no_flag(narrow, tmp_path, workers):
    command = ["check", SOLUTIONS, "-m", narrow.folder, "--device", "cpu", "--out", tmp_path]
    cli(*command, "--dtype", "float32")
    interrupted(tmp_path)
    assert cli(*command, "--workers", workers).exit_code == 0
    assert_float32(narrow, tmp_path)
    assert "dtype float32, and this one has dtype int8" in " ".join(
        cli(*command, "--dtype", "int8").stderr.split()
    )


def test_so_does_a_wrapped_prm_in_format_1_and_only_for_that_folder(narrow, tmp_path):
    def wrapped(**options):
        return Wrapping(misstep.load(narrow.folder, device="cpu", **options))

    solutions = list(misstep.read_solutions(SOLUTIONS))
    misstep.check_many(solutions, wrapped(dtype="float32"), out=tmp_path / "old")
    interrupted(tmp_path / "old", format=1, verifier={"verifier": "wrapping"})
    verifier = wrapped()
    misstep.check_many(solutions, verifier, out=tmp_path / "old")
    assert_float32(narrow, tmp_path / "old")
    assert scores(verifier) == scores(wrapped(dtype="bfloat16"))


@pytest.mark.parametrize(
    ("free", "options", "advice"),
    [
        (23e9, {"dtype": "float32"}, r"28\.0 GB .* 23\.0 GB .* `dtype='bfloat16'` \(14\.0 GB\) or"),
        (10e9, {}, r"fit with `dtype='int8'` \(7\.5 GB\)\.$"),
        (5e9, {}, "No `dtype` or `device` would fit"),
        (16e9, {"cache_bytes": 4 * 10**9}, "smaller `cache_bytes`"),
    ],
)
def test_a_model_that_will_not_fit_is_refused_before_its_weights_are_read(
    narrow, tmp_path, monkeypatch, free, options, advice
):
    folder = shutil.copytree(narrow.folder, tmp_path / "prm")
    prm = misstep.load(folder, device="cpu", **options)
    prm.backend._checkpoint.stock_config.update(SEVEN_BILLION)
    monkeypatch.setattr(memory, "free_bytes", lambda device: int(free))
    with pytest.raises(InputError, match=advice):
        prm.prepare()


def test_the_precision_that_a_refusal_names_can_use_the_same_folder(narrow, tmp_path, monkeypatch):
    command = ["check", SOLUTIONS, "-m", narrow.folder, "--device", "cpu", "--out", tmp_path]
    with monkeypatch.context() as patch:
        patch.setattr(memory, "free_bytes", lambda device: 1)
        assert cli(*command, "--dtype", "float32").exit_code == 2
    assert cli(*command, "--dtype", "bfloat16").exit_code == 0


def test_a_wrapper_of_two_precisions_resumes(narrow, tiny, tmp_path):
    for _ in range(2):
        both = Wrapping(misstep.load(narrow.folder, device="cpu"))
        both.other = misstep.load(tiny("qwen-prm").folder, device="cpu")
        assert len(list(misstep.check_many(SOLUTIONS, both, out=tmp_path))) == 4
    assert "bfloat16 + float32" in (tmp_path / "run.json").read_text()


def test_a_loaded_model_no_longer_depends_on_its_files(narrow, tmp_path):
    folder = shutil.copytree(narrow.folder, tmp_path / "prm")
    prm = misstep.load(folder, cache_bytes=0)
    before = scores(prm)
    for path in folder.glob("*.safetensors"):
        with path.open("r+b") as file:
            file.write(bytes(path.stat().st_size))
    assert scores(prm) == before


def test_a_containers_limit_counts(tmp_path, monkeypatch):
    (tmp_path / "memory.max").write_text("5000000\n")
    (tmp_path / "memory.stat").write_text("anon 1000000\nfile 3000000\n")
    monkeypatch.setattr(memory, "_CONTROL_GROUP", tmp_path)
    assert memory.free_bytes("cpu") == 4_000_000
    (tmp_path / "memory.max").write_text("max\n")
    assert memory.free_bytes("cpu") > 5_000_000
