"""Tokenising a model's format with users' text in it."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Sequence
from copy import deepcopy
from datetime import date
from itertools import accumulate
from typing import Any, NamedTuple

from misstep.errors import InputError

_SLOT = "\ue000slot\ue000"
_DATE = re.compile(r"""strftime_now\(\s*(["'])(.*?)\1\s*\)""")
_TODAY = date(2025, 6, 23)
"""For a chat template that writes the date, so that scores do not change from day to day."""
_SURROGATE = re.compile("[\ud800-\udfff]")


class Encoding(NamedTuple):
    ids: list[int]
    reads: list[int]
    """The positions whose outputs are wanted."""


class Piece(NamedTuple):
    """Part of an input. Only in the format's own pieces does a special token count as one."""

    text: str
    is_format: bool = False
    is_read: bool = False
    """Whether the token that holds this piece's last character is read."""


def own(text: str, *, read: bool = False) -> Piece:
    return Piece(text, is_format=True, is_read=read)


class Tokens:
    def __init__(self, tokenizer: Any, markers: Sequence[str] = ()) -> None:
        """`markers` are tokens to treat as special, even if the tokenizer does not."""
        if not hasattr(tokenizer, "backend_tokenizer"):
            raise InputError("The checkpoint's tokenizer has no fast version (tokenizer.json).")
        self.tokenizer = tokenizer
        self._full = deepcopy(tokenizer.backend_tokenizer)
        self._full.no_truncation()
        self._full.no_padding()
        self._full.add_special_tokens([m for m in markers if self._full.token_to_id(m) is not None])
        self._full.encode_special_tokens = False
        self._literal = deepcopy(self._full)
        self._literal.encode_special_tokens = True
        added = self._full.get_added_tokens_decoder()
        self._special = {index: token.content for index, token in added.items() if token.special}

    def text(self, text: str) -> list[int]:
        """Users' text alone."""
        return list(self._literal.encode(_encodable(text), add_special_tokens=False).ids)

    def opening(self) -> list[int]:
        """What the tokenizer puts before any text: a BOS, or nothing."""
        encoded = self._full.encode("a")
        return list(encoded.ids[: encoded.special_tokens_mask.index(0)])

    def joined(self, pieces: Sequence[Piece], opening: Sequence[int] = ()) -> Encoding:
        """The pieces tokenised as one string, with read positions from their character offsets."""
        text = _encodable("".join(piece.text for piece in pieces))
        ends = list(accumulate(len(piece.text) for piece in pieces))
        encoded = self._full.encode(text, add_special_tokens=False)
        ids, spans = encoded.ids, encoded.offsets
        # An unknown character also becomes a special token, but does not spell one.
        specials = [
            n
            for n, token in enumerate(ids)
            if token in self._special and self._special[token] in text[slice(*spans[n])]
        ]
        middles = {n: sum(spans[n]) // 2 for n in specials}
        genuine = [n for n in specials if pieces[bisect_right(ends, middles[n])].is_format]
        starts = [start for start, _ in spans]
        if len(genuine) < len(specials):
            ids, starts = self._disarmed(text, [(ids[n], *spans[n]) for n in genuine])
        reads = [
            bisect_left(starts, end) - 1
            for piece, end in zip(pieces, ends, strict=True)
            if piece.is_read
        ]
        return Encoding([*opening, *ids], [read + len(opening) for read in reads])

    def _disarmed(
        self, text: str, genuine: list[tuple[int, int, int]]
    ) -> tuple[list[int], list[int]]:
        """Ids and offsets, with all that lies between the format's special tokens as plain text."""
        ids: list[int] = []
        starts: list[int] = []
        position = 0
        for token, start, end in [*genuine, (-1, len(text), len(text))]:
            between = self._literal.encode(text[position:start], add_special_tokens=False)
            ids += [*between.ids, token]
            starts += [*(position + offset for offset, _ in between.offsets), start]
            position = end
        return ids[:-1], starts[:-1]

    def chat(
        self, turns: Iterable[tuple[str, Sequence[Piece]]], fallback: str | None
    ) -> list[Piece]:
        """Turns set in the checkpoint's chat template, which never sees users' text."""
        roles, contents = zip(*turns, strict=True)
        template = self.tokenizer.get_chat_template() if self.tokenizer.chat_template else fallback
        if not template:
            raise InputError("The checkpoint has no chat template, which this family needs.")
        slots, contents = zip(*map(_slotted, contents), strict=True)
        frame = self.tokenizer.apply_chat_template(
            [{"role": role, "content": slot} for role, slot in zip(roles, slots, strict=True)],
            chat_template=_DATE.sub(lambda call: repr(_TODAY.strftime(call[2])), template),
            tokenize=False,
        ).split(_SLOT)
        if len(frame) != len(contents) + 1:
            raise InputError("The checkpoint's chat template drops or repeats messages.")
        pieces = [own(frame[0])]
        for content, after in zip(contents, frame[1:], strict=True):
            pieces += [*content, own(after)]
        return pieces


def _slotted(content: Sequence[Piece]) -> tuple[str, Sequence[Piece]]:
    """The template gets the spaces around a plain text, since it may trim them."""
    text = content[0].text
    if len(content) > 1 or content[0] != Piece(text):
        return _SLOT, content
    inner = text.strip()
    return text.replace(inner, _SLOT, 1), [Piece(inner)]


def _encodable(text: str) -> str:
    """Half a surrogate pair, which JSON can hold, is no character to a tokenizer."""
    return _SURROGATE.sub("\ufffd", text)
