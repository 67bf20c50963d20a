"""The likeliest tokens at each place of a reply, in either shape that servers give them."""

import math
from collections.abc import Iterable, Mapping
from typing import Any

Place = tuple[str, dict[str, float]]
"""The token that was written, and the log-probabilities of it and of its rivals."""


def places_in(logprobs: Mapping[str, Any] | None) -> list[Place]:
    """llama.cpp answers a completion in the shape that OpenAI has for a chat."""
    if not logprobs:
        return []
    if logprobs.get("content") is not None:
        return [
            _place(entry["token"], ((e["token"], e["logprob"]) for e in [entry, *rivals]))
            for entry in logprobs["content"]
            for rivals in [entry.get("top_logprobs") or []]
        ]
    tokens = logprobs.get("tokens") or []
    own, rivals = (
        logprobs.get(n) or [None] * len(tokens) for n in ("token_logprobs", "top_logprobs")
    )
    return [
        _place(token, [(token, logprob), *(others or {}).items()])
        for token, logprob, others in zip(tokens, own, rivals, strict=True)
    ]


def _place(written: str, listed: Iterable[tuple[str, float | None]]) -> Place:
    """Of tokens that are spelled alike, the likeliest counts."""
    known = [(float(n), token) for token, n in listed if n is not None and math.isfinite(n)]
    return written, {token: logprob for logprob, token in sorted(known)}
