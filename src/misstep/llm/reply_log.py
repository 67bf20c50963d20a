"""The replies that a run folder keeps, so that none is paid for twice."""

from pathlib import Path
from threading import Lock
from typing import Any

from misstep.support.jsonl import Journal


class ReplyLog:
    """Without a folder it keeps nothing. Safe to share among threads."""

    def __init__(self, folder: Path | None = None) -> None:
        self._journal = Journal(folder / "replies.jsonl") if folder else None
        self._lock = Lock()
        self._offsets: dict[str, list[int]] = {}
        for offset, entry in self._journal or []:
            self._offsets.setdefault(entry["request"], []).append(offset)

    def kept(self, request: str) -> list[dict[str, Any]]:
        """What earlier runs were answered."""
        if not self._journal:
            return []
        return [self._journal.at(offset) for offset in self._offsets.get(request, [])]

    def keep(self, request: str, entry: dict[str, Any]) -> None:
        if self._journal:
            with self._lock:
                self._journal.append({"request": request, **entry})
