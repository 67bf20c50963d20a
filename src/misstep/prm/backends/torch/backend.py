"""A PRM that runs in this process."""

import logging
from collections.abc import Iterator, Sequence
from threading import Lock

import torch

from misstep.errors import InputError
from misstep.llm.checkpoint import Checkpoint
from misstep.prm.backends.base import Backend, Logits, Task
from misstep.prm.backends.torch import cpu, devices
from misstep.prm.backends.torch.engine import Engine
from misstep.prm.backends.torch.forward import runs_as_tree
from misstep.prm.backends.torch.head import load_head
from misstep.prm.backends.torch.loading import Loader
from misstep.prm.backends.torch.self_test import Agreement
from misstep.prm.families.base import Head
from misstep.runs.migrate import DEVICES_OWN


class TorchBackend(Backend):
    """The backbone is loaded on first use, so a finished run is resumed without it."""

    runs_on = "gpu"
    window = 64  # Prefixes are shared among the solutions of one window, even without a cache.

    def __init__(
        self,
        checkpoint: Checkpoint,
        head: Head,
        *,
        device: str | None,
        dtype: str | None,
        batch_tokens: int | None,
        cache_bytes: int | None,
    ) -> None:
        self._checkpoint, self._given_device = checkpoint, device
        self._given_dtype = None if dtype is None else devices.named_dtype(dtype)
        self._place(device)
        self._loader = Loader(checkpoint, load_head(checkpoint, head), batch_tokens, cache_bytes)
        self._stored_dtype = _stored_dtype(checkpoint)
        self._engines: dict[torch.dtype, Engine] = {}
        self._loading = Lock()
        self.name = checkpoint.label()

    def _place(self, device: str | None, native: torch.dtype | None = None) -> None:
        self._device = devices.choose_device(device)
        self._native = native or devices.native_dtype(self._device)
        if self._given_dtype != torch.int8:
            return
        if self._native != torch.float32:
            raise InputError(
                "`dtype='int8'` has no fast path on a GPU. Add `device='cpu'`, or leave it out."
            )
        if not runs_as_tree(self._checkpoint.stock_config):
            raise InputError(
                "`dtype='int8'` is for Llama, Mistral, Qwen2, Qwen3 and Granite backbones that are "
                "not stored quantised and have no dynamic rotary scaling. "
                f"{self._checkpoint.name} is none."
            )

    def as_copy(self, number: int, gpus: float | None) -> None:
        if gpus is None:
            if self._device == "auto":
                self._device = f"cuda:{number % torch.cuda.device_count()}"
        elif gpus:
            # The machine that names the run may have no GPU, and must name the actors' precision.
            self._place(self._given_device, torch.bfloat16)
        else:
            self._place(self._given_device or "cpu")

    def _dtype(self, begun_in: str | None) -> torch.dtype:
        if self._given_dtype:
            return self._given_dtype
        begun = self._native if begun_in == DEVICES_OWN else devices.DTYPES.get(begun_in or "")
        if begun and (begun != torch.int8 or self._native == torch.float32):  # int8 needs a CPU.
            return begun
        if self._native == torch.float16 and self._stored_dtype == torch.bfloat16:
            return torch.float16  # A GPU that has no bfloat16.
        is_stock_on_a_cpu = self._native == torch.float32 and not runs_as_tree(
            self._checkpoint.stock_config
        )
        if is_stock_on_a_cpu and not cpu.packs(self._stored_dtype):
            return torch.float32  # It cannot be widened part by part, and would crawl.
        return self._stored_dtype

    def identity(self, begun_in: str | None) -> dict[str, str]:
        return {"dtype": devices.name_of(self._dtype(begun_in))}

    def prepare(self, begun_in: str | None) -> None:
        self._engine(begun_in)

    def _engine(self, begun_in: str | None) -> Engine:
        dtype = self._dtype(begun_in)
        with self._loading:
            if dtype not in self._engines:
                if dtype != self._dtype(None):
                    logging.getLogger("misstep").info(
                        "The run was begun in %s, and goes on so.", devices.name_of(dtype)
                    )
                self._engines.clear()
                self._engines[dtype] = self._loader.engine(self._device, dtype)
            return self._engines[dtype]

    def outputs(self, tasks: Sequence[Task], begun_in: str | None) -> Iterator[tuple[int, Logits]]:
        return self._engine(begun_in).outputs(tasks)

    def self_test(self) -> Agreement | None:
        """None for a backbone that only ever takes the plain forward pass."""
        return self._loader.self_test(self._device, self._dtype(None))


def _stored_dtype(checkpoint: Checkpoint) -> torch.dtype:
    """That of the backbone's matrices, which a config need not state truly."""
    files = checkpoint.weight_files
    matrices = [name for name in files if name.endswith("proj.weight")] or list(files)
    # The head's file is there already. Any other may have to be downloaded.
    name = max(matrices, key=lambda name: (checkpoint.folder / files[name]).is_file())
    dtype = checkpoint.stored(name).dtype
    if dtype.itemsize == 1:  # Stored quantised.
        return torch.bfloat16
    return dtype if dtype in devices.DTYPES.values() else torch.float32
