"""The files beside a user's file that it imports, directly or through each other."""

import ast
import hashlib
import re
import sys
from collections.abc import Iterator
from importlib.machinery import ModuleSpec, PathFinder
from pathlib import Path
from typing import NamedTuple

from misstep.errors import InputError

_IMPORTING_CALL = re.compile(r"(?:(?:importlib\.)?import_module|__import__)\('(\w+)")


class Neighbour(NamedTuple):
    """A module, or a whole package."""

    place: Path
    version: str
    is_imported_late: bool
    """Whether a function imports it, and so only once the verifier is at work."""


_in_use: dict[str, Neighbour] = {}


class _Finder:
    """Finds a neighbour in its own folder, whatever else on the search path has its name."""

    @staticmethod
    def find_spec(name: str, *_: object) -> ModuleSpec | None:
        own = _in_use.get(name)
        return own and PathFinder.find_spec(name, [str(own.place.parent)])


def neighbours_of(file: Path, folder: Path) -> dict[str, Neighbour]:
    """By their names. They are found by reading the source, and nothing is run."""
    found: dict[str, Neighbour] = {}
    unread = [file]
    while unread:
        for name, is_late in _imports(unread.pop(), folder):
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
    if not all(_is_current(name, own) for name, own in neighbours.items()):
        for module in list(sys.modules):
            if module.partition(".")[0] in neighbours:
                del sys.modules[module]
    _in_use.update(neighbours)
    if _Finder not in sys.meta_path:
        sys.meta_path.insert(0, _Finder)
    if str(folder) not in sys.path:
        sys.path.append(str(folder))  # For imports that the source does not show.


def _is_current(name: str, own: Neighbour) -> bool:
    """Whether the module that is imported under this name, if any, is this one as it is now."""
    file = getattr(sys.modules.get(name), "__file__", None)
    is_elsewhere = file and not Path(file).resolve().is_relative_to(own.place.parent.resolve())
    return not is_elsewhere and _in_use.get(name, own)[:2] == own[:2]


def _is_a_library(name: str) -> bool:
    """A json.py beside the user's file replaces none."""
    places = [each for each in sys.path if Path(each).name in ("site-packages", "dist-packages")]
    is_ours = name == __name__.partition(".")[0]
    return is_ours or name in sys.stdlib_module_names or bool(PathFinder.find_spec(name, places))


def _files(place: Path) -> list[Path]:
    if _is_a_library(place.name):
        return []
    module = place.with_suffix(".py")
    return [module] if module.is_file() else sorted(place.rglob("*.py"))


def _imports(file: Path, folder: Path) -> Iterator[tuple[str, bool]]:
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
        elif isinstance(node, ast.ImportFrom):
            name = file.relative_to(folder).parts[0] if node.level else str(node.module)
            yield name.partition(".")[0], node in late
        elif isinstance(node, ast.Call) and (call := _IMPORTING_CALL.match(ast.unparse(node))):
            yield call[1], node in late
