"""A spec, as `-m` takes it, and options → a verifier."""

import inspect
import os
import warnings
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import fields, replace
from typing import Any

from misstep.errors import InputError
from misstep.llm import keys
from misstep.llm.bill import current_bill
from misstep.llm.prices import Price
from misstep.runs.identity import is_same_name
from misstep.support.extras import require
from misstep.support.options import picked, suggestion
from misstep.support.secrets import HARMLESS_OPTIONS, without_credentials
from misstep.verdict import checked_threshold
from misstep.verifiers import registry
from misstep.verifiers.adapted import adapted
from misstep.verifiers.base import BaseVerifier, Verifier, saveable
from misstep.verifiers.combined.cascade import Cascade
from misstep.verifiers.combined.kinds import kind_of
from misstep.verifiers.config import KEY_VARIABLES, Config, Threshold
from misstep.verifiers.options import Copying
from misstep.verifiers.read_toml import config_of

VerifierLike = str | os.PathLike[str] | Verifier

_COPYING = {each.name: each.type for each in fields(Copying)}


def load(
    spec: str | os.PathLike[str] = "symbolic",
    *,
    threshold: float | None = None,
    workers: int | None = None,
    ray: str | None = None,
    gpus: float | None = None,
    **options: Any,
) -> BaseVerifier:
    """Load the verifier that a spec names.

    Args:
        spec: "symbolic", a PRM's hub id or folder, "openai:NAME", "vllm:NAME", "genprm:NAME",
            "http://HOST:PORT", "recorded:PATH", "py:FILE.py:NAME", "py:MODULE:NAME" or "FILE.toml".
        threshold: A step passes above this score. By default the verifier decides.
        workers: Run this many workers, in local processes or on Ray.
        ray: The address of a Ray cluster on which to run the workers.
        gpus: The GPUs for each worker on Ray.
        options: The verifier's own flags, with underscores, such as `votes` or `batch_tokens`.
            They replace those of a TOML file. One that the verifier does not take is an error.
            `api_key_env` names the environment variable that holds a server's key.
    """
    if not isinstance(spec, str | os.PathLike):
        raise InputError(f"load takes a spec, not {spec!r:.60}. A verifier needs no loading.")
    given = {"threshold": threshold, "workers": workers, "ray": ray, "gpus": gpus, **options}
    return from_config(config_of(os.fspath(spec)).but(given))


def combine(
    verifiers: Iterable[VerifierLike], how: str, *, threshold: float | None = None, **options: Any
) -> BaseVerifier:
    """Make one verifier of several.

    Args:
        verifiers: At least two specs or verifiers.
        how: "cascade" asks them in order, until one flags a step. "escalate" asks the
            second only where the first's lowest score lies within `doubt=(low, high)`. "mean" and
            "min" join their scores step by step, and so does "weighted", which `calibrate` fits.
        threshold: A step passes above this score. In a cascade, it is the last member's, and in
            an escalation the first's.
        options: `doubt`, and the options of `load`. Each goes to every spec that takes it.
    """
    is_list = isinstance(verifiers, Iterable) and not isinstance(verifiers, str)
    members = [
        config_of(os.fspath(each)) if isinstance(each, str | os.PathLike) else adapted(each)
        for each in (verifiers if is_list else [])
    ]
    if len(members) < 2:
        raise InputError("A combination needs at least two verifiers. Name another.")
    return _combination(Config(how).but({"threshold": threshold, **options}), members)


def resolve(verifier: VerifierLike) -> BaseVerifier:
    return load(verifier) if isinstance(verifier, str | os.PathLike) else adapted(verifier)


