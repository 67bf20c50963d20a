"""Training a PRM, from files to a folder that `-m` loads."""

import json
from collections import Counter
from collections.abc import Sequence
from contextlib import nullcontext
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

from misstep.errors import InputError
from misstep.inputs.fields import NOT_FOR_LABELS, Fields
from misstep.inputs.sources import Source, sources_in
from misstep.inputs.step_labels import read_examples
from misstep.llm.checkpoint import Checkpoint
from misstep.prm.families.qwen import SEPARATOR, QwenPrm
from misstep.runs.folder import opened
from misstep.runs.format import Manifest
from misstep.support import jsonl
from misstep.support.extras import require
from misstep.support.options import picked, takes
from misstep.training.card import model_card
from misstep.training.dataset import Packer, Problem, by_problem
from misstep.training.exclusion import excluded_problems
from misstep.training.saving import saving
from misstep.training.settings import Resources, Settings

Paths = str | Path | Sequence[str | Path]

_REPORT = "training.json"
_LONGEST = 4_096
_IF_OUT_OF_MEMORY = (
    "Add `gradient_checkpointing` or lower `batch_tokens`, and training resumes from any state "
    "that was saved. `lora` and a lower `max_length` also take less."
)


@takes(Settings, Resources, Fields, without=NOT_FOR_LABELS)
def train(
    labels: Source,
    base: str | Path,
    out: str | Path,
    *,
    exclude: Source = (),
    data: Paths = (),
    progress: bool = False,
    **settings: Any,
) -> dict[str, Any]:
    """Train a PRM on step labels and save it in `out`. A second call resumes it.

    Returns the counts of what was used and left out, and the validation figures.

    Args:
        labels: Step labels, as files, run folders or tables.
        base: The hub id or folder to start from.
        out: The new PRM's folder.
        exclude: Benchmarks or files whose problems are left out.
        data: Folders with local copies of those benchmarks.
        progress: Show a progress bar on a terminal.
        settings: The other options of `misstep train`: `learning_rate`, `epochs`, `batch_size`,
            `soft`, `lora`, `precision`, `max_length`, `validation`, `limit`, `seed`,
            `batch_tokens`, `gradient_checkpointing` and `save_minutes`; and how the labels are
            read, as in `read_solutions`.
    """
    chosen, folder, counts = picked(Settings, settings), Path(out).expanduser(), Counter[str]()
    resources = picked(Resources, settings)
    require("train", "Training")
    excluded = excluded_problems(
        sources_in(exclude), [Path(path).expanduser() for path in _paths(data)]
    )
    fields = picked(Fields, settings)
    examples = read_examples(labels, soft=chosen.soft, fields=fields)
    problems = by_problem(examples, excluded, chosen, counts)
    if not problems:
        raise InputError(f"Nothing is left to train on: {_listed(counts)}.")

    import torch
    from accelerate import PartialState

    from misstep.prm.backends.torch import memory

    checkpoint = Checkpoint(str(base))
    processes = PartialState(
        cpu=not (torch.cuda.is_available() or torch.backends.mps.is_available())
    )
    manifest = Manifest(
        task="train",
        data=jsonl.digest(
            [s.problem, s.steps, known] for problem in problems for s, known in problem
        ),
        count=sum(map(len, problems)),
        verifier={"base": checkpoint.label(), **{k: str(v) for k, v in asdict(chosen).items()}},
    )
    with opened(folder, manifest) if processes.is_main_process else nullcontext():
        processes.wait_for_everyone()
        if not (folder / _REPORT).is_file():
            job = _Job(checkpoint, chosen, processes, resources)
            with memory.or_else(_IF_OUT_OF_MEMORY):
                job.run(problems, counts, folder, progress and processes.is_main_process)
        processes.wait_for_everyone()
    report: dict[str, Any] = json.loads((folder / _REPORT).read_bytes())
    return report


class _Job:
    def __init__(
        self,
        base: Checkpoint,
        settings: Settings,
        processes: Any,
        resources: Resources,
    ) -> None:
        from misstep.prm.backends.torch.forward import runs_as_tree
        from misstep.training.model import prm_tokenizer

        context = base.context_length()
        if context and (settings.max_length or 0) > context:
            raise InputError(f"`max_length` is beyond the base's context of {context:,} tokens.")
        self._base, self._settings, self._processes = base, settings, processes
        self._resources, self._tokenizer = resources, prm_tokenizer(base)
        self._packer = Packer(
            QwenPrm(self._tokenizer, {}),
            settings.max_length or min(context or _LONGEST, _LONGEST),
            resources.batch_tokens,
            runs_as_tree(base.stock_config),
        )

    def run(
        self,
        problems: list[Problem],
        counts: Counter[str],
        folder: Path,
        progress: bool,
    ) -> None:
        from misstep.training.loop import STATE, Loop
        from misstep.training.memory import require_room
        from misstep.training.model import Trainee

        packed = self._packer.pack(problems, counts, progress)
        held = int(self._settings.validation * len(packed))
        if not packed:
            raise InputError(f"Nothing is left to train on: {_listed(counts)}.")
        device, recompute = self._processes.device, self._resources.gradient_checkpointing
        require_room(self._base, self._settings, str(device), recompute, packed)
        model = Trainee(self._base, self._tokenizer, self._settings, device, recompute)
        if self._packer.as_trees and not model.takes_trees:
            packed = replace(self._packer, as_trees=False).pack(problems, Counter(), progress)
        loop = Loop(model, self._settings, self._processes)
        steps = loop.fit(packed[held:], folder, self._resources.save_minutes, progress)
        pieces = [piece for problem in packed[held:] for piece in problem]
        report = {
            "base": self._base.label(),
            "settings": {**asdict(self._settings), "max_length": self._packer.max_length},
            **dict.fromkeys(("excluded_rows", "unlabelled_rows", "empty_rows", "too_long_rows"), 0),
            **counts,
            "problems": len(packed) - held,
            "steps": sum(len(piece.targets) for piece in pieces),
            "tokens": sum(len(piece.batch.ids) for piece in pieces),
            "optimiser_steps": steps,
            "validation": {"problems": held, **loop.validate(packed[:held])} if held else None,
        }
        if self._processes.is_main_process:
            with saving(folder):
                model.save(folder, self._tokenizer)
            separator = self._tokenizer.convert_tokens_to_ids(SEPARATOR)
            card = model_card(report, self._base.config["model_type"], separator)
            (folder / "README.md").write_text(card, encoding="utf-8")
            jsonl.write_json(folder / _REPORT, report)
            (folder / STATE).unlink(missing_ok=True)


def _paths(given: Paths) -> Sequence[str | Path]:
    return [given] if isinstance(given, str | Path) else given


def _listed(counts: Counter[str]) -> str:
    return ", ".join(
        f"{count:,} {name.replace('_', ' ')}" for name, count in counts.items() if count
    )
