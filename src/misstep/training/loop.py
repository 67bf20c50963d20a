"""The optimiser's loop, on one process or several, resumable."""

import math
import random
from collections.abc import Sequence
from pathlib import Path
from time import monotonic
from typing import Any

import numpy as np
import torch
from accelerate.utils import gather_object, reduce

from misstep.errors import InputError
from misstep.prm.backends.torch.attention import without_cudnn
from misstep.support import jsonl
from misstep.support.progress import progress_bar
from misstep.support.statistics import auc
from misstep.training.dataset import Piece
from misstep.training.model import Trainee, step_loss
from misstep.training.saving import restoring, saving
from misstep.training.settings import Settings

STATE = "training-state.pt"
_WARM_UP = 0.05
_MAX_GRADIENT_NORM = 1.0
_CORRECT_ABOVE = 0.5


class Loop:
    def __init__(self, model: Trainee, settings: Settings, processes: Any) -> None:
        """`processes` is Accelerate's PartialState."""
        self._model, self._settings, self._processes = model, settings, processes
        self._weights = {name: w for name, w in model.named_parameters() if w.requires_grad}
        self._optimiser = torch.optim.AdamW(self._weights.values(), weight_decay=0, fused=True)

    def fit(
        self, problems: Sequence[list[Piece]], folder: Path, save_minutes: float, progress: bool
    ) -> int:
        """Returns the number of optimiser steps."""
        batches = self._batches(problems)
        done, saved_at = self._restore(folder / STATE), monotonic()
        self._model.train()
        with progress_bar("Training", len(batches), shown=progress, done=done) as advance:
            for step in range(done, len(batches)):
                warm_up = math.ceil(_WARM_UP * len(batches))
                rising = (step + 1) / warm_up
                falling = (len(batches) - step) / (len(batches) - warm_up + 1)
                pace = min(rising, falling)
                self._step(batches[step], self._settings.learning_rate * pace)
                if self._processes.is_main_process and monotonic() - saved_at >= 60 * save_minutes:
                    self._save(folder / STATE, step + 1)
                    saved_at = monotonic()
                advance()
        return len(batches)

    def _batches(self, problems: Sequence[list[Piece]]) -> list[list[Piece]]:
        size, batches = self._settings.batch_size, []
        for epoch in range(self._settings.epochs):
            order = random.Random(f"{self._settings.seed}/{epoch}").sample(problems, len(problems))
            for start in range(0, len(order), size):
                batches.append(
                    [piece for problem in order[start : start + size] for piece in problem]
                )
        return batches

    def _own(self, pieces: list[Piece]) -> list[Piece]:
        by_size = sorted(pieces, key=lambda piece: len(piece.batch.ids))
        return by_size[self._processes.process_index :: self._processes.num_processes]

    @without_cudnn()
    def _step(self, pieces: list[Piece], learning_rate: float) -> None:
        # Divided by the whole batch's steps, the processes' gradients add up to one process's.
        steps = sum(len(piece.targets) for piece in pieces)
        for piece in self._own(pieces):
            torch.autograd.backward(step_loss(self._model(piece), piece) / steps)
        if self._processes.num_processes > 1:
            for weight in self._weights.values():
                weight.grad = reduce(
                    torch.zeros_like(weight) if weight.grad is None else weight.grad, "sum"
                )
        norm = torch.nn.utils.clip_grad_norm_(self._weights.values(), _MAX_GRADIENT_NORM)
        if not norm.isfinite():
            raise InputError("Training has diverged. Start again with a lower `learning_rate`.")
        self._optimiser.param_groups[0]["lr"] = learning_rate
        self._optimiser.step()
        self._optimiser.zero_grad()

    def _save(self, path: Path, done: int) -> None:
        state = {"done": done, "weights": self._weights, "optimiser": self._optimiser.state_dict()}
        with saving(path), jsonl.replacing(path) as file:
            torch.save(state, file)

    def _restore(self, path: Path) -> int:
        if not path.is_file():
            return 0
        with restoring(path):
            state = torch.load(path, "cpu", weights_only=True)
            self._model.load_state_dict(state["weights"], strict=False)
            done = int(state["done"])
            optimiser = {part: state["optimiser"][part] for part in ("state", "param_groups")}
        self._optimiser.load_state_dict(optimiser)
        return done

    @torch.no_grad()
    @without_cudnn()
    def validate(self, problems: Sequence[list[Piece]]) -> dict[str, float | None]:
        self._model.eval()
        own = []
        for piece in self._own([piece for problem in problems for piece in problem]):
            logits = self._model(piece)
            _, p_correct = logits.softmax(-1).unbind(-1)
            own.append((p_correct.cpu().numpy(), piece.targets, float(step_loss(logits, piece))))
        all_scores, all_targets, losses = zip(*gather_object(own), strict=True)
        scores, correct = np.concatenate(all_scores), np.concatenate(all_targets) > _CORRECT_ABOVE
        return {
            "steps": len(scores),
            "loss": sum(losses) / len(scores),
            "accuracy": float(np.mean((scores > _CORRECT_ABOVE) == correct)),
            "auc": auc(scores, correct),
        }
