"""Writing the FILE.toml that loads a verifier again."""

import os
import textwrap
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from misstep.errors import InputError
from misstep.llm.extra_body import extra_body_of, secrets_in
from misstep.support import jsonl
from misstep.support.secrets import HARMLESS_OPTIONS, storable, texts_left_out, without_credentials
from misstep.text.problems import problem_hash
from misstep.verifiers import registry
from misstep.verifiers.loading import COPYING
from misstep.verifiers.saved import (
    KEY_VARIABLES,
    NOT_SAVED,
    NOT_SAVED_AT,
    NOT_SAVED_IN,
    REMARKS,
    TUNED_FOR,
    TUNED_ON,
    Saved,
    file_of,
    member_of,
    unfolded,
    with_paths,
)

_LINE = 100
_REMARK = "# The threshold was tuned on"


def save(saved: Saved, path: Path, remark: str = "") -> None:
    """Without what may be secret, and without the options that only run copies of it."""
    table = _table(_from_the_folder_of(path, _stored(saved)))
    _write(path, remark, table)


def save_tuned(
    saved: Saved, threshold: float, verifier: str, problems: Sequence[str], path: Path
) -> None:
    """The verifier's own file gets the threshold, and keeps all else that it has."""
    import tomlkit

    hashes = " ".join(sorted(set(map(problem_hash, problems))))
    tuning = {"threshold": threshold, TUNED_FOR: verifier, TUNED_ON: hashes}
    require_room(saved, path)
    if _has_its_own_words(path) or _lends_secrets(path, saved):
        document = tomlkit.parse(path.read_text(encoding="utf-8-sig"))
        for name in [name for name in document if name in ("tuned-for", "tuned-on")]:
            del document[name]
        document.update(tuning)
        _write(path, "", document)
    else:
        remark = f"{_REMARK} {len(problems):,} solutions, whose problems are hashed.\n"
        save(saved.but(tuning), path, remark)


def require_room(saved: Saved, path: Path) -> None:
    """Stop before a file that the user has written in is replaced by another verifier."""
    if _has_its_own_words(path) and _essence(unfolded(str(path))) != _essence(saved):
        raise InputError(
            f"{path} has comments or keys of its own, and describes another verifier or other "
            "options. Give -o another name."
        )


def reopened(path: Path) -> Saved:
    """A run folder's verifier. What the file holds for a user's class was stored as harmless."""

    def trusting(saved: Saved) -> Saved:
        own = frozenset(n for n, where in saved.origins.items() if file_of(where) == path)
        harmless = HARMLESS_OPTIONS if registry.is_built_in(saved.spec) else own
        return saved._replace(harmless=harmless, members=tuple(map(trusting, saved.members)))

    return trusting(unfolded(str(path)))


def _has_its_own_words(path: Path) -> bool:
    """Whether the file holds anything that writing it anew would lose: a comment, or a secret."""
    import tomlkit

    if not path.is_file() or not (text := path.read_text(encoding="utf-8-sig", errors="replace")):
        return False
    if not text.startswith(_REMARK):
        return True
    for each in unfolded(str(path)).all():
        own = {name for name, where in each.origins.items() if file_of(where) == path}
        missed = ["api_key", *str(each.options.get(NOT_SAVED, "")).split()]
        if own.intersection(missed) or ("extra_body" in own and "extra_body" in _left_out(each)):
            return True
    content = text.partition("\n")[2]
    return content != tomlkit.dumps(_with_wrapped_hashes(tomlkit.parse(content).unwrap()))


def _lends_secrets(path: Path, saved: Saved) -> bool:
    origins = (each.origins.get(name) for each in saved.all() for name in _left_out(each))
    return any(origin and file_of(origin).resolve() == path.resolve() for origin in origins)


def _essence(saved: Saved) -> Any:
    """What decides its scores: each member's spec with its own and its inherited options."""
    ignored = ("threshold", "api_key", "concurrency", "timeout", KEY_VARIABLES, *REMARKS, *COPYING)
    return [
        (
            each.spec,
            {} if each.members else {n: v for n, v in each.options.items() if n not in ignored},
        )
        for each in with_paths(saved, os.path.realpath).all()
    ]


def _left_out(saved: Saved) -> list[str]:
    def may_be_secret(name: str, value: Any) -> bool:
        if name == "extra_body" and registry.is_built_in(saved.spec):
            return bool(secrets_in(extra_body_of(value)))
        is_harmless = name in saved.harmless or name in REMARKS
        return not is_harmless and any(texts_left_out(value, storable(value, ())))

    unsaved = (*COPYING, KEY_VARIABLES)
    return [n for n, value in saved.options.items() if n not in unsaved and may_be_secret(n, value)]


def _stored(saved: Saved) -> Saved:
    """What is left out is named, with the user's own file if it came from one."""
    left_out = _left_out(saved)
    options = {
        name: storable(value, (), is_harmless=True)
        for name, value in saved.options.items()
        if name not in (*COPYING, KEY_VARIABLES, *left_out)
    }
    origins = [saved.origins[name] for name in left_out if name in saved.origins]
    # A key that no file has is given anew with each command.
    named = [name for name in left_out if name != "api_key" or name in saved.origins]
    if named := list(dict.fromkeys([*str(options.get(NOT_SAVED, "")).split(), *named])):
        options[NOT_SAVED] = " ".join(named)
    if origins:
        origin = max(origins, key=member_of)
        options[NOT_SAVED_IN] = file_of(origin).absolute()
        options |= {NOT_SAVED_AT: member_of(origin)} if member_of(origin) else {}
    members = tuple(map(_stored, saved.members))
    return saved._replace(spec=without_credentials(saved.spec), options=options, members=members)


def _from_the_folder_of(path: Path, saved: Saved) -> Saved:
    folder = path.absolute().parent

    def written(target: Path) -> str:
        """Within the working folder it is relative, so that a project can be moved."""
        ends = [Path(os.path.normpath(each)) for each in (target, folder)]
        relative = Path(os.path.relpath(*ends)).as_posix()
        is_within = all(each.is_relative_to(Path.cwd()) for each in ends)
        if not is_within or (folder / relative).resolve() != target.resolve():
            return str(target.parent.resolve() / target.name)
        return relative if relative.startswith("../") else f"./{relative}"

    return with_paths(saved, written)


def _table(saved: Saved) -> dict[str, Any]:
    if saved.members:
        return {"combine": saved.spec, **saved.options, "members": list(map(_table, saved.members))}
    return {"model": saved.spec, **saved.options}


def _with_wrapped_hashes(table: Any) -> Any:
    import tomlkit

    if hashes := table.get(TUNED_ON):
        table[TUNED_ON] = tomlkit.string(textwrap.fill(hashes, _LINE), multiline=True)
    return table


def _write(path: Path, remark: str, table: Any) -> None:
    import tomlkit

    try:
        content = tomlkit.dumps(_with_wrapped_hashes(table))
    except (TypeError, ValueError) as error:
        raise InputError(f"{path}: TOML cannot hold one of the options ({error}).") from None
    with jsonl.replacing(path) as file:
        file.write((remark + content).encode())
