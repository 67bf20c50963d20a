"""Chat messages → texts."""

from collections.abc import Mapping
from typing import Any

from misstep.inputs.cells import unpacked
from misstep.inputs.record import Record, normal_name

_ROLES = {
    **dict.fromkeys(("user", "human"), "user"),
    **dict.fromkeys(("assistant", "ai", "gpt", "model"), "assistant"),
    **dict.fromkeys(("system", "developer", "tool")),
}


def reply_in(chat: list[Any], record: Record) -> str:
    replies = turns_of(chat, "assistant", record)
    if len(replies) > 1:
        raise record.error(
            f"the chat has {len(replies)} assistant turns, and a solution is one. "
            "Keep the question and the reply to be checked."
        )
    return "".join(replies)


def as_chat(value: Any) -> list[Any] | None:
    value = unpacked(value)
    is_chat = isinstance(value, list) and value and isinstance(value[0], Mapping)
    return value if is_chat and "role" in map(normal_name, value[0]) else None


def turns_of(chat: list[Any], role: str, record: Record) -> list[str]:
    turns = []
    for message in (Record(record.where, entry) for entry in chat):
        speaker = normal_name(message.get("role"))
        if speaker not in _ROLES:
            raise record.error(f'a message has the role "{speaker}". Use user and assistant.')
        if _ROLES[speaker] != role:
            continue
        content = message.get("content") or ""
        parts = content if isinstance(content, list) else [content]
        texts: list[Any] = [p.get("text") if isinstance(p, Mapping) else p for p in parts]
        if not all(isinstance(text, str) for text in texts):
            raise record.error(f"a message of the {role} holds something other than text.")
        turns.append("".join(texts))
    return turns
