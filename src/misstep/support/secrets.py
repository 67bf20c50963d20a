"""What of an option may be written to a file or a signature.

No list of names for secrets can be complete. So a text is stored only where its option is known
to be harmless, and any other text is left out. Numbers and switches are always stored.
"""

import json
import os
import re
from collections.abc import Collection, Iterator, Mapping
from typing import Any

from misstep.support.jsonl import digest

LEFT_OUT = "?"
"""Stands for a text that is not stored."""

HARMLESS_OPTIONS = frozenset(
    "base_url device dtype family long price prompt protocol reading step_separator "
    "system tokenizer".split()
)
"""Those of misstep's own verifiers."""
HARMLESS_IN_A_REQUEST = frozenset(
    "effort generation_config grammar guided_choice guided_grammar guided_regex order "
    "reasoning_effort reasoning_format response_format service_tier stop summary thinking_level "
    "type verbosity".split()
)
"""The fields of `--extra-body`, at any depth."""

# Run folders and pages are made to be passed on, and a log of requests may hold a key in a column.
SECRET_NAME = re.compile(
    r"(?:api|access|private).?key|secret|passw|authoriz|credential|cookie|(?<![a-z])token$",
    re.IGNORECASE,
)
SECRET_TEXT = re.compile(r"\b(?:(?:sk-|Bearer )[\w-]{8}|hf_[^\W_]{16})")

_URL = re.compile(r"([a-z][a-z0-9+.-]*://)(?:[^\s/]*@)?([^\s?#]*)(?:[?#]\S*)?", re.IGNORECASE)
_LOGIN = re.compile(r"://[^\s/]*@|\?\S*(?:key|token|sig\w*)=", re.IGNORECASE)
_LIKE_A_KEY = re.compile(
    r"key|token(?!iz)|secret|pass|pwd|auth|cred|bearer|cookie|session|sig|\bsk-|[a-z\d]{16}",
    re.IGNORECASE,
)
_SHORT_DIGEST = 4


def without_credentials(text: str) -> str:
    """With each URL's user, password and query taken out."""
    return _URL.sub(r"\1\2", text)


def may_hold_a_secret(value: Any) -> bool:
    """Whether a name or a text in it looks like one, at any depth."""
    if isinstance(value, Mapping):
        return any(SECRET_NAME.search(str(k)) or may_hold_a_secret(v) for k, v in value.items())
    if isinstance(value, list | tuple):
        return any(map(may_hold_a_secret, value))
    return isinstance(value, str) and bool(SECRET_TEXT.search(value) or _LOGIN.search(value))


def storable(value: Any, harmless: Collection[str], *, is_harmless: bool = False) -> Any:
    """The value, with LEFT_OUT for each text that lies under none of the `harmless` names."""
    if isinstance(value, Mapping):
        return {
            name: storable(each, harmless, is_harmless=is_harmless or name in harmless)
            for name, each in value.items()
        }
    if isinstance(value, list | tuple):
        return [storable(each, harmless, is_harmless=is_harmless) for each in value]
    if value is None or isinstance(value, int | float):
        return value
    if not is_harmless:
        return LEFT_OUT
    return without_credentials(value) if isinstance(value, str) else value


def texts_left_out(value: Any, stored: Any) -> Iterator[str]:
    """What `storable` has taken out of a value, in making `stored` of it."""
    if isinstance(value, Mapping):
        for name in value:
            yield from texts_left_out(value[name], stored[name])
    elif isinstance(value, list | tuple):
        for pair in zip(value, stored, strict=True):
            yield from texts_left_out(*pair)
    elif stored == LEFT_OUT or (isinstance(value, str) and value != stored):
        yield str(value)


def described_body(options: Mapping[str, Any]) -> str:
    """`--extra-body` for a signature. A field with a text that is left out has its hash."""
    stored = storable(options, HARMLESS_IN_A_REQUEST)
    for name, value in options.items():
        if any(texts_left_out(value, stored[name])) and (hashed := fingerprint(name, value)):
            stored[name] = LEFT_OUT + hashed
    return json.dumps(stored, sort_keys=True, separators=(",", ":"))


def fingerprint(name: str, value: Any) -> str | None:
    """For a value that is not stored: a hash, too short to find it by, that shows if it changes.

    None for what looks like a key, since that may change between two runs. A key that is not
    recognised here is still not stored. It only stops a run from resuming once it has changed.
    """
    return None if _looks_like_a_key(name, value) else digest([value])[:_SHORT_DIGEST]


def _looks_like_a_key(name: str, value: Any) -> bool:
    if isinstance(value, Mapping):
        return any(_looks_like_a_key(f"{name} {inner}", each) for inner, each in value.items())
    if isinstance(value, list | tuple):
        return any(_looks_like_a_key(name, each) for each in value)
    if not isinstance(value, str | os.PathLike):
        return value is not None and not isinstance(value, int | float)
    text = os.fspath(value)
    if os.access(text.replace("\0", ""), os.F_OK):
        return False
    is_a_sentence = len(text.split()) > 2
    has_signs = _LIKE_A_KEY.search(text) or without_credentials(text) != text
    return bool(_LIKE_A_KEY.search(name) or (has_signs and not is_a_sentence))
