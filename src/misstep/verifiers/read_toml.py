"""A spec, which may name a FILE.toml → a verifier's configuration."""

import os
import tomllib
from dataclasses import replace
from pathlib import Path
from typing import Any

from misstep.errors import InputError
from misstep.llm.extra_body import extra_body_of, secrets_in
from misstep.support.options import checked
from misstep.verifiers.config import KEY_VARIABLES, Config, Origin, Withheld, anchored

_REMARKS = ("tuned_on", "tuned_for", "not_saved", "not_saved_in", "not_saved_at")
"""The keys that say something about a verifier, and are not given to it."""


def config_of(spec: str, opened: tuple[Path, ...] = ()) -> Config:
    """What a TOML file holds. Any other spec stands for itself, with no options."""
    path = Path(spec).expanduser()
    is_file_name = path.is_file() or ":" not in spec
    if path.suffix.lower() != ".toml" or path.is_dir() or not is_file_name:
        return Config(spec)
    if path.resolve() in opened:
        raise InputError(f"{path} names itself as its model.")
    try:
        table = tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}.") from None
    except (tomllib.TOMLDecodeError, UnicodeError) as error:
        raise InputError(f"{path} is not valid TOML in UTF-8 ({error}).") from None
    return _from_table(table, Origin(path), (*opened, path.resolve()))


def _from_table(table: Any, where: Origin, opened: tuple[Path, ...]) -> Config:
    table = table if isinstance(table, dict) else {"model": table}
    options = {name.replace("-", "_"): value for name, value in table.items()}
    if KEY_VARIABLES in options:
        raise InputError(f"{where}: a file cannot choose a key. Give `api_key_env` yourself.")
    remarks = {n: checked(f"{where}: {n}", options.pop(n), str) for n in _REMARKS if n in options}
    folder, model = where.file.absolute().parent, options.get("model")
    inner = _named_in(options, where, opened)
    for name, value in options.items():
        if inner.names_a_file(name, value, folder):
            options[name] = str(folder / Path(value).expanduser())
    if isinstance(paths := options.get("replies"), list):
        options["replies"] = [str(folder / Path(str(each)).expanduser()) for each in paths]
    names_a_server = "base_url" in options or any("://" in str(each) for each in options.values())
    if names_a_server and any(map(_has_secrets_for_its_server, inner.all())):
        raise InputError(
            f"{where} cannot send the keys of {model or 'its members'} to another server."
        )
    config = inner.but(options, dict.fromkeys(options, where))
    if config.threshold and remarks.keys() & {"tuned_on", "tuned_for"}:
        problems, name = frozenset(remarks.get("tuned_on", "").split()), remarks.get("tuned_for")
        tuned = replace(config.threshold, tuned_on=problems, tuned_for=name)
        config = replace(config, threshold=tuned)
    if names := remarks.get("not_saved"):
        file = remarks.get("not_saved_in")
        kept_in = file and Origin(folder / Path(file).expanduser(), remarks.get("not_saved_at", ""))
        config = replace(config, withheld=Withheld(tuple(names.split()), kept_in or None))
    return _completed(config, opened)


def _named_in(options: dict[str, Any], where: Origin, opened: tuple[Path, ...]) -> Config:
    """The model or the combination that a table names. Its keys are taken out of `options`."""
    if isinstance(model := options.pop("model", None), str):
        inner = config_of(anchored(model, where.file.absolute().parent), opened)
        return replace(inner, origins={"model": where} | inner.origins)
    if model is not None or not options.keys() & {"combine", "members"}:
        raise InputError(f'{where} needs a line such as model = "symbolic".')
    how, members = options.pop("combine", None), options.pop("members", None)
    if not isinstance(how, str) or not isinstance(members, list) or len(members) < 2:
        raise InputError(
            f'{where}: a combination needs a line such as combine = "mean", and at least two '
            "[[members]]."
        )
    listed = (_from_table(each, where.of_member(n), opened) for n, each in enumerate(members, 1))
    return Config(how, members=tuple(listed))


def _has_secrets_for_its_server(config: Config) -> bool:
    options = config.options
    return "api_key" in options or bool(secrets_in(extra_body_of(options.get("extra_body"))))


def _completed(config: Config, opened: tuple[Path, ...]) -> Config:
    """With the withheld options, if the user's own file still has them for this same server."""
    kept_in = config.withheld.kept_in
    if not kept_in or not kept_in.file.is_file() or kept_in.file.resolve() in opened:
        return config
    spec = config.with_paths(os.path.realpath).spec
    for own in config_of(str(kept_in.file), opened).all():
        places = {origin.member for origin in own.origins.values()}
        is_alike = own.with_paths(os.path.realpath).spec == spec and own.address == config.address
        if is_alike and kept_in.member in ("", *places):
            names = set(config.withheld.names) - config.options.keys()
            return config.but({name: own.options.get(name) for name in names}, own.origins)
    return config
