"""This machine's fast paths, and the engine in each precision on a tiny random model."""

from functools import partial
from tempfile import TemporaryDirectory

import torch
from transformers import AutoConfig, AutoModel

from misstep.diagnosis.results import Diagnosis, Outcome
from misstep.llm.checkpoint import Checkpoint
from misstep.llm.files import Files
from misstep.prm.backends.torch import attention, cpu, devices, memory
from misstep.prm.backends.torch.loading import Loader

_HEAD_SIZE = 64
_SHAPE = {
    "vocab_size": 128,
    "hidden_size": 4 * _HEAD_SIZE,
    "intermediate_size": 256,
    "num_hidden_layers": 2,
    "num_attention_heads": 4,
    "num_key_value_heads": 2,
    "initializer_range": 0.08,  # Large enough for a token to prefer some keys to others.
}


def examine(found: Diagnosis, given_device: str | None) -> None:
    device = devices.choose_device(given_device)
    native = devices.native_dtype(device)
    vectors = torch.backends.cpu.get_cpu_capability()
    found.machine["cpu"] = f"{vectors}, {torch.get_num_threads()} threads"
    for number in range(torch.cuda.device_count()):
        found.machine[f"cuda:{number}"] = torch.cuda.get_device_name(number)
    free = memory.free_bytes(device)
    found.machine["device"] = device + (f", {memory.gigabytes(free)} free" if free else "")
    for dtype in (torch.float32, torch.bfloat16, torch.int8):
        found.fast_paths[f"packed {devices.name_of(dtype)} on the CPU"] = cpu.packs(dtype)
    found.fast_paths["int8's full range"] = cpu.packs(torch.int8) and cpu.takes_full_int8_range()
    if devices.kind_of(device) == "cuda":
        gpu = torch.device("cuda" if device == "auto" else device)
        found.fast_paths["one attention call"] = attention.takes_one_call(gpu, native, _HEAD_SIZE)
    dtypes = [torch.bfloat16, torch.int8] if devices.is_cpu(device) else [native]
    with TemporaryDirectory() as folder:
        with Files(folder).reading("a tiny model"), torch.random.fork_rng(devices=[]):
            torch.default_generator.manual_seed(0)
            tiny = AutoModel.from_config(AutoConfig.for_model("llama", **_SHAPE))  # type: ignore[no-untyped-call]
            tiny.save_pretrained(folder)
        loader = Loader(Checkpoint(folder), torch.nn.Identity(), None, None)
        for dtype in (torch.float32, *dtypes):
            name = f"engine in {devices.name_of(dtype)}"
            found.run(name, partial(_tiny_model, loader, device, dtype))


def _tiny_model(loader: Loader, device: str, dtype: torch.dtype) -> Outcome:
    agreement = loader.self_test(device, dtype)
    return agreement and agreement.holds, f"a tiny model {agreement}"
