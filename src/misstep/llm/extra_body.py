"""`--extra-body`: a server's own options, sent with every request."""

import json
from collections.abc import Mapping
from typing import Any

from misstep.errors import InputError
from misstep.support.secrets import (
    HARMLESS_IN_A_REQUEST,
    fingerprint,
    storable,
    texts_left_out,
)

_OURS = {
    **dict.fromkeys(("messages", "prompt", "stream"), ""),
    "model": " The spec names the model.",
    "n": " Use `n` or `votes`.",
    "temperature": " Use `temperature`.",
    "top_p": " Use `top_p`.",
    **dict.fromkeys(("max_tokens", "max_completion_tokens"), " Use `max_tokens`."),
}


def extra_body_of(given: str | Mapping[str, Any] | None) -> dict[str, Any]:
    example = """such as '{"reasoning_effort": "high"}'"""
    try:
        options = json.loads(given) if isinstance(given, str) else dict(given or {})
        json.dumps(options, allow_nan=False)
    except (ValueError, TypeError) as error:
        raise InputError(f"`extra_body` takes JSON, {example} ({error}).") from None
    if not isinstance(options, dict):
        raise InputError(f"`extra_body` takes a JSON object, {example}.")
    for name in options.keys() & _OURS.keys():
        raise InputError(f'`extra_body` cannot set "{name}".{_OURS[name]}')
    return options


def has_a_key(options: Mapping[str, Any]) -> bool:
    fields = ((name, value) for name, value in options.items() if secrets_in({name: value}))
    return any(fingerprint(name, value) is None for name, value in fields)


def secrets_in(options: Mapping[str, Any]) -> list[str]:
    """The texts that may be secret."""
    return list(texts_left_out(options, storable(options, HARMLESS_IN_A_REQUEST)))