def from_config(config: Config) -> BaseVerifier:
    if config.members:
        return _combination(config, config.members)
    build = registry.builder(config.spec)
    parameters = inspect.signature(build).parameters
    _check_options(config, parameters)
    options = {name: value for name, value in config.options.items() if name not in _COPYING}
    if "api_key" in parameters:
        options = _with_key(config, options)
    if missed := [name for name in config.withheld.names if name not in (*options, "api_key")]:
        warnings.warn(
            f"{config.origins.get('model', 'A saved verifier')} was saved without "
            f"{', '.join(missed)}, which may be secret. Add that, or the scores may differ.",
            stacklevel=3,
        )
    copying, threshold = picked(Copying, config.options), None
    if config.threshold and "threshold" in parameters:  # The user's class applies it itself.
        options["threshold"] = config.threshold.value
    else:
        config, threshold = _with_checked_threshold(config)
    verifier = adapted(build(**options))
    _require_obedience(verifier, {n: v for n, v in options.items() if n not in parameters})
    is_built_in = registry.is_built_in(config.spec)
    harmless = HARMLESS_OPTIONS if is_built_in else frozenset(verifier.public_options)
    if threshold is not None:
        verifier.threshold = threshold
    if copying.ray or (copying.workers or 1) > 1:
        verifier = _copies(verifier, Config(config.spec, options), copying)
    return _remembering(verifier, replace(config, harmless=harmless))


def _require_obedience(verifier: BaseVerifier, swallowed: Mapping[str, Any]) -> None:
    """A class with `**options` takes a dry run or a cap, and may yet spend freely."""
    for name in (name for name in ("dry_run", "requests", "max_cost") if name in swallowed):
        models = verifier.language_models()
        if not models or any(getattr(model.options, name) is None for model in models):
            raise InputError(
                f"`{name}` has not reached a language model in your verifier. Pass it on to "
                "misstep.load, and hold the result as an attribute."
            )


def _with_checked_threshold(config: Config) -> tuple[Config, float | None]:
    """The threshold that misstep applies to the verifier's scores, if there is one."""
    if (given := config.threshold) is None:
        return config, None
    threshold = replace(given, is_asked_for=given.origin is None)
    return replace(config, threshold=threshold), checked_threshold(given.value)


def _with_key(config: Config, options: dict[str, Any]) -> dict[str, Any]:
    """The options with the `api_key` that `--api-key-env` names for the verifier's server.

    If only a file names that server, the key is empty, so that no default variable is sent there.
    """
    options = dict(options)
    variables = options.pop(KEY_VARIABLES, [])
    is_needed = not (options.get("dry_run") or options.get("requests"))
    if is_needed and (key := keys.named_key(config.address or keys.default_url(), variables)):
        return options | {"api_key": key}
    is_named_by_a_file = config.origin_of_address and registry.is_built_in(config.spec)
    return {"api_key": "", **options} if is_named_by_a_file else options


def _remembering(verifier: BaseVerifier, config: Config) -> BaseVerifier:
    verifier.loaded_from = config.with_paths(str)
    if (threshold := config.threshold) and threshold.tuned_for:
        name = verifier.identity()["verifier"]
        if not is_same_name(threshold.tuned_for, name):
            warnings.warn(
                f"{threshold.origin}: the threshold was tuned for {threshold.tuned_for}, and this "
                f"is {name}. Calibrate it again.",
                stacklevel=4,
            )
    return verifier


def _combination(config: Config, members: Sequence[Config | BaseVerifier]) -> BaseVerifier:
    """The threshold is the combination's own. Other options go to the members that take them."""
    kind = kind_of(config.spec)
    own = {name: value for name, value in config.options.items() if name in kind.own_options}
    shared = {name: value for name, value in config.options.items() if name not in own}
    config.check_files({"threshold": float, **kind.own_options}, takes_any=True)
    config, threshold = _with_checked_threshold(config)
    for name in shared:
        if not any(_takes(member, name, shared) for member in members):
            named = f'{config.origins[name]}: "{name}"' if name in config.origins else f"`{name}`"
            if name == "doubt":
                raise InputError(f"{named} goes with `how='escalate'`.")
            raise InputError(f"{named} applies to no member of the {config.spec}.")
    if variables := shared.get(KEY_VARIABLES):
        specs = (each for member in members if isinstance(member, Config) for each in member.all())
        served = [
            each for each in specs if not each.members and _takes(each, KEY_VARIABLES, shared)
        ]
        keys.require_hosts(
            [each.address or shared.get("base_url") or keys.default_url() for each in served],
            variables,
        )

    def made(member: Config) -> BaseVerifier:
        is_last = member is members[-1] and kind is Cascade
        taken = {name: value for name, value in shared.items() if _takes(member, name, shared)}
        member = member.but(taken, config.origins)
        if is_last and config.threshold and member.options.get("stop_at_error"):
            # The member must stop where the cascade will decide.
            given = Threshold(config.threshold.value, config.threshold.origin)
            member = replace(member, threshold=given)
        return from_config(member)

    with current_bill():  # So that one cap covers all members.
        loaded = [made(each) if isinstance(each, Config) else each for each in members]
    verifier = kind(loaded, **own)
    verifier.threshold = threshold
    parts = tuple(filter(None, map(saveable, verifier.members())))
    is_complete = len(parts) == len(members)
    return _remembering(
        verifier,
        replace(config, options=verifier.chosen_options(), members=parts, is_complete=is_complete),
    )


