"""`--extra-body`: a server's own options, sent with every request."""

import json
import re
from collections.abc import Mapping
from typing import Any

from misstep.errors import InputError
from misstep.support import jsonl

_OURS = {
    **dict.fromkeys(("messages", "prompt", "stream"), ""),
    "model": " Use -m.",
    "n": " Use -n or --votes.",
    "temperature": " Use --temperature.",
    "top_p": " Use --top-p.",
    **dict.fromkeys(("max_tokens", "max_completion_tokens"), " Use --max-tokens."),
}
_NAMES_A_SECRET = re.compile(r"key|token$|secret|password|auth|credential", re.IGNORECASE)


def extra_body_of(given: str | Mapping[str, Any] | None) -> dict[str, Any]:
    example = """such as '{"reasoning_effort": "high"}'"""
    try:
        options = json.loads(given) if isinstance(given, str) else dict(given or {})
        json.dumps(options, allow_nan=False)
    except (ValueError, TypeError) as error:
        raise InputError(f"--extra-body takes JSON, {example} ({error}).") from None
    if not isinstance(options, dict):
        raise InputError(f"--extra-body takes a JSON object, {example}.")
    for name in options.keys() & _OURS.keys():
        raise InputError(f'--extra-body cannot set "{name}".{_OURS[name]}')
    return options


def described(options: Mapping[str, Any]) -> str:
    """For a signature, which is published. So with anything like a key, it is a hash."""
    text = json.dumps(options, sort_keys=True, separators=(",", ":"))
    return f"#{jsonl.digest([options])}" if secrets_in(options) else text


def secrets_in(value: Any, *, is_secret: bool = False) -> list[str]:
    if isinstance(value, str):
        return [value] if is_secret else []
    named = [(str(key), each) for key, each in value.items()] if isinstance(value, Mapping) else []
    listed = [("", each) for each in value] if isinstance(value, list | tuple) else []
    return [
        secret
        for name, part in (*named, *listed)
        for secret in secrets_in(part, is_secret=is_secret or bool(_NAMES_A_SECRET.search(name)))
    ]
