"""Which verifier a spec names."""

import re
from collections.abc import Callable
from functools import partial
from pathlib import Path
from pkgutil import resolve_name
from typing import Any

from misstep.errors import InputError
from misstep.support.options import suggestion
from misstep.support.plugins import explained, installed
from misstep.support.secrets import without_credentials
from misstep.verifiers import adapted

ENTRY_POINTS = "misstep.verifiers"

# How each kind is written, and its class or function, which is given what follows the colon.
# They are imported on first use, since several need heavy libraries.
_KINDS = {
    "symbolic": "misstep.verifiers.symbolic.checker:Checker",
    "openai:NAME": "misstep.verifiers.critic.critic:Critic",
    "vllm:NAME": "misstep.verifiers.prm:on_vllm",
    "genprm:NAME": "misstep.verifiers.genprm:GenPrm",
    "recorded:PATH": "misstep.verifiers.recorded.verifier:Recorded",
}
_SERVED = "misstep.verifiers.remote:Remote"
_CHECKPOINT = "misstep.verifiers.prm:local"
_OTHER_FORMS = ["http://HOST:PORT", "py:FILE.py:NAME", "FILE.toml", "a PRM's hub id or folder"]
_HUB_ID = re.compile(r"\w[\w.-]*/[\w.-]+")

Builder = Callable[..., Any]
"""Takes a verifier's options as keywords, and returns it."""


def is_built_in(spec: str) -> bool:
    """False for the user's code, and for an installed package's."""
    kind = spec.partition(":")[0]
    is_ours = kind in (*(form.partition(":")[0] for form in _KINDS), "http", "https")
    return is_ours or (kind != "py" and kind not in installed(ENTRY_POINTS))


def builder(spec: str) -> Builder:
    kind, _, rest = spec.partition(":")
    arguments = [rest] if rest else []
    for form, name in _KINDS.items():
        if form.partition(":")[0] == kind and (":" in form) == bool(rest):
            return partial(resolve_name(name), *arguments)
    if kind in ("http", "https"):
        return partial(resolve_name(_SERVED), spec)
    if kind == "py" and rest:
        return adapted.builder(rest)
    if Path(spec).expanduser().is_dir() or _HUB_ID.fullmatch(spec):
        return partial(resolve_name(_CHECKPOINT), spec)
    if point := installed(ENTRY_POINTS).get(kind):
        with explained(f"The installed verifier {kind}"):
            return partial(point.load(), *arguments)
    forms = [*_KINDS, *installed(ENTRY_POINTS)]
    advice = f" Did you mean py:{spec}?" if ".py:" in spec else suggestion(spec, forms)
    advice = advice or " A chat model needs openai: before it, and a server http://."
    raise InputError(
        f'"{without_credentials(spec)}" is no verifier and no folder.{advice} '
        f"Use {', '.join([*forms, *_OTHER_FORMS])}."
    )
