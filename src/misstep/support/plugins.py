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
from misstep.support.options import suggestion


class UserCodeError(InputError):
    """The user's code raised the exception that is this one's cause."""


class Imported(NamedTuple):
    value: Any
    file: Path | None
    version: str
    """A hash of that file."""


def import_named(target: str) -> Imported:
    """Runs the code that FILE.py:NAME or MODULE:NAME names. Only for what the user has given."""
    place, _, name = target.rpartition(":")
    if not place or not name.isidentifier():
        raise InputError(f'"py:{target}" must be py:FILE.py:NAME or py:MODULE:NAME.')
    module = _run_file(Path(place).expanduser()) if place.endswith(".py") else _import(place)
    if not hasattr(module, name):
        raise InputError(f'{place} defines no "{name}".{suggestion(name, vars(module))}')
    file = Path(source) if (source := getattr(module, "__file__", None)) else None
    content = file.read_bytes() if file and file.is_file() else b""
    return Imported(getattr(module, name), file, hashlib.sha256(content).hexdigest()[:8])


def _run_file(path: Path) -> ModuleType:
    if not path.is_file():
        raise InputError(f"{path}: no such file.")
    path = path.resolve()
    # Under a name of its own, so that a file called json.py replaces no library.
    name = f"misstep_user_{hashlib.sha256(bytes(path)).hexdigest()[:8]}"
    spec = spec_from_file_location(name, path)
    assert spec
    module = sys.modules[name] = module_from_spec(spec)
    _search_also(path.parent)
    with explained(path.name, path):
        # From its text: Python's cache would miss an edit made within the same second.
        exec(compile(path.read_bytes(), path, "exec"), vars(module))
    return module


def _import(name: str) -> ModuleType:
    _search_also(Path.cwd())
    with explained(name):
        return import_module(name)


def _search_also(folder: Path) -> None:
    if str(folder) not in sys.path:
        sys.path.append(str(folder))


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
