"""A verifier saved as FILE.toml: a spec or a combination, with the options of `load` beside it."""

import os
import re
import tomllib
from collections.abc import Callable, Iterator
from pathlib import Path
from types import UnionType
from typing import Any, NamedTuple, get_args, get_origin

from misstep.errors import InputError
from misstep.llm.extra_body import extra_body_of, secrets_in
from misstep.support.options import suggestion

TUNED_ON = "tuned_on"
"""The option that lists the problems on which a threshold was chosen."""
TUNED_FOR = "tuned_for"
"""The one that names the verifier for which it was."""
NOT_SAVED = "not_saved"
"""The one that names the options which were left out, since they may be secret."""
NOT_SAVED_IN = "not_saved_in"
"""The one that names the user's own file, which has them."""
NOT_SAVED_AT = "not_saved_at"
"""The one that names the member of that file, such as "member 2"."""
REMARKS = (TUNED_ON, TUNED_FOR, NOT_SAVED, NOT_SAVED_IN, NOT_SAVED_AT)
"""These say something about a verifier, and are not given to it."""
KEY_VARIABLES = "api_key_env"

_MEMBER = re.compile(r"(?:, member \d+)+$")
_TOML_TYPES = {
    str: "a text in quotes",
    int: "a whole number",
    float: "a number",
    bool: "a boolean",
    dict: "a table",
}


class Saved(NamedTuple):
    spec: str
    """For a combination, how its members are combined."""
    options: dict[str, Any]
    origins: dict[str, str]
    """Where each option stands, if in a file. Under "model", where the spec does."""
    members: "tuple[Saved, ...]" = ()
    harmless: frozenset[str] = frozenset()
    """The options whose texts may be stored. They are known once the verifier has been loaded."""

    def __str__(self) -> str:
        return f"{self.spec}({' + '.join(map(str, self.members))})" if self.members else self.spec

    @property
    def address(self) -> str | None:
        """The URL of its server, if it names one."""
        in_spec = re.search(r"(?:^|@)(https?://.*)", self.spec)
        return in_spec[1] if in_spec else self.options.get("base_url")

    @property
    def origin_of_address(self) -> str | None:
        """The file that names its server, if the user has not."""
        return self.origins.get("base_url" if "base_url" in self.options else "model")

    def all(self) -> Iterator["Saved"]:
        """Itself, and its members at any depth with the options that they inherit."""
        yield self
        for member in self.members:
            inherited = member._replace(options=self.options | member.options)
            yield from inherited._replace(origins=self.origins | member.origins).all()

    def tuned_on(self, *, own_threshold: bool = True) -> frozenset[str]:
        """Hashes of the problems on which a cascade's members were tuned, and perhaps itself."""
        own = str(self.options.get(TUNED_ON, "")).split() if own_threshold else []
        members = self.members if self.spec == "cascade" else ()
        return frozenset(own).union(*(member.tuned_on() for member in members))

    def but(self, options: dict[str, Any], origins: dict[str, str] | None = None) -> "Saved":
        """With these options in place of its own."""
        own = dict(self.options)
        if "threshold" in options:
            own = {name: value for name, value in own.items() if name not in (TUNED_ON, TUNED_FOR)}
        kept = {name: where for name, where in self.origins.items() if name not in options}
        return self._replace(options=own | options, origins=kept | (origins or {}))


def unfolded(spec: str, opened: tuple[Path, ...] = ()) -> Saved:
    """The spec and the options that a TOML file holds. Any other spec stands for itself."""
    path = Path(spec).expanduser()
    is_file_name = path.is_file() or ":" not in spec
    if path.suffix.lower() != ".toml" or path.is_dir() or not is_file_name:
        return Saved(spec, {}, {})
    if path.resolve() in opened:
        raise InputError(f"{path} names itself as its model.")
    return _from_table(_read(path), str(path), path.absolute().parent, (*opened, path.resolve()))


def _from_table(table: Any, where: str, folder: Path, opened: tuple[Path, ...]) -> Saved:
    table = table if isinstance(table, dict) else {"model": table}
    options = {name.replace("-", "_"): value for name, value in table.items()}
    if KEY_VARIABLES in options:
        raise InputError(f"{where}: a file cannot choose a key. Give --api-key-env yourself.")
    if isinstance(model := options.pop("model", None), str):
        inner = unfolded(_anchored(model, folder), opened)
        inner = inner._replace(origins={"model": where} | inner.origins)
    elif model is None and options.keys() & {"combine", "members"}:
        how, members = options.pop("combine", None), options.pop("members", None)
        if not isinstance(how, str) or not isinstance(members, list) or len(members) < 2:
            raise InputError(
                f'{where}: a combination needs a line such as combine = "mean", and at least two '
                "[[members]]."
            )
        listed = [
            _from_table(member, f"{where}, member {number}", folder, opened)
            for number, member in enumerate(members, 1)
        ]
        inner = Saved(how, {}, {}, tuple(listed))
    else:
        raise InputError(f'{where} needs a line such as model = "symbolic".')
    for name, value in options.items():
        if isinstance(value, str) and _names_a_file(inner, name, value, folder):
            options[name] = str(folder / Path(value).expanduser())
    names_a_server = "base_url" in options or any("://" in str(each) for each in options.values())
    if names_a_server and any(map(_has_secrets_for_its_server, inner.all())):
        raise InputError(
            f"{where} cannot send the keys of {model or 'its members'} to another server."
        )
    return _completed(inner.but(options, dict.fromkeys(options, where)), opened)


