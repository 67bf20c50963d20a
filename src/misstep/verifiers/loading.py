"""A spec, as `-m` takes it, and options → a verifier."""

import inspect
import os
from typing import Any

from misstep.errors import InputError
from misstep.support.extras import require
from misstep.support.options import flag, suggestion
from misstep.verdict import checked_threshold
from misstep.verifiers import registry, saved
from misstep.verifiers.adapted import adapted
from misstep.verifiers.base import BaseVerifier, Verifier, set_threshold
from misstep.verifiers.parallel.copies import Recipe

VerifierLike = str | os.PathLike[str] | Verifier

_FOR_EVERY_VERIFIER = {"threshold": float, "workers": int, "ray": str, "gpus": float}


def load(
    spec: str | os.PathLike[str] = "symbolic",
    *,
    threshold: float | None = None,
    workers: int | None = None,
    ray: str | None = None,
    gpus: float | None = None,
    **options: Any,
) -> BaseVerifier:
    """The verifier that a spec names.

    Args:
        spec: "symbolic", a PRM's hub id or folder, "openai:NAME", "vllm:NAME", "http://HOST:PORT",
            "recorded:PATH", "py:FILE.py:NAME", "py:MODULE:NAME" or "FILE.toml".
        threshold: A step passes above this score. By default the verifier decides.
        workers: Run this many copies of it, in local processes or on Ray.
        ray: The address of a Ray cluster on which to run the copies.
        gpus: The GPUs for each copy on Ray.
        options: The verifier's own flags, with underscores, such as `votes` or `batch_tokens`.
            They replace those of a TOML file. One that the verifier does not take is an error.
    """
    if not isinstance(spec, str | os.PathLike):
        raise InputError(f"load takes a spec, not {spec!r:.60}. A verifier needs no loading.")
    stored = saved.unfolded(os.fspath(spec))
    given = {"threshold": threshold, "workers": workers, "ray": ray, "gpus": gpus, **options}
    given = {name: value for name, value in given.items() if value is not None}
    build = registry.builder(stored.spec)
    _check_options(stored, given, build)
    own = stored.options | given
    workers, ray, gpus = (own.pop(name, None) for name in ("workers", "ray", "gpus"))
    applies_it_itself = "threshold" in inspect.signature(build).parameters
    threshold = None if applies_it_itself else checked_threshold(own.pop("threshold", None))
    if own.get("concurrency", 1) < 1:
        raise InputError("--concurrency must be at least 1.")
    if workers is not None and workers < 1:
        raise InputError("--workers must be at least 1.")
    if gpus is not None and (gpus < 0 or not ray):
        raise InputError("--gpus is from 0, and goes with --ray.")
    verifier = adapted(build(**own))
    if threshold is not None:
        set_threshold(verifier, threshold, asked_for="threshold" in given)
    if ray or (workers or 1) > 1:
        verifier = _copies(verifier, Recipe(stored.spec, own), workers, ray, gpus)
    return verifier


def resolve(verifier: VerifierLike) -> BaseVerifier:
    return load(verifier) if isinstance(verifier, str | os.PathLike) else adapted(verifier)


def _check_options(stored: saved.Saved, given: dict[str, Any], build: registry.Builder) -> None:
    parameters = inspect.signature(build).parameters.values()
    named = [p for p in parameters if p.kind not in (p.VAR_POSITIONAL, p.VAR_KEYWORD)]
    takes_any = any(parameter.kind == parameter.VAR_KEYWORD for parameter in parameters)
    accepted = _FOR_EVERY_VERIFIER | {parameter.name: parameter.annotation for parameter in named}
    saved.check_options(stored, accepted, takes_any)
    verifier = stored.spec.partition("@http")[0]
    for name in given:
        if name not in accepted and not takes_any:
            flags = [flag(p.name) for p in named if p.name != "api_key"]
            raise InputError(
                f"{flag(name)} does not apply to {verifier}, which takes "
                f"{', '.join(['--threshold', *flags])}.{suggestion(name, accepted)}"
            )
    for parameter in named:
        if parameter.default is parameter.empty and parameter.name not in stored.options | given:
            raise InputError(
                f'{verifier} needs "{parameter.name}". It is called to make the verifier, and '
                "takes its arguments from a TOML file or from misstep.load."
            )


def _copies(
    original: BaseVerifier, recipe: Recipe, workers: int | None, ray: str | None, gpus: float | None
) -> BaseVerifier:
    if original.runs_on == "server":
        raise InputError(
            "A server does this verifier's work. Use --concurrency, not --workers or --ray."
        )
    if ray:
        require("ray", "--ray")
        from misstep.verifiers.parallel.cluster import Cluster

        return Cluster(original, recipe, ray, workers, gpus)
    from misstep.verifiers.parallel.processes import Processes

    return Processes(original, recipe, workers or 1)