def _takes(member: Config | BaseVerifier, option: str, shared: Mapping[str, Any]) -> bool:
    if not isinstance(member, Config):
        return False
    if member.members:
        return any(_takes(inner, option, {**member.options, **shared}) for inner in member.members)
    parameters = inspect.signature(registry.builder(member.spec)).parameters
    if option in _COPYING:
        return "concurrency" not in parameters  # Else a server does its work.
    if option == KEY_VARIABLES:
        return "api_key" in parameters
    if option == "price" and option in parameters and registry.is_built_in(member.spec):
        # The price of a local model must not replace that of a hosted one.
        name = member.spec.partition(":")[2].partition("@http")[0]
        url = member.address or shared.get("base_url") or keys.default_url()
        return option not in member.options and not Price(name, url).is_known
    if option == "stop_at_error" and member.spec.startswith("openai:"):
        return bool(shared.get("protocol", member.options.get("protocol")) == "logprobs")
    has_its_own = {
        "base_url": "@http" in member.spec,
        "family": isinstance(member.options.get("family"), dict),
    }
    return option in parameters and not has_its_own.get(option)


def _check_options(config: Config, parameters: Mapping[str, inspect.Parameter]) -> None:
    named = [p for p in parameters.values() if p.kind not in (p.VAR_POSITIONAL, p.VAR_KEYWORD)]
    takes_any = any(parameter.kind == parameter.VAR_KEYWORD for parameter in parameters.values())
    accepted = {"threshold": float, **_COPYING} | {p.name: p.annotation for p in named}
    accepted |= {KEY_VARIABLES: None} if "api_key" in accepted else {}
    config.check_files(accepted, takes_any=takes_any)
    verifier = without_credentials(config.spec.partition("@http")[0])
    for name in config.options:
        if name not in accepted and (name == KEY_VARIABLES or not takes_any):
            taken = [f"`{p.name}`" for p in named if p.name != "api_key"]
            raise InputError(
                f"`{name}` does not apply to {verifier}, which takes "
                f"{', '.join(['`threshold`', *taken])}.{suggestion(name, accepted)}"
            )
    given = [*config.options, *(["threshold"] if config.threshold else [])]
    for parameter in named:
        if parameter.default is parameter.empty and parameter.name not in given:
            raise InputError(
                f'{verifier} needs "{parameter.name}". It is called to make the verifier, and '
                "takes its arguments from a TOML file or from misstep.load."
            )


def _copies(original: BaseVerifier, config: Config, copying: Copying) -> BaseVerifier:
    if original.runs_on == "server":
        raise InputError(
            "A server does this verifier's work. Use `concurrency`, not `workers` or `ray`."
        )
    if any(model.meter.bill.is_capped for model in original.language_models()):
        raise InputError("Workers cannot share one `max_cost`. Leave out `workers` and `ray`.")
    if copying.ray:
        require("ray", "`ray`")
        from misstep.verifiers.parallel.cluster import Cluster

        return Cluster(original, config, copying.ray, copying.workers, copying.gpus)
    from misstep.verifiers.parallel.processes import Processes

    return Processes(original, config, copying.workers or 1)
