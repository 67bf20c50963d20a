"""A verifier saved as FILE.toml: a spec under `model`, with the options of `load` beside it."""

import os
import re
import tomllib
from pathlib import Path
from types import UnionType
from typing import Any, NamedTuple, get_args

from misstep.errors import InputError
from misstep.support.options import suggestion

_TOML_TYPES = {str: "a text in quotes", int: "a whole number", float: "a number", bool: "a boolean"}


class Saved(NamedTuple):
    spec: str
    options: dict[str, Any]
    origins: dict[str, Path]
    """The file in which each option stands."""


def unfolded(spec: str, opened: tuple[Path, ...] = ()) -> Saved:
    """The spec and the options that a TOML file holds. Any other spec stands for itself."""
    path = Path(spec).expanduser()
    is_file_name = path.is_file() or ":" not in spec
    if path.suffix.lower() != ".toml" or path.is_dir() or not is_file_name:
        return Saved(spec, {}, {})
    if path.resolve() in opened:
        raise InputError(f"{path} names itself as its model.")
    options = {name.replace("-", "_"): value for name, value in _read(path).items()}
    if not isinstance(model := options.pop("model", None), str):
        raise InputError(f'{path} needs a line such as model = "symbolic".')
    folder = path.absolute().parent
    for name, value in options.items():
        is_file_of_ours = name == "prompt" and not model.startswith("py:")
        if isinstance(value, str) and (is_file_of_ours or _names_a_file(name, value, folder)):
            options[name] = str(folder / Path(value).expanduser())
    inner = unfolded(_anchored(model, folder), (*opened, path.resolve()))
    return Saved(inner.spec, inner.options | options, inner.origins | dict.fromkeys(options, path))


def _read(path: Path) -> dict[str, Any]:
    try:
        return tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}.") from None
    except (tomllib.TOMLDecodeError, UnicodeError) as error:
        raise InputError(f"{path} is not valid TOML in UTF-8 ({error}).") from None


def _names_a_file(option: str, value: str, folder: Path) -> bool:
    """A bare word, such as a device's name, stays a word even if a folder is called so."""
    may_be_path = option == "tokenizer" or bool(re.search(r"\w[./]|/", value))
    return value.startswith(("./", "../")) or (may_be_path and os.access(folder / value, os.F_OK))


def _anchored(spec: str, folder: Path) -> str:
    """The spec with its path, if it has one, counted from `folder`."""
    kind, _, rest = spec.partition(":")
    if rest and (kind == "recorded" or (kind == "py" and ".py:" in rest)):
        return f"{kind}:{folder / Path(rest).expanduser()}"
    path = folder / Path(spec).expanduser()
    is_path = spec.startswith(".") or spec.lower().endswith(".toml") or path.is_dir()
    return str(path) if is_path and spec != "symbolic" else spec


def check_options(saved: Saved, accepted: dict[str, Any], takes_any: bool) -> None:
    """Names the file with an unknown key, or a value of another type than `accepted` gives."""
    for name, value in saved.options.items():
        where = saved.origins[name]
        if name not in accepted and not takes_any:
            advice = suggestion(name, accepted) or f" It takes {', '.join(accepted)}."
            raise InputError(f'{where}: its model has no option "{name}".{advice}')
        annotation = accepted.get(name)
        options = get_args(annotation) if isinstance(annotation, UnionType) else [annotation]
        kinds = [kind for kind in _TOML_TYPES if kind in options]
        is_whole_float = type(value) is int and float in kinds
        if kinds and type(value) not in kinds and not is_whole_float:
            raise InputError(f"{where}: {name} must be {_TOML_TYPES[kinds[0]]}.")
