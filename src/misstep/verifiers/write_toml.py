"""A verifier's configuration → the FILE.toml that loads it again, without any secret."""

import os
import textwrap
from collections.abc import Callable, Sequence
from dataclasses import fields, replace
from functools import partial
from pathlib import Path
from typing import Any

from misstep.errors import InputError
from misstep.llm.extra_body import extra_body_of, secrets_in
from misstep.llm.options import Client, is_of_one_command
from misstep.support import jsonl
from misstep.support.secrets import HARMLESS_OPTIONS, storable, texts_left_out, without_credentials
from misstep.text.problems import problem_hash
from misstep.verifiers import registry
from misstep.verifiers.config import KEY_VARIABLES, Config, Threshold
from misstep.verifiers.options import Copying
from misstep.verifiers.read_toml import config_of

_LINE = 100
_REMARK = "# The threshold was tuned on"
_NEVER_SAVED = (KEY_VARIABLES, *(each.name for each in fields(Copying)))


def save(config: Config, path: Path, remark: str = "") -> None:
    """Write the file. It leaves out what may be secret, and what concerns only one command."""
    _write(path, remark, _table(config, partial(_as_seen_from, path.absolute().parent)))


def save_tuned(
    config: Config, value: float, verifier: str, problems: Sequence[str], path: Path
) -> None:
    """The verifier's own file gets the threshold, and keeps all else that it has."""
    import tomlkit

    seen = config.threshold.tuned_on if config.threshold and config.is_fitted else frozenset()
    threshold = Threshold(value, None, seen.union(map(problem_hash, problems)), verifier)
    require_room(config, path)
    if _has_its_own_words(path) or _lends_secrets(path, config):
        document = tomlkit.parse(path.read_text(encoding="utf-8-sig"))
        for name in [name for name in document if name in ("tuned-for", "tuned-on")]:
            del document[name]
        document.update((config.options if config.is_fitted else {}) | _keys_of(threshold))
        _write(path, "", document)
    else:
        remark = f"{_REMARK} {len(problems):,} solutions, whose problems are hashed.\n"
        save(replace(config, threshold=threshold), path, remark)


def require_room(config: Config, path: Path) -> None:
    """Stop before a file that the user has written in is replaced by another verifier."""
    if _has_its_own_words(path) and _essence(config_of(str(path))) != _essence(config):
        raise InputError(
            f"{path} has comments or keys of its own, and describes another verifier or other "
            "options. Give `out` another name."
        )


def reopened(path: Path) -> Config:
    """A run folder's verifier. What the file holds for a user's class was stored as harmless."""

    def trusting(config: Config) -> Config:
        own = frozenset(name for name, where in config.origins.items() if where.file == path)
        harmless = HARMLESS_OPTIONS if registry.is_built_in(config.spec) else own
        return replace(config, harmless=harmless, members=tuple(map(trusting, config.members)))

    return trusting(config_of(str(path)))


def _has_its_own_words(path: Path) -> bool:
    """Whether the file holds anything that writing it anew would lose: a comment, or a secret."""
    import tomlkit

    if not path.is_file() or not (text := path.read_text(encoding="utf-8-sig", errors="replace")):
        return False
    if not text.startswith(_REMARK):
        return True
    for each in config_of(str(path)).all():
        own = {name for name, where in each.origins.items() if where.file == path}
        if own & {"api_key", *each.withheld.names, *({"extra_body"} & set(_secrets_of(each)))}:
            return True
    content = text.partition("\n")[2]
    return content != tomlkit.dumps(_with_wrapped_hashes(tomlkit.parse(content).unwrap()))


def _lends_secrets(path: Path, config: Config) -> bool:
    origins = (each.origins.get(name) for each in config.all() for name in _secrets_of(each))
    return any(origin and origin.file.resolve() == path.resolve() for origin in origins)


def _is_saved(name: str, value: Any) -> bool:
    return name not in _NEVER_SAVED and not is_of_one_command(name, value)


def _essence(config: Config) -> Any:
    """What decides the scores: each member's spec with its own and its inherited options."""
    ignored = [*(each.name for each in fields(Client)), "weights", "bias", "doubt"]
    return [
        (
            each.spec,
            {
                n: v
                for n, v in each.options.items()
                if _is_saved(n, v) and n not in ignored and not each.members
            },
        )
        for each in config.with_paths(os.path.realpath).all()
    ]


def _secrets_of(config: Config) -> list[str]:
    """The options whose values may be secret."""

    def may_be_secret(name: str, value: Any) -> bool:
        if name == "extra_body" and registry.is_built_in(config.spec):
            return bool(secrets_in(extra_body_of(value)))
        return name not in config.harmless and any(texts_left_out(value, storable(value, ())))

    saved = ((name, value) for name, value in config.options.items() if _is_saved(name, value))
    return [name for name, value in saved if may_be_secret(name, value)]


def _table(config: Config, written: Callable[[Path], str]) -> dict[str, Any]:
    secrets, moved = _secrets_of(config), config.with_paths(written)
    options = {
        name: storable(value, (), is_harmless=True)
        for name, value in moved.options.items()
        if _is_saved(name, value) and name not in secrets
    }
    options |= _withheld(config, secrets, written) | _keys_of(config.threshold)
    if not config.members:
        return {"model": without_credentials(moved.spec), **options}
    members = [_table(member, written) for member in config.members]
    return {"combine": config.spec, **options, "members": members}


def _withheld(config: Config, secrets: list[str], written: Callable[[Path], str]) -> dict[str, str]:
    """The keys that name what is left out, and the user's own file if that has it."""
    # A key that no file has is given anew with each command.
    names = [name for name in secrets if name != "api_key" or name in config.origins]
    origins = (config.origins[name] for name in secrets if name in config.origins)
    kept_in = max(origins, key=lambda origin: origin.member, default=config.withheld.kept_in)
    keys = {"not_saved": " ".join(dict.fromkeys([*config.withheld.names, *names]))}
    if kept_in:
        keys |= {"not_saved_in": written(kept_in.file.absolute()), "not_saved_at": kept_in.member}
    return {name: text for name, text in keys.items() if text}


def _keys_of(threshold: Threshold | None) -> dict[str, Any]:
    if threshold is None:
        return {}
    tuning = {"tuned_for": threshold.tuned_for, "tuned_on": " ".join(sorted(threshold.tuned_on))}
    return {"threshold": threshold.value} | {name: text for name, text in tuning.items() if text}


def _as_seen_from(folder: Path, target: Path) -> str:
    """Within the working folder a path is relative, so that a project can be moved."""
    ends = [Path(os.path.normpath(each)) for each in (target, folder)]
    relative = Path(os.path.relpath(*ends)).as_posix()
    is_within = all(each.is_relative_to(Path.cwd()) for each in ends)
    if not is_within or (folder / relative).resolve() != target.resolve():
        return str(target.parent.resolve() / target.name)
    return relative if relative.startswith("../") else f"./{relative}"


def _with_wrapped_hashes(table: Any) -> Any:
    import tomlkit

    if hashes := table.get("tuned_on"):
        table["tuned_on"] = tomlkit.string(textwrap.fill(hashes, _LINE), multiline=True)
    return table


def _write(path: Path, remark: str, table: Any) -> None:
    import tomlkit

    try:
        content = tomlkit.dumps(_with_wrapped_hashes(table))
    except (TypeError, ValueError) as error:
        raise InputError(f"{path}: TOML cannot hold one of the options ({error}).") from None
    with jsonl.replacing(path) as file:
        file.write((remark + content).encode())
