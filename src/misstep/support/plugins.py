"""Python code from outside misstep: named by a `py:` spec, or installed with an entry point."""

import hashlib
import sys
import traceback
from collections.abc import Iterator
from contextlib import contextmanager
from importlib import import_module
from importlib.util import module_from_spec, spec_from_file_location
from pathlib import Path
from types import ModuleType
from typing import Any, NamedTuple

from misstep.errors import InputError, MisstepError
from misstep.support.neighbours import make_way_for, neighbours_of
from misstep.support.options import suggestion


class UserCodeError(InputError):
    """The user's code raised the exception that is this one's cause."""


class Imported(NamedTuple):
    value: Any
    file: Path | None
    version: str
    """A hash of that file, and one of the neighbours that it imports, if there are any."""


def import_named(target: str) -> Imported:
    """Runs the code that FILE.py:NAME or MODULE:NAME names. Only for what the user has given."""
    place, _, name = target.rpartition(":")
    if not place or not name.isidentifier():
        raise InputError(f'"py:{target}" must be py:FILE.py:NAME or py:MODULE:NAME.')
    path = Path(place).expanduser()
    if not place.endswith(".py"):
        folder, path = Path.cwd(), Path.cwd().joinpath(*place.split("."))
        path = path / "__init__.py" if path.is_dir() else path.with_suffix(".py")
    elif path.is_file():
        folder, path = path.resolve().parent, path.resolve()
    else:
        raise InputError(f"{path}: no such file.")
    neighbours = neighbours_of(path, folder) if path.is_file() else {}
    make_way_for(neighbours, folder)
    module = _run_file(path) if place.endswith(".py") else _import(place)
    if not hasattr(module, name):
        raise InputError(f'{place} defines no "{name}".{suggestion(name, vars(module))}')
    file = Path(source) if (source := getattr(module, "__file__", None)) else None
    contents = [file.read_bytes() if file and file.is_file() else b""]
    if neighbours:
        contents.append("".join(sorted(each.version for each in neighbours.values())).encode())
    version = "+".join(hashlib.sha256(content).hexdigest()[:8] for content in contents)
    return Imported(getattr(module, name), file, version)


def _run_file(path: Path) -> ModuleType:
    # Under a name of its own, so that a file called json.py replaces no library.
    name = f"misstep_user_{hashlib.sha256(bytes(path)).hexdigest()[:8]}"
    spec = spec_from_file_location(name, path)
    assert spec
    module = sys.modules[name] = module_from_spec(spec)
    with explained(path.name, path):
        # From its text: Python's cache would miss an edit made within the same second.
        exec(compile(path.read_bytes(), path, "exec"), vars(module))
    return module


def _import(name: str) -> ModuleType:
    with explained(name):
        return import_module(name)


@contextmanager
def explained(name: str, file: Path | None = None) -> Iterator[None]:
    """Turns what the user's code raises into one line that says where."""
    try:
        yield
    except MisstepError:
        raise
    except (Exception, SystemExit) as error:
        frames = traceback.extract_tb(error.__traceback__)
        own = [frame for frame in frames if frame.filename == str(file)]
        where = f"{file}, line {own[-1].lineno}" if own else name
        raise UserCodeError(f"{where}: {type(error).__name__}: {error}") from error


def installed(group: str) -> dict[str, Any]:
    """The entry points that other packages have in a group, by name. None is imported yet."""
    from importlib.metadata import entry_points

    return {point.name: point for point in entry_points(group=group)}
