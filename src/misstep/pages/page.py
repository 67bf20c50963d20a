"""Writing a self-contained page around the solution viewer."""

import json
import re
from base64 import b64encode
from importlib.metadata import distribution
from importlib.resources import files
from pathlib import Path
from typing import Any, NamedTuple

from misstep.errors import InputError
from misstep.support.jsonl import replacing

# The browser parses a chunk only when one of its solutions is shown or searched.
_CHUNK = 250
_MATHJAX = "django-static-mathjax", "mathjax/static/mathjax/es5/tex-svg-full.js"
_ASSETS = files("misstep.pages") / "assets"


class Entry(NamedTuple):
    row: dict[str, Any]
    """What the list shows and filters by."""
    detail: dict[str, Any]
    """What the reader shows."""


def page_path(out: str | Path) -> Path:
    path = Path(out).expanduser()
    if path.suffix.lower() not in (".html", ".htm"):
        raise InputError(f"{out}: the page's name must end in .html.")
    return path


def write_page(
    path: Path, name: str, entries: list[Entry], data: dict[str, Any], **content: Any
) -> Path:
    """`name` is a folder of assets. Its script gets `data`, and its template `content`."""
    from jinja2 import Environment, PackageLoader

    package, script = _MATHJAX
    mathjax = Path(str(distribution(package).locate_file(script))).read_text("utf-8")
    templates = Environment(loader=PackageLoader("misstep.pages", "assets"), autoescape=True)
    parts = templates.get_template(f"{name}/page.html").generate(
        content,
        modules=_as_data({"imports": _modules("viewer") | _modules(name)}),
        index=_as_data({"rows": [entry.row for entry in entries], "chunk": _CHUNK, **data}),
        chunks=(
            _as_data([entry.detail for entry in entries[start : start + _CHUNK]])
            for start in range(0, len(entries), _CHUNK)
        ),
        mathjax=re.sub(r"<(?=/script|!--)", r"\\x3c", mathjax),
    )
    path.parent.mkdir(parents=True, exist_ok=True)
    with replacing(path) as file:
        file.writelines(part.encode("utf-8", "backslashreplace") for part in parts)
    return path


def _modules(folder: str) -> dict[str, str]:
    """Entries of an import map, by which a single file can hold several modules."""
    start = "data:text/javascript;charset=utf-8;base64,"
    return {
        f"{folder}/{script.name}": start + b64encode(script.read_bytes()).decode()
        for script in sorted((_ASSETS / folder).iterdir(), key=str)
        if script.name.endswith(".js")
    }


def _as_data(value: Any) -> str:
    """JSON in which no text can close its script element."""
    text = json.dumps(value, ensure_ascii=False, separators=(",", ":"), default=str)
    return text.replace("<", "\\u003c")
