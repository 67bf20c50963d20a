"""Writing the FILE.toml that loads a verifier again."""

import os
import textwrap
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from misstep.errors import InputError
from misstep.llm.extra_body import extra_body_of, secrets_in
from misstep.support import jsonl
from misstep.text.problems import problem_hash
from misstep.verifiers.adapted import SECRET_OPTION
from misstep.verifiers.loading import COPYING
from misstep.verifiers.saved import NOT_SAVED, TUNED_FOR, TUNED_ON, Saved, with_paths

_LINE = 100


def tuned(saved: Saved, threshold: float, verifier: str, problems: Iterable[str]) -> Saved:
    hashes = " ".join(sorted(set(map(problem_hash, problems))))
    return saved.but({"threshold": threshold, TUNED_FOR: verifier, TUNED_ON: hashes})


def save(saved: Saved, path: Path, remark: str = "") -> None:
    """Without secrets, and without the options that only run copies of it."""
    import tomlkit

    folder = path.absolute().parent

    def written(target: Path) -> str:
        """Within the working folder it is relative, so that a project can be moved."""
        ends = [Path(os.path.normpath(each)) for each in (target, folder)]
        relative = Path(os.path.relpath(*ends)).as_posix()
        is_within = all(each.is_relative_to(Path.cwd()) for each in ends)
        if not is_within or (folder / relative).resolve() != target.resolve():
            return str(target.parent.resolve() / target.name)
        return relative if relative.startswith("../") else f"./{relative}"

    table = _table(with_paths(saved, written))
    if hashes := table.get(TUNED_ON):
        table[TUNED_ON] = tomlkit.string(textwrap.fill(hashes, _LINE), multiline=True)
    try:
        content = tomlkit.dumps(table).encode()
    except (TypeError, ValueError) as error:
        raise InputError(f"{path}: TOML cannot hold one of the options ({error}).") from None
    with jsonl.replacing(path) as file:
        file.write(f"# {remark}\n".encode() + content if remark else content)


def _table(saved: Saved) -> dict[str, Any]:
    secret = [name for name, value in saved.options.items() if _is_secret(name, value)]
    options = {n: value for n, value in saved.options.items() if n not in (*COPYING, *secret)}
    # The server's key decides no score, and has its place in the environment.
    if missed := [name for name in secret if name != "api_key"]:
        options[NOT_SAVED] = " ".join(missed)
    if saved.members:
        return {"combine": saved.spec, **options, "members": list(map(_table, saved.members))}
    return {"model": saved.spec, **options}


def _is_secret(option: str, value: Any) -> bool:
    content = extra_body_of(value) if option == "extra_body" else value
    return bool(SECRET_OPTION.fullmatch(option) or secrets_in(content))
