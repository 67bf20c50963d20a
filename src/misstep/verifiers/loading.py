"""A spec, as `-m` takes it → a verifier."""

import inspect
import os
import re
from collections.abc import Callable
from pathlib import Path
from typing import Any

from misstep.errors import InputError
from misstep.support.extras import require
from misstep.verdict import checked_threshold
from misstep.verifiers.base import Adapted, BaseVerifier, Verifier
from misstep.verifiers.parallel.copies import Recipe

VerifierLike = str | os.PathLike[str] | Verifier


def load(
    spec: str | os.PathLike[str] = "symbolic",
    *,
    threshold: float | None = None,
    workers: int | None = None,
    ray: str | None = None,
    gpus: float | None = None,
    **options: Any,
) -> BaseVerifier:
    """The verifier that a spec names. Options are the command line's, with underscores.

    `workers` runs copies of it in local processes; with `ray`, in the actors of that cluster, each
    with `gpus`. An option that the verifier does not take is an error.
    """
    spec = os.fspath(spec)
    build, arguments = _builder(spec)
    options = {name: value for name, value in options.items() if value is not None}
    accepted = list(inspect.signature(build).parameters)[len(arguments) :]
    for name in options:
        if name not in accepted:
            flags = ", ".join(map(_flag, ["threshold", *(n for n in accepted if n != "api_key")]))
            named = spec.partition("@http")[0]
            raise InputError(f"{_flag(name)} does not apply to {named}, which takes {flags}.")
    if options.get("concurrency", 1) < 1:
        raise InputError("--concurrency must be at least 1.")
    if (workers is not None and workers < 1) or (gpus is not None and (gpus < 0 or not ray)):
        raise InputError("--workers must be at least 1, and --gpus goes with --ray.")
    if ray or (workers or 1) > 1:
        if "concurrency" in accepted:
            raise InputError(
                "A server does this verifier's work. Use --concurrency, not --workers or --ray."
            )
        verifier = _copies(
            Recipe(build, arguments, options), workers, ray, gpus, is_prm="device" in accepted
        )
    else:
        verifier = build(*arguments, **options)
    verifier.threshold = checked_threshold(threshold)
    return verifier


def resolve(verifier: VerifierLike) -> BaseVerifier:
    if isinstance(verifier, str | os.PathLike):
        return load(verifier)
    return verifier if isinstance(verifier, BaseVerifier) else Adapted(verifier)


def _copies(
    recipe: Recipe, workers: int | None, ray: str | None, gpus: float | None, *, is_prm: bool
) -> BaseVerifier:
    if ray:
        require("ray", "--ray")
        from misstep.verifiers.parallel.cluster import Cluster

        return Cluster(recipe, ray, workers, gpus, is_prm=is_prm)
    from misstep.verifiers.parallel.processes import Processes

    return Processes(recipe, workers or 1)


def _builder(spec: str) -> tuple[Callable[..., BaseVerifier], list[str]]:
    kind, _, rest = spec.partition(":")
    if spec == "symbolic":
        from misstep.verifiers.symbolic.checker import Checker

        return Checker, []
    if kind == "recorded" and rest:
        from misstep.verifiers.recorded import Recorded

        return Recorded, [rest]
    if kind in ("http", "https"):
        from misstep.verifiers.remote import Remote

        return Remote, [spec]
    if kind == "openai" and rest:
        from misstep.verifiers.critic.critic import Critic

        return Critic, [rest]
    if kind == "vllm" and rest:
        require("tokenizer", "Building a served PRM's input")
        from misstep.verifiers.prm.vllm import VllmPrm

        return VllmPrm, [rest]
    if Path(spec).expanduser().is_dir() or re.fullmatch(r"\w[\w.-]*/[\w.-]+", spec):
        require("prm", "Running a PRM")
        from misstep.verifiers.prm.local import LocalPrm

        return LocalPrm, [spec]
    raise InputError(
        f'"{spec}" is no verifier and no folder. Use symbolic, a PRM\'s hub id or folder, '
        "vllm:NAME, openai:NAME, http://HOST:PORT or recorded:PATH."
    )


def _flag(name: str) -> str:
    return "--" + name.replace("_", "-")
