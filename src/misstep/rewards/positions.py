"""From a place in a completion's text to the token that holds it."""

from bisect import bisect_left
from collections.abc import Callable, Sequence
from functools import cache
from typing import Any, NamedTuple

from misstep.errors import InputError


class Tokenised(NamedTuple):
    text: str
    size: int
    position: Callable[[int], int]
    """That of the token with which `text[:end]` is complete."""


def of_text(text: str, tokenizer: Any) -> Tokenised:
    encoded = tokenizer(text, add_special_tokens=False, return_offsets_mapping=True, verbose=False)
    if "offset_mapping" not in encoded:
        raise InputError("This tokenizer gives no offsets. Give each completion as token ids.")
    starts = [start for start, _ in encoded["offset_mapping"]]
    return Tokenised(text, len(starts), lambda end: max(bisect_left(starts, end) - 1, 0))


def of_ids(ids: Sequence[int], tokenizer: Any) -> Tokenised:
    """As they were sampled, which need not be how their text would be tokenised."""

    @cache
    def decoded(count: int) -> str:
        options = {"skip_special_tokens": True, "clean_up_tokenization_spaces": False}
        return str(tokenizer.decode(ids[:count], **options))

    text = decoded(len(ids))

    def position(end: int) -> int:
        return bisect_left(
            range(len(ids)), True, key=lambda n: decoded(n + 1).startswith(text[:end])
        )

    return Tokenised(text, len(ids), position)
