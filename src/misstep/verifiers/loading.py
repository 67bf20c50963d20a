"""A spec, as `-m` takes it, and options → a verifier."""

import inspect
import os
import warnings
from collections.abc import Iterable, Sequence
from typing import Any

from misstep.errors import InputError
from misstep.llm import keys
from misstep.runs.identities import is_same_name
from misstep.support.extras import require
from misstep.support.options import flag, suggestion
from misstep.support.secrets import HARMLESS_OPTIONS, without_credentials
from misstep.verdict import checked_threshold
from misstep.verifiers import combined, registry, saved
from misstep.verifiers.adapted import adapted
from misstep.verifiers.base import BaseVerifier, Verifier, set_threshold
from misstep.verifiers.parallel.copies import Recipe
from misstep.verifiers.saved import KEY_VARIABLES, NOT_SAVED, REMARKS, TUNED_FOR, TUNED_ON, Saved

VerifierLike = str | os.PathLike[str] | Verifier

COPYING = {"workers": int, "ray": str, "gpus": float}
_OF_A_THRESHOLD = {"threshold": float, TUNED_ON: str, TUNED_FOR: str}
_FOR_EVERY_VERIFIER = _OF_A_THRESHOLD | COPYING | dict.fromkeys(REMARKS, str)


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
        spec: "symbolic", a PRM's hub id or folder, "openai:NAME", "vllm:NAME", "genprm:NAME",
            "http://HOST:PORT", "recorded:PATH", "py:FILE.py:NAME", "py:MODULE:NAME" or "FILE.toml".
        threshold: A step passes above this score. By default the verifier decides.
        workers: Run this many copies of it, in local processes or on Ray.
        ray: The address of a Ray cluster on which to run the copies.
        gpus: The GPUs for each copy on Ray.
        options: The verifier's own flags, with underscores, such as `votes` or `batch_tokens`.
            They replace those of a TOML file. One that the verifier does not take is an error.
            `api_key_env` names the environment variable that holds a server's key.
    """
    if not isinstance(spec, str | os.PathLike):
        raise InputError(f"load takes a spec, not {spec!r:.60}. A verifier needs no loading.")
    given = {"threshold": threshold, "workers": workers, "ray": ray, "gpus": gpus, **options}
    return load_saved(saved.unfolded(os.fspath(spec)).but(_set(given)))


def combine(
    verifiers: Iterable[VerifierLike], how: str, *, threshold: float | None = None, **options: Any
) -> BaseVerifier:
    """One verifier made of several.

    Args:
        verifiers: At least two specs or verifiers.
        how: "cascade" asks each only about what none before it has flagged. "mean" and "min"
            join their scores step by step, skipping None.
        threshold: A step passes above this score. In a cascade, it is the last member's.
        options: Those of `load`. Each goes to every spec that takes it.
    """
    is_list = isinstance(verifiers, Iterable) and not isinstance(verifiers, str)
    members = [
        saved.unfolded(os.fspath(each)) if isinstance(each, str | os.PathLike) else adapted(each)
        for each in (verifiers if is_list else [])
    ]
    if len(members) < 2:
        raise InputError("A combination needs at least two verifiers, as in -m A -m B.")
    return _combination(Saved(how, _set({"threshold": threshold, **options}), {}), members)


def resolve(verifier: VerifierLike) -> BaseVerifier:
    return load(verifier) if isinstance(verifier, str | os.PathLike) else adapted(verifier)


def _set(options: dict[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in options.items() if value is not None}


def load_saved(stored: Saved) -> BaseVerifier:
    if stored.members:
        return _combination(stored, stored.members)
    build = registry.builder(stored.spec)
    _check_options(stored, build)
    own = {name: value for name, value in stored.options.items() if name not in REMARKS}
    if "api_key" in inspect.signature(build).parameters:
        own = _with_key(stored, own)
    if missed := [
        name for name in stored.options.get(NOT_SAVED, "").split() if name not in (*own, "api_key")
    ]:
        warnings.warn(
            f"{stored.origins.get(NOT_SAVED, 'A saved verifier')} was saved without "
            f"{', '.join(missed)}, which may be secret. Add that, or the scores may differ.",
            stacklevel=3,
        )
    workers, ray, gpus = (own.pop(name, None) for name in COPYING)
    applies_it_itself = "threshold" in inspect.signature(build).parameters
    threshold = None if applies_it_itself else checked_threshold(own.pop("threshold", None))
    if own.get("concurrency", 1) < 1:
        raise InputError("--concurrency must be at least 1.")
    if workers is not None and workers < 1:
        raise InputError("--workers must be at least 1.")
    if gpus is not None and (gpus < 0 or not ray):
        raise InputError("--gpus is from 0, and goes with --ray.")
    verifier = adapted(build(**own))
    stored = stored._replace(harmless=_harmless(stored.spec, verifier))
    if threshold is not None:
        set_threshold(verifier, threshold, asked_for="threshold" not in stored.origins)
    if ray or (workers or 1) > 1:
        verifier = _copies(verifier, Recipe(stored.spec, own), workers, ray, gpus)
    return _remembering(verifier, stored)


def _with_key(stored: Saved, options: dict[str, Any]) -> dict[str, Any]:
    """An empty key keeps a verifier from reading its usual variable."""
    options = dict(options)
    if key := keys.named_key(_server_of(stored), options.pop(KEY_VARIABLES, [])):
        return options | {"api_key": key}
    is_named_by_a_file = stored.origin_of_address and registry.is_built_in(stored.spec)
    return {"api_key": "", **options} if is_named_by_a_file else options


def _server_of(stored: Saved) -> str:
    return stored.address or keys.default_url()


def _harmless(spec: str, verifier: BaseVerifier) -> frozenset[str]:
    return HARMLESS_OPTIONS if registry.is_built_in(spec) else frozenset(verifier.public_options)


def _remembering(verifier: BaseVerifier, stored: Saved) -> BaseVerifier:
    verifier._saved = saved.with_paths(stored, str)
    if "threshold" in stored.options:
        verifier._tuned_on = frozenset(stored.options.get(TUNED_ON, "").split())
    then = stored.options.get(TUNED_FOR)
    if then and not is_same_name(then, now := verifier.identity()["verifier"]):
        warnings.warn(
            f"{stored.origins.get(TUNED_FOR, 'A saved verifier')}: the threshold was tuned for "
            f"{then}, and this is {now}. Calibrate it again.",
            stacklevel=4,
        )
    return verifier


def _combination(stored: Saved, members: Sequence[Saved | BaseVerifier]) -> BaseVerifier:
    """The threshold is its own, and each other option goes to the members that take it."""
    kind = combined.kind_of(stored.spec)
    saved.check_options(stored, _OF_A_THRESHOLD, takes_any=True)
    own = {name: value for name, value in stored.options.items() if name in _OF_A_THRESHOLD}
    shared = {name: value for name, value in stored.options.items() if name not in own}
    for name in shared:
        if not any(_takes(member, name) for member in members):
            named = f'{stored.origins[name]}: "{name}"' if name in stored.origins else flag(name)
            raise InputError(f"{named} applies to no member of the {stored.spec}.")

    if variables := shared.get(KEY_VARIABLES):
        specs = (each for member in members if isinstance(member, Saved) for each in member.all())
        served = [each for each in specs if not each.members and _takes(each, KEY_VARIABLES)]
        keys.require_hosts(
            [each.address or shared.get("base_url") or keys.default_url() for each in served],
            variables,
        )

    def made(member: Saved) -> BaseVerifier:
        taken = {name: value for name, value in shared.items() if _takes(member, name)}
        if member is members[-1] and kind is combined.Cascade and "threshold" in own:
            # It must stop where the cascade will decide.
            stops = (member.options | taken).get("stop_at_error")
            taken |= {"threshold": own["threshold"]} if stops else {}
        origins = {name: where for name, where in stored.origins.items() if name in taken}
        return load_saved(member.but(taken, origins))

    verifier = kind([made(member) if isinstance(member, Saved) else member for member in members])
    if (threshold := checked_threshold(own.get("threshold"))) is not None:
        set_threshold(verifier, threshold, asked_for="threshold" not in stored.origins)
    parts = tuple(member._saved for member in verifier.members() if member._saved)
    _remembering(verifier, stored._replace(options=own, members=parts))
    if len(parts) < len(members):
        verifier._saved = None
    return verifier


def _takes(member: Saved | BaseVerifier, option: str) -> bool:
    if not isinstance(member, Saved):
        return False
    if member.members:
        return any(_takes(inner, option) for inner in member.members)
    parameters = inspect.signature(registry.builder(member.spec)).parameters
    if option in COPYING:
        return "concurrency" not in parameters  # Else a server does its work.
    if option == KEY_VARIABLES:
        return "api_key" in parameters
    has_its_own = {
        "base_url": "@http" in member.spec,
        "family": isinstance(member.options.get("family"), dict),
    }
    return option in parameters and not has_its_own.get(option)


def _check_options(stored: Saved, build: registry.Builder) -> None:
    parameters = inspect.signature(build).parameters.values()
    named = [p for p in parameters if p.kind not in (p.VAR_POSITIONAL, p.VAR_KEYWORD)]
    takes_any = any(parameter.kind == parameter.VAR_KEYWORD for parameter in parameters)
    accepted = _FOR_EVERY_VERIFIER | {parameter.name: parameter.annotation for parameter in named}
    accepted |= {KEY_VARIABLES: None} if "api_key" in accepted else {}
    saved.check_options(stored, accepted, takes_any)
    verifier = without_credentials(stored.spec.partition("@http")[0])
    for name in stored.options:
        if name not in accepted and (name == KEY_VARIABLES or not takes_any):
            flags = [flag(p.name) for p in named if p.name != "api_key"]
            raise InputError(
                f"{flag(name)} does not apply to {verifier}, which takes "
                f"{', '.join(['--threshold', *flags])}.{suggestion(name, accepted)}"
            )
    for parameter in named:
        if parameter.default is parameter.empty and parameter.name not in stored.options:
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
