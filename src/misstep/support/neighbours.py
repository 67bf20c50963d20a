"""The files beside a user's file that it imports, directly or through each other."""

import ast
import hashlib
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from misstep.errors import InputError


class Neighbour(NamedTuple):
    """A module, or a whole package."""

    place: Path
    version: str
    is_imported_late: bool
    """Whether a function imports it, and so only once the verifier is at work."""


_in_use: dict[str, Neighbour] = {}
_folders: list[str] = []
"""Those that have been added to the search path."""


def neighbours_of(file: Path, folder: Path) -> dict[str, Neighbour]:
    """By their names. They are found by reading the source, and nothing is run."""
    found: dict[str, Neighbour] = {}
    unread = [file]
    while unread:
        for name, is_late in _imports(unread.pop()):
            if name in found:
                found[name] = found[name]._replace(
                    is_imported_late=is_late or found[name].is_imported_late
                )
            elif files := [each for each in _files(folder / name) if each != file]:
                content = b"".join(each.read_bytes() for each in files)
                found[name] = Neighbour(folder / name, hashlib.sha256(content).hexdigest(), is_late)
                unread += files
    return found


def make_way_for(neighbours: dict[str, Neighbour], folder: Path) -> None:
    """Let `import` find these, and not another verifier's neighbours of the same names."""
    for name, own in neighbours.items():
        other = _in_use.get(name, own)
        if other.place != own.place and other.is_imported_late:
            raise InputError(
                f'{folder} and {other.place.parent} each have a module "{name}", and the second '
                "imports it within a function, where it would get the wrong one. Rename one."
            )
    # One that is unchanged may hold values from one that is not, so all are imported anew.
    if any(_in_use.get(name, own)[:2] != own[:2] for name, own in neighbours.items()):
        for module in list(sys.modules):
            if module.partition(".")[0] in neighbours.keys() & _in_use.keys():
                del sys.modules[module]
    # After the libraries, so that a json.py replaces none, and before other verifiers' folders.
    later = [each for each in _folders if each != str(folder) and each in sys.path]
    sys.path[:] = [each for each in sys.path if each not in later]
    if str(folder) not in sys.path:
        sys.path.append(str(folder))
        _folders.append(str(folder))
    sys.path += later
    _in_use.update(neighbours)


def _files(place: Path) -> list[Path]:
    if place.name in sys.stdlib_module_names or place.name == __name__.partition(".")[0]:
        return []
    module = place.with_suffix(".py")
    return [module] if module.is_file() else sorted(place.rglob("*.py"))


def _imports(file: Path) -> Iterator[tuple[str, bool]]:
    """The top-level name of each import, and whether it stands in a function."""
    try:
        tree = ast.parse(file.read_bytes())
    except (SyntaxError, ValueError):
        return  # Running it says where the fault is.
    functions = (n for n in ast.walk(tree) if isinstance(n, ast.FunctionDef | ast.AsyncFunctionDef))
    late = {node for function in functions for node in ast.walk(function)}
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            yield from ((alias.name.partition(".")[0], node in late) for alias in node.names)
        elif isinstance(node, ast.ImportFrom) and node.module and not node.level:
            yield node.module.partition(".")[0], node in late
