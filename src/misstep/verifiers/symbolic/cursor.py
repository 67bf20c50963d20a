"""A place in one side's tokens, and the answers that this reading gives to ambiguities."""

from collections.abc import Sequence

from misstep.verifiers.symbolic.lexer import Token
from misstep.verifiers.symbolic.notation import Notation

END = Token("end", "", -1, -1)


class UnreadableError(Exception):
    """The side holds something that the checker does not know."""


class Cursor:
    def __init__(
        self,
        tokens: Sequence[Token],
        notation: Notation,
        choices: dict[str, int],
        pending: list[dict[str, int]],
    ) -> None:
        self._rest = [END] + [token for token in reversed(tokens) if token.kind != "unit"]
        self._notation = notation
        self._choices = choices
        self._pending = pending
        self._depth = self._bars = self._angles = self._integrals = 0
        self._last, self._next = END, self._rest[-1]

    def _choose(self, question: str, options: int = 2) -> int:
        """This reading's answer to an ambiguity. The other answers are queued as readings."""
        if question not in self._choices:
            self._pending += [{**self._choices, question: other} for other in range(1, options)]
            self._choices[question] = 0
        return self._choices[question]

    def _ahead(self, count: int) -> list[str]:
        return [token.text for token in self._rest[: -count - 1 : -1]]

    def _take(self, expected: str | None = None) -> Token:
        if self._next is END or expected not in (None, self._next.text):
            raise UnreadableError
        self._last, self._next = self._rest.pop(), self._rest[-1]
        return self._last

    def _put_back(self, token: Token) -> None:
        self._rest.append(token)
        self._next = token

    def _accept(self, *texts: str) -> bool:
        if self._next.text != texts[0] or (texts[1:] and self._ahead(len(texts)) != list(texts)):
            return False
        for _ in texts:
            self._take()
        return True
