"""`--ray ADDRESS`: copies in the actors of a Ray Data pool."""

import logging
import pickle
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import ray
import ray.data

from misstep.errors import InputError, MisstepError, ServerError
from misstep.verdict import Verdict
from misstep.verifiers.base import Job, windows
from misstep.verifiers.parallel.copies import WINDOW, Copies, Copy, Recipe

_RETRIES = 5


class _Actor:
    """A row is a whole window, pickled so that Arrow does not reshape it."""

    def __init__(self, recipe: Recipe) -> None:
        self._copy = Copy(recipe)

    def __call__(self, row: dict[str, Any]) -> dict[str, bytes]:
        try:
            return {"result": pickle.dumps(self._copy.judge(pickle.loads(row["window"])))}
        except MisstepError as error:
            return {"result": pickle.dumps(error)}


class Cluster(Copies):
    def __init__(
        self, recipe: Recipe, address: str, workers: int | None, gpus: float | None, *, is_prm: bool
    ) -> None:
        if not ray.is_initialized():
            try:
                ray.init(address, log_to_driver=False, logging_level=logging.ERROR)
            except (ConnectionError, ValueError) as error:
                raise ServerError(f"No Ray cluster answers at {address} ({error}).") from None
        resources = ray.cluster_resources()
        self._gpus = gpus if gpus is not None else float(is_prm and "GPU" in resources)
        room = int(
            min(
                resources.get("CPU", 0),
                resources.get("GPU", 0) / self._gpus if self._gpus else sys.maxsize,
            )
        )
        self._workers = workers or room
        if not 0 < self._workers <= room:
            raise InputError(
                f"The cluster has room for {room} workers of one CPU and {self._gpus:g} GPUs."
            )
        # This machine may have no GPU, and must still name the precision that the actors use.
        placed = {"dtype": "bfloat16"} if self._gpus else {"device": "cpu"}
        super().__init__(recipe.but(**placed) if is_prm else recipe)

    def _judge(self, jobs: Iterator[Job], folder: Path | None) -> Iterator[tuple[int, Verdict]]:
        rows = [{"window": pickle.dumps(window)} for window in windows(jobs, WINDOW)]
        if not rows:
            return
        dataset = ray.data.from_items(rows, override_num_blocks=len(rows))
        dataset.context.enable_progress_bars = dataset.context.print_on_execution_start = False
        logging.getLogger("ray.data").setLevel(logging.ERROR)
        results = dataset.map(
            _Actor,
            fn_constructor_args=(self._recipe,),
            compute=ray.data.ActorPoolStrategy(size=min(self._workers, len(rows))),
            num_cpus=1,
            num_gpus=self._gpus,
            max_restarts=_RETRIES,
            max_task_retries=_RETRIES,
        )
        try:
            for row in results.iter_rows():
                if isinstance(result := pickle.loads(row["result"]), MisstepError):
                    raise result
                yield from result
        except ray.exceptions.RayError as error:
            raise ServerError(f"Ray gave up: {str(error).strip()[-400:]}") from None