def _has_secrets_for_its_server(saved: Saved) -> bool:
    return "api_key" in saved.options or bool(
        secrets_in(extra_body_of(saved.options.get("extra_body")))
    )


def _completed(saved: Saved, opened: tuple[Path, ...]) -> Saved:
    """With the options that were not saved, if the user's file still has them for this server."""
    file = Path(str(saved.options.get(NOT_SAVED_IN, "")))
    if not file.is_file() or file.resolve() in opened:
        return saved
    spec, place = with_paths(saved, os.path.realpath).spec, saved.options.get(NOT_SAVED_AT)
    for own in unfolded(str(file), opened).all():
        is_the_member = place is None or place in map(member_of, own.origins.values())
        is_alike = with_paths(own, os.path.realpath).spec == spec and own.address == saved.address
        if is_the_member and is_alike:
            names = set(str(saved.options.get(NOT_SAVED)).split()) - saved.options.keys()
            found = {name: own.options[name] for name in names & own.options.keys()}
            return saved.but(found, {name: own.origins[name] for name in found})
    return saved


def file_of(origin: str) -> Path:
    return Path(_MEMBER.sub("", origin))


def member_of(origin: str) -> str:
    """Such as "member 2". Empty for an option at the top of its file."""
    return found[0].removeprefix(", ") if (found := _MEMBER.search(origin)) else ""


def _read(path: Path) -> dict[str, Any]:
    try:
        return tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}.") from None
    except (tomllib.TOMLDecodeError, UnicodeError) as error:
        raise InputError(f"{path} is not valid TOML in UTF-8 ({error}).") from None


def _names_a_file(owner: Saved, option: str, value: str, folder: Path) -> bool:
    """A bare word, such as a device's name, stays a word even if a folder is called so."""
    if option == NOT_SAVED_IN or (option == "prompt" and not owner.spec.startswith("py:")):
        return True
    if "\0" in value:
        return False
    may_be_path = option == "tokenizer" or bool(re.search(r"\w[./]|/", value))
    return value.startswith(("./", "../")) or (may_be_path and os.access(folder / value, os.F_OK))


def _anchored(spec: str, folder: Path, written: Callable[[Path], str] = str) -> str:
    """The spec with its path, if it has one, counted from `folder` and then `written` out."""
    kind, _, rest = spec.partition(":")
    if rest and (kind == "recorded" or (kind == "py" and ".py:" in rest)):
        return f"{kind}:{written(folder / Path(rest).expanduser())}"
    path = folder / Path(spec).expanduser()
    is_path = spec.startswith(".") or spec.lower().endswith(".toml") or path.is_dir()
    return written(path) if is_path and spec != "symbolic" else spec


def with_paths(saved: Saved, written: Callable[[Path], str]) -> Saved:
    """With each path, as counted from the working folder, `written` out in another way."""
    here, options = Path.cwd(), dict(saved.options)
    for name, value in options.items():
        if isinstance(value, Path) or (
            isinstance(value, str) and _names_a_file(saved, name, value, here)
        ):
            options[name] = written(here / Path(value).expanduser())
    if saved.members:
        members = tuple(with_paths(member, written) for member in saved.members)
        return saved._replace(options=options, members=members)
    return saved._replace(spec=_anchored(saved.spec, here, written), options=options)


def check_options(saved: Saved, accepted: dict[str, Any], takes_any: bool) -> None:
    """Names the file with an unknown key, or a value of another type than `accepted` gives."""
    for name, value in saved.options.items():
        if (where := saved.origins.get(name)) is None:
            continue
        if name not in accepted and not takes_any:
            advice = suggestion(name, accepted) or f" It takes {', '.join(accepted)}."
            raise InputError(f'{where}: its model has no option "{name}".{advice}')
        annotation = accepted.get(name)
        options = get_args(annotation) if isinstance(annotation, UnionType) else [annotation]
        kinds = [kind for kind in _TOML_TYPES if kind in [get_origin(o) or o for o in options]]
        is_whole_float = type(value) is int and float in kinds
        if kinds and type(value) not in kinds and not is_whole_float:
            raise InputError(f"{where}: {name} must be {_TOML_TYPES[kinds[0]]}.")
