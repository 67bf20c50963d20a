"""Writing a self-contained page around the solution viewer."""

import json
import re
from collections.abc import Sequence
from importlib.metadata import distribution
from importlib.resources import files
from itertools import pairwise
from pathlib import Path
from typing import Any

from misstep.errors import InputError
from misstep.support.jsonl import replacing
from misstep.text.formulas import Region, regions

# The browser parses a chunk only when one of its solutions is shown or searched.
_CHUNK = 250
_LIBRARIES = {
    "katex": ("sphinxcontrib-katex", "sphinxcontrib/katex.min.js"),
    "plotly": ("plotly", "plotly/package_data/plotly.min.js"),
}


def page_path(out: str | Path) -> Path:
    path = Path(out).expanduser()
    if path.suffix.lower() not in (".html", ".htm"):
        raise InputError(f"{out}: the page's name must end in .html.")
    return path


def pieces(text: str, spans: Sequence[tuple[int, int]] = ()) -> list[str | list[str]]:
    """Text as the viewer takes it: plain strings, and [kind, content] for the rest.

    A kind has "m" for a formula or "d" for a displayed one, and "!" if a finding marks it.
    """
    formulas = {region.start: region for region in regions(text) if not region.code}
    for box in re.finditer(r"\\boxed\{(?:[^{}]|\{[^{}]*\})*+\}", text):
        start, end = box.span()
        if not any(region.start < end and start < region.end for region in formulas.values()):
            formulas[start] = Region(start, start, end, end, code=False)
    outside = [
        edge
        for span in spans
        for edge in span
        if not any(region.start < edge < region.end for region in formulas.values())
    ]
    cuts = sorted(
        {0, len(text), *formulas, *(region.end for region in formulas.values()), *outside}
    )
    parts: list[str | list[str]] = []
    for start, end in pairwise(cuts):
        marked = any(low < end and start < high for low, high in spans)
        kind = "!" if marked else ""
        content = text[start:end]
        if region := formulas.get(start):
            kind += "d" if content.startswith(("$$", "\\[", "\\begin")) else "m"
            content = text[region.left : region.right]
        parts.append([kind, content] if kind else content)
    return parts


def write_page(
    path: Path, mode: str, rows: list[dict[str, Any]], details: list[dict[str, Any]], **content: Any
) -> Path:
    """`rows` fill the list and `details` the reader. `content["data"]` goes to the script."""
    from jinja2 import Environment

    assets = files("misstep.pages") / "assets"
    libraries = {
        library: distribution(package).locate_file(name)
        for library, (package, name) in _LIBRARIES.items()
    }
    needed = ("katex", "plotly") if mode == "report" else ("katex",)
    scripts: list[Any] = [
        *(libraries[library] for library in needed),
        assets / "viewer.js",
        assets / f"{mode}.js",
    ]
    template = Environment(autoescape=True).from_string((assets / "page.html").read_text("utf-8"))
    parts = template.generate(
        content,
        mode=mode,
        style=(assets / "page.css").read_text("utf-8"),
        index=_as_data({"rows": rows, "chunk": _CHUNK, **content["data"]}),
        chunks=(
            _as_data(details[start : start + _CHUNK]) for start in range(0, len(details), _CHUNK)
        ),
        scripts=[
            re.sub(r"<(?=/script|!--)", r"\\x3c", script.read_text("utf-8")) for script in scripts
        ],
    )
    path.parent.mkdir(parents=True, exist_ok=True)
    with replacing(path) as file:
        file.writelines(part.encode("utf-8", "backslashreplace") for part in parts)
    return path


def _as_data(value: Any) -> str:
    """JSON in which no text can close its script element."""
    text = json.dumps(value, ensure_ascii=False, separators=(",", ":"), default=str)
    return text.replace("<", "\\u003c")
