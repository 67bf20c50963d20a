"""The words with which servers and harnesses say that a reply was cut off."""

_AT_THE_LIMIT = (
    *("length", "max_tokens", "model_length", "max_output_tokens", "incomplete"),
    "model_context_window_exceeded",
)


def is_at_the_limit(reason: object) -> bool:
    """Whether a finish reason says that the reply met a token limit."""
    return isinstance(reason, str) and reason.lower() in _AT_THE_LIMIT
