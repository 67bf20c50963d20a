"""`--ray ADDRESS`: copies in the actors of a Ray Data pool."""

import logging
import pickle
import sys
from collections.abc import Iterable, Iterator
from functools import partial
from typing import Any

import ray
import ray.data

from misstep.errors import InputError, MisstepError, ServerError
from misstep.verdict import Verdict
from misstep.verifiers.base import BaseVerifier
from misstep.verifiers.config import Config
from misstep.verifiers.jobs import Job
from misstep.verifiers.parallel.copies import Copies, Copy
from misstep.verifiers.parallel.local_ray import start_local

_RETRIES = 5
_LONGEST_MESSAGE = 400


class _Actor:
    """A row is a whole parcel, pickled so that Arrow does not reshape it."""

    def __init__(self, config: Config, gpus: float) -> None:
        self._copy = Copy(config, 0, gpus)

    def __call__(self, row: dict[str, Any]) -> dict[str, bytes]:
        try:
            return {"result": pickle.dumps(self._copy.judge(pickle.loads(row["parcel"])))}
        except MisstepError as error:
            return {"result": pickle.dumps(error)}


class Cluster(Copies):
    def __init__(
        self,
        original: BaseVerifier,
        config: Config,
        address: str,
        workers: int | None,
        gpus: float | None,
    ) -> None:
        if not ray.is_initialized():
            start = start_local if address == "local" else partial(ray.init, address)
            try:
                start(log_to_driver=False, logging_level=logging.ERROR)
            except (ConnectionError, ValueError) as error:
                raise ServerError(f"No Ray cluster answers at {address} ({error}).") from None
        resources = ray.cluster_resources()
        if gpus is None:
            gpus = 1.0 if original.runs_on == "gpu" and "GPU" in resources else 0.0
        room_by_gpus = resources.get("GPU", 0) / gpus if gpus else sys.maxsize
        room = int(min(resources.get("CPU", 0), room_by_gpus))
        if not 0 < (workers or room) <= room:
            raise InputError(
                f"The cluster has room for {room} workers of one CPU and {gpus:g} GPUs."
            )
        self._gpus = gpus
        original.as_copy(0, gpus)
        super().__init__(original, config, workers or room)

    def stream(self, jobs: Iterable[Job]) -> Iterator[tuple[int, Verdict]]:
        rows = [{"parcel": pickle.dumps(parcel)} for parcel in self._parcels(jobs)]
        if not rows:
            return
        dataset = ray.data.from_items(rows, override_num_blocks=len(rows))
        dataset.context.enable_progress_bars = dataset.context.print_on_execution_start = False
        logging.getLogger("ray.data").setLevel(logging.ERROR)
        results = dataset.map(
            _Actor,
            fn_constructor_args=(self._config, self._gpus),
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
            raise ServerError(f"Ray gave up: {str(error).strip()[-_LONGEST_MESSAGE:]}") from None
