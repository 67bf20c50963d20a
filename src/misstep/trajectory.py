"""A trajectory: what lies around the steps of an agent's solution."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass, fields, replace
from typing import Any, Self, TypeGuard, TypeVar

T = TypeVar("T", "Message", "Call", "Tool", "Turn")


@dataclass(frozen=True)
class Message:
    """A piece of context. A verifier reads it, and never blames it."""

    role: str
    """One of "system", "user" and "tool", or "assistant" for a reply that came with the prompt."""
    text: str
    name: str = ""
    """The tool's, or that of the agent whom a system prompt instructs."""
    call: int = 0
    """Which call of the step before it a tool answers, counted from 0."""

    @property
    def heading(self) -> str:
        return self.role.capitalize() + (f" ({self.name})" if self.name else "")


@dataclass(frozen=True)
class Call:
    tool: str
    arguments: str
    is_function: bool = True
    """False for a provider's own tool, or one that takes free text. No declaration binds those."""

    def __str__(self) -> str:
        return f"{self.tool}({self.arguments})"


@dataclass(frozen=True)
class Tool:
    name: str
    description: str = ""
    schema: str = ""
    """The JSON schema of its arguments, as text."""

    def __str__(self) -> str:
        return "\n".join(filter(None, (self.name, self.description, self.schema)))


@dataclass(frozen=True)
class Turn:
    """What is known of a step besides its text, which ends with a line for each call."""

    message: int
    """Its index among the row's messages."""
    calls: Sequence[Call] = ()
    before: Sequence[Message] = ()
    """What has followed the step before."""
    speaker: str = ""
    """Its author, where several agents take turns."""

    def step(self, words: str) -> str:
        return "\n".join(filter(None, [words, *map(str, self.calls)]))

    def words_in(self, step: str) -> str:
        """The step without its calls."""
        return step.removesuffix(self.step("")).removesuffix("\n") if self.calls else step

    def placed_calls(self, step: str) -> Iterator[tuple[Call, int]]:
        """Each call, with where it starts in the step."""
        start = len(step) - len(self.step(""))
        for call in self.calls:
            yield call, start
            start += len(str(call)) + 1


@dataclass(frozen=True)
class Trajectory:
    """The tool calls and the context of an agent's run.

    Attributes:
        turns: An entry for each step, with its `message` index, its `speaker`, its `calls` (each
            a `tool` and its `arguments`), and the messages `before` it.
        opening: The messages before the first step. Each has a `role`, a `text` and a `name`.
        closing: The messages after the last step.
        tools: The declared tools, each with a `name`, a `description` and a `schema`.
    """

    turns: Sequence[Turn]
    opening: Sequence[Message] = ()
    closing: Sequence[Message] = ()
    tools: Sequence[Tool] = ()

    def context(self) -> Iterator[Message]:
        yield from self.opening
        for turn in self.turns:
            yield from turn.before
        yield from self.closing

    def uses_tools(self) -> bool:
        """False for a dialogue."""
        has_results = any(message.role == "tool" for message in self.context())
        return has_results or bool(self.tools) or any(turn.calls for turn in self.turns)

    def after(self, step: int) -> Sequence[Message]:
        return self.turns[step + 1].before if step + 1 < len(self.turns) else self.closing

    def task(self) -> Message | None:
        """The user's first message. Some agents speak before it."""
        return next((message for message in self.context() if message.role == "user"), None)

    def window(self, start: int, end: int) -> Self:
        """Of these steps alone. It keeps the opening and the task."""
        turns, opening, task = self.turns[start:end], self.opening, self.task()
        if task not in opening and any(task in turn.before for turn in self.turns[:start]):
            opening = (*opening, *filter(None, [task]))
        closing = self.closing if end >= len(self.turns) else ()
        return replace(self, turns=turns, opening=opening, closing=closing)

    def to_dict(self) -> dict[str, Any]:
        entries: dict[str, Any] = _with_lists(asdict(self))
        return entries

    @classmethod
    def from_dict(cls, entries: Mapping[str, Any]) -> Self:
        """It raises TypeError for what `to_dict` would not write."""
        return cls(
            _each(Turn, entries["turns"]),
            _each(Message, entries.get("opening")),
            _each(Message, entries.get("closing")),
            _each(Tool, entries.get("tools")),
        )


def users_texts(messages: Iterable[Message]) -> list[str]:
    return [message.text for message in messages if message.role == "user"]


def is_stored_trajectory(value: object) -> TypeGuard[Mapping[str, Any]]:
    """A row's own column may have the name "trajectory" too."""
    return isinstance(value, Mapping) and {"turns", "opening"} <= value.keys()


def _with_lists(value: Any) -> Any:
    if isinstance(value, dict):
        return {name: _with_lists(each) for name, each in value.items()}
    return list(map(_with_lists, value)) if isinstance(value, tuple | list) else value


def _each(kind: type[T], listed: Any) -> tuple[T, ...]:
    def made(entries: Any) -> T:
        if not isinstance(entries, Mapping):
            raise TypeError(f"a {kind.__name__.lower()} is no object")
        inner: dict[str, Any] = {"calls": Call, "before": Message}
        given: Any = {n: _each(inner[n], v) if n in inner else v for n, v in entries.items()}
        own = kind(**given)
        for each in fields(kind):
            if isinstance(each.type, type) and not isinstance(getattr(own, each.name), each.type):
                raise TypeError(f'"{each.name}" is no {each.type.__name__}')
        return own

    return tuple(map(made, listed or ()))
